"""The entry points: `stx`, `train.py` and `evaluate.py`.

Each command's module has `add_arguments` and `run`, and imports JAX only inside `run`.
Its docstring is its help, and it takes `--config.FIELD` only if that says so.
"""

import atexit
import gc
import importlib
import importlib.metadata
import sys
import time
from collections.abc import Sequence
from typing import Any

from stx_jax.cli.console import Parser, command, keep_freed_memory, split_overrides
from stx_jax.cluster import keep_off_pod

_COMMANDS = (
    "models",
    "check",
    "train",
    "transfer",
    "critic",
    "review",
    "classify",
    "lint",
    "serve",
    "export",
    "evaluate",
    "score",
    "study",
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(prog="stx", description="Text style transfer without parallel data.")
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("stx_jax")
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name in _COMMANDS:
        _add(commands.add_parser(name, help=_module(name).__doc__.splitlines()[0]), name)
    _run(parser, arguments)


def train(arguments: Sequence[str] | None = None) -> None:
    _run(_add(Parser(prog="train.py"), "train_config"), arguments)


def evaluate(arguments: Sequence[str] | None = None) -> None:
    _run(_add(Parser(prog="evaluate.py"), "evaluate"), arguments)


def _module(name: str) -> Any:
    return importlib.import_module(f"stx_jax.cli.{name}")


def _add(parser: Parser, name: str) -> Parser:
    module = _module(name)
    module.add_arguments(parser)
    parser.description = module.__doc__
    parser.set_defaults(command=module)
    return parser


def _run(parser: Parser, arguments: Sequence[str] | None) -> None:
    started = time.monotonic()
    with command():
        flags, overrides = split_overrides(list(sys.argv[1:] if arguments is None else arguments))
        args, extra = parser.parse_known_args(flags)
        # argparse gives up on an optional positional once an option has come between.
        if len(extra) == 1 and getattr(args, "file", "") is None and extra[0][:2] != "--":
            args.file = extra.pop()
        if overrides and "--config." not in args.command.__doc__:
            extra += [f"--config.{name}" for name in overrides]
        if extra:
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        args.overrides, args.started = overrides, started
        if not hasattr(args.command, "JOINS_HOSTS"):
            keep_off_pod()
        keep_freed_memory()
        atexit.register(gc.freeze)  # spares the exit a last collection of all of JAX
        gc.set_threshold(200_000)  # importing JAX and tracing make many objects and little garbage
        args.command.run(args)
