"""The lines of the files that the page saves. It asks for them in parts, so any size fits."""

import collections
import re
from collections.abc import Sequence
from typing import Any

from stx_jax.corpora.cleaning import Skipped, tidy
from stx_jax.corpora.pairs import usable_pairs
from stx_jax.errors import UsageError
from stx_jax.formats.columns import Dialect
from stx_jax.formats.delimited import joined
from stx_jax.formats.spreadsheets import inert
from stx_jax.text.style_names import check_style_names, fold
from stx_jax.text.views import as_read

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def csv_line(cells: Sequence[str]) -> str:
    """No cell is a formula, and a negative number is still a number."""
    return _line([cell if _NUMBER.fullmatch(cell) else inert(cell) for cell in cells])


def pair_lines(styles: Sequence[str], pairs: Sequence[Sequence[str]]) -> dict[str, Any]:
    """The pairs that training takes, and for each of the others, the reason that it would not."""
    check_style_names(styles)  # which have none of the signs that a harmful formula needs
    rows = [[tidy(as_read(text)) for text in pair] for pair in pairs]
    faults = [_fault(row, styles) for row in rows]
    lines = (csv_line(row) for row, fault in zip(rows, faults, strict=True) if not fault)
    return {"header": _line(styles), "lines": "".join(lines), "faults": faults}


def _line(cells: Sequence[str]) -> str:
    return joined(cells, Dialect(",")) + "\r\n"


def _fault(pair: Sequence[str], styles: Sequence[str]) -> str | None:
    if list(map(fold, pair)) == list(map(fold, styles)):
        return "repeated header"
    skipped: Skipped = collections.Counter()
    try:
        usable_pairs([(1, pair)], styles, "A saved pair", skipped)
    except UsageError:
        return next(iter(skipped), "the same text on both sides")
    return None
