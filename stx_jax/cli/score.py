"""Score any system's output files beside the copy and human rows."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from stx_jax.cli.sources import add_encoding
from stx_jax.errors import UsageError
from stx_jax.text.printable import printable


def add_system_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """The options that name a corpus and output files; `stx study` shares them."""
    parser.add_argument("--data", required=True, metavar="DIR", help="the corpus's folder")
    parser.add_argument(
        "--system",
        required=required,
        default=[],
        action="extend",
        nargs="+",
        metavar="NAME=PATTERN",
        help="output files: {style} is the source style and {target} the target; "
        "several rewrites of a line are tab-separated",
    )
    parser.add_argument("--from", dest="source", metavar="STYLE", help="only this source style")
    parser.add_argument("--to", dest="target", metavar="STYLE", help="only this target style")
    parser.add_argument(
        "--split", choices=("test", "dev"), default="test", help="the lines that were rewritten"
    )
    add_encoding(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A NAME given several times is one system run with several seeds."
    add_system_arguments(parser, required=False)
    parser.add_argument(
        "--run",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=RUN",
        help="the outputs that `stx evaluate` wrote for a run, or for each of its seeds",
    )
    parser.add_argument("--raw", action="store_true", help="with --run, the outputs of --raw")
    parser.add_argument(
        "--compare",
        action="append",
        nargs=2,
        default=[],
        metavar=("A", "B"),
        help="a paired test between two systems",
    )
    parser.add_argument("--directions", action="store_true", help="add a row for each direction")
    parser.add_argument(
        "--outside", action="store_true", help="add sound, and the pretrained judges' scores"
    )
    for judge in ("classifier", "language-model", "embedder"):
        parser.add_argument(
            f"--outside-{judge}",
            metavar="MODEL",
            help="a Hugging Face name or folder in place of the default; implies --outside",
        )
    parser.add_argument(
        "--fail-under",
        action="append",
        default=[],
        metavar="SCORE=MARK",
        help="exit with 1 if a system scores less, as in sound=70; sound implies --outside",
    )
    add_format_arguments(parser)


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--format", choices=("text", "json", "csv", "latex", "markdown"), default="text")
    add("--json", dest="format", action="store_const", const="json", help="same as --format json")


def run(args: argparse.Namespace) -> None:
    from stx_jax.corpora.builtin import CORPORA, load_corpus
    from stx_jax.evaluation import marks, outside, systems

    if not args.system and not args.run:
        raise UsageError("Give --system NAME=PATTERN, or --run NAME=RUN.")
    if args.raw and not args.run:
        raise UsageError("--raw chooses among a run's outputs, so it needs --run NAME=RUN.")
    names = ("classifier", "language_model", "embedder")
    named = {name: model for name in names if (model := getattr(args, f"outside_{name}"))}
    least = marks.parse_marks(args.fail_under)
    is_outside = args.outside or named or least.keys() & marks.OUTSIDE
    judges = outside.OutsideJudges(**named) if is_outside else None
    patterns = systems.parse_systems(
        args.system + systems.run_patterns(args.run, args.split, args.raw)
    )
    is_built_in = args.data in CORPORA and not Path(args.data).exists()
    table = systems.score(
        load_corpus(args.data) if is_built_in else args.data,
        patterns,
        source=args.source,
        target=args.target,
        split=args.split,
        compare=[tuple(pair) for pair in args.compare],
        outside=judges,
        encoding=args.encoding,
    )
    shortfalls = marks.shortfalls(table, patterns, least)
    _print(table, args)
    if shortfalls:
        sys.stdout.flush()
        print(*map(printable, shortfalls), sep="\n", file=sys.stderr)
        sys.exit(1)


def _print(table: dict[str, Any], args: argparse.Namespace) -> None:
    from rich.console import Console

    from stx_jax.evaluation.tables import cells, files, terminal

    if args.format == "text":
        terminal.print_table(table, args.directions)
        return
    if args.format == "json":
        print(json.dumps(table, indent=2, ensure_ascii=False))
    elif args.format == "csv":
        print(files.to_csv(table, args.directions), end="")
        # A second table would spoil the file.
        for headings, lines in cells.comparisons(table):
            terminal.print_grid(headings, lines, Console(stderr=True))
    else:
        render = files.to_latex if args.format == "latex" else files.to_markdown
        print(render(table, args.directions), end="")
    for warning in cells.warnings(table):
        print(f"Warning: {warning}", file=sys.stderr)
