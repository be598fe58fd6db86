"""Teaches corrections to a model that comes without its text: an export, or a ready-made one."""

import dataclasses
import hashlib
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath

from stx_jax.api import tuning
from stx_jax.api.claims import claimed
from stx_jax.api.corrections import held_out, likeness, report
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import PIN, Pin, Pretrained
from stx_jax.corpora.cleaning import Skipped
from stx_jax.corpora.own_text import Source
from stx_jax.corpora.pairs import read_pairs
from stx_jax.methods.adapter.lessons import Lessons
from stx_jax.methods.adapter.steering import Controls
from stx_jax.methods.pretrained.packer import Example
from stx_jax.methods.pretrained.surface import shown
from stx_jax.methods.settings import for_inference, freeze
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, load_model, prepared_files, trained_files
from stx_jax.run.model_folder import WEIGHTS, find_model, hashed, save_files
from stx_jax.text.edits import plainly
from stx_jax.training.fitting import LEARNT

_log = logging.getLogger(__name__)
_OPEN = {"decode.shortlist": False, "decode.novelty": 1.5}  # a correction may teach any word
_PASSES, _BEFORE_THE_REPORT = 16, 0.7  # the second is a share of the steps


def retune(
    start: epath.PathLike,
    source: Source,
    directory: RunDirectory,
    deadline: float,
    overrides: Mapping[str, Any],
) -> None:
    """Some corrections are held out until the report, and learnt after it."""
    assert source.pairs
    (prepared, trained), stored, skipped = load_model(start), hashed(find_model(start)), Skipped()
    recipe, fields = tuning.recipe_and_fields(tuning.GENTLY | dict(overrides))
    opened = {n: v for n, v in _OPEN.items() if n.partition(".")[2] in prepared.config["decode"]}
    earlier, settings = prepared, for_inference(freeze(prepared.config), opened | fields)
    prepared = dataclasses.replace(prepared, config=settings.to_dict())
    lines = read_pairs(source.pairs, source.encoding, skipped, prepared.styles)
    for reason, count in (+skipped).items():
        _log.warning("Skipped %s: %s.", f"{count:,}", reason)
    styles, pairs = tuple(lines), list(zip(*lines.values(), strict=True))
    held, files = held_out(pairs), stored.read_all(stored.listed() or ())
    inputs = lines, hashlib.sha256(files[WEIGHTS]).hexdigest()
    with claimed(directory, prepared.config | dataclasses.asdict(recipe), inputs) as claim:
        begun = time.monotonic()
        if held and "before" not in claim.plan:
            claim.note(before=likeness(earlier, trained, styles, held))
        deadline -= time.monotonic() - begun  # the second measurement takes as long
        base = Base(Pretrained.from_pin(Pin.from_bytes(prepared.tables[PIN])))
        everything = _examples(prepared, styles, pairs)
        lessons = Lessons(base, everything, [], len(prepared.styles))
        fitting = tuning.fitting(lessons, recipe, trained.params[LEARNT])
        steps = tuning.planned_steps(claim, fitting, lessons, _PASSES, deadline)
        _log.info("Learning %s corrections in %d steps", f"{len(pairs):,}", steps)
        if held and "after" not in claim.plan:
            lessons.restrict(_examples(prepared, styles, [p for p in pairs if p not in held]))
            early = {LEARNT: fitting.run(int(_BEFORE_THE_REPORT * steps), directory.path)}
            so_far = dataclasses.replace(trained, params=early)
            claim.note(after=likeness(prepared, so_far, styles, held))
            lessons.restrict(everything)
        params = {LEARNT: fitting.run(steps, directory.path)}
        trained = dataclasses.replace(trained, step=trained.step + steps, params=params)
        save_files(directory.model, {**files, **prepared_files(prepared), **trained_files(trained)})
        report(len(held), claim.plan.get("before"), claim.plan.get("after"))


def _examples(
    prepared: Prepared, styles: Sequence[str], pairs: Sequence[Sequence[str]]
) -> list[Example]:
    """In both directions, as the model's own method steers and spells them."""
    config, count, examples = prepared.config, len(prepared.styles), []
    for order in (slice(None), slice(None, None, -1)):
        old, new = map(prepared.styles.index, styles[order])
        if prepared.classifier:
            form, controls = prepared.vocabulary.form, np.eye(count)[new].tolist()
            texts = [[shown(text, form) for text in pair[order]] for pair in pairs]
        else:
            controls = Controls(count, config["model"]["voices"])(new, config["decode"]["strength"])
            texts = [list(map(plainly, pair[order])) for pair in pairs]
        examples += [Example(a, b, (old,), (new,) * (a != b), controls) for a, b in texts]
    return examples
