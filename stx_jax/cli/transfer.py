"""Rewrite lines of text into another style.

Results go to standard output, one line for each line of input. With a terminal for input, it is a
prompt. --config.decode.FIELD=VALUE and --config.rewrite.FIELD=VALUE change how it rewrites.
"""

import argparse
import collections
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stx_jax.cli.console import for_output, keep_compiled_code
from stx_jax.cli.options import add_transfer_options, transfer_options
from stx_jax.cli.streams import add_input_arguments, input_lines, opened, progress_bar, ready_chunks
from stx_jax.errors import UsageError

if TYPE_CHECKING:
    from stx_jax.rewriting.results import Result

Transfer = Callable[[list[str]], list["Result"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, "jsonl adds scores, edits and the status (default: text)")
    add_transfer_options(parser)
    add = parser.add_argument
    add("--table", metavar="FILE", help="CSV, TSV or JSON lines, written back with added columns")
    add("--text-column", metavar="NAME", help="the table's column to rewrite")


def run(args: argparse.Namespace) -> None:
    if bool(args.table) != bool(args.text_column) or (args.table and args.file):
        raise UsageError("Give FILE alone, or --table FILE together with --text-column NAME.")
    from stx_jax.api.model import load

    keep_compiled_code()
    model = load(args.model, args.overrides)
    options = transfer_options(args)

    def transfer(lines: list[str]) -> list["Result"]:
        return model.transfer(lines, **options)

    transfer([])  # refuses a bad option before any input is read
    if not (args.table or args.file) and sys.stdin.isatty() and args.format == "text":
        from stx_jax.cli.prompt import prompt

        prompt(transfer, args.to)
        return
    counts: collections.Counter[str] = collections.Counter()
    with progress_bar(lambda: _line_count(args.file)) as advance:
        for results in (_write_table if args.table else _write_lines)(args, transfer):
            sys.stdout.flush()
            counts.update(result.status for result in results)
            advance(len(results))
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    logging.getLogger(__name__).info("%s", summary or "The input has no lines.")


def _write_lines(args: argparse.Namespace, transfer: Transfer) -> Iterator[list["Result"]]:
    from stx_jax.formats.table_writer import json_line

    for results in map(transfer, ready_chunks(input_lines(args))):
        for result in results:
            texts = [rewrite.text for rewrite in result.rewrites]
            if args.format == "jsonl":
                print(json_line(result.to_dict()))
            elif args.n == 1:
                print(for_output(texts[0]))
            else:
                print(for_output("\t".join(text.replace("\t", " ") for text in texts)))
        yield results


def _write_table(args: argparse.Namespace, transfer: Transfer) -> Iterator[list["Result"]]:
    from stx_jax.formats.table_writer import TableWriter
    from stx_jax.formats.tables import open_table

    table = open_table(opened(args.table), args.text_column, args.encoding)
    more = [
        f"{name}_{rank}" for rank in range(2, args.n + 1) for name in ("rewrite", "style_score")
    ]
    writer = TableWriter(table, _Output(), ["rewrite", "status", "style_score", *more])
    for rows in ready_chunks(table.rows):
        results = transfer([row.text for row in rows])
        for row, result in zip(rows, results, strict=True):
            cells: list[str | float | None] = [None] * (2 * args.n)
            for rank, rewrite in enumerate(result.rewrites):
                cells[2 * rank : 2 * rank + 2] = rewrite.text, round(rewrite.style_score, 4)
            writer.write(row, [cells[0], result.status, *cells[1:]])
        yield results


class _Output:
    def write(self, text: str) -> int:
        return sys.stdout.write(for_output(text))


def _line_count(name: str | None) -> int | None:
    if name is None or not Path(name).is_file():
        return None
    with Path(name).open("rb") as file:
        return sum(1 for _ in file)
