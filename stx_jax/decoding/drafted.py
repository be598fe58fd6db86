"""Greedy search and its nearest alternatives, with the source as a draft.

Most of a rewrite is its source. So each pass of the decoder is given the next token together with
the source's tokens after it, and all that it confirms come at the price of one. The decoder's
scores are kept in a tree, and the search reads only that: the draft decides how soon an answer is
known, never what it is.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

Prefix = tuple[int, ...]
Choices = Sequence[tuple[int, float]]  # next tokens with their scores, best first
_MATCHED = 4  # tokens at most, to find the place in the source
_SKIPPED = 3  # source tokens that an edit is taken to replace at most


class Path(NamedTuple):
    tokens: Prefix
    regret: float  # how far its choices fell short of the best ones, in all
    place: int  # in the draft, of the token that should come next
    in_step: bool = True  # its last token was the draft's


class Hypothesis(NamedTuple):
    tokens: Prefix  # without the prompt and the token that ends them
    log_probability: float  # as the decoder gave it, whatever the adjustment


@dataclasses.dataclass
class Search:
    """`branches` says how many further paths each round starts from the paths so far."""

    prompt: Prefix
    draft: Prefix  # ends with the token that ends a rewrite
    max_length: int  # a path that reaches this length is given up
    branches: Sequence[int] = ()
    margin: float = float("inf")  # of regret
    # Rescores the decoder's choices after a path; a choice left out is forbidden.
    adjust: Callable[[Path, Choices], Choices] = lambda path, choices: choices

    def __post_init__(self) -> None:
        self.choices: dict[Prefix, Choices] = {}  # after each prefix; an engine fills it
        self.finished: list[Path] = []
        self._open = [Path(self.prompt, 0.0, 0)]
        self._alternatives: list[tuple[float, Path, int]] = []
        self._rounds = list(self.branches)

    def advance(self) -> bool:
        """Goes as far as `choices` allows, and says whether it needs more."""
        while True:
            self._open = [rest for path in self._open if (rest := self._follow(path))]
            if self._open or not self._rounds:
                return bool(self._open)
            self._alternatives.sort()
            count = self._rounds.pop(0)
            taken, self._alternatives = self._alternatives[:count], self._alternatives[count:]
            self._open = [self._after(path, token, regret) for regret, path, token in taken]

    def wanted(self, count: int) -> list[Prefix]:
        """The prefixes to ask about: each open path, and then its likeliest continuations."""
        asked = [path.tokens for path in self._open]
        for ahead in range(1, count):
            for path in self._open:
                end = path.place + ahead
                if end < len(self.draft) and len(path.tokens) + ahead < self.max_length:
                    asked.append(path.tokens + self.draft[path.place : end])
        return asked[:count]

    def hypotheses(self) -> list[Hypothesis]:
        found, start = [], len(self.prompt)
        for tokens, *_ in self.finished:
            scores = (dict(self.choices[tokens[:i]])[tokens[i]] for i in range(start, len(tokens)))
            found.append(Hypothesis(tokens[start:-1], sum(scores)))
        return found

    def _follow(self, path: Path) -> Path | None:
        """Greedily. None once it has ended."""
        while len(path.tokens) == len(self.prompt) or path.tokens[-1] != self.draft[-1]:
            if len(path.tokens) >= self.max_length:
                return None
            if path.tokens not in self.choices:
                return path
            if not (choices := self.adjust(path, self.choices[path.tokens])):
                return None
            if self._rounds:
                self._alternatives += [
                    (regret, path, token)
                    for token, score in choices[1:]
                    if (regret := path.regret + choices[0][1] - score) <= self.margin
                ]
            path = self._after(path, choices[0][0], path.regret)
        self.finished.append(path)
        return None

    def _after(self, path: Path, token: int, regret: float) -> Path:
        tokens, draft, place = (*path.tokens, token), self.draft, path.place
        if token == draft[place]:
            return Path(tokens, regret, min(place + 1, len(draft) - 1))
        written = tokens[len(self.prompt) :]
        if (found := rejoin(draft, written, place)) is not None:
            return Path(tokens, regret, found)
        # An edit most often replaces one token, however many it takes to spell.
        return Path(tokens, regret, min(place + path.in_step, len(draft) - 1), False)


def rejoin(draft: Prefix, written: Prefix, place: int) -> int | None:
    """Where the draft goes on after what was last written: the longest match, then the nearest."""
    best = None
    for end in range(1, len(draft)):
        size = 0
        while size < min(_MATCHED, end, len(written)) and draft[end - 1 - size] == written[~size]:
            size += 1
        # One token in common far from here is chance.
        if size > 1 or (size and -1 <= end - place <= 2 * _SKIPPED):
            best = max(best or (0, 0, 0), (size, -abs(end - place), end))
    return best[2] if best else None


class Slots:
    """Which prefix each slot of one sentence's cache holds. A prefix attends to its ancestors."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.lines: dict[Prefix, list[int]] = {(): []}  # each prefix's slots, from the root down
        self._free = list(range(size))

    def place(self, wanted: Sequence[Prefix], count: int) -> list[Prefix]:
        """Gives slots to up to `count` prefixes, missing ancestors first, and returns those."""
        if len(self._free) < count:
            self._evict(wanted, count)
        placed: list[Prefix] = []
        for prefix in wanted:
            held = len(prefix)
            while prefix[:held] not in self.lines:
                held -= 1
            for end in range(held + 1, len(prefix) + 1):
                if len(placed) == count or not self._free:
                    return placed
                self.lines[prefix[:end]] = [*self.lines[prefix[: end - 1]], self._free.pop()]
                placed.append(prefix[:end])
        return placed

    def _evict(self, wanted: Sequence[Prefix], count: int) -> None:
        """Keeps the ancestors of the first wanted prefix, and of as many more as leave room."""
        kept: dict[Prefix, list[int]] = {}
        for prefix in wanted:
            ancestors = (prefix[:end] for end in range(len(prefix) + 1))
            more = kept | {known: self.lines[known] for known in ancestors if known in self.lines}
            if kept and len(more) - 1 + count > self._size:
                break
            kept = more
        self.lines = kept
        self._free = sorted(set(range(self._size)) - {line[-1] for line in kept.values() if line})
