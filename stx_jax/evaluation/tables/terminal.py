"""Tables for a terminal. A narrow one gets several tables, never cut numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stx_jax.evaluation.tables import cells
from stx_jax.text.printable import printable

_UNLIMITED = 10_000


def print_table(
    table: Mapping[str, Any], directions: bool = False, console: Console | None = None
) -> None:
    """Prints to standard output, with the signature, notes and warnings beneath."""
    console = console or Console()
    for headings, body in cells.grids(
        table,
        directions,
        lambda r: Text(f"  {r.direction}", "dim") if r.direction else Text(r.system, "bold"),
        lambda c: Text.assemble(c.text, (f"\n{c.interval_text}" if c.interval else "", "dim")),
    ):
        print_grid(headings, body, console)
    for note in [*cells.notes(table), printable(table["signature"])]:
        console.print(Text(note, "dim"), soft_wrap=True)
    for warning in cells.warnings(table):
        console.print(Text(f"Warning: {warning}", "yellow"), soft_wrap=True)


def print_grid(
    headings: Sequence[str], body: Sequence[Sequence[str | Text]], console: Console
) -> None:
    """Strings are never read as markup. The first column is repeated in every part."""
    room = console.width if console.is_terminal else _UNLIMITED
    unlimited = console.options.update(width=_UNLIMITED)

    def width(part: Sequence[int]) -> int:
        return console.measure(_grid(headings, body, part), options=unlimited).maximum

    parts = [[0, 1]]
    for column in range(2, len(headings)):
        if console.is_terminal and width([*parts[-1], column]) > room:
            parts.append([0])
        parts[-1].append(column)
    for part in parts:
        grid = _grid(headings, body, part)
        grid.width = min(room, width(part))
        console.print(grid, crop=False)
        console.print()


def _grid(
    headings: Sequence[str], body: Iterable[Sequence[str | Text]], part: Sequence[int]
) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in part:
        justify: Any = "right" if column else "left"
        grid.add_column(_text(headings[column]), justify=justify, no_wrap=bool(column))
    for line in body:
        grid.add_row(*(_text(line[column]) for column in part))
    return grid


def _text(cell: str | Text) -> Text:
    return Text(printable(cell)) if isinstance(cell, str) else cell
