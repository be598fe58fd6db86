"""The largest few of very many scores."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

_BLOCKS = range(64, 31, -1)


def in_blocks(scores: Float[Array, "*rows many"]) -> Float[Array, "*rows blocks size"]:
    """The last block is filled up with minus infinity."""
    *rows, many = scores.shape
    size = min(_BLOCKS, key=lambda size: -many % size)  # padding would copy all the scores
    padding = [(0, 0)] * len(rows) + [(0, -many % size)]
    return jnp.pad(scores, padding, constant_values=-jnp.inf).reshape(*rows, -1, size)


def top_k(
    scores: Float[Array, "*rows many"], count: int
) -> tuple[Float[Array, "*rows count"], Int[Array, "*rows count"]]:
    """As `jax.lax.top_k`, ties included, but it sorts only the blocks with the largest maxima."""
    blocks = in_blocks(scores)
    *rows, _, size = blocks.shape
    if scores.shape[-1] < 4 * count * size:
        return jax.lax.top_k(scores, count)
    chosen = jnp.sort(jax.lax.top_k(blocks.max(axis=-1), count)[1])
    few = jnp.take_along_axis(blocks, chosen[..., None], axis=-2).reshape(*rows, -1)
    values, places = jax.lax.top_k(few, count)
    return values, jnp.take_along_axis(chosen, places // size, axis=-1) * size + places % size
