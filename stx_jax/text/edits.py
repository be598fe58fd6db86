"""The source text is never changed: a rewrite is edits over it."""

import dataclasses
import difflib
from collections.abc import Iterable

import regex

Span = tuple[int, int]  # a start and an end, in characters
LETTER = r"(?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])\w)"  # of a script that has spaces
_PIECE = regex.compile(rf"(?:{LETTER}['’]?)+(?<!['’])|\X")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


@dataclasses.dataclass(frozen=True)
class Edit:
    """`source[start:end]` became `replacement`. Offsets count characters."""

    start: int
    end: int
    replacement: str

    def shifted(self, offset: int) -> "Edit":
        return Edit(self.start + offset, self.end + offset, self.replacement)


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in edits:
        pieces += [source[position : edit.start], edit.replacement]
        position = edit.end
    return "".join(pieces) + source[position:]


def touches(start: int, end: int, spans: Iterable[Span]) -> bool:
    """Whether a change there would alter a span. An empty span is a border not to be crossed."""
    return any(start < last and first < end for first, last in spans)


def edits_between(source: str, rewrite: str) -> list[Edit]:
    """Edits of whole words that turn `source` into `rewrite`, byte for byte."""
    old, new = (
        [piece for piece in _PIECE.finditer(text) if not piece.group().isspace()]
        for text in (source, rewrite)
    )
    matcher = difflib.SequenceMatcher(None, [p[0] for p in old], [p[0] for p in new], False)
    kept = [
        (old[i + step].span(), new[j + step].span())
        for i, j, size in matcher.get_matching_blocks()
        for step in range(size)
    ]
    edits, start, first = [], 0, 0
    for (end, next_start), (last, next_first) in [*kept, ((len(source), 0), (len(rewrite), 0))]:
        if source[start:end] != rewrite[first:last]:
            edits.append(trimmed(source, start, end, rewrite[first:last]))
        start, first = next_start, next_first
    return edits


def as_typed(source: str, rewrite: str) -> str:
    """The rewrite with the source's own spaces and quotation marks, wherever those alone differ."""
    edits = edits_between(source, rewrite)
    return apply_edits(
        source,
        (e for e in edits if plainly(f"|{source[e.start : e.end]}|") != f"|{e.replacement}|"),
    )


def plainly(text: str) -> str:
    """With single spaces and straight quotation marks."""
    return " ".join(text.translate(_STRAIGHT).split())


def trimmed(source: str, start: int, end: int, replacement: str) -> Edit:
    """The edit without the spaces at its ends that it leaves as they were."""
    while start < end and replacement[:1] == source[start] and source[start].isspace():
        start, replacement = start + 1, replacement[1:]
    while start < end and replacement[-1:] == source[end - 1] and source[end - 1].isspace():
        end, replacement = end - 1, replacement[:-1]
    return Edit(start, end, replacement)
