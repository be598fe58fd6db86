"""Writes a table back as it was written, with columns added."""

import base64
import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import regex

from stx_jax.formats.columns import unused_names
from stx_jax.formats.delimited import joined
from stx_jax.formats.rows import Row, Table
from stx_jax.formats.spreadsheets import inert

Value = str | int | float | None
Write = Callable[[str], object]

_UNPRINTABLE = regex.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_STRING_OR_BREAK = regex.compile(r'("(?:[^"\\]++|\\.)*+")|[\r\n]\s*')

_log = logging.getLogger(__name__)


def json_line(value: object) -> str:
    """Readable JSON that holds nothing a terminal would obey or a reader take for a line end."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


class TableWriter:
    """Writes the title rows and the header at once, then each row as it is given."""

    def __init__(self, table: Table, write: Write, added_columns: Sequence[str]) -> None:
        self._table, self._write = table, write
        self.added_columns = unused_names(added_columns, table.header)
        before, after = table.opening
        write(before + (self._cells(self.added_columns) if table.dialect else "") + after)

    def write(self, row: Row, values: Sequence[Value]) -> None:
        """Writes `row` as it was read, with one value for each added column."""
        self._table.checked(row)
        if row.around is None:
            self._write(row.raw)
        elif isinstance(row.cells, Mapping):
            self._write(_fields(row, row.cells, self.added_columns, values).join(row.around))
        else:
            self._write(self._cells(values).join(row.around))

    def close(self) -> None:
        self._write(self._table.closing)

    def _cells(self, values: Sequence[Value]) -> str:
        assert self._table.dialect is not None
        return joined(["", *map(inert, values)], self._table.dialect)


class JsonLinesWriter:
    """Writes any table as JSON lines: each row's own fields, then the added ones."""

    def __init__(self, table: Table, write: Write, added_columns: Sequence[str]) -> None:
        self._table, self._write = table, write
        self.added_columns = unused_names(added_columns, table.header)

    def write(self, row: Row, values: Sequence[Any]) -> None:
        if row.raw:
            return
        cells = self._table.fields(row)
        if row.around is None or self._table.dialect:
            opened = json_line({name: _as_json(cell) for name, cell in cells.items()})[:-1]
        else:
            written = row.around[0][row.around[0].index("{") :]
            opened = _STRING_OR_BREAK.sub(lambda match: match[1] or "", written)
        self._write(opened + _fields(row, cells, self.added_columns, values) + "}\n")

    def close(self) -> None:
        pass


def _fields(row: Row, existing: Mapping[str, Any], names: list[str], values: Sequence[Any]) -> str:
    added = dict(zip(unused_names(names, existing), values, strict=True))
    for usual, name in zip(names, added, strict=True):
        if usual != name:
            _log.warning("Line %d has its own %r, so ours is %r there.", row.line, usual, name)
    return (", " if existing else "") + json_line(added)[1:-1]


def _as_json(cell: Any) -> Any:
    """JSON has no bytes, NaN or infinity."""
    if isinstance(cell, bytes):
        return base64.b64encode(cell).decode()
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
