"""Tables as text for other programs. Names stay text in each of them."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stx_jax.evaluation.tables import cells
from stx_jax.evaluation.tables.cells import TITLES
from stx_jax.formats.spreadsheets import inert
from stx_jax.text.printable import printable

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a row's end these would be its arguments
    | {"±": r"$\pm$", "–": "--", "→": r"$\rightarrow$"}
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def to_csv(table: Mapping[str, Any], directions: bool = False) -> str:
    """Each score has its interval beside it and, where there are seeds, its deviation."""
    scores = cells.columns(table)
    seeds = any("deviations" in row for row in table["systems"].values())
    suffixes = ["", "_low", "_high", *(["_deviation"] if seeds else [])]
    lines = [["system", "direction", *(s + end for s in scores for end in suffixes), "signature"]]
    for row in cells.rows(table, directions):
        numbers: list[str] = []
        for cell in map(row.cell, scores):
            low, high = cell.interval or (None, None)
            values = (cell.value, low, high, cell.deviation)[: len(suffixes)]
            numbers += ["" if value is None else f"{value:.2f}" for value in values]
        names = map(inert, (row.system, row.direction or "all"))
        lines.append([*names, *numbers, table["signature"]])
    return csv_grid(lines)


def to_latex(table: Mapping[str, Any], directions: bool = False, intervals: bool = True) -> str:
    """A tabular for the booktabs package, with the notes as comments."""
    scores = cells.columns(table)
    body = [
        [rf"\quad {latex_text(row.direction)}" if row.direction else latex_text(row.system)]
        + [_latex_cell(row.cell(score), intervals) for score in scores]
        for row in cells.rows(table, directions)
    ]
    comments = [table["signature"], *cells.notes(table, intervals), *cells.warnings(table)]
    parts = [f"% {printable(comment)}\n" for comment in comments]
    parts.append(latex_grid(["System", *map(TITLES.__getitem__, scores)], body))
    for title, lines in cells.comparisons(table):
        headings = map(latex_text, (title, *cells.COMPARISON_HEADINGS[1:]))
        parts.append("\n" + latex_grid(list(headings), lines))
    return "".join(parts)


def to_markdown(table: Mapping[str, Any], directions: bool = False, intervals: bool = True) -> str:
    scores = cells.columns(table)
    body = [
        [markdown_text(f"{row.system}, {row.direction}" if row.direction else row.system)]
        + [
            cell.text + (f" <sub>{cell.interval_text}</sub>" if intervals and cell.interval else "")
            for cell in map(row.cell, scores)
        ]
        for row in cells.rows(table, directions)
    ]
    parts = [markdown_grid(["System", *map(TITLES.__getitem__, scores)], body)]
    for title, lines in cells.comparisons(table):
        parts.append(markdown_grid([markdown_text(title), *cells.COMPARISON_HEADINGS[1:]], lines))
    notes = map(markdown_text, [*cells.notes(table, intervals), *cells.warnings(table)])
    parts.append(" ".join([*notes, f"Signature: `{table['signature']}`\n"]))
    return "\n".join(parts)


def _latex_cell(cell: cells.Cell, intervals: bool) -> str:
    small = rf" {{\scriptsize {latex_text(cell.interval_text)}}}"
    return latex_text(cell.text) + (small if intervals and cell.interval else "")


def csv_grid(lines: Iterable[Sequence[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(lines)
    return buffer.getvalue()


def latex_grid(headings: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    first, *others = (" & ".join(line) + r" \\" for line in [headings, *body])
    opening = rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}"
    lines = [opening, r"\toprule", first, r"\midrule", *others, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def markdown_grid(headings: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "".join(f"| {' | '.join(line)} |\n" for line in [headings, rule, *body])


def latex_text(text: str) -> str:
    return printable(text).translate(_LATEX)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))
