"""A raw sentence as the word methods see it: words in the corpus's form, some of them protected."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from stx_jax.methods.words.vocabulary import TokenVocabulary
from stx_jax.style.word_ids import UNKNOWN
from stx_jax.text.edits import Span, touches
from stx_jax.text.words import Word

_STAND_IN_TOKENS = 4


@dataclasses.dataclass(frozen=True)
class Sentence:
    text: str
    spans: tuple[Word, ...]
    words: tuple[str, ...]
    ids: tuple[int, ...]
    protected: tuple[bool, ...]
    kept: Sequence[Span]

    def may_change(self, start: int, end: int) -> bool:
        """Those words, or the gap before `start` if there are none."""
        first = self.spans[start].start if start < len(self.spans) else len(self.text)
        last = self.spans[end - 1].end if end > start else first
        return not (any(self.protected[start:end]) or touches(first, last, self.kept))

    def raw(self, index: int) -> str:
        return self.text[self.spans[index].start : self.spans[index].end]


def read_sentence(vocabulary: TokenVocabulary, text: str, kept: Sequence[Span] = ()) -> Sentence:
    """These methods cannot spell what the corpus lacks, so they keep that too."""
    spans = vocabulary.form.split(text)
    words = [span.text.lower() for span in spans]
    ids = vocabulary.ids(words)
    protected = vocabulary.fixed[ids] | np.array([touches(*s[1:], kept) for s in spans], bool)
    shown = [
        _stand_in(word, vocabulary) if word_id == UNKNOWN else word
        for word, word_id in zip(words, ids, strict=True)
    ]
    return Sentence(text, tuple(spans), tuple(shown), tuple(ids), tuple(protected.tolist()), kept)


def _stand_in(word: str, vocabulary: TokenVocabulary) -> str:
    """An unknown word is copied from the source anyway, so the model needs only its start."""
    word = vocabulary.words[UNKNOWN] or word[:16]
    while len(word) > 1 and len(vocabulary.tokenizer.encode_word(word)) > _STAND_IN_TOKENS:
        word = word[:-1]
    return word
