"""Shows the model a sentence as prose, and writes its changes back in the sentence's own form."""

import difflib
import functools
from collections.abc import Callable, Sequence

from stx_jax.text.prose import as_prose
from stx_jax.text.words import TextForm, Word, looks_tokenised

UNSPELT = "\u01c2"  # for the unknown token: a rare letter, so that a word with one stays whole
_BROKEN = {UNSPELT, "\ufffd"}  # the second is for part of a character's bytes


def form_of(text: str, corpus: TextForm) -> TextForm:
    """The corpus's form as far as the text is in it. A user's own prose is left as it is."""
    is_lower = corpus.lowercase and text == text.lower()
    has_signs = looks_tokenised(text) or bool(corpus.number_token and corpus.number_token in text)
    is_tokenised = corpus.tokenised and has_signs and is_lower == corpus.lowercase
    return corpus if is_tokenised else TextForm(lowercase=is_lower)


class Surface:
    def __init__(
        self,
        text: str,
        protected: Sequence[tuple[int, int]],
        corpus: TextForm,
        respell: Callable[[str], str],
    ) -> None:
        """`respell` gives a word as it comes back from the tokenizer."""
        self._text, self._respell = text, functools.cache(respell)
        self._form, self._knows_no_case = form_of(text, corpus), corpus.lowercase
        self.shown = " ".join(as_prose(text, self._form).split())
        self._words = self._form.split(text)
        self._keys = self._keys_of(self._words)
        self._is_kept = [
            UNSPELT in key or any(start < word.end and word.start < end for start, end in protected)
            for word, key in zip(self._words, self._keys, strict=True)
        ]
        self._protected = protected

    def restore(self, written: str) -> tuple[str, int]:
        """The rewrite, and how many of its edits were undone for touching what must stay."""
        words = self._form.split(written)
        keys = self._keys_of(words)
        matcher = difflib.SequenceMatcher(None, self._keys, keys, autojunk=False)
        # Each word of the rewrite, with its place in the source and in what was written.
        result: list[tuple[str, int | None, int | None]] = []
        undone = 0
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            new = range(new_start, new_end)
            if tag == "equal":
                result += [
                    (self._raw(i), i, j) for i, j in zip(range(start, end), new, strict=True)
                ]
            elif self._must_stay(start, end) or any(_BROKEN & set(keys[j]) for j in new):
                result += [(self._raw(i), i, None) for i in range(start, end)]
                undone += 1
            else:
                is_raw = not (self._form.tokenised or self._form.lowercase)
                spelt = [written[w.start : w.end] if is_raw else w.text for w in words]
                old = "".join(map(self._raw, range(start, end)))
                is_shouted = self._knows_no_case and old.isupper() and len(old) > 2
                result += [(spelt[j].upper() if is_shouted else spelt[j], None, j) for j in new]
        parts = [self._text[: self._words[0].start]] if self._words else []
        for place, (word, i, j) in enumerate(result):
            if place:
                _, last_i, last_j = result[place - 1]
                theirs = _gap(written, words, last_j, j)
                parts.append(self._space(_gap(self._text, self._words, last_i, i), theirs, i))
            parts.append(word)
        return "".join(parts) + self._text[len(self._text.rstrip()) :], undone

    def _space(self, ours: str | None, theirs: str | None, word: int | None) -> str:
        """The source's own, unless the model has put a space in or taken one out."""
        if ours is not None and word is not None:
            is_fixed = self._form.tokenised or self._is_kept[word] or self._is_kept[word - 1]
            if is_fixed or theirs is None or bool(ours) == bool(theirs):
                return ours
        if theirs is None and word:
            return self._text[self._words[word - 1].end : self._words[word].start]
        return " " if self._form.tokenised or theirs is None else theirs

    def _must_stay(self, start: int, end: int) -> bool:
        if start < end:
            return any(self._is_kept[start:end])
        place = self._words[start].start if start < len(self._words) else len(self._text)
        return any(first < place < last for first, last in self._protected)

    def _raw(self, word: int) -> str:
        return self._text[self._words[word].start : self._words[word].end]

    def _keys_of(self, words: Sequence[Word]) -> list[str]:
        return [
            word.text if word.text.isalnum() and word.text.isascii() else self._respell(word.text)
            for word in words
        ]


def _gap(text: str, words: Sequence[Word], before: int | None, after: int | None) -> str | None:
    """What lies between two words, if they are neighbours."""
    if before is None or after != before + 1:
        return None
    return text[words[before].end : words[before + 1].start]
