"""A text as it is read, and the way from changes to that back to the text as it was written."""

import bisect
import itertools
import unicodedata
from collections.abc import Sequence

import regex

from stx_jax.text.edits import Edit, Span, apply_edits

# Joiners and variation selectors are part of the spelling of emoji, and of some scripts.
_HIDDEN = r"""(?:[\p{Default_Ignorable_Code_Point}--[\u200c\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]]
    | (?<![\p{So}\p{Sk}\p{Sm}\p{M}\p{Arabic}\U000e0020-\U000e007f])
      [\u200c\u200d\ufe0e\ufe0f\U000e0020-\U000e007f](?!\u20e3))"""
_UNEVEN = regex.compile(
    rf"""(?P<hidden>{_HIDDEN}*+[\u00a0\u202f\u2009]{_HIDDEN}*(?=[;:!?%]))
    | (?P<space>(?:[^\S\r\n]|{_HIDDEN})+)
    | (?P<accented>\p{{Latin}}[\u0300-\u034e]+) | (?P<surrogate>[\ud800-\udfff])""",
    regex.VERBOSE | regex.V1,
)


class View:
    """`text` is the source after `edits`. What they replaced comes back unless it is edited."""

    def __init__(self, source: str, edits: Sequence[Edit]) -> None:
        self.text = apply_edits(source, edits)
        growth = (len(edit.replacement) - edit.end + edit.start for edit in edits)
        shifts = list(itertools.accumulate(growth, initial=0))
        self._replaced = [(edit.start, edit.end) for edit in edits]
        self.written: list[Span] = [  # where each edit's replacement lies in `text`
            (edit.start + before, edit.end + after)
            for edit, (before, after) in zip(edits, itertools.pairwise(shifts), strict=True)
        ]

    def span(self, span: Span) -> Span:
        """Where a span of the source lies in `text`."""
        start, end = _moved(span, self._replaced, self.written)
        return min(start, end), end

    def source_edit(self, edit: Edit) -> Edit:
        start, end = _moved((edit.start, edit.end), self.written, self._replaced)
        return Edit(min(start, end), end, edit.replacement)


def _moved(span: Span, old: Sequence[Span], new: Sequence[Span]) -> Span:
    """A span takes in all of a piece that it cuts, and no empty piece that it only borders."""
    start, end = span
    if passed := bisect.bisect_right(old, start, key=lambda piece: piece[0]):
        (_, old_end), (new_start, new_end) = old[passed - 1], new[passed - 1]
        start = new_start if start < old_end else new_end + start - old_end
    if passed := bisect.bisect_left(old, end, key=lambda piece: piece[0]):
        end = new[passed - 1][1] + max(end - old[passed - 1][1], 0)
    return start, end


def reading_view(source: str) -> View:
    """With no invisible characters, single plain spaces, composed accents and valid Unicode."""
    edits = [
        Edit(match.start(), match.end(), read)
        for match in _UNEVEN.finditer(source)
        if (read := _as_read(match)) != match.group()
    ]
    return View(source, edits)


def as_read(source: str) -> str:
    return _UNEVEN.sub(_as_read, source)


def _as_read(match: "regex.Match[str]") -> str:
    match match.lastgroup:
        case "space":
            return " " * any(map(str.isspace, match.group()))
        case "accented":
            return unicodedata.normalize("NFC", match.group())
        case "surrogate":  # half an emoji, which JavaScript may send and no tokenizer takes
            return "\ufffd"
    return ""
