"""Each equation of the papers, against values worked by hand."""

from math import log, sqrt

import jax.numpy as jnp
import numpy as np
import pytest

from stx_jax.methods.adaptive import fusion
from stx_jax.methods.adaptive import losses as adaptive
from stx_jax.methods.onetomany import losses as onetomany
from stx_jax.nn.adain import adain


def test_adain_ignores_padding():
    # Feature 0 is (1, 3): mean 2, deviation 1. Feature 1 is (10, 30): mean 20, deviation 10.
    content = jnp.array([[1.0, 10], [3, 30], [99, -99]])
    z = adain(content, jnp.array([True, True, False]), jnp.array([5.0, 0]), jnp.array([2.0, 3]))
    np.testing.assert_allclose(z, [[3, -3], [7, 3], [0, 0]], atol=1e-4)


def test_adain_of_one_word_is_the_style_mean():
    z = adain(jnp.array([[4.0, 7]]), jnp.array([True]), jnp.array([5.0, -1]), jnp.array([2.0, 3]))
    np.testing.assert_allclose(z, [[5, -1]])


def test_reconstruction_and_back_translation_loss():
    likelihood = jnp.log(jnp.array([[0.5, 0.125, 0.001]]))
    assert onetomany.reconstruction_loss(likelihood, jnp.array([[9, 3, 0]])) == pytest.approx(
        log(4)
    )


def test_bridge_loss():
    bridged, lower = jnp.array([[1.0, 2], [0, 0], [50, 50]]), jnp.array([[0.0, 0], [1, 0], [0, 0]])
    real = jnp.array([True, True, False])
    assert onetomany.bridge_loss(bridged, lower, real) == pytest.approx((5 / 2 + 1 / 2) / 2)


def test_classification_loss():
    logits = jnp.log(jnp.array([[[3.0, 1]], [[1.0, 1]]]))
    assert onetomany.classification_loss(logits) == pytest.approx((log(4 / 3) + log(2)) / 2)


def test_adversarial_losses():
    own, transferred = jnp.array([[log(3)]]), jnp.array([[-log(4)]])  # D is 3/4 and 1/5
    assert onetomany.discriminator_loss(own, transferred) == pytest.approx(-log(3 / 4) - log(4 / 5))
    assert onetomany.adversarial_loss(transferred) == pytest.approx(log(5))


def test_smoothed_reconstruction_loss():
    logits = jnp.log(jnp.array([[[0.25, 0.5, 0.125, 0.125], [0.7, 0.1, 0.1, 0.1]]]))
    found = adaptive.reconstruction_loss(logits, jnp.array([[1, 0]]), smoothing=0.1)
    assert found == pytest.approx((0.9 * 1 + 0.1 * (2 + 1 + 3 + 3) / 4) * log(2))


def test_style_embedding_loss():
    logits = jnp.log(jnp.array([[1.0, 4], [1, 1]]))
    found = adaptive.style_embedding_loss(logits, jnp.array([1, 0]))
    assert found == pytest.approx((log(5 / 4) + log(2)) / 2)


def test_adding_a_weighted_style():
    found = fusion.add_style(jnp.array([[1.0, 2]]), jnp.array([[0.5, -1]]), jnp.array([4.0]))
    np.testing.assert_allclose(found, [[3, -2]])


def test_batch_instance_norm():
    z = jnp.array([[0.0, 3, 6]])  # within the sentence: mean 3, variance 6
    batch, gate = jnp.array([[2.0, 1, 0], [4, 1, 1]]), jnp.array([1, 0.5, 0])
    found = fusion.batch_instance_norm(z, batch, gate)
    np.testing.assert_allclose(found, [[-1, 0.5 * 2, 3 / sqrt(6)]], atol=1e-4)
