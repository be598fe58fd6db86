"""Reads a file or a pipe in chunks, in constant memory, and shows how far it has come."""

import argparse
import contextlib
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from stx_jax.cli.sources import add_encoding

Item = TypeVar("Item")
_CHUNK = 256
_PATIENCE = 0.05  # seconds to wait for more, before answering a program that waits for us


def add_input_arguments(parser: argparse.ArgumentParser, formats: str) -> None:
    parser.add_argument(
        "model", metavar="RUN", help="a ready-made model, a run, an export or hf://OWNER/NAME"
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="(default: standard input)")
    parser.add_argument("--format", choices=("text", "jsonl"), default="text", help=formats)
    add_encoding(parser)


def opened(name: str | None) -> Any:
    """A path or, for none or "-", standard input."""
    if name not in (None, "-"):
        return name
    # Unbuffered, since a thread that holds the buffer's lock would abort Python's exit.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)


def input_lines(args: argparse.Namespace) -> Iterator[str]:
    from stx_jax.formats.tables import prose_lines

    return prose_lines(opened(args.file), args.encoding)


def ready_chunks(items: Iterator[Item]) -> Iterator[list[Item]]:
    """Full chunks from a file, and from a slow pipe whatever has come.

    A fault in the input is raised after all that came before it.
    """
    waiting: queue.Queue[Any] = queue.Queue(_CHUNK)

    def read() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        chunk = [waiting.get()]
        with contextlib.suppress(queue.Empty):
            while len(chunk) < _CHUNK and not isinstance(chunk[-1], Exception):
                chunk.append(waiting.get(timeout=_PATIENCE))
        ending = chunk.pop() if isinstance(chunk[-1], Exception) else None
        if chunk:
            yield chunk
        if isinstance(ending, StopIteration):
            return
        if ending:
            raise ending


@contextlib.contextmanager
def progress_bar(total: Callable[[], int | None]) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, unless the results are going there too. Gives the way to advance it."""
    if not sys.stderr.isatty() or sys.stdout.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total())
        yield lambda count: bar.advance(task, count)
