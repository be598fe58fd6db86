"""Holds a student to its source's words, until it is as faithful as its teacher.

With few pairs, a student learns to change much long before it learns what to change it to.
"""

import dataclasses
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stx_jax.checks.entailment import reader
from stx_jax.checks.entailment.critic import EntailmentCritic
from stx_jax.checks.protocol import Pair
from stx_jax.contracts import Request
from stx_jax.methods.adapter.method import Adapted
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.run.model import Prepared, Trained

_log = logging.getLogger(__name__)
SECONDS = 20  # that it takes, on 2 cores
_HOLDS = (0.0, 1.0, 2.0, 3.0, 4.5, 7.0)  # nats
_MOST_HELD_OUT, _ONE_IN = 64, 8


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


def restrained(prepared: Prepared, trained: Trained, held: Sequence[Taught]) -> Prepared:
    """With the least `decode.hold` at which the critic trusts it as much as the teacher."""
    critic = EntailmentCritic(reader.shipped(), None)

    def holding(hold: float) -> Prepared:
        settings = with_fields(freeze(prepared.config), {"decode.hold": hold})
        return dataclasses.replace(prepared, config=settings.to_dict())

    def trust(rewrites: Sequence[str]) -> float:
        """A sentence that is left alone invents nothing, but is no sign of skill either."""
        pairs = [Pair(p.source, text, 0) for p, text in zip(held, rewrites, strict=True)]
        reviews = [r for r in critic.review(pairs) if not {"unchanged", "empty"} & {*r.flags}]
        return float(np.mean([review.confidence for review in reviews] or [1.0]))

    goal = trust([pair.rewrite for pair in held])
    hold, reached = least_hold(lambda hold: trust(_rewrites(holding(hold), trained, held)), goal)
    _log.info(
        "On %d held-out pairs, the critic gives the student %.2f and the teacher %.2f, with "
        "decode.hold at %g",
        len(held),
        reached,
        goal,
        hold,
    )
    return holding(hold)


def least_hold(trust: Callable[[float], float], goal: float) -> tuple[float, float]:
    """And the trust there. It is the greatest, if none is enough."""
    for hold in _HOLDS:
        if (reached := trust(hold)) >= goal:
            break
    return hold, reached


def _rewrites(prepared: Prepared, trained: Trained, held: Sequence[Taught]) -> list[str]:
    writer = Adapted.load(settings := freeze(prepared.config), prepared)
    level = settings.decode.strength
    requests = [Request(p.source, (), *p[2:], level=level, raw=True) for p in held]
    written = writer.generate(trained.params, trained.tables, requests)
    return [found[0].text if found else "" for found in written]
