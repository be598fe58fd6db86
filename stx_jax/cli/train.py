"""Train a model on your own text, or make one from a description.

The same command again resumes. --config.FIELD=VALUE sets any field of the config.
"""

import argparse

from stx_jax.cli.console import keep_compiled_code
from stx_jax.cli.sources import add_source_arguments, by_name, read_source
from stx_jax.cli.train_config import show_samples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--workdir", required=True, help="the run directory to make")
    add(
        "--method",
        help="editor, pretrained, onetomany or adaptive (default: editor, or pretrained with "
        "--pairs or --base)",
    )
    add("--minutes", type=float, help="for the whole command (default: 10, or 0 with no text)")
    add(
        "--base",
        metavar="NAME_OR_FOLDER",
        help="a BART, T5 or Llama (default: facebook/bart-base, or with --minutes 0 the teacher)",
    )
    add(
        "--start-from",
        metavar="RUN",
        help="a model to correct by --pairs, or a ready-made one to adapt to your text",
    )
    add("--describe", action="append", default=[], metavar="NAME=WORDS", help="what a style is")
    add("--text", metavar="FILE", help="with --describe: your sentences, to teach a student on")
    add(
        "--teacher",
        metavar="NAME_OR_FOLDER",
        help="an instructed model (default: HuggingFaceTB/SmolLM2-1.7B-Instruct)",
    )
    add("--seed", type=int, default=0)
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> None:
    source = read_source(args)
    descriptions = by_name("--describe", args.describe, 'plain="Short words"', may_be_empty=True)
    from stx_jax.api.describing import Described
    from stx_jax.api.training import train_on_source

    keep_compiled_code()
    overrides = {"seed": args.seed} | args.overrides
    plan = args.method, args.minutes, overrides, args.started
    described = Described(descriptions, args.text, args.teacher)
    train_on_source(source, args.workdir, *plan, args.base, args.start_from, described)
    show_samples(args.workdir)
