"""`stx transfer` on a whole document, and `--diff`."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from stx_jax.cli.console import for_output, write_output
from stx_jax.cli.streams import opened, ready_chunks
from stx_jax.errors import UsageError
from stx_jax.rewriting.results import Result

Transfer = Callable[[list[str]], list[Result]]

_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".mdx": "mdx",
    ".eml": "email",
}


def add_document_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--markup",
        choices=("markdown", "mdx", "html", "email", "none"),
        help="the input is one document (default: by FILE's ending); none reads it as lines",
    )
    parser.add_argument("--diff", action="store_true", help="print the changes as a unified diff")


def markup_by_name(name: str) -> str:
    return _BY_SUFFIX.get(PurePath(name).suffix.lower(), "none")


def markup_of(args: argparse.Namespace) -> str | None:
    """Also refuses the options that do not go together."""
    markup = args.markup or markup_by_name(args.file or "")
    if args.diff and (args.table or args.format != "text" or args.n != 1):
        raise UsageError("--diff shows one rewrite of a file. Leave out --table, --format and -n.")
    if markup != "none" and not args.table and args.n != 1 and args.format == "text":
        raise UsageError("Several rewrites of a document need --format jsonl.")
    return None if markup == "none" else markup


def write_document(args: argparse.Namespace, transfer: Transfer) -> Iterator[list[Result]]:
    from stx_jax.formats.documents.markups import read_document
    from stx_jax.formats.table_writer import json_line

    document = read_document(opened(args.file), args.markup, args.encoding)
    (result,) = transfer([document.text])
    best = result.rewrites[0]
    if args.format == "jsonl":
        print(json_line(result.to_dict()))
    elif args.diff:
        _print_diff(args, _readable_pairs(result, args.markup))
    elif sys.stdout.isatty():
        write_output(best.text)
    else:
        sys.stdout.buffer.write(document.encoded(best.text))
    for flag in best.flags:
        logging.getLogger(__name__).warning("Read it over: %s.", flag)
    yield [result]


def write_diff(args: argparse.Namespace, transfer: Transfer) -> Iterator[list[Result]]:
    from stx_jax.formats.readers import BOM
    from stx_jax.formats.tables import prose_lines

    results: list[Result] = []

    def pairs() -> Iterator[tuple[str, str]]:
        for lines in ready_chunks(prose_lines(opened(args.file), args.encoding, raw=True)):
            found = transfer([line.removeprefix(BOM).rstrip("\r\n") for line in lines])
            results.extend(found)
            for line, result in zip(lines, found, strict=True):
                yield line, line.replace(result.source, result.rewrites[0].text, 1)

    _print_diff(args, pairs())
    yield results


def _readable_pairs(result: Result, markup: str) -> Iterator[tuple[str, str]]:
    """The document's lines or, where a mail's bodies are encoded, those bodies decoded."""
    from stx_jax.formats.diffs import line_pairs
    from stx_jax.formats.documents.markups import parts_of

    texts = [result.source, result.rewrites[0].text]
    bodies = {text: [part.text for part in parts_of(text, markup)] for text in texts}
    if any(body not in text for text in texts for body in bodies[text]):
        texts = ["\n".join(bodies[text]) for text in texts]
    return line_pairs(*texts)


def _print_diff(args: argparse.Namespace, pairs: Iterable[tuple[str, str]]) -> None:
    from stx_jax.formats.diffs import unified_diff

    for hunk in unified_diff(args.file or "-", pairs):
        if sys.stdout.isatty():
            from rich.console import Console
            from rich.syntax import Syntax

            shown = for_output(hunk.replace("\r\n", "\n"))
            syntax = Syntax("", "diff", theme="ansi_dark")
            Console(soft_wrap=True).print(syntax.highlight(shown), end="")
        else:
            print(hunk, end="", flush=True)
