"""A tally in the layout of the paper: a row for each choice and a column for each question."""

from collections.abc import Mapping
from typing import Any

from stx_jax.evaluation.study.tally import CHOICES
from stx_jax.evaluation.tables import files
from stx_jax.evaluation.tables.cells import MISSING
from stx_jax.formats.spreadsheets import inert
from stx_jax.text.printable import printable

_BENEATH = {
    "votes": ("Votes", "d"),
    "p_value": ("p, between the systems", ".3f"),
    "agreement": ("Agreement, %", ".1f"),
    "alpha": ("Krippendorff's alpha", ".2f"),
}


def grid(tally: Mapping[str, Any]) -> list[list[str]]:
    """The headings, then the rows."""
    results = tally["questions"].values()
    names = (tally["systems"][0], "No preference", tally["systems"][1])
    lines = [["Preferred", *(question.capitalize() for question in tally["questions"])]]
    for name, choice in zip(map(printable, names), CHOICES, strict=True):
        shares = [(result[choice]["share"], *result[choice]["interval"]) for result in results]
        lines.append([name, *("{:.1f} ({:.1f}–{:.1f})".format(*share) for share in shares)])
    for field, (title, spec) in _BENEATH.items():
        values = [result[field] for result in results]
        texts = (MISSING if value is None else format(value, spec) for value in values)
        lines.append([title, *("<0.001" if text == "0.000" else text for text in texts)])
    return lines


def note(tally: Mapping[str, Any]) -> str:
    return (
        f"Raters: {tally['raters']}. Sentences rated: {tally['sentences']}. "
        "Shares are percentages of votes, with 95% bootstrap intervals over the sentences."
    )


def render(tally: Mapping[str, Any], file_format: str) -> str:
    """As csv, latex or markdown."""
    if file_format == "csv":
        return files.csv_grid([inert(name), *rest] for name, *rest in grid(tally))
    latex = file_format == "latex"
    escape = files.latex_text if latex else files.markdown_text
    headings, *body = ([escape(cell) for cell in line] for line in grid(tally))
    if latex:
        return f"% {note(tally)}\n{files.latex_grid(headings, body)}"
    return f"{files.markdown_grid(headings, body)}\n{note(tally)}\n"
