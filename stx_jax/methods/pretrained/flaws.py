"""Faults of a rewrite that the decoder and the judge are slow to see."""

import collections
import itertools

from stx_jax.backbones.base import Base
from stx_jax.contracts import Request
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.english import NEGATIONS

_SHORT = 3  # letters; such words are often repeated


def count_flaws(text: str, request: Request, vocabulary: Vocabulary, base: Base) -> int:
    """As in "rude and rude", "helpfulful", and "great" turned twice into "not bad"."""
    words = vocabulary.form.words(text.lower())
    old = collections.Counter(vocabulary.form.words(request.text.lower()))
    new = collections.Counter(words)
    repeats = max((count for word, count in old.items() if len(word) > _SHORT), default=1)
    echoes = sum(len(word) > _SHORT and count > repeats for word, count in new.items())
    unknown = [f" {word}" for word in new.keys() - old.keys() if word not in vocabulary.index]
    made_up = sum(len(tokens) > 1 for tokens in base.encode(unknown))
    negated = [b for a, b in itertools.pairwise(words) if a in NEGATIONS and not old[a] + old[b]]
    leaning = vocabulary.leaning(
        vocabulary.ids(negated), *request.direction(vocabulary.styles)[::-1]
    )
    return echoes + made_up + int((leaning >= STYLE_WORD_EVIDENCE).sum())
