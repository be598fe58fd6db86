"""Writes a table back in its own format, with columns added."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Protocol

import regex

from stx_jax.formats.tables import Row, Table
from stx_jax.text.style_names import fold

Value = str | int | float | None

_FORMULA = regex.compile(r"[\t\r\n]|[\s\p{C}]*[=+\-@＝＋－＠]")
_UNPRINTABLE = regex.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def inert(value: Value) -> str:
    """A cell that no spreadsheet reads as a formula."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return "" if value is None else str(value)


def json_line(value: object) -> str:
    """Readable JSON that holds nothing a terminal would obey or a reader take for a line end."""
    line = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


class Writable(Protocol):
    def write(self, text: str, /) -> int: ...


class TableWriter:
    """Writes the title rows and the header at once, then each row as it is given."""

    def __init__(self, table: Table, stream: Writable, added_columns: Sequence[str]) -> None:
        self._table = table
        self._stream = stream
        self.added_columns = _unused_names(added_columns, table.header)
        if table.dialect is not None:
            for cells in [*table.title_rows, [*table.header, *self.added_columns]]:
                self._write_cells(cells)

    def write(self, row: Row, values: Sequence[Value]) -> None:
        """Writes `row` as it was read, with one value for each added column."""
        if isinstance(row.cells, dict):
            names = _unused_names(self.added_columns, list(row.cells))
            self._stream.write(json_line(row.cells | dict(zip(names, values, strict=True))) + "\n")
            return
        width = len(self._table.header)
        padded = row.cells + [""] * (width - len(row.cells))
        # A ragged row's extra cells go last, so that the added ones stay under their names.
        self._write_cells([*padded[:width], *map(inert, values), *padded[width:]])

    def _write_cells(self, cells: list[str]) -> None:
        assert self._table.dialect is not None
        # csv quotes a carriage return only if its own line end has one.
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=self._table.dialect.delimiter).writerow(cells)
        self._stream.write(buffer.getvalue().removesuffix("\r\n") + "\n")


def _unused_names(names: Sequence[str], existing: Sequence[str]) -> list[str]:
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
