"""`stx transfer` with a person at the keyboard."""

import contextlib
import sys
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from stx_jax.rewriting.results import Result, Rewrite
from stx_jax.text.printable import LAYOUT, printable


def prompt(transfer: Callable[[list[str]], list[Result]], style: str) -> None:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing and history)
    console, messages = Console(soft_wrap=True), Console(stderr=True)
    messages.print(
        Text(printable(f"Type a sentence to make it {style}. Ctrl-D ends."), style="dim")
    )
    while True:
        try:
            line = input("> " if sys.stdout.isatty() else "")
        except EOFError:
            messages.print()
            return
        with messages.status(""):
            (result,) = transfer([line])
        for rewrite in result.rewrites:
            score = _scores(rewrite) if console.is_terminal else ""
            console.print(highlighted(result.source, rewrite).append(score, style="dim"))
        if result.status != "ok":
            messages.print(Text(result.status, style="yellow"))


def _scores(rewrite: Rewrite) -> str:
    named = {"": rewrite.style_score, "confidence ": rewrite.confidence}
    scores = [f"{name}{score:.2f}" for name, score in named.items() if score is not None]
    return printable("  " + "; ".join([*scores, *rewrite.flags]))


def highlighted(source: str, rewrite: Rewrite) -> Text:
    text, position = Text(), 0
    for edit in rewrite.edits:
        text.append(printable(source[position : edit.start], but=LAYOUT))
        if edit.replacement:
            text.append(printable(edit.replacement, but=LAYOUT), style="bold green")
        elif sys.stdout.isatty():
            text.append(printable(source[edit.start : edit.end], but=LAYOUT), style="red strike")
        position = edit.end
    return text.append(printable(source[position:], but=LAYOUT))
