"""The least scores that systems must reach, for `stx score --fail-under`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from stx_jax.errors import UsageError, option, unknown
from stx_jax.evaluation.tables.cells import TITLES

OUTSIDE = frozenset({"sound", "outside_accuracy", "outside_perplexity"})  # need outside judges
_NEEDS = {
    "bleu": "references in the corpus",
    "sound": f"a model that {option('outside_embedder')} can load",
    "outside_accuracy": f"an {option('outside_classifier')} whose labels are the styles",
    **dict.fromkeys(
        ("diversity_2", "diversity_3", "diversity_4", "share_on_style", "self_bleu_all"),
        "several rewrites of each line",
    ),
}


def parse_marks(arguments: Iterable[str]) -> dict[str, float]:
    """Of SCORE=MARK arguments. A score goes by its name in JSON or by its column's title."""
    names = {spelt.lower(): name for name, title in TITLES.items() for spelt in (name, title)}
    marks: dict[str, float] = {}
    for argument in arguments:
        score, _, number = argument.partition("=")
        try:
            mark = float(number)
        except ValueError:
            mark = math.nan
        if not math.isfinite(mark):
            raise UsageError(
                f"{option('fail_under')} {argument!r} is not SCORE=MARK. Write it as in sound=70."
            )
        if not (name := names.get(score.strip().lower())):
            raise unknown("score", score, TITLES)
        marks[name] = max(mark, marks.get(name, mark))
    return marks


def shortfalls(
    table: Mapping[str, Any], systems: Iterable[str], marks: Mapping[str, float]
) -> list[str]:
    """A line for each mark that one of `systems` misses. A score that is absent never passes."""
    lines = []
    for system in systems:
        for name, mark in marks.items():
            if (value := table["systems"][system].get(name)) is None:
                advice = f"It needs {_NEEDS[name]}." if name in _NEEDS else "Choose another score."
                raise UsageError(
                    f"{option('fail_under')} names {name}, which was not measured for {system}. "
                    + advice
                )
            if not value >= mark:
                shown = math.floor(100 * value) / 100  # never rounded up to the mark
                lines.append(f"Failed: {system} has {name} {shown:g}, which is under {mark:g}.")
    return lines
