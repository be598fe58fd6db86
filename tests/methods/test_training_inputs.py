"""What one-to-many's style encoder and adaptive's encoder are given to learn from."""

import numpy as np
import pytest

from stx_jax.batches.batching import Sampler
from stx_jax.methods.adaptive.restyling import Restyler
from stx_jax.methods.onetomany.donors import Donors
from stx_jax.methods.words.lookup import Lookup
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.style.word_ids import MASK, PAD
from tests.support import encoded_toy

STYLES = np.arange(2)[:, None, None]


def sampled(seed):
    vocabulary, text = encoded_toy()
    sample = Sampler(text, np.diff(text.offsets), 32, seed, buckets=1).sample(0)
    return vocabulary, text, sample, text.padded(sample.rows, sample.length)


def test_a_lookup_draws_every_value_of_a_key_and_no_other():
    lookup = Lookup(np.array([5, 2, 5]), np.array([10, 20, 30]))
    found, values = lookup.draw(np.array([5, 5, 2, 3, 9]), np.array([0, 0.99, 0.5, 0.5, 0.5]))
    assert found.tolist() == [True, True, True, False, False]
    assert values[found].tolist() == [10, 30, 20]


@pytest.mark.parametrize("seed", range(3))
def test_a_donor_is_another_sentence_with_a_hidden_style_word(seed):
    vocabulary, text, sample, words = sampled(seed)
    hidden = (vocabulary.evidence[STYLES, words] >= STYLE_WORD_EVIDENCE) & (words != PAD)
    donors = Donors(vocabulary, text).of(words, np.where(hidden, MASK, words), sample)
    donated = (words[..., None] == donors[..., None, :]).any(axis=-1) & hidden
    assert hidden.any() and np.array_equal(donated.any(axis=-1), hidden.any(axis=-1))
    assert (donors != words).any(axis=-1).mean() > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_restyling_swaps_style_words_and_keeps_the_rest(seed):
    vocabulary, text, sample, words = sampled(seed)
    restyled = Restyler(vocabulary, text, 0.5)(words, sample)
    is_plain = np.abs(vocabulary.evidence).max(axis=0) < STYLE_WORD_EVIDENCE
    is_plain[PAD] = False
    for style, row in np.ndindex(words.shape[:2]):
        old, new = words[style, row], restyled.words[style, row]
        assert old[is_plain[old]].tolist() == new[is_plain[new]].tolist()
        if not restyled.chosen[style, row]:
            assert old[old != PAD].tolist() == new[new != PAD].tolist()
    leaning = (vocabulary.evidence[STYLES, restyled.words] * (restyled.words != PAD)).sum(axis=-1)
    assert (leaning[~restyled.in_style] < 0).mean() > 0.8
    assert (restyled.weight[~restyled.chosen] == 1).all()
    assert restyled.weight[restyled.chosen].mean() > 1
