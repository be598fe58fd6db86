"""Train a model on your own text.

The same command again resumes. --config.FIELD=VALUE sets any field of the config.
"""

import argparse

from stx_jax.cli.console import keep_compiled_code
from stx_jax.cli.sources import add_source_arguments, read_source
from stx_jax.cli.train_config import show_samples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--workdir", required=True, help="the run directory to make")
    add(
        "--method",
        help="editor, pretrained, onetomany or adaptive (default: editor, or pretrained with "
        "--pairs or --base)",
    )
    add("--minutes", type=float, default=10.0, help="for the whole command (default: 10)")
    add("--base", metavar="NAME_OR_FOLDER", help="a BART or T5 (default: facebook/bart-base)")
    add("--start-from", metavar="RUN", help="a pretrained run, to teach the corrections in --pairs")
    add("--seed", type=int, default=0)
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> None:
    source = read_source(args)
    from stx_jax.api.training import train_on_source

    keep_compiled_code()
    overrides = {"seed": args.seed} | args.overrides
    plan = args.method, args.minutes, overrides, args.started
    train_on_source(source, args.workdir, *plan, base=args.base, start_from=args.start_from)
    show_samples(args.workdir)
