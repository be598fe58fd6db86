"""What every rendering of a table shares: its columns, its cells and the notes beneath it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from stx_jax.text.printable import printable

TITLES = {
    "sound": "Sound",
    "accuracy": "Accuracy",
    "bleu": "BLEU",
    "self_bleu": "Self-BLEU",
    "perplexity": "Perplexity",
    "content": "Content",
    "joint": "Joint",
    "outside_accuracy": "Outside accuracy",
    "outside_perplexity": "Outside perplexity",
    "diversity_2": "Diversity-2",
    "diversity_3": "Diversity-3",
    "diversity_4": "Diversity-4",
    "share_on_style": "Share on style",
    "self_bleu_all": "Self-BLEU of all",
}
MISSING = "–"
Grid = tuple[list[str], list[list[Any]]]  # the headings and the body
AGAINST_ITSELF = "The human BLEU is no measure: it scores the only reference against itself."


class Cell(NamedTuple):
    value: float | None
    interval: list[float] | None
    deviation: float | None  # between seeds

    @property
    def text(self) -> str:
        if self.value is None:
            return MISSING
        return f"{self.value:.1f}" + ("" if self.deviation is None else f" ± {self.deviation:.1f}")

    @property
    def interval_text(self) -> str:
        return "" if self.interval is None else "{:.1f}–{:.1f}".format(*self.interval)


class Row(NamedTuple):
    system: str
    direction: str  # empty in the row of all directions together
    scores: Mapping[str, Any]

    def cell(self, score: str) -> Cell:
        return Cell(
            self.scores.get(score),
            self.scores.get("intervals", {}).get(score),
            self.scores.get("deviations", {}).get(score),
        )


def columns(table: Mapping[str, Any]) -> list[str]:
    """The scores that at least one system has."""
    systems = table["systems"].values()
    return [score for score in TITLES if any(row.get(score) is not None for row in systems)]


def rows(table: Mapping[str, Any], directions: bool = False) -> Iterator[Row]:
    for name, scores in table["systems"].items():
        yield Row(printable(name), "", scores)
        for part in scores.get("directions", {}).values() if directions else ():
            yield Row(printable(name), printable(f"{part['source']} → {part['target']}"), part)


def described(rewriting: Mapping[str, Any]) -> str:
    """The settings that a run was evaluated with."""
    given = (f"{name}={value}" for name, value in rewriting.items() if value is not None)
    return printable(", ".join(given))


def notes(table: Mapping[str, Any]) -> list[str]:
    """How to read the table, and how far to trust it."""
    runs = [f"{row.system}: {row.scores['runs']}" for row in rows(table) if "runs" in row.scores]
    seeds = ", widened by the spread between runs" * bool(runs)
    lines = [f"Ranges are 95% bootstrap intervals over the sentences{seeds}."]
    if runs:
        lines.append(f"± is the standard deviation between runs ({', '.join(runs)}).")
    if rewriting := table.get("rewriting"):
        lines.append(f"Rewritten with {described(rewriting)}.")
    if (level := table.get("level")) is not None:
        lines.append(f"Each output is one raw decode, with the method's dial at {level:.3g}.")
    if table["systems"].get("human", {}).get("bleu_against_itself"):
        lines.append(AGAINST_ITSELF)
    if "sound" in columns(table):
        lines.append("Sound estimates the share that a careful writer would send as they stand.")
    if judge := table.get("judge"):
        lines.append(f"The style judge is right on {judge['dev_accuracy']:.1f}% of dev sentences.")
    return lines


def warnings(table: Mapping[str, Any]) -> list[str]:
    return [printable(warning) for warning in table.get("warnings", ())]


def comparisons(table: Mapping[str, Any]) -> Iterator[Grid]:
    """Of each paired test."""
    for test in table.get("comparisons", ()):
        body = [
            [
                title,
                f"{result['difference']:+.1f}",
                "{:+.1f} to {:+.1f}".format(*result["interval"]),
                f"{result['p_value']:.3f}",
            ]
            for score, title in TITLES.items()
            if (result := test["scores"].get(score))
        ]
        pair = printable(f"{test['first']} less {test['second']}")
        yield [pair, "Difference", "95% interval", "p"], body


def grids(
    table: Mapping[str, Any],
    directions: bool,
    show_name: Callable[[Row], Any],
    show_cell: Callable[[Cell], Any],
) -> list[Grid]:
    """The scores, and then the paired tests. The headings are not escaped."""
    scores = columns(table)
    body = [[show_name(r), *map(show_cell, map(r.cell, scores))] for r in rows(table, directions)]
    return [(["System", *(TITLES[score] for score in scores)], body), *comparisons(table)]
