"""Which words carry the difference between two styles, and which merely keep it company."""

import functools
import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Float

from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import UNKNOWN
from stx_jax.text.english import CLAUSE_JOINTS, DEGREES, LIGHT_WORDS, NEGATIONS

_TELLING = 1.3  # nats by which a style word is likelier in its style, and that it gives a sentence
_OPPOSITES = 0.4  # the cosine of two words that stand in for each other perfectly
_GRADED = 0.04  # an adjective follows a word of degree at least this often
_ADJECTIVE = 0.8  # nats; adjectives are seldom the subject, so they need less

Ids = tuple[int, ...]


class Lexicon:
    def __init__(
        self,
        vocabulary: Vocabulary,
        classifier: NgramClassifier,
        text: EncodedText,
        meanings: Float[np.ndarray, "words width"],
        style: int,
        other: int,
    ) -> None:
        def known(words: Iterable[str]) -> set[int]:
            return set(vocabulary.ids(words)) - {UNKNOWN}

        self._meanings = meanings
        self.negations, self.joints = known(NEGATIONS), known(CLAUSE_JOINTS)
        self.likeness = functools.lru_cache(1 << 16)(self._likeness)
        self.light = self.negations | known(LIGHT_WORDS) | known(DEGREES)
        odds = classifier.weights[:, style] - classifier.weights[:, other]
        self._weights = dict(zip(classifier.features.tolist(), odds.tolist(), strict=True))
        words = np.arange(len(vocabulary.words))
        weights = np.array([self._weights.get(word, 0.0) for word in words.tolist()])
        leaning = vocabulary.leaning(words.tolist(), style, other)
        graded = text.words[1:][np.isin(text.words[:-1], list(known(DEGREES)))]
        counts = np.bincount(graded, minlength=len(words))
        is_adjective = counts >= np.maximum(2, _GRADED * vocabulary.counts.sum(axis=0))
        is_adjective &= ~np.isin(words, list(self.light))
        is_word = ~vocabulary.fixed & [any(map(str.isalpha, word)) for word in vocabulary.words]
        needed = np.where(np.isin(words, list(self.negations)), _TELLING / 2, _TELLING)
        signs = np.array([[1], [-1]])
        marks = np.minimum(signs * weights, signs * leaning) >= needed
        marks |= is_adjective & (signs * leaning >= _ADJECTIVE) & (signs * weights > 0)
        # For each word: 1 if it marks `style`, -1 if it marks `other`, and otherwise 0.
        sides = (signs * marks).sum(axis=0)
        self.sides: list[int] = (sides * is_word).tolist()
        is_strong = is_word & (np.abs(weights) >= _TELLING)
        self.loose = self.light | set(np.flatnonzero(is_strong | (sides * is_word != 0)).tolist())
        # Insults are left out of polite text, where praise must be replaced by blame.
        shares = [
            np.average(sides == side, weights=counts_there)
            for side, counts_there in zip((1, -1), vocabulary.counts[[style, other]], strict=True)
        ]
        self._one_is_plain = min(shares) < max(shares) / 4

    def odds(self, ids: Sequence[int]) -> float:
        """The classifier's, for `style` against `other`."""
        pairs = (first << 32 | second for first, second in itertools.pairwise(ids))
        return sum(self._weights.get(feature, 0.0) for feature in (*ids[1:], *pairs))

    def _likeness(self, old: Ids, new: Ids) -> float:
        """0 at most. Opposites are near each other among a pretrained model's embeddings."""
        gone, come = [w for w in old if w not in new], [w for w in new if w not in old]
        changed = set(gone + come)
        cost = 0.6 * len((changed & self.light) - self.negations) + 0.7 * (len(new) - len(set(new)))
        gone, come = ([w for w in words if w not in self.light] for words in (gone, come))
        if gone or come:  # a negation or an opposite turns a phrase, and both turn it back
            cost += 1.5 * len(changed & self.negations)
        if not (gone and come):
            return -cost - (1.0 if self._one_is_plain else 2.4) * len(gone + come)
        near = np.minimum(self._meanings[gone] @ self._meanings[come].T / _OPPOSITES, 1)
        unlike = (1 - near.max(axis=0)).sum() + (1 - near.max(axis=1)).sum()
        return -cost - 2 * float(unlike) - 0.8 * abs(len(gone) - len(come))
