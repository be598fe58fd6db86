"""Tables as text for other programs. Names stay text in each of them."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stx_jax.evaluation.tables import cells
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


def to_latex(table: Mapping[str, Any], directions: bool = False) -> str:
    """A tabular for the booktabs package, with the notes as comments."""
    grids = cells.grids(table, directions, _latex_name, _latex_cell)
    tabulars = [latex_grid(list(map(latex_text, headings)), body) for headings, body in grids]
    comments = [table["signature"], *cells.notes(table), *cells.warnings(table)]
    return "".join(f"% {printable(comment)}\n" for comment in comments) + "\n".join(tabulars)


def to_markdown(table: Mapping[str, Any], directions: bool = False) -> str:
    grids = cells.grids(
        table,
        directions,
        lambda row: markdown_text(row.system + f", {row.direction}" * bool(row.direction)),
        lambda cell: cell.text + f" <sub>{cell.interval_text}</sub>" * bool(cell.interval),
    )
    parts = [markdown_grid(list(map(markdown_text, headings)), body) for headings, body in grids]
    notes = map(markdown_text, [*cells.notes(table), *cells.warnings(table)])
    return "\n".join([*parts, " ".join([*notes, f"Signature: `{table['signature']}`\n"])])


def _latex_name(row: cells.Row) -> str:
    return rf"\quad {latex_text(row.direction)}" if row.direction else latex_text(row.system)


def _latex_cell(cell: cells.Cell) -> str:
    small = rf" {{\scriptsize {latex_text(cell.interval_text)}}}"
    return latex_text(cell.text) + (small if cell.interval else "")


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
