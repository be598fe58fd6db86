"""The lessons of `tone`, from the model-written tables in data/tone."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import regex

from data.recipes import STRICT, labels
from data.recipes.sloppiness import sloppier, with_odd_word
from stx_jax.backbones.base import Base
from stx_jax.methods.adapter.lessons import Lessons, lexicon_of
from stx_jax.methods.adapter.steering import Controls, context
from stx_jax.methods.pretrained.packer import Example
from stx_jax.text.edits import plainly

STYLES = ("casual", "plain", "formal")
FIELDS = {
    "model.rank": 32,
    "model.voices": 5,
    "decode.strength": 0.75,
    "decode.novelty": 4.0,
} | STRICT
STEPS = 3500
CASUAL, PLAIN, FORMAL = range(3)
_CONTROLS = Controls(len(STYLES), 5)
_CONTRACTION = regex.compile(r"n't\b|'(?:m|re|ve|ll|d)\b|\b(?:[Ii]t|[Tt]hat|[Tt]here)'s")
# From a column to a column: the style, the strength, the voice, and its uses in one epoch.
_DIRECTIONS = (
    ("source", "literal", FORMAL, 0.75, 0, 1.7),
    ("source", "formal", FORMAL, 0.75, 0, 0.55),
    ("source", "elevated", FORMAL, 1.0, 0, 1.0),
    ("source", "plain", FORMAL, 0.5, 0, 0.22),
    ("source", "tidy", FORMAL, 0.25, 0, 0.8),
    ("source", "recast", FORMAL, 0.75, 1, 0.8),
    ("source", "reworded", FORMAL, 0.75, 2, 0.7),
    ("source", "gracious", FORMAL, 0.75, 3, 1.2),
    ("source", "official", FORMAL, 0.75, 4, 1.2),
    ("source", "brief", FORMAL, 0.75, 5, 1.0),
    ("plain", "formal", FORMAL, 0.75, 0, 0.05),
    ("formal", "elevated", FORMAL, 1.0, 0, 0.25),
    ("source", "plain", PLAIN, 0.75, 0, 0.14),
    ("source", "tidy", PLAIN, 0.25, 0, 0.08),
    ("elevated", "plain", PLAIN, 0.75, 0, 0.2),
    ("formal", "plain", PLAIN, 0.75, 0, 0.03),
    ("formal", "source", CASUAL, 0.75, 0, 0.1),
    ("formal", "tidy", CASUAL, 0.25, 0, 0.08),
)
Row = dict[str, str]


def rows() -> Iterator[Row]:
    """Each with the sources on either side of it in its message."""
    for path in sorted((Path(__file__).parents[1] / "tone").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            table = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        for _, message in itertools.groupby(table, lambda row: row["message"]):
            cells = [{name: plainly(cell) for name, cell in row.items() if cell} for row in message]
            sources = ["", *(row["source"] for row in cells), ""]
            for row, before, after in zip(cells, sources, sources[2:], strict=False):
                if path.stem.startswith("literal_"):
                    row["literal"] = row.pop("formal")
                yield row | {"context": context(before, after), "file": path.stem}


def lessons(base: Base, data: Path) -> Lessons:
    random, table, pairs = np.random.default_rng(0), list(rows()), []
    for row, (start, end, style, strength, voice, uses) in itertools.product(table, _DIRECTIONS):
        is_useless = style == CASUAL and row["file"] in ("blunt", "support")  # rude, not casual
        if start in row and end in row and not is_useless:
            for _ in range(int(uses + random.random())):
                around = row["context"] * (start == "source" and random.random() < 0.5)
                if not around and random.random() < 0.06:
                    around = context(*(table[i]["source"] for i in random.choice(len(table), 2)))
                controls = _CONTROLS(style, strength, voice)
                pairs.append(Example(row[start], row[end], *_styles(row, start), controls, around))
    pairs += _run_on(table, random)
    judged = [
        Example(row[column], "", *_styles(row, column))
        for row in table
        for column in ("literal", "formal", "plain", "elevated", "gracious", "official", "brief")
        if column in row
    ]
    judged = judged[::3] + list(_labelled(data)) * 3
    return Lessons(base, pairs, judged, len(STYLES), _varied, lexicon_of(pairs, _CONTROLS, 1))


def _labelled(data: Path) -> Iterator[Example]:
    """Rewrites by the model itself, which show its judge what a half-done one looks like."""
    for row in labels.critics_rows(for_fitting=False):
        if row.to == "formal" and row.answers:
            known = ((FORMAL,), (CASUAL,)) if row.answers[2] else ((), (FORMAL,))
            yield Example(plainly(row.texts(data)[1]), "", *known)


def _run_on(table: list[Row], random: np.random.Generator) -> Iterator[Example]:
    """Two sentences as one, as people type them. Neither may be dropped."""
    for first, second in itertools.pairwise(row for row in table if "formal" in row):
        is_short = len(f"{first['formal']} {second['formal']}") < 150
        if is_short and first["message"] == second["message"] and random.random() < 0.3:
            joint = str(random.choice([" ", ", ", ", ", "..", "... ", ".", " - "]))
            source = first["source"].rstrip(".!?") + joint + second["source"]
            target, styles = f"{first['formal']} {second['formal']}", ((CASUAL,), (PLAIN, FORMAL))
            yield Example(source, target, *styles, _CONTROLS(FORMAL, 0.75))


def _styles(row: Row, column: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those that a cell has, and those that it lacks. Of the rest, nothing is known."""
    text = row[column]
    if "literal" in row:
        return (
            ((FORMAL,), (CASUAL,))
            if column != "source" or text == row["literal"]
            else ((), (FORMAL,))
        )
    if text == row["plain"] == row["formal"]:
        return (PLAIN, FORMAL), (CASUAL,)
    if text == row["plain"]:
        return (PLAIN,), (CASUAL, FORMAL) if _CONTRACTION.search(text) else (CASUAL,)
    if column == "source" and text != row["formal"]:
        return (CASUAL,), (PLAIN, FORMAL)
    return (FORMAL,), (CASUAL, PLAIN)


def _varied(pair: Example, random: np.random.Generator) -> Example:
    if random.random() < 0.25:
        source, target = with_odd_word(pair.source, pair.target, random)
        pair = pair._replace(source=source, target=target)
    if pair.controls[CASUAL] or pair.has == (FORMAL,) or random.random() < 0.55:
        return pair
    if (source := sloppier(pair.source, random)) == pair.source:
        return pair
    return pair._replace(source=source, has=(CASUAL,), lacks=(PLAIN, FORMAL))
