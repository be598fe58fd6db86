"""The entry points: `stx`, `train.py` and `evaluate.py`.

Each command's module has `add_arguments` and `run`, and imports JAX only inside `run`.
"""

import atexit
import gc
import importlib.metadata
import sys
import time
from collections.abc import Sequence
from types import ModuleType

from stx_jax.cli import (
    check,
    classify,
    experiment,
    export,
    own_text,
    report,
    score,
    study,
    transfer,
)
from stx_jax.cli.console import Parser, command, keep_freed_memory, split_overrides

_COMMANDS = {
    "check": check,
    "train": own_text,
    "transfer": transfer,
    "classify": classify,
    "export": export,
    "evaluate": report,
    "score": score,
    "study": study,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(prog="stx", description="Text style transfer without parallel data.")
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("stx_jax")
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").splitlines()[0]
        _add(commands.add_parser(name, help=summary, description=module.__doc__), module)
    _run(parser, arguments)


def train(arguments: Sequence[str] | None = None) -> None:
    _run(_add(Parser(prog="train.py", description=experiment.__doc__), experiment), arguments)


def evaluate(arguments: Sequence[str] | None = None) -> None:
    _run(_add(Parser(prog="evaluate.py", description=report.__doc__), report), arguments)


def _add(parser: Parser, module: ModuleType) -> Parser:
    module.add_arguments(parser)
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
        if overrides and args.command not in (experiment, report, own_text, transfer):
            extra += [f"--config.{name}" for name in overrides]
        if extra:
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        args.overrides, args.started = overrides, started
        keep_freed_memory()
        atexit.register(gc.freeze)  # spares the exit a last collection of all of JAX
        gc.set_threshold(200_000)  # importing JAX and tracing make many objects and little garbage
        args.command.run(args)
