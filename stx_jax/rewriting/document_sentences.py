"""A document's sentences, as spans of its source and what those became, markup included."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stx_jax.rewriting.results import Sentence
from stx_jax.text.edits import Edit, Span, apply_edits


class Located(NamedTuple):
    """A sentence of a passage, and its place in the document."""

    span: Span
    reach: Span  # with the markup at its ends, outside which added words are written
    sentence: Sentence


@dataclasses.dataclass
class _Group:
    start: int
    end: int
    sentences: list[Sentence]
    edits: list[Edit]


def spliced(source: str, located: Iterable[Located], edits: Sequence[Edit]) -> tuple[Sentence, ...]:
    """Sentences that share characters, as those of a mail's encoded body do, become one."""
    waiting, groups = collections.deque(edits), list[_Group]()
    for (start, end), reach, sentence in sorted(located, key=lambda each: each.span):
        own = _taken(waiting, *reach)
        if own:
            start, end = min(start, own[0].start), max(end, own[-1].end)
        group = _Group(start, end, [sentence], own)
        while groups and group.start < groups[-1].end:
            last = groups.pop()
            last.start, last.end = min(last.start, group.start), max(last.end, group.end)
            last.sentences += group.sentences
            last.edits += group.edits
            group = last
        groups.append(group)
    return tuple(_sentence(source, group) for group in groups)


def _taken(waiting: collections.deque[Edit], start: int, end: int) -> list[Edit]:
    """The edits of a span, with insertions at its ends. Those before it belong to no sentence."""
    taken = []
    while waiting and (waiting[0].start < end or waiting[0].end == end):
        edit = waiting.popleft()
        if edit.end > start or edit.start == start:
            taken.append(edit)
    return taken


def _sentence(source: str, group: _Group) -> Sentence:
    edits = (edit.shifted(-group.start) for edit in group.edits)
    confidences = (each.confidence for each in group.sentences if each.confidence is not None)
    return Sentence(
        group.start,
        group.end,
        apply_edits(source[group.start : group.end], edits),
        min(confidences, default=None),
        tuple(dict.fromkeys(flag for each in group.sentences for flag in each.flags)),
    )
