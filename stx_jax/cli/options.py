"""The options of `Model.transfer`, as flags."""

import argparse
from typing import Any

_NAMES = (
    "to",
    "source",
    "strength",
    "n",
    "seed",
    "keep",
    "like",
    "weight",
    "avoid",
    "min_confidence",
)


def add_transfer_options(parser: argparse.ArgumentParser) -> None:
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
    add("--like", metavar="SENTENCE", help="an example of the wanted style (onetomany)")
    add("--weight", type=float, metavar="W", help="the paper's raw w (adaptive)")


def transfer_options(args: argparse.Namespace) -> dict[str, Any]:
    from stx_jax.formats.glossaries import read_glossary

    glossary = read_glossary(args.glossary, args.glossary_encoding) if args.glossary else None
    return {name: getattr(args, name) for name in _NAMES} | {"glossary": glossary}
