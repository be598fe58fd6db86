"""Unified diffs. Rewriting keeps each line in its place, so none has to be searched for."""

import collections
import re
from collections.abc import Iterable, Iterator

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
Pair = tuple[str, str]  # a line before and after, each with its end


def line_pairs(before: str, after: str) -> Iterator[Pair]:
    return zip(_LINE.findall(before), _LINE.findall(after), strict=True)


def unified_diff(name: str, pairs: Iterable[Pair]) -> Iterator[str]:
    """Each hunk as soon as it is whole. `patch` and `git apply -p0` take them."""
    heading = f"--- {name}\n+++ {name}\n"
    for first, hunk in _hunks(pairs):
        lines = [f"{heading}@@ -{first},{len(hunk)} +{first},{len(hunk)} @@\n"]
        for old, new in hunk:
            lines += [f" {old}"] if old == new else [f"-{old}", f"+{new}"]
        yield "".join(x if x[-1] == "\n" else x + "\n\\ No newline at end of file\n" for x in lines)
        heading = ""


def _hunks(pairs: Iterable[Pair]) -> Iterator[tuple[int, list[Pair]]]:
    hunk: list[Pair] = []
    same: collections.deque[Pair] = collections.deque(maxlen=2 * _CONTEXT)
    first = 0
    for number, pair in enumerate(pairs, 1):
        if pair[0] != pair[1]:
            before = list(same) if hunk else list(same)[-_CONTEXT:]
            first = first if hunk else number - len(before)
            hunk += [*before, pair]
            same.clear()
            continue
        if hunk and len(same) == same.maxlen:
            yield first, hunk + list(same)[:_CONTEXT]
            hunk = []
        same.append(pair)
    if hunk:
        yield first, hunk + list(same)[:_CONTEXT]
