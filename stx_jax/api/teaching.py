"""A prompted teacher rewrites a user's text, and a small student learns what passes the checks."""

import collections
import dataclasses
import gc
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stx_jax.api import exam, tuning
from stx_jax.api.claims import Claim
from stx_jax.api.exam import Taught
from stx_jax.api.teachers_text import TeachersText
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import Pretrained
from stx_jax.config import MIN_SENTENCES, ModelSettings, Recipe
from stx_jax.errors import UsageError, option
from stx_jax.methods.adapter.lessons import Lessons, lexicon_of, strengths
from stx_jax.methods.adapter.steering import Controls
from stx_jax.methods.pretrained.memory import check_training_memory
from stx_jax.methods.pretrained.packer import Example
from stx_jax.methods.prompted.method import Prompted
from stx_jax.methods.prompted.prompts import BRIEF, Brief
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import Prepared, Trained
from stx_jax.run.records import RecordFile, read_records
from stx_jax.text.edits import plainly

_log = logging.getLogger(__name__)
PAIRS = "pairs.jsonl"
_TEACHERS_SHARE = 0.7  # of the time
_CHUNK = 64  # sentences, after which the teacher's work is saved
_LEAST_KEPT, _FEWEST_PAIRS = 0.1, 10
_PASSES, _GIVEN_REPEATS, _BACKWARDS = 10, 3, 5  # one pair in so many is also learnt backwards


@dataclasses.dataclass(frozen=True)
class Student:
    settings: ModelSettings
    recipe: Recipe
    fields: Mapping[str, Any]
    base: Base

    @classmethod
    def of(cls, overrides: Mapping[str, Any]) -> "Student":
        """Refuses what cannot be trained, before the teacher spends its time."""
        recipe, fields = tuning.recipe_and_fields({"decode.strength": 0.5, **overrides})
        settings = with_fields(freeze({"method": "adapter"}), fields)
        base = Base(Pretrained(settings.model.base))
        check_training_memory(base.files)
        return cls(settings, recipe, fields, base)

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.to_dict() | dataclasses.asdict(self.recipe)


def teach(
    teacher: Prepared,
    student: Student,
    texts: Mapping[str, Sequence[str]],
    claim: Claim,
    minutes: float,
    started: float,
) -> tuple[Prepared, Trained]:
    """The teacher's minutes add up over restarts, and the student's steps are planned once."""
    brief, path = Brief.from_bytes(teacher.tables[BRIEF]), claim.directory.path / PAIRS
    earlier = sum(record["seconds"] for record in read_records(path))
    deadline, text = started + 60 * minutes - earlier, TeachersText(texts)
    if "steps" not in claim.plan:
        shown = ((text.shown(line), style) for style in texts for line in text.in_style(style))
        jobs = [
            (line, style, to) for line, style in shown for to in brief.descriptions if to != style
        ]
        order = np.random.default_rng(student.recipe.seed).permutation(len(jobs := sorted({*jobs})))
        last = deadline - (1 - _TEACHERS_SHARE) * 60 * minutes
        _rewrite(teacher, [jobs[index] for index in order], text, claim, last)
        gc.collect()  # frees the teacher
    rows = [row for record in read_records(path) for row in record["rewrites"]]
    refuse_failure(rows, claim, _FEWEST_PAIRS)
    taught = [Taught(r["source"], r["text"], r["from"], r["to"]) for r in rows if r["kept"]]
    is_examined = student.settings.rewrite.entailment and exam.FIELD not in student.fields
    held = exam.held_out(taught) if is_examined else []
    taught = [pair for pair in taught if pair not in held]
    for target in brief.descriptions.keys() & brief.pairs.keys():
        (other,) = brief.pairs.keys() - {target}
        taught += [Taught(*pair, other, target) for pair in brief.examples(target)] * _GIVEN_REPEATS
    lessons = _lessons(student, teacher.styles, sorted(taught), text)
    fitting = tuning.fitting(lessons, student.recipe, student.settings.model.rank)
    steps = tuning.planned_steps(claim, fitting, lessons, _PASSES, deadline)
    _log.info("The student learns %s pairs in %d steps", f"{len(taught):,}", steps)
    learnt = fitting.run(steps, claim.directory.path)
    prepared, trained = tuning.adapter_model(lessons, teacher.styles, student.fields, learnt, steps)
    return exam.examined(prepared, trained, held) if is_examined else prepared, trained


def _rewrite(
    teacher: Prepared,
    jobs: Sequence[tuple[str, str, str]],
    text: TeachersText,
    claim: Claim,
    deadline: float,
) -> None:
    """Each job is a sentence, its style and the wanted one."""
    path, settings = claim.directory.path / PAIRS, freeze(teacher.config)
    done = {record["step"]: record["rewrites"] for record in read_records(path)}
    records = RecordFile(path, len(jobs))
    # Another sentence costs less than another try at this one.
    config = dataclasses.replace(settings.rewrite, retry_below=0.0)
    rewriter = Rewriter(Prompted.load(settings, teacher), config, teacher, Trained())
    seconds, level = 0.0, rewriter.dial.levels[rewriter.dial.first]
    for start in (start for start in range(0, len(jobs), _CHUNK) if start not in done):
        if done and time.monotonic() + seconds > deadline:
            break
        begun, chunk, rows = time.monotonic(), jobs[start : start + _CHUNK], list[dict[str, Any]]()
        for source, target in dict.fromkeys(job[1:] for job in chunk):
            sentences = [line for line, *direction in chunk if direction == [source, target]]
            for result in rewriter.rewrite(sentences, Options(target, source, weight=level)):
                best = result.rewrites[0]
                row = {"source": result.source, "text": best.text, "from": source, "to": target}
                objections = text.objections(result.source, best.text, source, target)
                is_kept = result.status == "ok" and not objections
                flags = best.flags + objections or ("no change",) * (not best.edits)
                rows.append(row | {"kept": is_kept, "flags": flags})
        done[start], seconds = rows, time.monotonic() - begun
        records.append({"step": start, "seconds": seconds, "rewrites": rows})
        rows = [row for some in done.values() for row in some]
        kept = sum(row["kept"] for row in rows)
        _log.info(
            "The teacher rewrote %d of %d sentences, and %d passed the checks",
            len(rows),
            len(jobs),
            kept,
        )
        if len(rows) >= _CHUNK:
            refuse_failure(rows, claim, 0)


def refuse_failure(
    rows: Sequence[Mapping[str, Any]], claim: Claim, fewest: int, advice: str = ""
) -> None:
    kept = sum(row["kept"] for row in rows)
    if kept >= max(_LEAST_KEPT * len(rows), fewest):
        return
    reasons = collections.Counter(
        "a changed fact" if '"' in flag else flag
        for row in rows
        if not row["kept"]
        for flag in row["flags"][:1] or ["no change"]
    )
    cause = f", most of the rest for {reasons.most_common(1)[0][0]}" if reasons else ""
    advice = advice or (
        f"more text, a clearer description, a few {option('pairs')} or a larger {option('teacher')}"
    )
    raise UsageError(
        f"Only {kept} of the teacher's {len(rows)} rewrites passed the checks{cause}. They are in "
        f"{claim.directory.path / PAIRS}.\nGive {advice}, in a new {option('workdir')}."
    )


def _lessons(
    student: Student, styles: Sequence[str], taught: Sequence[Taught], text: TeachersText
) -> Lessons:
    """Between two styles with text, every pair is also learnt backwards, towards a real line."""
    controls, pairs, judged = Controls(len(styles), student.settings.model.voices), [], []
    as_taught = []  # with one source for each sentence, since privacy counts those
    for number, (pair, strength) in enumerate(zip(taught, strengths(taught), strict=True)):
        old, new = map(styles.index, pair[2:])
        forms = list(zip(*(text.forms(plainly(side)) for side in pair[:2]), strict=True))
        source, rewrite = forms[number % len(forms)]
        pairs.append(Example(source, rewrite, (old,), (new,), controls(new, strength)))
        as_taught.append(pairs[-1]._replace(source=pair.source, target=pair.rewrite))
        judged.append(Example(rewrite, "", (new,), (old,)))
        if number % _BACKWARDS == 0 or pair.target_style in text.lines:
            source, rewrite = forms[~number % len(forms)]
            pairs.append(Example(rewrite, source, (new,), (old,), controls(old, strength)))
    judged += text.judged(styles)
    lexicon = lexicon_of(as_taught, controls, MIN_SENTENCES)
    return Lessons(student.base, pairs, judged, len(styles), lexicon=lexicon)
