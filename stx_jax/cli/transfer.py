"""Rewrite lines of text, a table or a document into another style.

Results go to standard output, one line for each line of input. With a terminal for input, it is a
prompt. --config.decode.FIELD=VALUE and --config.rewrite.FIELD=VALUE change how it rewrites.
"""

import argparse
import collections
import dataclasses
import functools
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from stx_jax.cli import documents
from stx_jax.cli.console import for_output, keep_compiled_code
from stx_jax.cli.streams import add_input_arguments, input_lines, progress_bar, ready_chunks
from stx_jax.cli.tables import add_table_arguments, check_table_arguments, write_table
from stx_jax.rewriting.results import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, "jsonl adds scores, edits and the status (default: text)")
    add = parser.add_argument
    add("--to", required=True, metavar="STYLE")
    add("--from", dest="source", metavar="STYLE", help="guessed if absent; as --to, it intensifies")
    add("--strength", type=float, help="from 0 to 1 (default: the least that reaches the style)")
    add("-n", type=int, default=1, help="distinct rewrites of each line, best first (default: 1)")
    add("--seed", type=int, default=0)
    add("--keep", action="append", default=[], metavar="WORD", help="never change this")
    add("--avoid", action="append", default=[], metavar="WORD", help="no rewrite holds this")
    add("--glossary", metavar="FILE", help="two columns: a phrase, and what it must become")
    add("--glossary-encoding", default="utf-8", metavar="ENCODING", help="(default: utf-8)")
    add(
        "--min-confidence", type=float, metavar="P", help="withhold what the critic is less sure of"
    )
    add("--like", metavar="SENTENCE", help="an example of the wanted style (adapter, onetomany)")
    add("--weight", type=float, metavar="W", help="the paper's raw w (adaptive)")
    add_table_arguments(parser)
    documents.add_document_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_table_arguments(args)
    args.markup = documents.markup_of(args)
    from stx_jax.api.model import load
    from stx_jax.rewriting.glossary import as_glossary
    from stx_jax.rewriting.options import Options

    keep_compiled_code()
    model = load(args.model, args.overrides)
    options = {f.name: getattr(args, f.name) for f in dataclasses.fields(Options) if f.name in args}
    options["glossary"] = as_glossary(args.glossary, args.glossary_encoding)

    def transfer(lines: list[str]) -> list[Result]:
        return model.transfer(lines, markup=args.markup, **options)

    transfer([])  # refuses a bad option before any input is read
    write = _writer(args, model.has_critic)
    if write is _write_lines and not args.file and sys.stdin.isatty() and args.format == "text":
        from stx_jax.cli.prompt import prompt

        prompt(transfer, args.to)
        return
    counts: collections.Counter[str] = collections.Counter()
    with progress_bar(lambda: _line_count(args.file) if write is _write_lines else None) as advance:
        for results in write(args, transfer):
            sys.stdout.flush()
            counts.update(result.status for result in results)
            advance(len(results))
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    logging.getLogger(__name__).info("%s", summary or "The input has no lines.")


def _writer(args: argparse.Namespace, has_critic: bool) -> Callable[..., Iterator[list[Result]]]:
    if args.table:
        return functools.partial(_write_table, has_critic=has_critic)
    if args.markup:
        return documents.write_document
    return documents.write_diff if args.diff else _write_lines


def _write_lines(args: argparse.Namespace, transfer: documents.Transfer) -> Iterator[list[Result]]:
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


def _write_table(
    args: argparse.Namespace, transfer: documents.Transfer, has_critic: bool
) -> Iterator[list[Result]]:
    columns = {"rewrite": str, "style_score": float}
    columns |= {"confidence": float, "flags": str} if has_critic else {}
    suffixes = ["", *(f"_{rank}" for rank in range(2, args.n + 1))]
    added: dict[str, type] = {"rewrite": str, "status": str}
    added |= {name + suffix: kind for suffix in suffixes for name, kind in columns.items()}
    if args.format == "jsonl":
        added |= {"source": str, "rewrites": list}

    def cells(result: Result) -> list[Any]:
        found = result.to_dict()
        for suffix, rewrite in zip(suffixes, result.rewrites, strict=False):
            found[f"rewrite{suffix}"] = rewrite.text
            found[f"style_score{suffix}"] = rewrite.style_score and round(rewrite.style_score, 4)
            found[f"confidence{suffix}"] = rewrite.confidence and round(rewrite.confidence, 4)
            found[f"flags{suffix}"] = "; ".join(rewrite.flags)
        return [found.get(name) for name in added]

    return write_table(args, transfer, added, cells)


def _line_count(name: str | None) -> int | None:
    if name is None or not Path(name).is_file():
        return None
    with Path(name).open("rb") as file:
        return sum(1 for _ in file)
