import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stx_jax.nn.dropout import dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_keeps_the_mean_and_drops_each_element_independently(rate):
    keys, ones = jax.random.split(jax.random.key(0), 8), jnp.ones((32, 16, 256))
    found = np.asarray(jax.vmap(lambda key: dropout(ones, rate, key))(keys))
    np.testing.assert_allclose(np.unique(found), [0, 1 / (1 - rate)], 1e-6)
    np.testing.assert_allclose((found == 0).mean(axis=(1, 2, 3)), rate, atol=0.005)
    for axis in range(found.ndim):  # between keys, rows, tokens and features
        for shift in (1, 2, 3):
            correlation = np.corrcoef(found.ravel(), np.roll(found, shift, axis).ravel())[0, 1]
            assert abs(correlation) < 0.005
