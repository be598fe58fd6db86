"""What a model may hold of its training text: only what many different sentences share."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import SPECIAL_COUNT, UNKNOWN
from stx_jax.text.words import is_link

_LONG_NUMBER = 3  # digits


def sentence_counts(
    keys: Int[np.ndarray, " uses"], sentences: Int[np.ndarray, " uses"]
) -> tuple[Int[np.ndarray, " keys"], Int[np.ndarray, " keys"]]:
    """The sorted keys, and how many of the numbered sentences have each."""
    known, columns = np.unique(keys, return_inverse=True)
    once = np.unique(sentences.astype(np.int64) * len(known) + columns)
    return known, np.bincount(once % len(known), minlength=len(known))


def numbered_by_content(sentences: Iterable[np.ndarray]) -> Int[np.ndarray, " sentences"]:
    """Copies of a sentence get one number."""
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(hash(ids.tobytes()), len(numbers)) for ids in sentences])


def without_rare_words(
    vocabulary: Vocabulary, text: EncodedText, min_sentences: int
) -> tuple[Vocabulary, EncodedText, Int[np.ndarray, " old_words"]]:
    """Rare words, addresses and long numbers become UNKNOWN, and the rest are put in order.

    Also gives each old word's new id.
    """
    # Sentences that differ only in their marks are the same.
    is_word = np.array([any(map(str.isalnum, word)) for word in vocabulary.words])
    sentences = map(text.sentence, range(len(text.offsets) - 1))
    numbers = numbered_by_content(ids[is_word[ids]] for ids in sentences)
    ids, counts = sentence_counts(text.words, np.repeat(numbers, np.diff(text.offsets)))
    common = ids[(counts >= min_sentences) & (ids >= SPECIAL_COUNT)].tolist()
    public = (word for word in common if not _is_personal(vocabulary.words[word]))
    kept = [*range(SPECIAL_COUNT), *sorted(public, key=vocabulary.words.__getitem__)]
    new_ids = np.full(len(vocabulary.words), UNKNOWN, np.int32)
    new_ids[kept] = range(len(kept))
    spellings = [vocabulary.spellings[word] for word in kept]
    return (
        Vocabulary(vocabulary.styles, vocabulary.form, spellings, vocabulary.counts[:, kept]),
        dataclasses.replace(text, words=new_ids[text.words]),
        new_ids,
    )


def _is_personal(word: str) -> bool:
    return is_link(word) or sum(map(str.isdigit, word)) >= _LONG_NUMBER
