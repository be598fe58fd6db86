"""The options of `Model.transfer`, as flags."""

import argparse
from typing import Any

_NAMES = ("to", "source", "strength", "n", "seed", "keep", "like", "weight")


def add_transfer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--to", required=True, metavar="STYLE")
    add("--from", dest="source", metavar="STYLE", help="guessed if absent; as --to, it intensifies")
    add("--strength", type=float, help="from 0 to 1 (default: the least that reaches the style)")
    add("-n", type=int, default=1, help="distinct rewrites of each line, best first (default: 1)")
    add("--seed", type=int, default=0)
    add("--keep", action="append", default=[], metavar="WORD", help="never change this")
    add("--like", metavar="SENTENCE", help="an example of the wanted style (onetomany)")
    add("--weight", type=float, metavar="W", help="the paper's raw w (adaptive)")


def transfer_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _NAMES}
