"""Adapts a model to unpaired text in its styles, by its own rewrites of that text.

A classifier of the text picks the rewrites to learn. The usual ones are also learnt backwards,
towards the real line, which is how the model comes by the text's own words.
"""

import dataclasses
import hashlib
import itertools
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath

from stx_jax.api import tuning
from stx_jax.api.claims import Claim, claimed
from stx_jax.api.teachers_text import FEWEST_LINES, TeachersText
from stx_jax.api.teaching import PAIRS, refuse_failure
from stx_jax.config import MIN_SENTENCES
from stx_jax.contracts import Request
from stx_jax.corpora.own_text import Source, gather
from stx_jax.errors import UsageError, option
from stx_jax.methods.adapter.lessons import Lessons, lexicon_of
from stx_jax.methods.adapter.lexicon import LEXICON, Lexicon
from stx_jax.methods.adapter.method import Adapted
from stx_jax.methods.pretrained.packer import Example
from stx_jax.methods.settings import for_inference, freeze
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Trained, load_model, prepared_files, trained_files
from stx_jax.run.model_folder import WEIGHTS, find_model, hashed, save_files
from stx_jax.run.records import RecordFile, read_records
from stx_jax.text.edits import plainly
from stx_jax.training.fitting import LEARNT

_log = logging.getLogger(__name__)
_WRITING_SHARE, _USUAL = 0.45, 0.65  # of the time, and of the rewrites
_CHUNK, _PASSES, _FEWEST_PAIRS = 512, 1, 50
_STRENGTHS = (0.25, 0.5, 1.0)
Row = dict[str, Any]


def adapt(
    start: epath.PathLike,
    source: Source,
    directory: RunDirectory,
    minutes: float,
    started: float,
    overrides: Mapping[str, Any],
) -> None:
    """The minutes of writing add up over restarts, and the steps are planned once."""
    (prepared, trained), stored = load_model(start), hashed(find_model(start))
    recipe, fields = tuning.recipe_and_fields(tuning.GENTLY | dict(overrides))
    settings = for_inference(freeze(prepared.config), fields)
    lines = {style: list(each) for style, each in gather(source)[0].train.items()}
    if not lines.keys() <= {*prepared.styles} or min(map(len, lines.values())) < FEWEST_LINES:
        raise UsageError(
            f"To adapt {start} without {option('pairs')}, give {FEWEST_LINES:,} sentences in each "
            f"of two of its styles ({', '.join(prepared.styles)}). The text has "
            f"{', '.join(f'{len(each):,} {style}' for style, each in lines.items())}."
        )
    prepared, text = dataclasses.replace(prepared, config=settings.to_dict()), TeachersText(lines)
    inputs = lines, hashlib.sha256(stored.read(WEIGHTS)).hexdigest()
    with claimed(directory, prepared.config | dataclasses.asdict(recipe), inputs) as claim:
        writer, path = Adapted.load(settings, prepared), directory.path / PAIRS
        deadline = started + 60 * minutes - sum(r["seconds"] for r in read_records(path))
        if "steps" not in claim.plan:
            _rewrite(writer, trained, text, claim, deadline - (1 - _WRITING_SHARE) * 60 * minutes)
        rows = [row for record in read_records(path) for row in record["rewrites"]]
        refuse_failure(rows, claim, _FEWEST_PAIRS, f"corrections as {option('pairs')} instead")
        lessons = _lessons(writer, [row for row in rows if row["kept"]], text)
        fitting = tuning.fitting(lessons, recipe, trained.params[LEARNT])
        steps = tuning.planned_steps(claim, fitting, lessons, _PASSES, deadline)
        _log.info("Learning %s pairs in %d steps", f"{len(lessons.pairs):,}", steps)
        params = {LEARNT: tuning.halved(fitting.run(steps, directory.path))}
        assert lessons.lexicon
        lexicon = Lexicon.from_bytes(prepared.tables[LEXICON]).joined(lessons.lexicon)
        tables = prepared.tables | {LEXICON: lexicon.to_bytes()}
        prepared = dataclasses.replace(prepared, tables=tables)
        trained = dataclasses.replace(trained, step=trained.step + steps, params=params)
        save_files(directory.model, prepared_files(prepared) | trained_files(trained))


def _rewrite(
    writer: Adapted, trained: Trained, text: TeachersText, claim: Claim, deadline: float
) -> None:
    """A third are in the model's other strengths and voices, or it would forget those."""
    path, random = claim.directory.path / PAIRS, np.random.default_rng(0)
    jobs = [
        (line, style, to)
        for style, to in itertools.permutations(text.lines, 2)
        for line in text.in_style(style)
    ]
    usual = writer.settings.decode.strength
    ways = [(s, 0) for s in _STRENGTHS] + [(usual, v + 1) for v in range(writer.controls.voices)]
    order, picks = random.permutation(len(jobs)), random.integers(len(ways), size=len(jobs))
    is_usual = random.random(len(jobs)) < _USUAL
    done, records = {record["step"] for record in read_records(path)}, RecordFile(path, len(jobs))
    for first in (first for first in range(0, len(jobs), _CHUNK) if first not in done):
        if done and time.monotonic() > deadline:
            break
        begun, requests = time.monotonic(), []
        for index in order[first : first + _CHUNK]:
            line, style, to = jobs[index]
            level, voice = (usual, 0) if is_usual[index] else ways[picks[index]]
            if writer.fits(shown := text.shown(line)):
                requests.append(Request(shown, (), style, to, level=level, raw=True, draw=voice))
        rows = _checked(writer, trained, text, requests)
        records.append({"step": first, "seconds": time.monotonic() - begun, "rewrites": rows})
        done.add(first)
        _log.info(
            "Rewrote %d more sentences, and %d passed", len(rows), sum(r["kept"] for r in rows)
        )


def _checked(
    writer: Adapted, trained: Trained, text: TeachersText, requests: Sequence[Request]
) -> list[Row]:
    written = writer.generate(trained.params, trained.tables, requests)
    degrees = writer.degrees(trained.params, trained.tables, [r.text for r in requests])
    rows = []
    for request, found, degree in zip(requests, written, degrees, strict=True):
        rewrite, (old, _) = found[0].text if found else "", request.direction(writer.styles)
        is_usual = (request.level, request.draw) == (writer.settings.decode.strength, 0)
        flags = text.objections(request.text, rewrite, request.source, request.target, is_usual)
        row: Row = {"source": request.text, "text": rewrite, "from": request.source}
        row |= {"to": request.target, "strength": request.level, "voice": request.draw}
        backwards = round(float(np.clip(degree[old], 0.5, 1)), 2) if is_usual else None
        rows.append(row | {"backwards": backwards, "kept": not flags, "flags": flags})
    return rows


def _lessons(writer: Adapted, rows: Sequence[Row], text: TeachersText) -> Lessons:
    styles, controls, pairs = writer.styles, writer.controls, []
    for number, row in enumerate(rows):
        old, new = styles.index(row["from"]), styles.index(row["to"])
        forms = list(zip(*(text.forms(plainly(row[n])) for n in ("source", "text")), strict=True))
        source, rewrite = forms[number % len(forms)]
        if row["backwards"] and number % 3:
            pairs.append(Example(rewrite, source, (), (), controls(old, row["backwards"])))
        else:
            way = controls(new, row["strength"], row["voice"])
            pairs.append(Example(source, rewrite, (old,), (new,), way))
    lexicon = lexicon_of(pairs, controls, MIN_SENTENCES)
    return Lessons(writer.base, pairs, text.judged(styles), len(styles), lexicon=lexicon)
