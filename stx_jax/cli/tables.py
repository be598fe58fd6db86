"""`--table`, for the commands that add columns to one."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from stx_jax.cli.console import write_output
from stx_jax.cli.streams import opened, ready_chunks
from stx_jax.errors import UsageError

Answer = TypeVar("Answer")


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--table", metavar="FILE", help="CSV, TSV, JSON or Parquet, written back with more columns")
    add("--text-column", metavar="NAME", help="the table's column to read")


def check_table_arguments(args: argparse.Namespace) -> None:
    if bool(args.table) != bool(args.text_column) or (args.table and args.file):
        raise UsageError("Give FILE alone, or --table FILE together with --text-column NAME.")


def write_table(
    args: argparse.Namespace,
    answer: Callable[[list[str]], list[Answer]],
    added: Mapping[str, type],
    cells: Callable[[Answer], Sequence[Any]],
) -> Iterator[list[Answer]]:
    """Writes the table with the `added` columns, and gives each chunk's answers once it is out."""
    from stx_jax.formats.table_writer import JsonLinesWriter, TableWriter
    from stx_jax.formats.tables import open_table

    table = open_table(opened(args.table), args.text_column, args.encoding)
    writer: Any
    if args.format == "jsonl":
        writer = JsonLinesWriter(table, write_output, list(added))
    elif table.schema is None:
        writer = TableWriter(table, write_output, list(added))
    elif sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal. Add > out.parquet, or --format jsonl.")
    else:
        from stx_jax.formats.parquet import ParquetWriter

        writer = ParquetWriter(table, sys.stdout.buffer, added)
    for rows in ready_chunks(map(table.checked, table.rows)):
        answers = answer([row.text for row in rows])
        for row, found in zip(rows, answers, strict=True):
            writer.write(row, cells(found))
        sys.stdout.flush()
        yield [found for row, found in zip(rows, answers, strict=True) if not row.raw]
    writer.close()
