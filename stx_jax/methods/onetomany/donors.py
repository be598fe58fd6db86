"""Finds, for a sentence with hidden style words, another sentence that has them.

A code from such a donor says which words to write, and nothing of where they go.
"""

import numpy as np
from jaxtyping import Int

from stx_jax.batches.batching import Sample
from stx_jax.methods.words.lookup import Lookup
from stx_jax.nn.masked import among
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.style.word_ids import PAD

_CANDIDATES = 4  # of which the one with most of the hidden words is taken


class Donors:
    def __init__(self, vocabulary: Vocabulary, text: EncodedText) -> None:
        self._text, self._size = text, len(vocabulary.words)
        self._evidence = vocabulary.evidence
        self._is_style_word = vocabulary.evidence >= STYLE_WORD_EVIDENCE
        sizes = np.diff(text.offsets[text.style_offsets])
        styles = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
        places = np.flatnonzero(self._is_style_word[styles, text.words])
        self._places = Lookup(styles[places].astype(int) * self._size + text.words[places], places)

    def of(
        self,
        words: Int[np.ndarray, "styles rows length"],
        shown: Int[np.ndarray, "styles rows shown"],
        sample: Sample,
    ) -> Int[np.ndarray, "styles rows length"]:
        """A row that hides no style word gets any sentence of its style."""
        length, styles = words.shape[-1], np.arange(len(words))[:, None, None]
        wanted = self._is_style_word[styles, words] & (words != PAD) & ~among(words, shown)
        one = np.argmax(
            wanted * self._evidence[styles, words] * (1 + sample.uniform(length)),
            axis=-1,
            keepdims=True,
        )
        keys = styles * self._size + np.take_along_axis(words * wanted, one, axis=-1)
        uniform = sample.uniform(_CANDIDATES)
        found, places = self._places.draw(keys, uniform)
        starts = self._text.offsets[self._text.style_offsets]
        anywhere = starts[styles] + (uniform * np.diff(starts)[styles]).astype(int)
        candidates = self._around(np.where(found, places, anywhere), length)
        shared = (among(words[:, :, None], candidates) & wanted[:, :, None]).sum(axis=-1)
        best = shared.argmax(axis=-1)[..., None, None]
        return np.take_along_axis(candidates, best, axis=2)[:, :, 0]

    def _around(
        self, places: Int[np.ndarray, "*shape"], length: int
    ) -> Int[np.ndarray, "*shape length"]:
        """The sentence at each place or, if that is too long, a stretch of it with the place."""
        text = self._text
        following = np.searchsorted(text.offsets, places, "right")
        start, end = text.offsets[following - 1], text.offsets[following]
        first = np.maximum(start, np.minimum(places - length // 2, end - length))
        window = first[..., None] + np.arange(length)
        return np.where(window < end[..., None], text.words.take(window, mode="clip"), PAD)
