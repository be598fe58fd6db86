"""Pre-norm Transformer blocks. The caller supplies the attention, and so owns masks and caches."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from stx_jax.nn.dense import Dense

Heads = Float[Array, "*rows tokens heads depth"]
Attend = Callable[[Heads, Heads, Heads], Heads]  # queries, keys, values


def attention(
    queries: Heads, keys: Heads, values: Heads, bias: Float[Array, "*rows heads queries keys"]
) -> Heads:
    logits = jnp.einsum("...qhd,...khd->...hqk", queries, keys).astype(jnp.float32) + bias
    return jnp.einsum("...hqk,...khd->...qhd", nn.softmax(logits).astype(values.dtype), values)


class Block(nn.Module):
    heads: int
    hidden_width: int
    dropout: float
    dtype: Any

    @nn.compact
    def __call__(
        self,
        state: Float[Array, "*rows tokens width"],
        attend: Attend,
        memory: Float[Array, "*rows #tokens memory"] | None = None,
    ) -> tuple[Float[Array, "*rows tokens width"], tuple[Heads, Heads]]:
        """Also returns these tokens' keys and values. Dropout is on when its key is given."""
        width = state.shape[-1]
        drop = nn.Dropout(self.dropout, deterministic=not self.has_rng("dropout"))

        def dense(size: int, inputs: Array, name: str) -> Array:
            return Dense(size, use_bias=False, dtype=self.dtype, name=name)(inputs)

        projected = dense(3 * width, nn.RMSNorm(dtype=self.dtype)(state), "attention_in")
        queries, keys, values = jnp.unstack(
            projected.reshape(*state.shape[:-1], 3, self.heads, -1), axis=-3
        )
        attended = attend(queries * queries.shape[-1] ** -0.5, keys, values)
        state += drop(dense(width, attended.reshape(state.shape), "attention_out"))
        if memory is not None:  # attention over one vector is a linear map of it
            state += drop(dense(width, memory, "memory"))
        hidden = nn.relu(dense(self.hidden_width, nn.RMSNorm(dtype=self.dtype)(state), "hidden_in"))
        return state + drop(dense(width, hidden, "hidden_out")), (keys, values)
