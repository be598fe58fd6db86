"""Writes changed words into the raw source, in its case and spacing. The rest stays as it was."""

import itertools
from collections.abc import Sequence

from stx_jax.methods.words.alignment import Change
from stx_jax.methods.words.sentence import Sentence
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.edits import Edit, trimmed
from stx_jax.text.english import AFTER_APOSTROPHE
from stx_jax.text.words import is_clitic, is_unspaced, looks_tokenised

_NO_SPACE_BEFORE = frozenset(".,;:!?)]}%…”")
_NO_SPACE_AFTER = frozenset("([{$£€“")


def splice(sentence: Sentence, changes: Sequence[Change], vocabulary: Vocabulary) -> list[Edit]:
    splicer = _Splicer(sentence, vocabulary)
    return [splicer.edit(*splicer.cased(change)) for change in _merged(changes)]


def _merged(changes: Sequence[Change]) -> list[Change]:
    """Joins changes that touch, so that no two edits claim one space."""
    merged: list[Change] = []
    for change in changes:
        if merged and merged[-1].end == change.start:
            merged[-1] = Change(merged[-1].start, change.end, merged[-1].words + change.words)
        else:
            merged.append(change)
    return merged


class _Splicer:
    def __init__(self, sentence: Sentence, vocabulary: Vocabulary) -> None:
        self.sentence, self.vocabulary = sentence, vocabulary
        self.tokenised = looks_tokenised(sentence.text)

    def gap(self, left: str, right: str) -> str:
        """What usually stands between two words."""
        if not left or not right or is_unspaced(left[-1]) or is_unspaced(right):
            return ""
        if self.tokenised:
            return " "
        if self.vocabulary.form.apostrophes == "dropped" and right in AFTER_APOSTROPHE:
            return "'"
        attached = right[0] in _NO_SPACE_BEFORE or left in _NO_SPACE_AFTER or is_clitic(right)
        return "" if attached else " "

    def cased(self, change: Change) -> tuple[Change, str]:
        """The change as it is written, and how the first letter of the next word is written."""
        sentence, (start, end, words) = self.sentence, change
        following = sentence.raw(end)[0] if end < len(sentence.words) else ""
        if sentence.text.islower():
            return change, following
        removed = "".join(sentence.raw(index) for index in range(start, end))
        if sentence.text.isupper() or (removed.isupper() and len(removed) > 1):
            return Change(start, end, tuple(word.upper() for word in words)), following
        written = [self._spelling(word) for word in words]
        if start < len(sentence.words) and self._has_opening_capital(start):
            if written:
                written[0] = written[0][0].upper() + written[0][1:]
            if not any(sentence.protected[end : end + 1]):
                if not written:
                    following = following.upper()
                elif start == end and sentence.raw(end)[1:] == sentence.raw(end)[1:].lower():
                    following = self._spelling(sentence.words[end])[0]
        return Change(start, end, tuple(written)), following

    def _spelling(self, word: str) -> str:
        vocabulary = self.vocabulary
        spelling = (
            vocabulary.spellings[vocabulary.index[word]] if word in vocabulary.index else word
        )
        spelling = spelling.capitalize() if word.partition("'")[0] == "i" else spelling
        return spelling.replace("'", "’") if "’" in self.sentence.text else spelling

    def _has_opening_capital(self, index: int) -> bool:
        """A capital that belongs to the place, and not to the word."""
        sentence = self.sentence
        if not sentence.raw(index)[0].isupper():
            return False
        if not any(map(str.isalnum, sentence.text[: sentence.spans[index].start])):
            return True
        return not sentence.protected[index] and self._spelling(sentence.words[index]).islower()

    def edit(self, change: Change, following: str) -> Edit:
        (start, end, new), text, spans = change, self.sentence.text, self.sentence.spans
        words = ("", *self.sentence.words, "")
        before, first, last, after = words[start], words[start + 1], words[end], words[end + 1]
        left = spans[start - 1].end if start else spans[0].start
        right = spans[end].start if end < len(spans) else spans[-1].end
        left_gap = text[left : spans[start].start if start < len(spans) else right]
        right_gap = text[spans[end - 1].end if end else left : right]

        def boundary(pair: tuple[str, str], old: tuple[str, str], found: str) -> str:
            usual = self.gap(*pair)
            return found if all(pair) and all(old) and usual == self.gap(*old) else usual

        if new:
            body = new[0] + "".join(self.gap(a, b) + b for a, b in itertools.pairwise(new))
            opening = boundary((before, new[0]), (before, first), left_gap)
            closing = boundary((new[-1], after), (last, after), right_gap)
            if start == end and opening == left_gap:  # the one gap has been used
                closing = self.gap(new[-1], after)
            region = opening + body + closing
        elif self.gap(before, after) == self.gap(before, first) and after:
            region = left_gap
        else:
            region = boundary((before, after), (last, after), right_gap)
        if following != text[right : right + 1] and after:
            region, right = region + following, right + 1
        return trimmed(text, left, right, region)
