"""A table being read, whatever its format."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stx_jax.errors import UsageError
from stx_jax.formats.columns import Dialect, unused_names
from stx_jax.formats.spreadsheets import unguarded, without_guard
from stx_jax.text.style_names import fold


class Row(NamedTuple):
    line: int  # where the row starts in the file; in Parquet, its number
    text: str
    style: str  # empty without a style column
    cells: list[str] | Mapping[str, Any]  # as read; by name in JSON and Parquet
    ragged: bool = False  # wider than the header and the other rows, so `text` may be only a part
    # The row as it was written, cut where added cells go. Parquet and blank lines have no place.
    around: tuple[str, str] | None = None
    raw: str = ""  # a blank line


@dataclasses.dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: Iterator[Row]  # every row below the header, blank ones too; it can be read once
    dialect: Dialect | None  # None unless delimiters part the cells
    # What stands before the first row, as it was written, cut where added names go.
    opening: tuple[str, str] = ("", "")
    closing: str = ""  # what stands after the last row
    schema: Any = None  # Parquet's

    @functools.cached_property
    def names(self) -> list[str]:
        """The header, numbered where it repeats itself."""
        return unused_names(self.header, ())

    def checked(self, row: Row) -> Row:
        if row.ragged:
            raise UsageError(too_many_cells(self.name, row))
        return row

    def fields(self, row: Row) -> Mapping[str, Any]:
        if isinstance(cells := self.checked(row).cells, Mapping):
            return cells
        return dict(zip(self.names, cells + [""] * len(self.names), strict=False))

    def text(self, row: Row, name: str, cell: object) -> str:
        """A cell of the column `name`, without our apostrophe against formulas."""
        if isinstance(cell, list | dict):
            raise UsageError(f"{self.name}, line {row.line}: {name!r} holds a list or an object.")
        try:
            [[bare]] = unguarded([[text := cell_text(cell)]], self.name)
        except UnicodeDecodeError:
            raise UsageError(f"{self.name}, line {row.line}: {name!r} is not UTF-8 text.") from None
        return without_guard(text) if bare == text else bare

    def records(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        """Each row with its cells under their folded names."""
        for row in self.rows:
            yield row, {fold(name): cell for name, cell in self.fields(row).items()}


def too_many_cells(name: str, row: Row) -> str:
    return (
        f"{name}, line {row.line}: {len(row.cells)} cells, which is more than the table has "
        "columns. Put quotes around the cell that holds a delimiter, or remove a stray one."
    )


def cell_text(value: object) -> str:
    if isinstance(value, bytes):  # some programs write Parquet's text without marking it as such
        return value.decode()
    return "" if value is None or value != value else str(value)  # null or NaN
