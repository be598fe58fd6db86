import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stx_jax.config import SearchConfig
from stx_jax.decoding import search
from stx_jax.decoding.best import top_k
from stx_jax.decoding.fixed_shapes import map_rows
from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT, START

VOCAB, LENGTH = SPECIAL_COUNT + 3, 4
WORDS = range(SPECIAL_COUNT, VOCAB)


def trigram(seed):
    logits = np.random.default_rng(seed).normal(size=(VOCAB,) * 3)
    logits[..., [token for token in range(SPECIAL_COUNT) if token != END]] = -50
    return np.asarray(jax.nn.log_softmax(logits))


def stepper(table):
    """The cache holds the token before last, so a wrongly reordered cache changes the scores."""
    return lambda before, last, _: (table[before, last], last)


@functools.partial(jax.jit, static_argnums=(2, 3))
def beam(table, limits, beams, narrow_start=False):
    cache = jnp.zeros(len(limits), int)
    config = SearchConfig("beam", beams)
    return search.decode(config, stepper(table), cache, limits, LENGTH, None, narrow_start)


def score(table, words):
    tokens = [0, START, *words, END]
    return sum(table[tuple(tokens[i : i + 3])] for i in range(len(tokens) - 2))


def sentences(found, row=0):
    return [
        tuple(t for t in tokens if t not in (END, PAD)) for tokens in found.tokens[row].tolist()
    ]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, LENGTH), st.booleans())
def test_a_wide_beam_finds_every_sentence_best_first(seed, limit, narrow_start):
    table = trigram(seed)
    every = [words for n in range(limit) for words in itertools.product(WORDS, repeat=n)]
    every.sort(key=lambda words: -score(table, words))
    found = beam(table, np.array([limit]), 40, narrow_start)
    assert sentences(found)[: len(every)] == every
    assert search.is_real(found.scores).sum() == len(every)
    np.testing.assert_allclose(
        found.scores[0, : len(every)], [score(table, w) for w in every], 1e-5
    )


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_one_beam_is_greedy(seed):
    table, tokens = trigram(seed), [0, START]
    while len(tokens) <= LENGTH and (best := table[tokens[-2], tokens[-1]].argmax()) != END:
        tokens.append(best)
    assert sentences(beam(table, np.array([LENGTH]), 1)) == [tuple(tokens[2:])]


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_row_does_not_depend_on_how_long_its_neighbour_runs(seed):
    short, long = (beam(trigram(seed), np.array([2, other]), 3) for other in (1, LENGTH))
    assert sentences(short) == sentences(long)
    assert np.array_equal(short.scores[0], long.scores[0])


def test_samples_follow_the_distribution_and_the_rows_own_key():
    table = jnp.asarray(trigram(0))
    keys = jax.vmap(jax.random.key)(jnp.array([1, 2, 1]))
    config = SearchConfig("sample", 4000)
    drawn = search.decode(config, stepper(table), jnp.zeros(3, int), jnp.full(3, 4), LENGTH, keys)
    shares = np.bincount(drawn.tokens[0, :, 0], minlength=VOCAB) / 4000
    np.testing.assert_allclose(shares, np.exp(table[0, START]), atol=0.03)
    assert sentences(drawn, 0) == sentences(drawn, 2) != sentences(drawn, 1)
    np.testing.assert_allclose(drawn.scores[0, 0], score(table, sentences(drawn)[0]), 1e-5)


@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=100), max_size=12))
def test_rows_come_back_in_order_from_a_fixed_set_of_shapes(rows):
    def total(batch):
        assert batch["tokens"].shape in {(8, 24), (3, 56), (1, 192)}
        return np.asarray(batch["tokens"]).sum(axis=1)

    assert map_rows(total, [{"tokens": row} for row in rows], 8) == [sum(row) for row in rows]


@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1), st.sampled_from([100, 3000, 2999]), st.sampled_from([3, 10**6]))
def test_top_k_by_blocks_is_exact_with_ties(seed, many, distinct):
    scores = np.random.default_rng(seed).integers(-distinct, 0, (2, many)).astype(np.float32)
    values, places = jax.jit(top_k, static_argnums=1)(scores, 4)
    expected = np.argsort(-scores, kind="stable")[:, :4]
    np.testing.assert_array_equal(places, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(scores, expected, 1))
