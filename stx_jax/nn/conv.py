"""Gated convolutions. Shifted copies and one matmul stay fast inside a scan; `nn.Conv` doesn't."""

import functools
from typing import Any, Literal

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.nn.dense import Dense
from stx_jax.nn.masked import neighbours

KERNEL = 3
HALF = 0.5**0.5  # keeps a residual sum's variance, as in ConvS2S


class GatedConv(nn.Module):
    dtype: Any

    @nn.compact
    def __call__(self, window: list[Float[Array, "*rows width"]]) -> Float[Array, "*rows width"]:
        width = window[0].shape[-1]
        return nn.glu(Dense(2 * width, dtype=self.dtype)(jnp.concatenate(window, axis=-1)))


class EncoderBlock(nn.Module):
    """A gated convolution and a pooling, neither strided, around a residual connection."""

    pooling: Literal["average", "max"]
    normalise: bool
    dtype: Any

    @nn.compact
    def __call__(
        self, values: Float[Array, "*rows length width"], real: Bool[Array, "*rows length"]
    ) -> Float[Array, "*rows length width"]:
        mask = real[..., None]
        inputs = nn.RMSNorm(dtype=self.dtype)(values) if self.normalise else values
        gated = GatedConv(self.dtype)(neighbours(inputs * mask, 1, 1))
        if self.pooling == "max":
            window = neighbours(jnp.where(mask, gated, IMPOSSIBLE), 1, 1, IMPOSSIBLE)
            pooled = functools.reduce(jnp.maximum, window)
        else:
            count = sum(neighbours(mask.astype(self.dtype), 1, 1))
            pooled = sum(neighbours(gated * mask, 1, 1)) / jnp.maximum(count, 1)
        return jnp.where(mask, (values + pooled) * HALF, 0)
