"""Reads a table that was dropped on the page."""

import itertools
import re
import tempfile
from pathlib import Path
from typing import Any

from stx_jax.errors import UsageError
from stx_jax.formats.columns import unused_names
from stx_jax.formats.readers import EncodingError
from stx_jax.formats.rows import Row, Table
from stx_jax.formats.table_writer import json_line
from stx_jax.formats.tables import open_table
from stx_jax.serve.limits import Limits

_ADDED = ("rewrite", "confidence", "doubts", "checked")
_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}\Z")


def read_table(content: bytes, name: str, limits: Limits) -> dict[str, Any]:
    """Every cell as text. Of the file's `name`, only its suffix reaches the disk."""
    suffix = "".join(_SUFFIX.findall(name.lower()))
    if suffix in (".parquet", ".pq"):  # a small one may unpack to any size
        raise UsageError(f"{name} is Parquet. Save it as CSV, or use `stx transfer --table`.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table{suffix}")
        path.write_bytes(content)
        try:
            columns, rows = _cells(open_table(path, None), limits)
        except EncodingError:
            raise UsageError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from None
        except UsageError as error:
            raise UsageError(error.message.replace(str(path), name)) from None
    spaces = [sum(cell.count(" ") for cell in column) for column in zip(*rows, strict=True)]
    return {
        "columns": columns,
        "rows": rows,
        "text_column": spaces.index(max(spaces)),
        "added_columns": unused_names(_ADDED, columns),
    }


def _cells(table: Table, limits: Limits) -> tuple[list[str], list[list[str]]]:
    filled = (row for row in table.rows if not row.raw)
    rows = [(row, table.fields(row)) for row in itertools.islice(filled, limits.table_rows + 1)]
    columns = list(dict.fromkeys(name for _, fields in rows for name in fields))
    for count, most, kind in (
        (len(rows), limits.table_rows, "rows"),
        (len(columns), limits.table_columns, "columns"),
    ):
        if count > most:
            raise UsageError(
                f"{table.name} has over {most:,} {kind}, which is the page's limit. "
                "Split it, or use `stx transfer --table`."
            )
    if not columns:
        raise UsageError(f"{table.name} has no rows. It needs a header, and rows below that.")
    return columns, [[_text(table, row, c, fields.get(c)) for c in columns] for row, fields in rows]


def _text(table: Table, row: Row, column: str, cell: object) -> str:
    return json_line(cell) if isinstance(cell, list | dict) else table.text(row, column, cell)
