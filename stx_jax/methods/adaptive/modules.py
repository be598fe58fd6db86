"""The Transformer autoencoder through one vector, and the style module."""

import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.methods.adaptive.config import ModelConfig
from stx_jax.methods.adaptive.fusion import Fusion
from stx_jax.nn.dense import Dense, project
from stx_jax.nn.masked import after_start, sinusoids
from stx_jax.nn.pooled import Pool, attend_in_pool
from stx_jax.nn.rotary import rotate
from stx_jax.nn.transformer import Block, Heads, attention
from stx_jax.style.word_ids import PAD

# Keys and values lie as their matmuls read them, or every step would transpose them all.
Past = tuple[
    Float[Array, "rows beams heads depth length"], Float[Array, "rows beams heads length depth"]
]
Cache = list[Past]  # for each layer


class Autoencoder(nn.Module):
    config: ModelConfig
    vocab_size: int
    dtype: Any

    def setup(self) -> None:
        config, dtype = self.config, self.dtype
        block = functools.partial(Block, config.heads, config.hidden_width, config.dropout, dtype)
        self.embedding = nn.Embed(self.vocab_size, config.width, dtype=dtype)
        self.encoder = [block() for _ in range(config.layers)]
        self.decoder = [block() for _ in range(config.layers)]
        self.encoder_norm = nn.RMSNorm(dtype=dtype)
        self.decoder_norm = nn.RMSNorm(dtype=dtype)
        self.to_latent = Dense(config.latent_width, dtype=dtype)
        self.fusion = Fusion(config.fusion, dtype)
        self.output_bias = self.param("output_bias", nn.initializers.zeros, self.vocab_size)

    def _embed(self, tokens: Array, positions: Array) -> Array:
        place = sinusoids(positions, self.config.width).astype(self.dtype)
        return self.embedding(tokens) * self.config.width**0.5 + place

    def _logits(self, state: Array) -> Array:
        logits = project(self.decoder_norm(state), self.embedding.embedding.T)
        return logits.astype(jnp.float32) + self.output_bias

    def encode(self, tokens: Int[Array, "rows length"]) -> Float[Array, "rows latent"]:
        """The sum, over real tokens, of the sigmoid of the encoder's output."""
        real = tokens != PAD
        attend = functools.partial(attention, bias=jnp.where(real, 0, IMPOSSIBLE)[:, None, None])
        state = self._embed(tokens, jnp.arange(tokens.shape[-1]))
        for block in self.encoder:
            state, _ = block(state, attend)
        state = self.encoder_norm(state)
        state = self.to_latent(state) if self.config.latent_width else state
        features = nn.sigmoid(state.astype(jnp.float32)) - 0.5 * self.config.centre
        if self.config.rotary:
            features = rotate(features, jnp.arange(tokens.shape[-1]), self.config.rotary)
        return jnp.where(real[..., None], features, 0).sum(axis=-2)

    def fuse(self, *inputs: Array) -> Float[Array, "rows #tokens latent"]:
        """Takes what `Fusion` does."""
        fused, positions, rotary = self.fusion(*inputs), inputs[3], self.config.rotary
        return rotate(fused, -positions, rotary).astype(self.dtype) if rotary else fused

    def decode(
        self, target: Int[Array, "rows length"], memory: Float[Array, "rows #length latent"]
    ) -> Float[Array, "rows length vocab"]:
        """Equation 4: the logits of each token of `target`, given those before it."""
        positions = jnp.arange(target.shape[-1])
        causal = jnp.where(positions[:, None] >= positions, 0, IMPOSSIBLE)
        state = self._embed(after_start(target), positions)
        for block in self.decoder:
            state, _ = block(state, functools.partial(attention, bias=causal), memory)
        return self._logits(state)

    def _step_states(
        self,
        last: Array,
        position: Array,
        memory: Array,
        attend: Callable[..., Heads],
        caches: list[Any],
    ) -> Float[Array, "rows beams width"]:
        """`attend` gets each layer's cache before the token's query, key and value."""
        state = self._embed(last[..., None], position)
        for block, cache in zip(self.decoder, caches, strict=True):
            state, _ = block(state, functools.partial(attend, cache), memory[:, None])
        return state[:, :, 0]

    def decode_step(
        self,
        last: Int[Array, "rows beams"],
        position: Int[Array, ""],
        memory: Float[Array, "rows 1 latent"],
        cache: Cache,
    ) -> tuple[Float[Array, "rows beams vocab"], Cache]:
        seen = jnp.where(jnp.arange(cache[0][0].shape[4]) <= position, 0, IMPOSSIBLE)
        updated = []

        def attend(past: Past, query: Heads, key: Heads, value: Heads) -> Heads:
            # On one axis of rows and beams, as the search carries the cache.
            keys, values, asked, key, value = (
                jax.lax.collapse(part, 0, 2) for part in (*past, query, key, value)
            )
            keys = jax.lax.dynamic_update_index_in_dim(keys, key[:, 0], position, 3)
            values = jax.lax.dynamic_update_index_in_dim(values, value[:, 0], position, 2)
            updated.append((keys.reshape(past[0].shape), values.reshape(past[1].shape)))
            weights = nn.softmax((asked.swapaxes(1, 2) @ keys).astype(jnp.float32) + seen)
            return (weights.astype(values.dtype) @ values).reshape(query.shape)

        return self._logits(self._step_states(last, position, memory, attend, cache)), updated

    def decode_step_pooled(
        self,
        last: Int[Array, "rows beams"],
        position: Int[Array, ""],
        memory: Float[Array, "rows 1 latent"],
        slots: Int[Array, "rows beams length"],
        pools: list[Pool],
    ) -> tuple[Float[Array, "rows beams vocab"], list[Pool]]:
        """The logits of `decode_step`, from a pool for each layer."""
        updated = []

        def attend(pool: Pool, *token: Heads) -> Heads:
            flat = (jax.lax.collapse(part, 0, 3) for part in token)
            attended, pool = attend_in_pool(pool, jax.lax.collapse(slots, 0, 2), position, *flat)
            updated.append(pool)
            return attended.reshape(token[0].shape)

        state = self._step_states(last, position, memory, attend, pools)
        # With the bias as one more feature, adding it costs no pass over the logits.
        output = jnp.column_stack([self.embedding.embedding, self.output_bias])
        state = self.decoder_norm(state).astype(jnp.float32)
        state = jnp.pad(state, ((0, 0), (0, 0), (0, 1)), constant_values=1)
        return project(state, output.T), updated

    def __call__(self, tokens: Int[Array, "rows length"]) -> Array:
        """Touches every parameter, for `init`."""
        z, positions = self.encode(tokens), jnp.arange(tokens.shape[-1])
        memory = self.fuse(z, z, jnp.ones(len(z)), positions, jnp.ones((2, z.shape[-1])))
        return self.decode(tokens, memory)


class StyleModule(nn.Module):
    """The style embeddings, and the classifier on their dot products with `z` that trains them."""

    styles: int
    classifier: str

    @nn.compact
    def __call__(self, z: Float[Array, "rows latent"]) -> Float[Array, "rows styles"]:
        shape = (self.styles, z.shape[-1])
        if self.classifier == "softmax":
            # From zero, so that an embedding holds nothing but the way towards its style.
            return z @ self.param("embeddings", nn.initializers.zeros, shape).T
        embeddings = self.param("embeddings", nn.initializers.normal(z.shape[-1] ** -0.5), shape)
        # The paper's linear layer and sigmoid; with two styles, a softmax over (0, logit).
        logits = nn.Dense(self.styles - 1)(z @ embeddings.T)
        return jnp.pad(logits, ((0, 0), (1, 0)))
