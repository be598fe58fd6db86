"""Statistics and shifts along a sentence that ignore its padding."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.style.word_ids import START


def sentence_mean(
    values: Float[Array, "*rows length width"], real: Bool[Array, "*rows length"]
) -> Float[Array, "*rows width"]:
    total = jnp.where(real[..., None], values, 0).sum(axis=-2, dtype=jnp.float32)
    return total / jnp.maximum(real.sum(axis=-1, keepdims=True), 1)


def token_mean(values: Float[Array, "*shape"], weights: Array) -> Float[Array, ""]:
    return jnp.sum(values * weights, dtype=jnp.float32) / jnp.maximum(weights.sum(), 1)


def among(
    tokens: Int[Any, "*rows length"], others: Int[Any, "*#rows count"]
) -> Bool[Any, "*rows length"]:
    """Which tokens are in their row of `others`, in NumPy or in JAX."""
    return (tokens[..., None] == others[..., None, :]).any(axis=-1)


def neighbours(
    values: Float[Array, "*rows length width"], before: int, after: int, fill: float = 0.0
) -> list[Float[Array, "*rows length width"]]:
    """Copies shifted so that each position sees `before` earlier and `after` later ones."""
    padding = [(0, 0)] * (values.ndim - 2) + [(before, after), (0, 0)]
    padded = jnp.pad(values, padding, constant_values=fill)
    length = values.shape[-2]
    return [padded[..., shift : shift + length, :] for shift in range(before + after + 1)]


def after_start(tokens: Int[Array, "*rows length"]) -> Int[Array, "*rows length"]:
    """What a decoder is fed in order to predict `tokens`."""
    return jnp.concatenate([jnp.full_like(tokens[..., :1], START), tokens[..., :-1]], axis=-1)


def sinusoids(
    positions: Int[Array, "*shape"], width: int, slowest: float = 10_000
) -> Float[Array, "*shape width"]:
    rates = float(slowest) ** -jnp.linspace(0, 1, width // 2, endpoint=False)
    angles = positions[..., None] * rates
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)
