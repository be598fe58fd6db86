"""A passage is prose as a reader sees it, with the place in the source of each character."""

import array
import bisect
import dataclasses
import functools
import itertools
from collections.abc import Callable, Hashable, Sequence

import regex

from stx_jax.errors import UsageError
from stx_jax.text.edits import LETTER, Span

Escape = Callable[[str], str]
Locate = Callable[[int], int]  # from an offset in what was parsed to one in the source

_WORD = regex.compile(LETTER + "+")
# Unicode's noncharacters mask code: a value is part of its sentence, and a statement ends it.
VALUE, STATEMENT = "\ufdd0", "\ufdd1"
_MASK = regex.compile(f"{VALUE}+|{STATEMENT}+")
_WRITTEN = rf"[^ \t\r\n\f|\ufeff{VALUE}{STATEMENT}]+"
_CHUNK = regex.compile(rf"{_WRITTEN}(?: {_WRITTEN})*|\||[ \t\r\n\f]+|{_MASK.pattern}")
# What dialects of Markdown read as syntax, where our parsers see text.
_SYNTAX = regex.compile(
    r"\[\[[^\[\]]{0,200}\]\]"
    r"|\[[!^@][^\[\]]{0,80}\]|\B:[\w+-]{1,40}:\B|<[^<>]{0,300}>|\b(?:https?://|www\.)\S+"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CELL_OF_PROSE = regex.compile(r"\S \S+ \S|\p{L}[.!?。！？]$")


@dataclasses.dataclass
class Segment:
    """Characters that stand together in the source, with no markup between them."""

    start: int  # in the passage's text
    places: "array.array[int]"  # in the source: where each character starts, and the last ends
    fixed: bool = False  # code or a line break, which is read but never written

    @property
    def end(self) -> int:
        return self.start + len(self.places) - 1


@dataclasses.dataclass(frozen=True)
class Passage:
    text: str
    segments: Sequence[Segment]
    escape: Escape  # makes added text plain
    markup: Hashable = None  # what is in and around it, which a rewrite must leave as it is
    in_cell: bool = False
    gaps: Sequence[Span] = ()  # a template's statements, or lines that a mail's sender only quotes
    is_heading: bool = False

    def places(self, at: int) -> Span:
        """Where an offset of the text lies in the source: before any markup there, and after it."""
        first = bisect.bisect_left(self.segments, at, key=lambda segment: segment.end)
        last = bisect.bisect_right(self.segments, at, key=lambda segment: segment.start)
        found = [segment.places[at - segment.start] for segment in self.segments[first:last]]
        return min(found), max(found)

    @property
    def is_prose(self) -> bool:
        """A table's cell is data unless it reads as a sentence."""
        editable = (self.text[s.start : s.end] for s in self.segments if not s.fixed)
        has_letters = any(map(str.isalpha, itertools.chain.from_iterable(editable)))
        return has_letters and (not self.in_cell or bool(_CELL_OF_PROSE.search(self.text)))

    @property
    def stretches(self) -> list[Span]:
        """What lies between the gaps. No sentence runs across one."""
        spans, start = [], 0
        for end, after in [*sorted(self.gaps), (len(self.text), 0)]:
            if words := self.text[start:end].strip(" "):
                first = self.text.index(words, start)
                spans.append((first, first + len(words)))
            start = max(start, after)
        return spans

    @functools.cached_property
    def protected(self) -> list[Span]:
        """Code, other syntax, and words with markup inside them."""
        text, cuts = self.text, {segment.start for segment in self.segments}
        spans = [
            (s.start, s.end) for s in self.segments if s.fixed and text[s.start : s.end].strip()
        ]
        spans += [match.span() for match in _SYNTAX.finditer(text)]
        words = (match.span() for match in _WORD.finditer(text))
        spans += [(a, b) for a, b in words if not cuts.isdisjoint(range(a + 1, b))]
        return sorted(spans)


class PassageBuilder:
    """Takes a passage's pieces in order. Whatever lies between two of them is markup."""

    def __init__(self, escape: Escape, locate: Locate = int) -> None:
        self._escape, self._locate = escape, locate
        self._texts: list[str] = []
        self._segments: list[Segment] = []
        self._space: tuple[int, int, bool] | None = None  # waits until text follows it

    def literal(self, text: str, start: int) -> None:
        """Text that is written as it reads."""
        for chunk in _CHUNK.finditer(text):
            first, last = start + chunk.start(), start + chunk.end()
            if chunk[0][0] in " \t\r\n\f":
                self.space(first, last, "\n" in chunk[0] or "\r" in chunk[0])
            else:
                place = self._locate(first)
                places = range(place, place + len(chunk[0]) + 1)
                self._add(chunk[0], places, fixed=chunk[0][0] in (VALUE, STATEMENT))

    def encoded(self, text: str, start: int, end: int) -> None:
        """An entity or an escape."""
        if len(text) == 1:
            self._add(text, self._span(start, end))
        else:
            self.fixed(text, start, end)

    def space(self, start: int, end: int, breaks_line: bool = True) -> None:
        if self._segments and (self._space is None or (breaks_line and not self._space[2])):
            self._space = start, end, breaks_line

    def fixed(self, text: str, start: int, end: int) -> None:
        if text := " ".join(_MASK.sub("…", text).split()):
            first, last = self._span(start, end)
            self._add(text, [first] * len(text) + [last], fixed=True)

    def finish(self, markup: Hashable = None, block: str = "") -> list[Passage]:
        """The passage so far, if it has any text, in a `block` of that HTML tag. It starts anew."""
        if self._segments and self._segments[-1].fixed:
            self._append("", self._segments[-1].places[-1:], False)
        text, in_cell, is_heading = "".join(self._texts), block == "td", block in _HEADINGS
        passage = Passage(text, self._segments, self._escape, markup, in_cell, (), is_heading)
        self._texts, self._segments, self._space = [], [], None
        return [passage] if passage.text else []

    def _span(self, start: int, end: int) -> tuple[int, int]:
        return self._locate(start), self._locate(end - 1) + 1

    def _add(self, text: str, places: Sequence[int], fixed: bool = False) -> None:
        if self._space:
            start, end, breaks_line = self._space
            self._space = None
            self._append(" ", self._span(start, end), breaks_line)
        self._append(text, places, fixed)

    def _append(self, text: str, places: Sequence[int], fixed: bool) -> None:
        last = self._segments[-1] if self._segments else None
        if fixed and (last is None or last.fixed):  # leaves a place for words to be added
            self._append("", last.places[-1:] if last and text == " " else places[:1], False)
            last = self._segments[-1]
        if last and not (fixed or last.fixed) and last.places[-1] == places[0]:
            last.places.extend(places[1:])
        else:
            self._segments.append(Segment(last.end if last else 0, array.array("l", places), fixed))
        self._texts.append(text)


def check_depth(depth: int, limit: int, what: str) -> None:
    if depth > limit:
        raise UsageError(f"The document's {what} are nested over {limit} deep, which is the limit.")
