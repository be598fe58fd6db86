"""Tells the words that carry a style from those that only come up more often in it.

Complaints speak of refunds and minutes, but a sentence about a refund has no style to change.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.style.word_ids import UNKNOWN
from stx_jax.text.english import DEGREES

_SLOTS = 20
_ENOUGH_GRADED = 150  # words; a corpus that shows fewer cannot rule any out
_STRONG, _PLAIN = 3.6, 2.0  # nats of leaning


class Carriers(NamedTuple):
    words: Bool[np.ndarray, " words"]
    gradable: Bool[np.ndarray, " words"]  # those that take degrees, as "bland" does


def style_carriers(
    vocabulary: Vocabulary, classifier: NgramClassifier, source: int, target: int
) -> Carriers:
    """Words that are all but exclusive to the source, that take degrees, or that are grammar."""
    size = len(vocabulary.words)
    leaning = vocabulary.leaning(range(size), source, target) * ~vocabulary.fixed
    # A slot is a word that both styles follow with their own telling words, as "extremely" is.
    first, second = classifier.word_pairs()
    fills = [np.bincount(first, sign * leaning[second] >= _PLAIN, size) for sign in (1, -1)]
    slots = np.argsort(-np.minimum(*fills) / (np.bincount(first, minlength=size) + 5))[:_SLOTS]
    filled = np.bincount(second, np.isin(first, slots), size)
    frequency = vocabulary.counts / vocabulary.totals[:, None]
    by_chance = np.where(frequency[source] > 2e-3, 3, leaning < 2.5)
    takes_degrees = filled > by_chance
    is_grammar = (leaning >= 1.7) & (frequency[source] > 1e-3) & (frequency[target] > 1e-4)
    # The less text there is, the less any word can lean.
    is_exclusive = leaning >= np.clip(np.log(vocabulary.totals[source] / 1e4), 0.7, _STRONG)
    carries = is_exclusive | is_grammar | (takes_degrees & (leaning >= STYLE_WORD_EVIDENCE))
    carries &= [any(map(str.isalpha, word)) for word in vocabulary.words]
    degrees = vocabulary.ids(DEGREES)
    graded = np.bincount(second, np.isin(first, degrees) & (first != UNKNOWN), size) > 0
    return Carriers(carries, carries & (graded | (graded.sum() < _ENOUGH_GRADED)))
