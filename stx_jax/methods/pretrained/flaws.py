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
    negated = [b for a, b in itertools.pairwise(words) if a in NEGATIONS and not old[a] + old[b]]
    leaning = vocabulary.leaning(
        vocabulary.ids(negated), *request.direction(vocabulary.styles)[::-1]
    )
    made_up = count_made_up(text, request.text, vocabulary, base)
    return echoes + made_up + int((leaning >= STYLE_WORD_EVIDENCE).sum())


def count_made_up(text: str, source: str, vocabulary: Vocabulary, base: Base) -> int:
    """New words that neither the corpus nor the base's tokenizer has whole."""
    old, new = (set(vocabulary.form.words(each.lower())) for each in (source, text))
    unknown = [f" {word}" for word in new - old if word not in vocabulary.index]
    return sum(len(tokens) > 1 for tokens in base.encode(unknown))
