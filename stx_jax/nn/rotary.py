"""Ties features to a position by turning them, so that a sum over a sentence keeps its order."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)  # its multiples spread evenly, however many there are


def rotate(
    values: Float[Array, "*rows #tokens width"], positions: Int[Array, " tokens"], share: float
) -> Float[Array, "*rows tokens width"]:
    """Turns `share` of the features, in pairs. The negated positions turn them back."""
    pairs = np.arange(values.shape[-1] // 2)
    pace = (pairs + 1) * _GOLDEN_ANGLE % (2 * np.pi) * (pairs < share * len(pairs))
    angles = positions[:, None] * pace.astype(np.float32)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    first, second = jnp.split(values, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)
