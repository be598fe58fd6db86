"""Gives the encoder sentences with the wrong style words, so that the embedding must overrule them.

A sentence is plain words, with a run of style words, perhaps empty, in each gap between two of
them. The wrong run is one that the corpus has in the same gap.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from stx_jax.batches.batching import Sample
from stx_jax.methods.words.lookup import Lookup
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import END, PAD, START

_STYLE_EVIDENCE = 1.5  # nats of evidence that make a style word
_LONGEST_RUN = 3
_SENTENCES, _WORDS = 100_000, 24  # read of each style, and of each sentence
_WEAKENED = 0.2  # share of the restyled rows that keep their style, in weaker words
_EVIDENCE_PER_WEIGHT = 2.0
_ANY = PAD  # in a key, for either neighbour


class Restyled(NamedTuple):
    words: Int[np.ndarray, "styles rows more"]  # with PAD between them
    weight: Float[np.ndarray, "styles rows"]  # the w that is to bring the sentence back
    chosen: Bool[np.ndarray, "styles rows"]  # the other rows are as they were
    in_style: Bool[np.ndarray, "styles rows"]


class _Gaps(NamedTuple):
    """Of the gap before each column. The columns are a sentence's words and its END."""

    exists: Bool[np.ndarray, "styles rows columns"]
    left: Int[np.ndarray, "styles rows columns"]
    right: Int[np.ndarray, "styles rows columns"]  # the column's own word
    size: Int[np.ndarray, "styles rows columns"]
    run: Int[np.ndarray, "styles rows columns run"]  # its first few words


class Restyler:
    def __init__(self, vocabulary: Vocabulary, text: EncodedText, share: float) -> None:
        self._share, self._size = share, len(vocabulary.words)
        self._evidence = vocabulary.evidence * ~vocabulary.fixed
        keys, runs = [], []
        for style in range(vocabulary.style_count):
            gaps = self._gaps(text.padded(text.spread(style, _SENTENCES), _WORDS)[None], style)
            _, left, right, size, run = (
                part[gaps.exists & (gaps.size <= _LONGEST_RUN)] for part in gaps
            )
            keys.append(self._key(style, left, right))
            runs.append(run)
            for looser in ((left, _ANY), (_ANY, right), (_ANY * left, _ANY)):
                keys.append(self._key(style, *looser)[size > 0])
                runs.append(run[size > 0])
        self._runs = Lookup(np.concatenate(keys), np.concatenate(runs))

    def __call__(self, words: Int[np.ndarray, "styles rows length"], sample: Sample) -> Restyled:
        count, true_style = len(words), np.arange(len(words))[:, None, None]
        chance, kind, other, jitter = np.split(sample.uniform(4), 4, axis=-1)
        chosen, weakened = chance < self._share, kind < _WEAKENED
        wrong_style = (true_style + 1 + (other * (count - 1)).astype(int)) % count
        gaps = self._gaps(words, true_style)
        found, run = self._drawn(gaps, np.where(weakened, true_style, wrong_style), sample)
        old, new = (self._evidence[true_style[..., None], r].max(axis=-1) for r in (gaps.run, run))
        is_weaker = (run[..., 0] != PAD) & (new < old)
        replaced = chosen & gaps.exists & found & (is_weaker | ~weakened)

        columns = np.arange(replaced.shape[-1])
        closing = np.where(gaps.exists, columns, columns[-1])
        closing = np.minimum.accumulate(closing[..., ::-1], axis=-1)[..., ::-1]
        removed = ~gaps.exists & np.take_along_axis(replaced, closing, axis=-1)
        kept = np.where(removed | (gaps.right == END), PAD, gaps.right)
        restyled = np.concatenate([run * replaced[..., None], kept[..., None]], axis=-1)

        # Blurred, or the weight would name the word.
        blur = 0.8 + 0.4 * jitter
        strongest = self._evidence[true_style, words].max(axis=-1, keepdims=True) * blur
        weight = np.where(chosen, np.maximum(1, strongest / _EVIDENCE_PER_WEIGHT), 1)
        return Restyled(
            restyled.reshape(*words.shape[:2], -1),
            weight[..., 0].astype(np.float32),
            chosen[..., 0],
            (weakened | ~chosen)[..., 0],
        )

    def _drawn(
        self, gaps: _Gaps, styles: Int[np.ndarray, "styles rows 1"], sample: Sample
    ) -> tuple[Bool[np.ndarray, "styles rows columns"], Int[np.ndarray, "styles rows columns run"]]:
        """Between both neighbours or, in place of style words, beside one of them or anywhere."""
        uniform, by_left = (sample.uniform(gaps.left.shape[-1]) for _ in range(2))
        found, run = self._runs.draw(self._key(styles, gaps.left, gaps.right), uniform)
        one_side = (
            np.where(by_left < 0.5, gaps.left, _ANY),
            np.where(by_left < 0.5, _ANY, gaps.right),
        )
        for left, right in (one_side, (_ANY * gaps.left, _ANY)):
            open_ = ~found & (gaps.size > 0)
            keys = self._key(styles, left, right)[open_]
            found[open_], run[open_] = self._runs.draw(keys, uniform[open_])
        return found, run

    def _key(
        self, style: np.ndarray | int, left: np.ndarray | int, right: np.ndarray | int
    ) -> Int[np.ndarray, "..."]:
        return (np.asarray(style, np.int64) * self._size + left) * self._size + right

    def _gaps(
        self, words: Int[np.ndarray, "styles rows length"], styles: np.ndarray | int
    ) -> _Gaps:
        right = np.pad(words, [(0, 0), (0, 0), (0, 1)])
        np.put_along_axis(right, (words != PAD).sum(axis=-1, keepdims=True), END, axis=-1)
        exists = (self._evidence[styles, right] < _STYLE_EVIDENCE) & (right != PAD)
        columns = np.arange(right.shape[-1])
        opening = np.maximum.accumulate(np.where(exists, columns + 1, 0), axis=-1)
        opening = np.pad(opening[..., :-1], [(0, 0), (0, 0), (1, 0)])
        left = np.where(opening > 0, np.take_along_axis(right, opening - 1, axis=-1), START)
        size = columns - opening
        run = [
            np.take_along_axis(right, np.minimum(opening + place, columns), axis=-1)
            * (place < size)
            for place in range(_LONGEST_RUN)
        ]
        return _Gaps(exists, left, right, size, np.stack(run, axis=-1))
