"""Streams the rows of a CSV, TSV or JSON-lines table."""

import csv
import dataclasses
import itertools
import json
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, BinaryIO, NamedTuple

from etils import epath

from stx_jax.errors import UsageError
from stx_jax.formats.columns import Dialect, Header, find_column, find_header, read_csv
from stx_jax.formats.readers import iter_lines
from stx_jax.text.style_names import fold

MAX_CELL_CHARACTERS = 10_000_000
HEADER_WITHIN_LINES = 50


class Row(NamedTuple):
    line: int  # where the row starts in the file
    text: str
    style: str  # empty without a style column
    cells: list[str] | dict[str, Any]  # as read; an object in JSON lines
    ragged: bool = False  # more cells than the header has, so `text` may be only a part


@dataclasses.dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: Iterator[Row]  # every row below the header, blank ones too; it can be read once
    title_rows: list[list[str]]
    dialect: Dialect | None  # None for JSON lines


def open_table(
    path: epath.PathLike | BinaryIO,
    text_column: str,
    encoding: str = "utf-8",
    style_column: str | None = None,
) -> Table:
    """Reads up to the header, so that a missing column is refused before any row is used."""
    name = str(path) if isinstance(path, str | PathLike) else "the input"
    wanted = [text_column] if style_column is None else [text_column, style_column]
    if len(set(map(fold, wanted))) < len(wanted):
        raise UsageError(f"The text and style columns are both {text_column!r}. Name two columns.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    rest = iter_lines(path, encoding)
    head = list(itertools.islice(rest, HEADER_WITHIN_LINES))
    lines = itertools.chain(head, rest)
    first = next((line.strip() for line in head if line.strip()), "")
    if not first:
        raise UsageError(f"{name} is empty. A table needs a header and rows.")
    if name.lower().endswith((".jsonl", ".ndjson", ".json")) or first.startswith(('{"', '{ "')):
        keys = list(dict.fromkeys(key for _, record in _records(head, name) for key in record))
        for column in wanted:
            if fold(column) not in map(fold, keys):
                find_column(keys, column, name)
        return Table(name, keys, _json_rows(lines, wanted, name), [], None)
    if "\r" in first and len(head) == 1:
        raise UsageError(f"{name} ends its lines with CR alone. Save it again as CSV UTF-8.")
    header = find_header(head, wanted, name)
    columns = [find_column(header.cells, column, name) for column in wanted]
    rows = _csv_rows(itertools.islice(lines, header.last_line, None), header, columns, name)
    return Table(name, header.cells, rows, header.title_rows, header.dialect)


def _csv_rows(lines: Iterable[str], header: Header, columns: list[int], name: str) -> Iterator[Row]:
    width, delimiter = len(header.cells), header.dialect.delimiter
    latest = ""

    def feed() -> Iterator[str]:
        nonlocal latest
        for latest in lines:
            yield latest + "\n"

    reader = read_csv(feed(), header.dialect, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Most programs write TSV with no quoting, where a cell may open with a quotation.
            cells = latest.split("\t")
            quotation = "expected after" in str(error) and reader.line_num == start
            if not (quotation and delimiter == "\t" and len(cells) == width):
                raise _malformed(error, name, header.last_line + start) from None
        if width == 1 and len(cells) > 1:  # with one column, a comma separates nothing
            cells = [delimiter.join(cells)]
        values = [cells[column] if column < len(cells) else "" for column in columns]
        ragged = any(cell.strip() for cell in cells[width:])
        yield Row(header.last_line + start, values[0], "".join(values[1:]), cells, ragged)


def _malformed(error: csv.Error, name: str, line: int) -> UsageError:
    if "new-line" in str(error):
        problem = "a carriage return outside quotes. Quote the cell, or save the file as CSV UTF-8."
    elif "field limit" in str(error):
        problem = f"a cell of over {MAX_CELL_CHARACTERS:,} characters. Look for an unclosed quote."
    else:
        problem = 'an unclosed quote. End the cell with ", and write "" for a quote inside it.'
    return UsageError(f"{name}, line {line}: {problem}")


def _records(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line, strict=False) if line.strip() else {}
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UsageError(
                f"{name}, line {number}: not a JSON object. JSON lines have one whole object on "
                'each line, as in {"text": "..."}.'
            )
        yield number, record


def _json_rows(lines: Iterable[str], wanted: list[str], name: str) -> Iterator[Row]:
    for number, record in _records(lines, name):
        values = []
        for column in wanted:
            matches = (value for key, value in record.items() if fold(key) == fold(column))
            value = record[column] if column in record else next(matches, None)
            if isinstance(value, list | dict):
                raise UsageError(
                    f"{name}, line {number}: {column!r} holds a list or an object. "
                    "Name a field that holds a string or a number."
                )
            values.append("" if value is None or value != value else str(value))  # null or NaN
        yield Row(number, values[0], "".join(values[1:]), record)
