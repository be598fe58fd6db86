"""Keeps a sentence from becoming a formula when a spreadsheet opens its file."""

import os
from collections.abc import Iterable

import regex
from etils import epath

_FORMULA = r"[\t\r\n]|[\s\p{C}]*[=+\-@＝＋－＠]"
_STARTS_FORMULA = regex.compile(_FORMULA)
# Where cells are not quoted, a spreadsheet also takes a leading quote for its own. Apostrophes
# that look like the guard are guarded in turn, so that it can be undone.
_NEEDS_GUARD = regex.compile(rf"'*(?:{_FORMULA}|\")")
_SEPARATOR = regex.compile(r"[\t\r\n]")


def inert(value: object) -> str:
    """A cell that no spreadsheet reads as a formula."""
    if isinstance(value, str):
        return "'" + value if _STARTS_FORMULA.match(value) else value
    return "" if value is None else str(value)


def without_guard(cell: str) -> str:
    """The text that `inert` was given."""
    return cell[1:] if cell.startswith("'") and _STARTS_FORMULA.match(cell, 1) else cell


def guarded_tsv(rows: Iterable[Iterable[str]]) -> str:
    """A line for each row, with tabs between its texts and no quoting."""

    def guarded(text: str) -> str:
        cell = _SEPARATOR.sub(" ", text)
        return "'" + cell if _NEEDS_GUARD.match(cell) else cell

    return "".join("\t".join(map(guarded, row)) + "\n" for row in rows)


def unguarded(rows: list[list[str]], path: epath.PathLike) -> list[list[str]]:
    """The texts that `guarded_tsv` was given, if `rows` were read from a .tsv file."""
    if not os.fspath(path).lower().endswith(".tsv"):
        return rows
    return [[c.removeprefix("'") if _NEEDS_GUARD.match(c) else c for c in row] for row in rows]
