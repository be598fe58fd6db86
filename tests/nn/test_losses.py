import jax
import numpy as np
import pytest

from stx_jax.nn.losses import sampled_log_likelihood, token_log_likelihood

RANDOM = np.random.default_rng(0)
STATE, EMBEDDINGS, BIAS = (RANDOM.normal(0, 0.5, shape) for shape in [(6, 8), (200, 8), (200,)])
TARGETS = np.array([3, 3, 50, 120, 199, 7])
EXACT = token_log_likelihood(STATE @ EMBEDDINGS.T + BIAS, TARGETS, 0.1)


def sampled(count, draws, smoothing=0.1):
    def one(key):
        arrays = map(jax.numpy.asarray, (STATE, EMBEDDINGS, BIAS, TARGETS))
        return sampled_log_likelihood(*arrays, smoothing, count, key)

    return jax.jit(jax.vmap(one))(jax.random.split(jax.random.key(0), draws))


def test_sampling_every_token_is_exact():
    np.testing.assert_allclose(sampled(200, 1)[0], EXACT, rtol=1e-5)


def test_a_sample_estimates_the_whole_normaliser_without_bias():
    assert np.exp(EXACT - sampled(25, 2000)).mean(axis=0) == pytest.approx(1, abs=0.02)


def test_targets_that_do_not_fit_the_sample_still_have_a_probability():
    assert sampled(2, 50, smoothing=0).max() < 0
