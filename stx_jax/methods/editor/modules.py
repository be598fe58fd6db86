"""A language model of each style that can also fill a hole.

One Transformer reads forwards and one backwards. A small head joins the forward state before a
hole with the backward state after it, so two passes over a sentence serve all its holes.
"""

import functools
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.methods.editor.config import ModelConfig
from stx_jax.nn.dense import Dense, project
from stx_jax.nn.transformer import Block, Heads, attention
from stx_jax.style.word_ids import PAD

States = Float[Array, "*rows width"]
Cache = list[tuple[Heads, Heads]]  # each layer's keys and values
_NEAR = 8  # distances with a learnt bias of their own


class DistanceBias(nn.Module):
    """Attention fades linearly with distance, so it also works past the lengths trained on."""

    heads: int

    @nn.compact
    def __call__(
        self,
        distances: Int[Array, "*rows queries keys"],
        visible: Bool[Array, "*rows queries keys"],
    ) -> Float[Array, "*rows heads queries keys"]:
        near = self.param("near", nn.initializers.zeros, (_NEAR, self.heads))
        slopes = jnp.geomspace(1, 1 / 16, self.heads)
        bias = 4 * nn.one_hot(distances, _NEAR) @ near - slopes * distances[..., None]
        return jnp.moveaxis(jnp.where(visible[..., None], bias, IMPOSSIBLE), -1, -3)


class Fill(NamedTuple):
    state: States  # for `logits`
    closes: Float[Array, "*rows"]  # the logit that the hole needs no more tokens


class HoleModel(nn.Module):
    config: ModelConfig
    vocab_size: int
    styles: int
    dtype: Any

    def setup(self) -> None:
        config, dtype = self.config, self.dtype
        block = functools.partial(Block, config.heads, config.hidden_width, config.dropout, dtype)
        dense = functools.partial(Dense, dtype=dtype)
        self.embedding = nn.Embed(self.vocab_size, config.width, dtype=dtype)
        self.style_embedding = nn.Embed(self.styles, config.width, dtype=dtype)
        self.forward_blocks = [block() for _ in range(config.layers)]
        self.backward_blocks = [block() for _ in range(config.backward_layers)]
        self.forward_bias, self.backward_bias = (DistanceBias(config.heads) for _ in range(2))
        self.norms = {name: nn.RMSNorm(dtype=dtype) for name in ("forward", "backward", "fill")}
        self.fill_in, self.fill_out = dense(2 * config.hidden_width), dense(config.width)
        self.closes = dense(1)
        self.output_bias = self.param("output_bias", nn.initializers.zeros, self.vocab_size)

    def _embed(self, tokens: Int[Array, "rows *tokens"], styles: Int[Array, " rows"]) -> States:
        style = jnp.expand_dims(self.style_embedding(styles), range(1, tokens.ndim))
        return (self.embedding(tokens) + 0.5 * style) * self.config.width**0.5

    def forward(
        self, fed: Int[Array, "rows length"], styles: Int[Array, " rows"]
    ) -> tuple[Float[Array, "rows length width"], Cache]:
        """The state after each fed token, and a cache that branches can share."""
        positions = jnp.arange(fed.shape[-1])
        distances = positions[:, None] - positions
        attend = functools.partial(attention, bias=self.forward_bias(distances, distances >= 0))
        state, cache = self._embed(fed, styles), []
        for block in self.forward_blocks:
            state, keys_and_values = block(state, attend)
            cache.append(keys_and_values)
        return self.norms["forward"](state), cache

    def backward(
        self, tokens: Int[Array, "rows length"], styles: Int[Array, " rows"]
    ) -> Float[Array, "rows length width"]:
        """The state of each token with all that follows it."""
        positions = jnp.arange(tokens.shape[-1])
        distances = positions - positions[:, None]
        bias = self.backward_bias(distances, distances >= 0)
        bias += jnp.where(tokens == PAD, IMPOSSIBLE, 0)[:, None, None]
        state = self._embed(tokens, styles)
        for block in self.backward_blocks:
            state, _ = block(state, functools.partial(attention, bias=bias))
        return self.norms["backward"](state)

    def branch(
        self,
        fed: Int[Array, "rows branches tokens"],
        styles: Int[Array, " rows"],
        starts: Int[Array, "rows branches"],
        trunk: Cache,
        past: Cache | None = None,
    ) -> tuple[Float[Array, "rows branches tokens width"], Cache]:
        """Goes on from the state at `starts` of a cached sentence, after the tokens in `past`."""
        depth = 0 if past is None else past[0][0].shape[2]
        steps, length = depth + jnp.arange(fed.shape[-1]), trunk[0][0].shape[1]
        behind = starts[..., None, None] - jnp.arange(length)
        to_trunk = behind + 1 + steps[:, None]
        trunk_bias = self.forward_bias(to_trunk, behind >= 0)
        to_branch = steps[:, None] - jnp.arange(depth + fed.shape[-1])
        branch_bias = self.forward_bias(to_branch, to_branch >= 0)
        state, grown = self._embed(fed, styles), []

        def attend(layer: int, queries: Heads, keys: Heads, values: Heads) -> Heads:
            if past is not None:
                keys = jnp.concatenate([past[layer][0], keys], axis=2)
                values = jnp.concatenate([past[layer][1], values], axis=2)
            grown.append((keys, values))
            logits = [
                jnp.einsum("rbqhd,rkhd->rbhqk", queries, trunk[layer][0]) + trunk_bias,
                jnp.einsum("rbqhd,rbkhd->rbhqk", queries, keys) + branch_bias,
            ]
            weights = nn.softmax(jnp.concatenate(logits, axis=-1)).astype(self.dtype)
            shared = jnp.einsum("rbhqk,rkhd->rbqhd", weights[..., :length], trunk[layer][1])
            return shared + jnp.einsum("rbhqk,rbkhd->rbqhd", weights[..., length:], values)

        for layer, block in enumerate(self.forward_blocks):
            state, _ = block(state, functools.partial(attend, layer))
        return self.norms["forward"](state), grown

    def fill(self, before: States, after: States) -> Fill:
        both = jnp.concatenate(jnp.broadcast_arrays(before, after), axis=-1)
        return self.join(before, self.fill_in(both))

    def fill_terms(self, before: States, after: States) -> tuple[Array, Array]:
        """Each side's part of `fill`'s first layer, for holes that share sides. `join` the sum."""
        weights = jax.tree.map(lambda x: x.astype(self.dtype), self.fill_in.variables["params"])
        early, late = jnp.split(weights["kernel"], 2)
        return before @ early, after @ late + weights["bias"]

    def join(self, before: States, hidden: Float[Array, "*rows hidden"]) -> Fill:
        gates, values = jnp.split(hidden, 2, axis=-1)
        state = self.norms["fill"](before + self.fill_out(nn.silu(gates) * values))
        return Fill(state, self.closes(state)[..., 0].astype(jnp.float32))

    def logits(self, state: States) -> Float[Array, "*rows vocab"]:
        return project(state, self.embedding.embedding.T).astype(jnp.float32) + self.output_bias

    def __call__(self, tokens: Int[Array, "rows length"], styles: Int[Array, " rows"]) -> Array:
        """Touches every parameter, for `init`."""
        filled = self.fill(self.forward(tokens, styles)[0], self.backward(tokens, styles))
        return self.logits(filled.state)
