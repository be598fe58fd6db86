"""Attention for a decoder whose hypotheses keep their keys and values in one pool.

A hypothesis holds only the slots of its tokens, so a beam search moves no keys, and only the
tokens so far are read. It loops over them, which suits a CPU and would stall an accelerator.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stx_jax.contracts import IMPOSSIBLE

Pool = tuple[Float[Array, "slots heads depth"], Float[Array, "slots heads depth"]]  # keys, values
Token = Float[Array, "hypotheses heads depth"]


def claim_slots(
    slots: Int[Array, "rows beams length"], position: Int[Array, ""], pool: Pool
) -> Int[Array, "rows beams length"]:
    """Gives each hypothesis a slot of its own at this position."""
    rows, beams, length = slots.shape
    free = position * (len(pool[0]) // length) + jnp.arange(rows * beams)
    return jax.lax.dynamic_update_index_in_dim(slots, free.reshape(rows, beams), position, 2)


def attend_in_pool(
    pool: Pool,
    slots: Int[Array, "hypotheses length"],
    position: Int[Array, ""],
    query: Token,
    key: Token,
    value: Token,
) -> tuple[Token, Pool]:
    """Stores the newest token in its claimed slots, and attends over all the tokens up to it."""
    keys, values = (
        jax.lax.dynamic_update_slice_in_dim(held, new, slots[0, position], 0)
        for held, new in zip(pool, (key, value), strict=True)
    )

    def read(held: Array, place: Array) -> Token:
        return held.at[slots[:, place]].get(mode="promise_in_bounds")

    def compare(place: Array, logits: Array) -> Array:
        logit = jnp.sum(read(keys, place) * query, axis=-1, dtype=jnp.float32)
        return jax.lax.dynamic_update_index_in_dim(logits, logit, place, 0)

    unseen = jnp.full((slots.shape[1], *query.shape[:2]), IMPOSSIBLE, jnp.float32)
    weights = jax.nn.softmax(jax.lax.fori_loop(0, position + 1, compare, unseen), axis=0)

    def gather(place: Array, total: Array) -> Array:
        return total + weights[place, ..., None] * read(values, place)

    attended = jax.lax.fori_loop(0, position + 1, gather, jnp.zeros(query.shape))
    return attended.astype(query.dtype), (keys, values)
