"""The networks that each style has its own copy of. They take embedded tokens."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.nn.conv import HALF, KERNEL, EncoderBlock, GatedConv
from stx_jax.nn.dense import Dense
from stx_jax.nn.masked import neighbours, sentence_mean

Sequences = Float[Array, "*rows length width"]
Real = Bool[Array, "*rows length"]
BRIDGE_LAYER = 2
_REACH = 8  # offsets between output and input beyond this share one bias


class StyleCode(NamedTuple):
    mean: Float[Array, "*rows width"]
    scale: Float[Array, "*rows width"]


class ContentEncoder(nn.Module):
    """In two halves, since the bridge enters it after layer 2."""

    layers: int
    normalise: bool
    dtype: Any

    def setup(self) -> None:
        self.blocks = [
            EncoderBlock("average", self.normalise, self.dtype) for _ in range(self.layers)
        ]

    def lower(self, values: Sequences, real: Real) -> Sequences:
        for block in self.blocks[:BRIDGE_LAYER]:
            values = block(values, real)
        return values

    def upper(self, values: Sequences, real: Real) -> Sequences:
        for block in self.blocks[BRIDGE_LAYER:]:
            values = block(values, real)
        return values

    def __call__(self, embedded: Sequences, real: Real) -> Sequences:
        return self.upper(self.lower(embedded, real), real)


class Perceptron(nn.Module):
    outputs: int
    dtype: Any

    @nn.compact
    def __call__(self, values: Float[Array, "*rows width"]) -> Float[Array, "*rows outputs"]:
        hidden = nn.relu(Dense(values.shape[-1], dtype=self.dtype)(values))
        return Dense(self.outputs, dtype=self.dtype)(hidden)


class StyleEncoder(nn.Module):
    layers: int
    normalise: bool
    dtype: Any

    @nn.compact
    def __call__(self, values: Sequences, real: Real) -> StyleCode:
        for _ in range(self.layers):
            values = EncoderBlock("max", self.normalise, self.dtype)(values, real)
        code = Perceptron(2 * values.shape[-1], self.dtype)(sentence_mean(values, real))
        mean, scale = jnp.split(code.astype(jnp.float32), 2, axis=-1)
        return StyleCode(mean, nn.softplus(scale))


class Discriminator(nn.Module):
    """The logit that a latent `z` is of a real sentence of its style, and not a transferred one."""

    dtype: Any

    @nn.compact
    def __call__(self, z: Sequences, real: Real) -> Float[Array, "*rows"]:
        pooled = sentence_mean(EncoderBlock("max", False, self.dtype)(z, real), real)
        return Perceptron(1, self.dtype)(pooled)[..., 0].astype(jnp.float32)


class Decoded(NamedTuple):
    hidden: Float[Array, "rows queries width"]
    second_last: Float[Array, "rows queries width"]
    pointer: Float[Array, "rows queries length"] | None  # logits of copying each source token
    history: Float[Array, "rows queries layers kernel-1 width"] | None


class Decoder(nn.Module):
    """ConvS2S: causal gated convolutions, each followed by attention over `z`.

    The queries are the positions of whole sentences or, given a `history`, beams at one position.
    """

    layers: int
    normalise: bool
    relative_positions: bool
    copies: bool
    dtype: Any

    @nn.compact
    def __call__(
        self,
        embedded: Float[Array, "rows queries width"],
        z: Float[Array, "rows length width"],
        real: Bool[Array, "rows length"],
        positions: Int[Array, " queries"],
        history: Float[Array, "rows queries layers kernel-1 width"] | None = None,
    ) -> Decoded:
        width = embedded.shape[-1]
        offsets = jnp.clip(jnp.arange(z.shape[-2]) - positions[:, None], -_REACH, _REACH)

        def normalised(values: Array) -> Array:
            return nn.RMSNorm(dtype=self.dtype)(values) if self.normalise else values

        def attention_logits(state: Array, name: str) -> Float[Array, "rows queries length"]:
            query = Dense(width, dtype=self.dtype)(state)
            logits = jnp.einsum("rqw,rlw->rql", query, z).astype(jnp.float32) * width**-0.5
            if self.relative_positions:
                bias = self.param(name, lambda _: -0.5 * jnp.abs(jnp.arange(-_REACH, _REACH + 1.0)))
                logits += bias[offsets + _REACH]
            return jnp.where(real[:, None], logits, IMPOSSIBLE)

        values, outputs, remembered = embedded, [], []
        for layer in range(self.layers):
            inputs = normalised(values)
            if history is None:
                window = neighbours(inputs, KERNEL - 1, 0)
            else:
                window = [*jnp.unstack(history[:, :, layer], axis=-2), inputs]
                remembered.append(jnp.stack(window[1:], axis=-2))
            gated = GatedConv(self.dtype)(window)
            weights = nn.softmax(attention_logits((gated + embedded) * HALF, f"offsets_{layer}"))
            attended = jnp.einsum("rql,rlw->rqw", weights.astype(self.dtype), z)
            values = (values + (gated + Dense(width, dtype=self.dtype)(attended)) * HALF) * HALF
            outputs.append(values)
        hidden = normalised(values)
        pointer = attention_logits(hidden, "offsets_copy") if self.copies else None
        history = jnp.stack(remembered, axis=2) if remembered else None
        return Decoded(hidden, outputs[-2], pointer, history)
