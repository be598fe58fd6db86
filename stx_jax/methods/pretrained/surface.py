"""Shows the model a sentence as prose, and spells what it writes in the sentence's own form."""

import collections
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from stx_jax.text.edits import Span
from stx_jax.text.prose import as_prose
from stx_jax.text.words import TextForm, Word, looks_tokenised

UNSPELT = "\u01c2"  # for the unknown token: a rare letter, so that a word with one stays whole
_BROKEN = {UNSPELT, "\ufffd"}  # the second is for part of a character's bytes
Key = TypeVar("Key", bound=Hashable)


def form_of(text: str, corpus: TextForm) -> TextForm:
    """The corpus's form as far as the text is in it. A user's own prose is left as it is."""
    is_lower = corpus.lowercase and text == text.lower()
    has_signs = looks_tokenised(text) or bool(corpus.number_token and corpus.number_token in text)
    is_tokenised = corpus.tokenised and has_signs and is_lower == corpus.lowercase
    return corpus if is_tokenised else TextForm(lowercase=is_lower)


def shown(text: str, corpus: TextForm) -> str:
    return " ".join(as_prose(text, form_of(text, corpus)).split())


class Surface:
    def __init__(self, text: str, corpus: TextForm, respell: Callable[[str], str]) -> None:
        """`respell` gives a word as it comes back from the tokenizer."""
        self._text, self._respell = text, respell
        self._form, self._knows_no_case = form_of(text, corpus), corpus.lowercase
        self._words, self._keys, self._gaps = self._split(text)

    @property
    def unspelt(self) -> list[Span]:
        return [w[1:] for w, key in zip(self._words, self._keys, strict=True) if UNSPELT in key]

    def restore(self, written: str) -> str:
        """A word or a pair of words that the source has is written as it is there.

        A new word that cannot be spelt spoils the whole, which is then empty.
        """
        words, keys, gaps = self._split(written)
        raw = [self._text[word.start : word.end] for word in self._words]
        spellings = _in_turn(zip(self._keys, raw, strict=True))
        spacings = _in_turn(zip(itertools.pairwise(self._keys), self._gaps, strict=True))
        gone = "".join(word for key, word in zip(self._keys, raw, strict=True) if key not in keys)
        is_shouted = self._knows_no_case and gone.isupper() and len(gone) > 2
        is_raw = not (self._form.tokenised or self._form.lowercase)
        parts = []
        for word, key, pair, gap in zip(
            words, keys, itertools.pairwise(["", *keys]), ["", *gaps], strict=False
        ):
            if pair in spacings:  # unless the model has put a space in or taken one out
                old, is_fixed = (
                    next(spacings[pair]),
                    self._form.tokenised or UNSPELT in "".join(pair),
                )
                gap = old if is_fixed or bool(old) == bool(gap) else gap
            elif self._form.tokenised:
                gap = " "
            if key in spellings:
                parts += [gap, next(spellings[key])]
            elif _BROKEN & set(key):
                return ""
            else:
                new = written[word.start : word.end] if is_raw else word.text
                parts += [gap, new.upper() if is_shouted else new]
        return self._text.replace(self._text.strip(), "".join(parts[1:]))

    def _split(self, text: str) -> tuple[list[Word], list[str], list[str]]:
        """Its words, each as the model would write it, and what lies between them."""
        words = self._form.split(text)
        keys = [
            word.text if word.text.isalnum() and word.text.isascii() else self._respell(word.text)
            for word in words
        ]
        return words, keys, [text[a.end : b.start] for a, b in itertools.pairwise(words)]


def _in_turn(items: Iterable[tuple[Key, str]]) -> dict[Key, Iterator[str]]:
    values = collections.defaultdict(list)
    for key, value in items:
        values[key].append(value)
    return {key: itertools.cycle(each) for key, each in values.items()}
