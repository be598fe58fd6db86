"""Finds a table's delimiter, header and columns, whatever their letter case and spacing."""

import contextlib
import csv
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stx_jax.errors import UsageError
from stx_jax.text.style_names import fold

_DELIMITERS = ",;\t|"


class Dialect(NamedTuple):
    delimiter: str
    skipinitialspace: bool = False


class Header(NamedTuple):
    dialect: Dialect
    cells: list[str]
    below: list[list[str]]  # the first rows under it
    last_line: int
    first_line: int  # the lines above it
    settled: bool  # it names every wanted column, and the rows below it fit


def find_column(columns: Sequence[str], wanted: str, name: str) -> int:
    exact = [index for index, column in enumerate(columns) if column == wanted]
    found = exact or [index for index, column in enumerate(columns) if fold(column) == fold(wanted)]
    if not found:
        listed = ", ".join(repr(column.strip()[:40]) for column in columns[:30] if column.strip())
        raise UsageError(f"{name} has no column {wanted!r}. Its columns are: {listed}.")
    if len(found) > 1:
        raise UsageError(f"{name} has {len(found)} columns called {wanted!r}. Rename all but one.")
    return found[0]


def unused_names(names: Sequence[str], existing: Iterable[str]) -> list[str]:
    """`names`, numbered where they would repeat each other or an existing column."""
    taken = set(map(fold, existing))
    unused = []
    for name in names:
        candidate, number = name, 1
        while fold(candidate) in taken:
            number += 1
            candidate = f"{name}_{number}"
        taken.add(fold(candidate))
        unused.append(candidate)
    return unused


def find_header(lines: Sequence[str], wanted: Sequence[str], name: str) -> Header:
    """The row among a file's first `lines` that names the `wanted` columns, or the likeliest."""
    names = set(map(fold, wanted))
    delimiters = "\t" + _DELIMITERS if name.lower().endswith(".tsv") else _DELIMITERS
    ranked = []
    for delimiter in delimiters:
        rows = _leading_rows(lines, delimiter)
        widths = [sum(bool(cell.strip()) for cell in cells) for cells, _ in rows]
        for index, (cells, last_line) in enumerate(rows):
            if not widths[index]:
                continue
            below = [row for row, _ in rows[index + 1 :] if row]
            alike = sum(len(cells) in (len(row), _filled_width(row)) for row in below)
            is_first = index == 0 or (not wanted and max(widths[:index]) < 2)
            fits = 2 * alike >= len(below) and (bool(below) or is_first)
            named = len(names & {fold(cell.strip().strip('"')) for cell in cells})
            parts = widths[index] > 1
            plainly = parts and not (delimiter in ",;" and is_spaced(cells))
            # A title may repeat a column's name, but it does not look like the rows below it.
            rank = (named, parts and fits, -index, plainly, widths[index], -len(cells[0]))
            settled = named == len(names) and bool(below) and (fits or not parts)
            ranked.append((rank, delimiter, index, last_line, settled))
    if not ranked:
        raise UsageError(f"{name} has no header row. Its first row must name the columns.")
    _, delimiter, index, last_line, settled = max(ranked, key=lambda candidate: candidate[0])
    rows = _leading_rows(lines, delimiter)
    first_line = rows[index - 1][1] if index else 0
    dialect = Dialect(delimiter, is_spaced(rows[index][0]))
    cells = next(csv.reader((x + "\n" for x in lines[first_line:last_line]), **dialect._asdict()))
    return Header(
        dialect, cells, [row for row, _ in rows[index + 1 :]], last_line, first_line, settled
    )


def is_spaced(cells: Sequence[str]) -> bool:
    """Whether a space follows a delimiter, as it follows a comma in prose."""
    return any(cell.startswith(" ") and cell.strip() for cell in cells[1:])


def _filled_width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _leading_rows(lines: Sequence[str], delimiter: str) -> list[tuple[list[str], int]]:
    """Rows with the line that each ends on. Errors wait until the rows are really read."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter)
    rows = []
    with contextlib.suppress(csv.Error):
        for cells in reader:
            rows.append((cells, reader.line_num))
    return rows
