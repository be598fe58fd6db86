"""Ways to combine the latent vector with a style embedding."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stx_jax.nn.dense import Dense
from stx_jax.nn.masked import sinusoids

Latent = Float[Array, "*rows latent"]
Moments = Float[Array, "2 latent"]  # mean and variance over sentences
_EPSILON = 1e-5
_SPATIAL_WIDTH = 64


def add_style(z: Latent, embedding: Latent, weight: Float[Array, "*rows"] | float) -> Latent:
    """Kim and Sohn, equation 3."""
    return z + jnp.asarray(weight)[..., None] * embedding


def moments(z: Float[Array, "rows latent"]) -> Moments:
    return jnp.stack([z.mean(axis=0), z.var(axis=0)])


def batch_instance_norm(z: Latent, batch: Moments, gate: Float[Array, " latent"]) -> Latent:
    """Nam and Kim 2018: each feature is normalised partly over sentences and partly within one."""
    over_batch = (z - batch[0]) * jax.lax.rsqrt(batch[1] + _EPSILON)
    return gate * over_batch + (1 - gate) * jax.nn.standardize(z, epsilon=_EPSILON)


class Fusion(nn.Module):
    """`add` is the paper. The others normalise its sum, then scale and shift it by the style."""

    kind: str
    dtype: Any

    @nn.compact
    def __call__(
        self,
        z: Float[Array, "rows latent"],
        embedding: Float[Array, "rows latent"],
        weight: Float[Array, " rows"],
        positions: Int[Array, " tokens"],
        batch: Moments,
    ) -> Float[Array, "rows #tokens latent"]:
        fused = add_style(z, embedding, weight)[:, None]
        if self.kind == "add":
            return fused.astype(self.dtype)
        latent, style = z.shape[-1], (weight[:, None] * embedding)[:, None]
        if self.kind == "batch_instance":
            gate = nn.sigmoid(self.param("gate", nn.initializers.zeros, latent))
            fused = batch_instance_norm(fused, batch, gate)
        else:  # Park et al. 2019, with the decoder's positions in place of an image's pixels
            place = Dense(_SPATIAL_WIDTH)(3 * sinusoids(positions, _SPATIAL_WIDTH, slowest=100))
            style = jnp.tanh(place + Dense(_SPATIAL_WIDTH)(style))
            fused = jax.nn.standardize(fused, epsilon=_EPSILON)
        scale, shift = jnp.split(Dense(2 * latent, dtype=self.dtype)(style), 2, axis=-1)
        return (fused * (1 + scale) + shift).astype(self.dtype)
