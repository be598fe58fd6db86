"""Carries edits of a passage's text over to the source, around its markup.

The new text is settled, so all that remains is to choose where in it each piece of markup goes.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from stx_jax.formats.documents.passages import Passage, Segment
from stx_jax.text.edits import LETTER, Edit, apply_edits

_INSIDE_WORD = regex.compile(rf"(?<={LETTER}['’]?){LETTER}|(?<={LETTER})['’]{LETTER}|\p{{M}}")
_REACH = 24  # characters beyond an edit that markup may move, so as not to be left empty
# Costs of a place for markup, beside 1 for each character from where it would fall by length.
_OTHER_NEIGHBOUR = 40  # a space, a letter or a mark beside it, where there was another of those
_PASSES_KEPT_TEXT = 200


class _Moved(NamedTuple):
    """An edit's range in the old text and in the new."""

    start: int
    end: int
    first: int
    last: int


def place(passage: Passage, edits: Sequence[Edit]) -> list[Edit] | None:
    """The same edits in the source, or None if they leave some markup with no place."""
    old, new = passage.text, apply_edits(passage.text, edits)
    moves, shift = [], 0
    origins: list[int] = []  # of each new character in the old text; -1 if it was added
    for edit in edits:
        origins += range(len(origins) - shift, edit.start)
        moves.append(
            _Moved(edit.start, edit.end, len(origins), len(origins) + len(edit.replacement))
        )
        origins += [-1] * len(edit.replacement)
        shift = len(origins) - edit.end
    origins += range(len(origins) - shift, len(old))
    cuts = _best_cuts(passage, new, moves, origins)
    if cuts is None:
        return None
    return [
        edit
        for segment, first, last in zip(passage.segments, cuts, cuts[1:], strict=False)
        if new[first:last] != old[segment.start : segment.end]
        for edit in _source_edits(passage, segment, new[first:last], origins[first:last])
    ]


def _best_cuts(
    passage: Passage, new: str, moves: list[_Moved], origins: list[int]
) -> list[int] | None:
    """Where each segment starts in the new text, and the last ends, by dynamic programming."""
    layers: list[dict[int, tuple[float, int]]] = [{0: (0.0, 0)}]  # a cut's cost, and the one before
    for segment in passage.segments:
        was = passage.text[segment.start : segment.end]
        is_last = segment is passage.segments[-1]
        choices = (
            {len(new): 0.0} if is_last else _cuts(passage.text, new, segment.end, moves, origins)
        )
        layer = {}
        for cut, cost in choices.items():
            paths = [
                (total + cost, before)
                for before, (total, _) in layers[-1].items()
                if before <= cut and _may_become(was, new[before:cut], segment.fixed)
            ]
            if paths:
                layer[cut] = min(paths)
        if not layer:
            return None
        layers.append(layer)
    cuts = [len(new)]
    for layer in reversed(layers[1:]):
        cuts.append(layer[cuts[-1]][1])
    return cuts[::-1]


def _may_become(was: str, text: str, fixed: bool) -> bool:
    """No element is left empty, and no two are left touching."""
    if fixed:
        return text == was
    return bool(text.strip()) if was.strip() else bool(text) or not was


def _cuts(old: str, new: str, at: int, moves: list[_Moved], origins: list[int]) -> dict[int, float]:
    """The places in the new text for markup that stood `at` in the old, with their costs."""
    index = bisect.bisect_right(moves, at + 1, key=lambda move: move.start) - 1
    if index < 0:
        return {at: 0.0}
    start, end, first, last = moves[index]
    if at > end + _REACH:
        return {at + last - end: 0.0}
    if start == at == end:  # added words stay outside the markup
        ideal = last if _kind(old, at - 1) == " " else first
    elif at <= start or at >= end:
        ideal = at + (first - start if at <= start else last - end)
    else:
        ideal = first + round((at - start) * (last - first) / (end - start))
    ideal, costs = max(ideal, 0), {}
    for cut in range(
        max(0, min(first, ideal) - _REACH), min(len(new), max(last, ideal) + _REACH) + 1
    ):
        if _INSIDE_WORD.match(new, cut) and not (cut == ideal and _INSIDE_WORD.match(old, at)):
            continue
        passed = range(min(cut, ideal), max(cut, ideal))
        kept = sum(origins[i] >= 0 and not new[i].isspace() for i in passed)
        others = sum(_kind(old, at + side) != _kind(new, cut + side) for side in (-1, 0))
        costs[cut] = len(passed) + _OTHER_NEIGHBOUR * others + _PASSES_KEPT_TEXT * math.sqrt(kept)
    return costs


def _kind(text: str, index: int) -> str:
    character = text[index : index + 1] if index >= 0 else ""
    return "a" if character.isalnum() else "." if character.strip() else " "


def _source_edits(
    passage: Passage, segment: Segment, text: str, origins: list[int]
) -> Iterator[Edit]:
    """What lies between the characters that the segment keeps, which stay as they were spelt."""
    kept = [
        (i, at - segment.start) for i, at in enumerate(origins) if segment.start <= at < segment.end
    ]
    first = start = 0
    for last, end in [*kept, (len(text), segment.end - segment.start)]:
        if first < last or start < end:
            yield Edit(segment.places[start], segment.places[end], passage.escape(text[first:last]))
        first, start = last + 1, end + 1
