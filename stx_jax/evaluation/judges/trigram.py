"""An interpolated Kneser-Ney model of word trigrams, the judge of fluency."""

import collections
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Float, Int

from stx_jax.evaluation.judges.arrays import ArrayJudge, pack_words

DISCOUNT = 0.75
_END, _UNKNOWN, _START = range(3)
_RESERVED = 3
_MAX_WORDS = 2_000_000  # three ids must fit in one int64


class TrigramModel(ArrayJudge):
    """Scores normalised sentences, with the end of each counted as a word.

    All unknown words are one entry of the vocabulary that was never seen, so each gets only the
    uniform share of what discounting frees. Gibberish is therefore never cheap.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        self.vocabulary = self._words("words")
        self._ids = {word: index for index, word in enumerate(self.vocabulary, _RESERVED)}
        self._base = len(self.vocabulary) + _RESERVED

    @classmethod
    def train(cls, sentences: Sequence[str]) -> "TrigramModel":
        frequency = collections.Counter(word for line in sentences for word in line.split())
        arrays = {"words": pack_words(word for word, _ in frequency.most_common(_MAX_WORDS))}
        untrained = cls(arrays)
        keys = untrained._trigrams(sentences)
        for order in (3, 2, 1):
            keys, counts = np.unique(keys, return_counts=True)
            arrays[f"keys{order}"] = keys
            arrays[f"running{order}"] = np.concatenate([[0], np.cumsum(counts)])
            # A lower order counts the distinct words that an n-gram follows, not its occurrences.
            keys = keys % untrained._base ** (order - 1)
        return cls(arrays)

    def word_probabilities(self, sentences: Sequence[str]) -> Float[np.ndarray, " words"]:
        """The probability of every word of every sentence, and of each sentence's end."""
        trigrams = self._trigrams(sentences)
        probability = np.full(len(trigrams), 1 / (self._base - 1))  # the start is never predicted
        for order in (1, 2, 3):
            keys, running = self._arrays[f"keys{order}"], self._arrays[f"running{order}"]
            ngram = trigrams % self._base**order
            context = ngram - ngram % self._base
            first, last, at, after = np.searchsorted(
                keys, [context, context + self._base, ngram, ngram + 1]
            )
            total = running[last] - running[first]
            kept = np.maximum(running[after] - running[at] - DISCOUNT, 0)
            freed = DISCOUNT * (last - first)
            mixed = (kept + freed * probability) / np.maximum(total, 1)
            probability = np.where(total > 0, mixed, probability)
        return probability

    def surprisal(self, sentences: Sequence[str]) -> Float[np.ndarray, "lines 2"]:
        """Each sentence's negative log-probability and its number of predictions."""
        # Saying nothing must not pass for fluency, so it costs as much as one unknown word.
        sentences = [sentence or "<unknown>" for sentence in sentences]
        lengths = np.array([len(sentence.split()) + 1 for sentence in sentences])
        nats = -np.log(self.word_probabilities(sentences))
        return np.column_stack([np.add.reduceat(nats, np.cumsum(lengths) - lengths), lengths])

    def _trigrams(self, sentences: Sequence[str]) -> Int[np.ndarray, " words"]:
        stream: list[int] = []
        for sentence in sentences:
            stream += (_START, _START)
            stream += [self._ids.get(word, _UNKNOWN) for word in sentence.split()]
            stream.append(_END)
        ids = np.array(stream, np.int64)
        keys = (ids[:-2] * self._base + ids[1:-1]) * self._base + ids[2:]
        return keys[ids[2:] != _START]
