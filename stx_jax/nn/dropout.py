"""Dropout from a hash of each element's index, which fuses with the layers around it.

On a CPU, JAX's generator loops over the whole mask, at about a tenth of a training step's cost.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray


def dropout(
    values: Float[Array, "*shape"], rate: float, key: PRNGKeyArray
) -> Float[Array, "*shape"]:
    bits = jnp.arange(values.size, dtype=jnp.uint32).reshape(values.shape)
    # Two rounds of MurmurHash3's finaliser: after one, neighbours are still faintly correlated.
    for salt in jax.random.bits(key, (2,), jnp.uint32):
        bits += salt
        bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
        bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
        bits ^= bits >> 16
    return jnp.where(bits >= jnp.uint32(rate * 2**32), values / (1 - rate), 0)
