"""Hides words from an encoder, so that the decoder must take the style from somewhere else."""

import numpy as np
from jaxtyping import Int

from stx_jax.batches.batching import Sample
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.style.word_ids import MASK, PAD

_HIDE_WORD_BEFORE = 0.15
_EMPTY_MASK = 0.03


def hide_words(
    words: Int[np.ndarray, "styles rows words"],
    sample: Sample,
    vocabulary: Vocabulary,
    ordinary: float,
    style: float,
    loose: bool = False,
) -> Int[np.ndarray, "styles rows words"]:
    """Masks a share of the ordinary words and of the style words.

    A loose mask stands for any number of words, even none, so rewrites can change length.
    """
    width = words.shape[-1]
    evidence = vocabulary.evidence[np.arange(len(words))[:, None, None], words]
    chance = np.where(evidence >= STYLE_WORD_EVIDENCE, style, ordinary)
    hidden = (sample.uniform(width) < chance) & (words != PAD)
    if not loose:
        return np.where(hidden, MASK, words)
    hidden[..., :-1] |= hidden[..., 1:] & (sample.uniform(width - 1) < _HIDE_WORD_BEFORE)
    follows_hidden = np.pad(hidden[..., :-1], [(0, 0), (0, 0), (1, 0)])
    empty_mask = (sample.uniform(width) < _EMPTY_MASK) & (words != PAD)
    before = np.where((hidden | empty_mask) & ~follows_hidden, MASK, PAD)
    return np.stack([before, np.where(hidden, PAD, words)], axis=-1).reshape(*words.shape[:2], -1)
