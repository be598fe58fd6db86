"""Compares a student with its teacher. One that writes otherwise gets a strict guard.

A small base soon learns a style that keeps the words. Where it must know what words mean, it
guesses, and only the critic can keep those guesses from the user.
"""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from typing import NamedTuple

from stx_jax.api.corrections import likeness
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.run.model import Prepared, Trained

_log = logging.getLogger(__name__)
_MOST_HELD_OUT, _ONE_IN = 64, 8
_FEWEST_HELD_OUT = 20  # with fewer, the student has learnt little and its score is chance
_PASS = 60.0  # chrF
FIELD, _STRICT = "rewrite.least_meaning", 0.55


class Taught(NamedTuple):
    source: str
    rewrite: str
    source_style: str
    target_style: str


def held_out(taught: Sequence[Taught]) -> list[Taught]:
    """Every pair of some sentences, which the student must not learn."""
    sources = list(dict.fromkeys(pair.source for pair in taught))
    chosen = set(sources[_ONE_IN - 1 :: _ONE_IN][:_MOST_HELD_OUT])
    return [pair for pair in taught if pair.source in chosen]


def examined(prepared: Prepared, trained: Trained, held: Sequence[Taught]) -> Prepared:
    """Its worst direction counts."""
    if len(held) < _FEWEST_HELD_OUT:
        _log.info("Too few pairs passed the checks to test the student. Give it more text.")
    else:
        ways = itertools.groupby(sorted(held, key=lambda p: p[2:]), lambda p: p[2:])
        score = min(likeness(prepared, trained, way, [p[:2] for p in some]) for way, some in ways)
        _log.info(
            "On %d held-out pairs, its chrF against the teacher is %.0f of 100, and %.0f passes.",
            len(held),
            score,
            _PASS,
        )
        if score >= _PASS:
            return prepared
    _log.warning(
        "The student is not known to write as its teacher does, so it will leave a sentence "
        "unchanged wherever the critic doubts its meaning. The teacher rewrites more: to use it, "
        "train again with no text and 0 minutes."
    )
    settings = with_fields(freeze(prepared.config), {FIELD: _STRICT})
    return dataclasses.replace(prepared, config=settings.to_dict())
