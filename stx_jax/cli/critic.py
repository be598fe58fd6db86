"""Add a critic to a run, which says how likely each rewrite is to be sound.

It needs no labels. Its base model is fetched from the Hugging Face hub the first time.
"""

import argparse

from stx_jax.cli.console import keep_compiled_code
from stx_jax.cli.sources import add_encoding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="RUN", help="a run directory")
    add("--minutes", type=float, help="to learn the styles in (default: 5)")
    add(
        "--base",
        metavar="NAME_OR_FOLDER",
        help="a masked language model (default: distilroberta-base)",
    )
    add(
        "--labels",
        metavar="FILE",
        help="your own verdicts: a table with the columns source, rewrite, to, and either sound "
        "or grammar, meaning and style, each 1 or 0",
    )
    add("--seed", type=int, default=0)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from stx_jax.api.critic import fit_critic

    keep_compiled_code()
    same = ("minutes", "base", "labels", "encoding", "seed")
    fit_critic(args.model, **{name: getattr(args, name) for name in same})
