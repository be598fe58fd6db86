"""A table being read, whatever its format."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stx_jax.formats.columns import Dialect


class Row(NamedTuple):
    line: int  # where the row starts in the file; in Parquet, its number
    text: str
    style: str  # empty without a style column
    cells: list[str] | Mapping[str, Any]  # as read; by name in JSON and Parquet
    ragged: bool = False  # more cells than the header has, so `text` may be only a part
    # The row as it was written, cut where added cells go. Parquet and blank lines have no place.
    around: tuple[str, str] | None = None
    raw: str = ""  # a blank line


@dataclasses.dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: Iterator[Row]  # every row below the header, blank ones too; it can be read once
    title_rows: list[list[str]]
    dialect: Dialect | None  # None unless delimiters part the cells
    # What stands before the first row, as it was written, cut where added names go.
    opening: tuple[str, str] = ("", "")
    closing: str = ""  # what stands after the last row
    schema: Any = None  # Parquet's


def cell_text(value: object) -> str:
    return "" if value is None or value != value else str(value)  # null or NaN
