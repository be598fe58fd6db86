"""Reads JSON lines or a JSON array of objects, and keeps how each object was written."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stx_jax.errors import UsageError
from stx_jax.formats.columns import find_column
from stx_jax.formats.delimited import HEADER_WITHIN_LINES
from stx_jax.formats.rows import Row, Table, cell_text
from stx_jax.text.style_names import fold

Record = tuple[int, dict[str, Any] | None, str]  # its line, its fields if any, and its own text

# Numbers stay as they are spelt, since a float would round them.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
_SPACE = re.compile(r"\s*")


def open_json_lines(lines: Iterable[str], wanted: Sequence[str], name: str) -> Table:
    return _table(_line_records(lines, name), wanted, name)


def open_json(text: str, wanted: Sequence[str], name: str) -> Table:
    """An array of objects, or one object as the only row."""
    try:
        whole = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{name}, line {error.lineno}: not JSON ({error.msg}).") from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply. Give an array of flat objects.") from None
    if isinstance(whole, dict):
        return _table(iter([(1, whole, text)]), wanted, name)
    inside = text.rstrip()[:-1].rstrip()
    return _table(_array_records(inside, name), wanted, name, closing=text[len(inside) :])


def _table(records: Iterator[Record], wanted: Sequence[str], name: str, closing: str = "") -> Table:
    head: list[Record] = []
    keys: dict[str, None] = {}
    for record in itertools.islice(records, HEADER_WITHIN_LINES):
        head.append(record)
        keys |= dict.fromkeys(record[1] or ())
        if keys and set(map(fold, wanted)) <= set(map(fold, keys)):
            break
    if not keys:
        raise UsageError(f"{name} is empty. A table needs rows with fields.")
    for column in wanted:
        if fold(column) not in map(fold, keys):
            find_column(list(keys), column, name)
    rows = (_row(record, wanted, name) for record in itertools.chain(head, records))
    return Table(name, list(keys), rows, None, closing=closing)


def _line_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            yield number, None, line
            continue
        try:
            fields = _DECODER.decode(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise UsageError(
                f"{name}, line {number}: not a JSON object. Give an array of objects, or one whole "
                'object on each line, as in {"text": "..."}.'
            )
        yield number, fields, line if line.endswith("\n") else line + "\n"


def _array_records(inside: str, name: str) -> Iterator[Record]:
    """Each object's text starts with the bracket or comma before it."""
    position, line = 0, 1
    while position < len(inside):
        start = _after_space(inside, _after_space(inside, position) + 1)
        if start >= len(inside):
            return
        fields, end = _DECODER.raw_decode(inside, start)
        line += inside.count("\n", position, start)
        if not isinstance(fields, dict):
            raise UsageError(
                f'{name}, line {line}: not a JSON object. Write rows as in [{{"text": "..."}}].'
            )
        yield line, fields, inside[position:end]
        position, line = end, line + inside.count("\n", start, end)


def _after_space(text: str, position: int) -> int:
    return _SPACE.match(text, position).end()  # type: ignore[union-attr]


def _row(record: Record, wanted: Sequence[str], name: str) -> Row:
    line, fields, written = record
    if fields is None:
        return Row(line, "", "", {}, raw=written)
    values = []
    for column in wanted:
        matches = (value for key, value in fields.items() if fold(key) == fold(column))
        value = fields[column] if column in fields else next(matches, None)
        if isinstance(value, list | dict):
            raise UsageError(
                f"{name}, line {line}: {column!r} holds a list or an object. "
                "Name a field that holds a string or a number."
            )
        values.append(cell_text(value))
    before = written.rstrip()[:-1].rstrip()
    around = before, written[len(before) :]
    return Row(line, "".join(values[:1]), "".join(values[1:]), fields, around=around)
