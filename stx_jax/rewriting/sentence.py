"""A raw sentence as the methods see it: words in the corpus's form, some of them protected."""

import dataclasses
from collections.abc import Sequence

from stx_jax.contracts import UNKNOWN
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.words import Word

_STAND_IN_TOKENS = 4
_BEFORE_A_CAPITAL = frozenset('.!?:"“‘(') | {"..."}


@dataclasses.dataclass(frozen=True)
class Sentence:
    text: str
    spans: tuple[Word, ...]
    words: tuple[str, ...]
    ids: tuple[int, ...]
    protected: tuple[bool, ...]

    def raw(self, index: int) -> str:
        return self.text[self.spans[index].start : self.spans[index].end]

    @property
    def is_foreign(self) -> bool:
        """No word of it is in the corpus, marks aside."""
        return all(
            word_id == UNKNOWN or not any(map(str.isalpha, self.raw(index)))
            for index, word_id in enumerate(self.ids)
        )


def read_sentence(text: str, vocabulary: Vocabulary, keep: Sequence[str] = ()) -> Sentence:
    spans = vocabulary.form.split(text)
    words = [span.text.lower() for span in spans]
    ids = vocabulary.ids(words)
    protected = vocabulary.fixed[ids]
    for index in _names([text[span.start : span.end] for span in spans], ids, vocabulary):
        protected[index] = True
    for phrase in keep:
        kept = vocabulary.form.words(phrase.lower())
        for start in range(len(words)):
            protected[start : start + len(kept)] |= words[start : start + len(kept)] == kept
    shown = [
        _stand_in(word, vocabulary) if word_id == UNKNOWN else word
        for word, word_id in zip(words, ids, strict=True)
    ]
    return Sentence(text, tuple(spans), tuple(shown), tuple(ids), tuple(protected.tolist()))


def _names(raw: list[str], ids: list[int], vocabulary: Vocabulary) -> list[int]:
    """Capitals inside a sentence that the corpus does not explain, as in "at Best Buy"."""
    long_words = [word for word in raw[1:] if word[0].isalpha() and len(word) > 2]
    if len(long_words) > 2 and all(word[0].isupper() for word in long_words):
        return []  # a title
    return [
        index
        for index in range(1, len(raw))
        if raw[index][0].isupper()
        and not raw[index].isupper()
        and raw[index - 1] not in _BEFORE_A_CAPITAL
        and not raw[index].startswith(("I'", "I’"))
        and (vocabulary.form.lowercase or raw[index - 1] != ",")  # where cased, speech may follow
        and vocabulary.spellings[ids[index]].islower()
    ]


def _stand_in(word: str, vocabulary: Vocabulary) -> str:
    """An unknown word is copied from the source anyway, so the model needs only its start."""
    word = word[:16]
    while len(word) > 1 and len(vocabulary.tokenizer.encode_word(word)) > _STAND_IN_TOKENS:
        word = word[:-1]
    return word
