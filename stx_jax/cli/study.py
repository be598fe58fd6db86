"""Run a blind user study of two systems: write the raters' page, then tally their answers."""

import argparse
import json
import sys
from pathlib import Path

from stx_jax.cli.score import add_format_arguments, add_system_arguments
from stx_jax.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True)
    create = steps.add_parser("create", help="write the page for raters, and its key")
    add_system_arguments(create)
    create.add_argument("--out", required=True, metavar="DIR", help="a folder for the study")
    create.add_argument(
        "--sentences", type=int, default=200, metavar="N", help="how many to rate (default: 200)"
    )
    create.add_argument(
        "--sets", action="store_true", help="compare sets of five rewrites, on diversity too"
    )
    create.add_argument("--seed", type=int, default=0, help="of the sample, its order and sides")

    tally = steps.add_parser("tally", help="count the answers that raters downloaded")
    tally.add_argument("directory", metavar="DIR", help="the study's folder")
    tally.add_argument("answers", nargs="+", metavar="ANSWERS", help="one file per rater")
    add_format_arguments(tally)


def run(args: argparse.Namespace) -> None:
    (_create if args.step == "create" else _tally)(args)


def _create(args: argparse.Namespace) -> None:
    from stx_jax.corpora.layouts import read_folder
    from stx_jax.evaluation import systems
    from stx_jax.evaluation.split import Split
    from stx_jax.evaluation.study import create

    patterns = systems.parse_systems(args.system)
    if len(patterns) != 2 or len(args.system) != 2:
        raise UsageError("A study compares two systems. Give two --system with different names.")
    corpus = read_folder(args.data, args.encoding)
    directions = systems.select_directions(corpus, args.source, args.target)
    sources = Split(corpus, args.split).sources
    outputs = {
        name: systems.read_system(pattern, corpus, directions, sources, args.encoding)
        for name, (pattern,) in patterns.items()
    }
    key = create.create_study(
        args.out,
        corpus,
        outputs,
        sentences=args.sentences,
        sets=args.sets,
        seed=args.seed,
        split=args.split,
    )
    print(
        f"Send {Path(args.out, create.PAGE)} ({len(key['items'])} sentences) to your raters, and "
        f"keep {create.KEY} from them.\nThen run: stx study tally {args.out} answers-*.json",
        file=sys.stderr,
    )


def _tally(args: argparse.Namespace) -> None:
    from rich.console import Console

    from stx_jax.evaluation.study import tables, tally
    from stx_jax.evaluation.tables.terminal import print_grid

    result = tally.tally(args.directory, args.answers)
    if args.format == "json":
        print(json.dumps(result, indent=2, ensure_ascii=False))
    elif args.format == "text":
        headings, *body = tables.grid(result)
        print_grid(headings, body, Console())
        print(tables.note(result))
    else:
        print(tables.render(result, args.format), end="")
