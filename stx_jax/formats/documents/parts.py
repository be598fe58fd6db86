"""A text with one syntax: a whole page, or one body of a mail."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Hashable, Mapping, Sequence

from stx_jax.errors import UsageError
from stx_jax.formats.documents.passages import Passage
from stx_jax.formats.documents.placing import place
from stx_jax.text.edits import Edit, Span, apply_edits

MAX_PART_CHARACTERS = 5_000_000
_ROUNDS = 4


@dataclasses.dataclass(frozen=True)
class Part:
    text: str
    read: Callable[[str], list[Passage]]
    to_document: Callable[[list[Edit]], list[Edit]] = list  # through its charset and its encoding
    spell: Callable[[str], str | None] = str  # added text as it can be held there, if it can
    flags: tuple[str, ...] = ()  # what any change to it brings about
    locate: Callable[[Span], Span] = lambda span: span  # in the document

    def __post_init__(self) -> None:
        if len(self.text) > MAX_PART_CHARACTERS:
            raise UsageError(
                f"The document has {len(self.text):,} characters of text and markup, and the limit "
                f"is {MAX_PART_CHARACTERS:,}. Split it."
            )

    @functools.cached_property
    def passages(self) -> list[Passage]:
        return self.read(self.text)

    def span(self, passage: int, start: int, end: int, with_markup: bool = False) -> Span:
        """Where some of a passage's text is in the document, with the markup at its ends or not."""
        (before, first), (last, after) = map(self.passages[passage].places, (start, end))
        return self.locate((before, after) if with_markup else (first, max(first, last)))

    def write(self, wanted: Mapping[int, Sequence[Edit]]) -> tuple[list[Edit], set[int]]:
        """The document's edits for those of some passages, and the passages that must do without.

        The result is parsed again, and each passage must read as intended in the same markup.
        """
        placed = {
            index: found
            for index, edits in wanted.items()
            if (found := self._placed(self.passages[index], edits)) is not None
        }
        for _ in range(_ROUNDS):
            if not placed:
                break
            edits = [edit for index in sorted(placed) for edit in placed[index]]
            intended = [
                _reading(passage, wanted[index] if index in placed else ())
                for index, passage in enumerate(self.passages)
            ]
            found_again = [
                _reading(passage) for passage in self.read(apply_edits(self.text, edits))
            ]
            if found_again == intended:
                return self.to_document(edits), set(wanted) - set(placed)
            missing = collections.Counter(intended) - collections.Counter(found_again)
            placed = {index: e for index, e in placed.items() if intended[index] not in missing}
        return [], set(wanted)

    def _placed(self, passage: Passage, edits: Sequence[Edit]) -> list[Edit] | None:
        placed = place(passage, edits)
        if placed is None:
            return None
        spelt = [
            Edit(edit.start, edit.end, text)
            for edit in placed
            if (text := self.spell(edit.replacement)) is not None
        ]
        return spelt if len(spelt) == len(placed) else None


def _reading(passage: Passage, edits: Sequence[Edit] = ()) -> tuple[str, Hashable]:
    return " ".join(apply_edits(passage.text, edits).split()), passage.markup
