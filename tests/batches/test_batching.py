import collections

import numpy as np
import pytest

from stx_jax.batches.batching import Sampler, choose_buckets
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods.words.hiding import hide_words
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import encode_corpus
from stx_jax.style.word_ids import MASK, PAD
from tests.support import encoded, encoded_toy


def sampler(seed=0, **options):
    _, text = encoded_toy()
    return Sampler(text, np.diff(text.offsets), 8, seed, **options)


def test_a_batch_depends_on_seed_and_step_alone():
    used = sampler()
    for step in range(40):
        used.sample(step)
    assert np.array_equal(used.sample(17).rows, sampler().sample(17).rows)
    assert not np.array_equal(used.sample(17).rows, sampler(1).sample(17).rows)


def test_hosts_slice_one_global_batch_and_its_noise():
    whole, second = sampler().sample(3), sampler().sample(3, slice(4, 8))
    assert np.array_equal(whole.rows[:, 4:], second.rows)
    assert np.array_equal(whole.uniform(5)[:, 4:], second.uniform(5))


def test_the_steps_of_a_dispatch_share_a_bucket():
    grouped = sampler(steps_per_dispatch=4)
    buckets = np.array([grouped.bucket(step)[0] for step in range(160)]).reshape(-1, 4)
    assert len(np.unique(buckets)) > 1
    assert (buckets == buckets[:, :1]).all()


def test_a_small_style_is_repeated_and_a_large_one_is_seen_whole():
    _, text = encoded(a=[f"w{i} x" for i in range(200)], b=[f"v{i} x" for i in range(4)])
    even = Sampler(text, np.diff(text.offsets), 8, 0, buckets=1)
    seen = np.concatenate([even.sample(step).rows for step in range(25)], axis=1)
    assert len(set(seen[0])) == 200
    assert set(collections.Counter(seen[1]).values()) == {50}


def test_a_sentence_of_length_zero_is_never_sampled():
    _, text = encoded_toy()
    odd = Sampler(text, np.arange(len(text.offsets) - 1) % 2 * 5, 8, 0)
    assert all((odd.sample(step).rows % 2).all() for step in range(30))


def test_the_text_keeps_raw_lines_and_the_pairs_that_are_learnt():
    lines = {"a": ["Thou  art.", "so " * 200, "Zoë hath."], "b": ["Zoë has.", "So.", "You are!"]}
    pairs = {("a", "b"): [(0, 2), (1, 1), (2, 0)]}
    _, text, _ = encode_corpus(Corpus(("a", "b"), lines, lines, lines, pairs=pairs))
    found = [tuple(map(text.line, pair)) for pair in text.pairs]
    assert found == [("Thou art.", "You are!"), ("Zoë hath.", "Zoë has.")]


def test_buckets_fit_the_lengths_and_leave_no_style_out():
    lengths = np.repeat([5, 20, 60], 100)
    assert choose_buckets([lengths, lengths], 3) == (5, 20, 60)
    near = np.repeat([8, 9, 10, 11], 25)
    assert choose_buckets([near, near], 6) == (11,)
    assert choose_buckets([near, near], 6, saving=0.1) == (8, 9, 10, 11)
    assert choose_buckets([lengths, np.full(100, 60)], 3) == (60,)


def test_hiding_takes_style_words_and_loose_masks_never_repeat():
    vocabulary, text = encoded_toy()
    sample = sampler().sample(0)
    words = text.padded(sample.rows, sample.length)
    is_style = vocabulary.evidence[np.arange(2)[:, None, None], words] >= 1
    assert np.array_equal(hide_words(words, sample, vocabulary, 0, 1) == MASK, is_style)
    loose = hide_words(words, sample, vocabulary, 1, 1, loose=True)
    assert ((loose != PAD).sum(axis=-1) == 1).all()


def test_the_classifier_reads_pairs_of_words_and_evens_out_styles():
    vocabulary, text = encoded(
        a=["it was good", "it was not bad"] * 200, b=["it was bad", "it was not good"] * 20
    )
    lines = ["it was not bad", "it was not good", "it was good", "it was bad"]
    found = NgramClassifier.train(vocabulary, text, 1).probabilities(lines)
    assert found.argmax(axis=1).tolist() == [0, 1, 0, 1]
    assert found.max(axis=1).min() > 0.9


@pytest.mark.parametrize("artefact", ["{}.", '"{}"', "- {}", "<p>{}</p>", "{} ."])
def test_the_classifier_does_not_rest_on_an_artefact(artefact):
    blunt, polite = ([f"{opening} send w{n}" for n in range(60)] for opening in ("just", "kindly"))
    vocabulary, text = encoded(blunt=blunt, polite=list(map(artefact.format, polite)))
    lines = ["just send it", artefact.format("just send it")]
    bare, marked = NgramClassifier.train(vocabulary, text, 5).probabilities(lines)[:, 0]
    assert bare == marked > 0.9
