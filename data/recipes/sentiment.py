"""The lessons of `sentiment`, from the model-written tables in data/sentiment."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from data.recipes import tone
from stx_jax.backbones.base import Base
from stx_jax.methods.adapter.lessons import Lessons, lexicon_of
from stx_jax.methods.adapter.steering import Controls
from stx_jax.methods.pretrained.packer import Example
from stx_jax.text.edits import plainly
from stx_jax.text.opinions import states_an_opinion
from stx_jax.text.words import TextForm

STYLES = ("negative", "positive")
_STRENGTHS = {"_faint": 0.25, "_mild": 0.5, "": 0.75, "_extreme": 1.0}
_VOICES = ("_personal", "_exclaiming", "_recast", "_measured")
FIELDS = {
    "model.rank": 16,
    "model.voices": len(_VOICES),
    "decode.strength": 0.75,
    "decode.novelty": 2.0,
    "decode.judge_weight": 1.5,
    "decode.voice_hold": 2.0,
    "decode.repetition": 2.0,
    "rewrite.entailment": False,
    "rewrite.retry_below": 0.0,
}
STEPS = 1100
_CONTROLS = Controls(len(STYLES), len(_VOICES))
_BENCHMARK = TextForm(lowercase=True, tokenised=True, apostrophes="clitic")
_INTENSIFIED, _JOINED, _TOKENISED, _LOWER = 0.5, 0.08, 0.25, 0.1  # chances
Row = dict[str, str]


def rows() -> Iterator[Row]:
    for path in sorted((Path(__file__).parents[1] / "sentiment").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield {name: plainly(cell) for name, cell in row.items()}


def lessons(base: Base, data: Path) -> Lessons:
    random, table, pairs = np.random.default_rng(0), list(rows()), list[Example]()
    facts = (row["formal"] for row in tone.rows() if row["file"] in ("work", "prose", "friends"))
    judged = [Example(text, "", (), (0, 1)) for text in facts if not states_an_opinion(text)] * 3
    for row, new in itertools.product(table, range(len(STYLES))):
        pairs += _pairs(row, new, random)
        other, old = table[random.integers(len(table))], 1 - new
        if random.random() < _JOINED:  # so that every clause of a long sentence is turned
            source, target = (_joined(row[STYLES[s]], other[STYLES[s]]) for s in (old, new))
            pairs.append(Example(source, target, (old,), (new,), _CONTROLS(new, 0.75)))
        if random.random() < 3 * _JOINED:  # as a half-done rewrite reads
            judged.append(Example(_joined(row[STYLES[new]], other[STYLES[old]]), "", (old, new)))
        own = [cell for column, cell in row.items() if column.startswith(STYLES[new])]
        judged += [Example(cell, "", (new,), (old,)) for cell in own[1:]]
    judged = [_varied(example, random) for example in judged]
    return Lessons(base, pairs, judged, len(STYLES), _varied, lexicon_of(pairs, _CONTROLS, 1))


def _pairs(row: Row, new: int, random: np.random.Generator) -> Iterator[Example]:
    """A target comes from any degree of the other style, and a strong one from a weaker too."""
    ways = {end: (strength, 0) for end, strength in _STRENGTHS.items()}
    ways |= {end: (0.75, voice) for voice, end in enumerate(_VOICES, 1)}
    old, own = 1 - new, STYLES[new]
    sources = [row[name] for end in ("", "", *_STRENGTHS) if (name := STYLES[old] + end) in row]
    for end, (strength, voice) in ways.items():
        if target := row.get(own + end):
            controls = _CONTROLS(new, strength, voice)
            yield Example(sources[random.integers(len(sources))], target, (old,), (new,), controls)
            weaker = [row.get(own + e, "") for e, s in _STRENGTHS.items() if s < strength - voice]
            if strength > 0.5 and all(weaker) and weaker and random.random() < _INTENSIFIED:
                yield Example(str(random.choice(weaker)), target, (new,), (old,), controls)


def _joined(first: str, second: str) -> str:
    keeps_case = second.startswith(("I ", "I'"))
    return f"{first.rstrip('.!?')}, {second if keeps_case else second[0].lower() + second[1:]}"


def _varied(pair: Example, random: np.random.Generator) -> Example:
    """Some are in lower case, and some tokenised as benchmarks are."""
    if (chance := random.random()) > _TOKENISED + _LOWER:
        return pair
    source, target = map(_BENCHMARK.normalise if chance < _TOKENISED else str.lower, pair[:2])
    return pair._replace(source=source, target=target)
