"""A glossary is a table of two columns: a phrase, and what it must become."""

import csv

from etils import epath

from stx_jax.errors import UsageError
from stx_jax.formats.readers import read_lines
from stx_jax.text.style_names import fold

_HEADINGS = {"phrase", "term", "word", "from", "source", "old", "original", "before"}


def read_glossary(path: epath.PathLike, encoding: str = "utf-8") -> dict[str, str]:
    """A first row that starts with one of the usual headings is a header."""
    lines = {n: line for n, line in enumerate(read_lines(path, encoding), 1) if line.strip(",;\t ")}
    if not lines:
        raise UsageError(f"{path} is empty. Give a phrase and what it must become on each line.")
    try:
        readings = [
            {n: next(csv.reader([line], delimiter=mark)) for n, line in lines.items()}
            for mark in "\t;,|"
        ]
    except csv.Error as error:
        raise UsageError(f"{path} is no table: {error}.") from error
    rows = max(readings, key=lambda rows: sum(len(row) == 2 for row in rows.values()))
    glossary: dict[str, str] = {}
    becomes: dict[str, str] = {}
    for number, row in rows.items():
        if len(row) != 2 or not row[0].strip():
            raise UsageError(
                f"Line {number} of {path} is not a phrase and what it must become. "
                "Give two cells, and quote any that holds a comma."
            )
        phrase, wanted = map(str.strip, row)
        if number == next(iter(rows)) and fold(phrase) in _HEADINGS:
            continue
        if becomes.setdefault(fold(phrase), wanted) != wanted:
            raise UsageError(
                f"Line {number} of {path} gives {phrase!r} a second wording. Keep one."
            )
        glossary[phrase] = wanted
    return glossary
