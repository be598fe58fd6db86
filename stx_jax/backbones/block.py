"""The transformer block of every family, in encoders and decoders alike."""

from collections.abc import Sequence
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stx_jax.backbones.config import ACTIVATIONS, TransformerConfig
from stx_jax.backbones.linear import Linear
from stx_jax.contracts import IMPOSSIBLE

States = Float[Array, "rows length width"]
Mask = Bool[Array, "rows length keys"]
Bias = Float[Array, "rows #heads length keys"]
Positions = Int[Array, "rows length"]
Heads = Float[Array, "rows length heads head_width"]
KeysAndValues = tuple[Float[Array, "#rows keys inner"], Float[Array, "#rows keys inner"]]
Memory = tuple[KeysAndValues, Bias]  # something to attend to; with one row, all rows share it


class Cache(NamedTuple):
    """A decoder block's keys and values, and where among them this pass writes."""

    keys_and_values: KeysAndValues
    rows: Int[Array, " lanes"]
    slots: Int[Array, "lanes length"]  # one out of range is not written


def mask_bias(mask: Mask) -> Bias:
    return jnp.where(mask, 0.0, IMPOSSIBLE)[:, None]


def make_norm(config: TransformerConfig) -> nn.Module:
    return {"layer": nn.LayerNorm, "rms": nn.RMSNorm}[config.norm](epsilon=config.norm_epsilon)


def rotate(heads: Heads, positions: Positions, frequencies: Sequence[float]) -> Heads:
    """Rotary positions. Feature i is paired with the one half a head further on."""
    angles = positions[..., None, None] * np.array(frequencies, np.float32)
    cos, sin, (first, second) = jnp.cos(angles), jnp.sin(angles), jnp.split(heads, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


class Attention(nn.Module):
    config: TransformerConfig

    def setup(self) -> None:
        config, stream = self.config, self.config.stream_kernels
        self.query, self.out = Linear(config.attention_width, stream), Linear(config.width, stream)
        self.key, self.value = (Linear(config.key_value_width, stream) for _ in range(2))
        self.query_norm, self.key_norm = make_norm(config), make_norm(config)

    def keys_and_values(self, states: States, positions: Positions | None = None) -> KeysAndValues:
        keys = self._placed(self.key(states), self.key_norm, positions)
        return keys.reshape(*states.shape[:2], -1), self.value(states)

    def __call__(
        self, states: States, memories: Sequence[Memory], positions: Positions | None = None
    ) -> States:
        """One softmax spans all the memories."""
        queries = self._placed(self.query(states), self.query_norm, positions).swapaxes(1, 2)
        scale = queries.shape[-1] ** -0.5 if self.config.scale_attention else 1.0
        parts = [
            scale * jnp.einsum("rhqd,rhkd->rhqk", queries, self._by_query(keys)) + bias
            for (keys, _), bias in memories
        ]
        logits, values = jnp.concatenate(parts, -1), [self._by_query(v) for (_, v), _ in memories]

        def mix(weights: Array, values: Sequence[Array]) -> Array:
            split = jnp.split(weights, np.cumsum([part.shape[-1] for part in parts])[:-1], -1)
            first, *rest = map(jnp.einsum, ["rhqk,rhkd->rhqd"] * len(parts), split, values)
            return sum(rest, first)

        if self.config.sum_in_order:
            # A product adds in order, where a sum adds by lanes. So the softmax's total is taken
            # from the product, as one more value.
            weights = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
            summed = mix(weights, [jnp.append(v, jnp.ones_like(v[..., :1]), -1) for v in values])
            mixed = summed[..., :-1] / summed[..., -1:]
        else:
            mixed = mix(jax.nn.softmax(logits), values)
        return self.out(mixed.swapaxes(1, 2).reshape(*states.shape[:2], -1))

    def _heads(self, flat: Array) -> Heads:
        config, is_keys = self.config, flat.shape[-1] == self.config.key_value_width
        count = (is_keys and config.key_value_heads) or config.num_heads
        return flat.reshape(*flat.shape[:2], count, -1)

    def _placed(self, flat: Array, norm: nn.Module, positions: Positions | None) -> Heads:
        heads = norm(self._heads(flat)) if self.config.head_norm else self._heads(flat)
        if self.config.positions != "rotary" or positions is None:
            return heads
        return rotate(heads, positions, self.config.rotary_frequencies)

    def _by_query(self, flat: Array) -> Float[Array, "rows heads keys head_width"]:
        heads = self._heads(flat).swapaxes(1, 2)
        return heads.repeat(self.config.num_heads // heads.shape[1], axis=1)


class MLP(nn.Module):
    config: TransformerConfig

    @nn.compact
    def __call__(self, states: States) -> States:
        config, stream = self.config, self.config.stream_kernels
        activation = ACTIVATIONS[config.activation]
        hidden = Linear(config.mlp_width, stream, name="up")(states)
        if config.gated_mlp:
            hidden *= activation(Linear(config.mlp_width, stream, name="gate")(states))
        else:
            hidden = activation(hidden)
        return Linear(config.width, stream, name="down")(hidden)


class Block(nn.Module):
    """Memories get cross-attention where there is an encoder, and otherwise precede the tokens."""

    config: TransformerConfig

    def setup(self) -> None:
        config = self.config
        self.self_attention, self.self_attention_norm = Attention(config), make_norm(config)
        self.cross_attention, self.cross_attention_norm = Attention(config), make_norm(config)
        self.mlp, self.mlp_norm = MLP(config), make_norm(config)

    def __call__(
        self,
        states: States,
        bias: Bias,
        positions: Positions | None = None,
        memories: Sequence[Memory] = (),
        cache: Cache | None = None,
    ) -> tuple[States, KeysAndValues]:
        """The new states, and the tokens' keys and values: in the cache, if there is one."""
        inputs = self._before(self.self_attention_norm, states)
        attended = cached = self.self_attention.keys_and_values(inputs, positions)
        if cache is not None:
            at = cache.rows[:, None], cache.slots
            cached = jax.tree.map(lambda x, new: x.at[at].set(new), cache.keys_and_values, attended)
            attended = cached[0][cache.rows], cached[1][cache.rows]
        earlier, across = ((), memories) if self.config.encoder_layers else (memories, ())
        change = self.self_attention(inputs, [*earlier, (attended, bias)], positions)
        states = self._after(self.self_attention_norm, states + change)
        if across:
            change = self.cross_attention(self._before(self.cross_attention_norm, states), across)
            states = self._after(self.cross_attention_norm, states + change)
        change = self.mlp(self._before(self.mlp_norm, states))
        return self._after(self.mlp_norm, states + change), cached

    def _before(self, norm: nn.Module, states: States) -> States:
        return norm(states) if self.config.pre_norm else states

    def _after(self, norm: nn.Module, states: States) -> States:
        return states if self.config.pre_norm else norm(states)
