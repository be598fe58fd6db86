"""Opens a table in any format, and keeps one from being read as prose."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from etils import epath

from stx_jax.errors import UsageError
from stx_jax.formats.delimited import open_delimited
from stx_jax.formats.json_rows import open_json, open_json_lines
from stx_jax.formats.readers import A_TABLE, BOM, iter_lines, iter_raw_lines, source_name
from stx_jax.formats.rows import Table
from stx_jax.text.style_names import fold

_JSON = (".jsonl", ".ndjson", ".json")
_PARQUET = (".parquet", ".pq")
_TABLES = (".csv", ".tsv", ".tab", ".psv", *_JSON, *_PARQUET)
_OBJECT = re.compile(r'\{\s*("|$)')
_ARRAY = re.compile(r'\[\s*(\{|\[\s*"|$)')
_HEADER = re.compile(r'"?\w{1,30}( \w{1,30})?"?([,;\t|]"?\w{1,30}( \w{1,30})?"?)+$')

_log = logging.getLogger(__name__)


def open_table(
    path: epath.PathLike | BinaryIO,
    text_column: str | None,
    encoding: str = "utf-8",
    style_column: str | None = None,
    headless: bool = False,
) -> Table:
    """Reads up to the header, so that a missing column is refused before any row is used.

    With `headless`, for a list that may lack a header, every line of a delimited table is a row,
    and spaces after a delimiter never count.
    """
    name = source_name(path)
    wanted = [column for column in (text_column, style_column) if column is not None]
    if len(set(map(fold, wanted))) < len(wanted):
        raise UsageError(f"The text and style columns are both {text_column!r}. Name two columns.")
    if name.lower().endswith(_PARQUET):
        from stx_jax.formats.parquet import open_parquet

        return open_parquet(name, wanted)
    rest = iter_raw_lines(path, encoding)
    first = next(rest, "")
    mark = BOM if first.startswith(BOM) else ""
    head = [first.removeprefix(mark)]
    while not head[-1].strip():
        head.append(next(rest, ""))
        if not head[-1]:
            raise UsageError(f"{name} is empty. A table needs a header and rows.")
    lines, start = itertools.chain(head, rest), head[-1].strip()
    is_json = name.lower().endswith(_JSON)
    runs_on = _OBJECT.match(start) and not start.endswith("}")
    if runs_on or _ARRAY.match(start) or (is_json and start.startswith("[")):
        table = open_json("".join(lines), wanted, name)
    elif is_json or _OBJECT.match(start):
        table = open_json_lines(lines, wanted, name)
    else:
        table = open_delimited(lines, wanted, name, _is_pipe(path), headless)
    return dataclasses.replace(table, opening=(mark + table.opening[0], table.opening[1]))


def prose_lines(
    source: epath.PathLike | BinaryIO, encoding: str = "utf-8", raw: bool = False
) -> Iterator[str]:
    """`iter_lines` or `iter_raw_lines`, for text that must not be a table."""
    name = source_name(source)
    if name.lower().endswith(_TABLES):
        raise UsageError(
            f"{name} is {A_TABLE}, or rename it to .txt if it holds only lines of text."
        )
    return _doubting((iter_raw_lines if raw else iter_lines)(source, encoding), name)


def _doubting(lines: Iterator[str], name: str) -> Iterator[str]:
    for first in itertools.islice(lines, 1):
        if _HEADER.match(first) or _OBJECT.match(first) or _ARRAY.match(first):
            _log.warning("%s starts like a table. If it is one, give it as a table instead.", name)
        yield first
    yield from lines


def _is_pipe(source: epath.PathLike | BinaryIO) -> bool:
    if isinstance(source, str | PathLike):
        return Path(source).is_fifo()
    return not source.seekable()
