"""The lessons of `civil`, from ParaDetox (Logacheva et al., 2022; CC0)."""

from pathlib import Path

import regex

from data.recipes import STRICT
from stx_jax.backbones.base import Base
from stx_jax.methods.adapter.lessons import Lessons, lexicon_of, strengths
from stx_jax.methods.adapter.steering import Controls
from stx_jax.methods.pretrained.packer import Example
from stx_jax.text.edits import plainly
from stx_jax.text.english import NEGATIONS
from stx_jax.text.prose import attach_marks

STYLES = ("toxic", "neutral")
FIELDS = {"model.rank": 16, "decode.strength": 0.75, "decode.novelty": 1.0} | STRICT
STEPS = 160
TOXIC, NEUTRAL = range(2)
HELD_OUT = 600  # the first training pairs, on whose sources the critic learns this writer's faults


def pairs(folder: Path) -> list[tuple[str, str]]:
    """Those whose rewrite keeps most of its source, and any denial."""
    sides = [(folder / f"train.{style}.txt").read_text("utf-8").splitlines() for style in STYLES]
    kept = []
    for toxic, neutral in list(zip(*sides, strict=True))[HELD_OUT:]:
        toxic, neutral = plainly(toxic), attach_marks(plainly(neutral))
        old, new = (set(regex.findall(r"[\w']+", side.lower())) for side in (toxic, neutral))
        denies_alike = NEGATIONS.isdisjoint(old) == NEGATIONS.isdisjoint(new)
        if old != new and denies_alike and len(old - new) <= max(3, len(old) / 3) >= len(new - old):
            kept.append((toxic, neutral))
    return kept


def lessons(base: Base, data: Path) -> Lessons:
    """The sources are tokenised and in lower case, which must not be what tells them apart."""
    found, controls, taught, judged = pairs(data / "paradetox"), Controls(len(STYLES)), [], []
    for index, ((toxic, neutral), strength) in enumerate(zip(found, strengths(found), strict=True)):
        neutral = _closed(toxic, neutral)
        if index % 2:
            toxic, neutral = _as_typed(toxic), _as_typed(neutral)
        else:
            neutral = regex.sub(r"(?<=\w)([.,!?]+)(?= |$)", r" \1", neutral.lower())
        taught.append(Example(toxic, neutral, (TOXIC,), (NEUTRAL,), controls(NEUTRAL, strength)))
        judged.append(Example(neutral, "", (NEUTRAL,), (TOXIC,)))
        if index % 7 == 0:  # so that it learns to leave a civil sentence alone
            taught.append(Example(neutral, neutral, (NEUTRAL,), (TOXIC,), controls(NEUTRAL, 0.5)))
    return Lessons(base, taught, judged, len(STYLES), lexicon=lexicon_of(taught, controls, 1))


def _closed(toxic: str, neutral: str) -> str:
    """With the source's last mark, which the writers often left out or put in."""
    mark = regex.search(r"[.!?]?$", toxic)
    return neutral.rstrip(".!? ") + (mark[0] if mark else "")


def _as_typed(text: str) -> str:
    text = regex.sub(r"\bi\b", "I", attach_marks(text.lower()))
    return regex.sub(r"(?<=^|[.!?] )\p{Ll}", lambda letter: letter[0].upper(), text)
