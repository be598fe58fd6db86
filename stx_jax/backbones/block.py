"""The transformer block of every family, in encoders and decoders alike."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.backbones.config import ACTIVATIONS, TransformerConfig
from stx_jax.backbones.linear import Linear
from stx_jax.contracts import IMPOSSIBLE

States = Float[Array, "rows length width"]
Mask = Bool[Array, "rows length keys"]
Bias = Float[Array, "rows #heads length keys"]
KeysAndValues = tuple[Float[Array, "rows keys inner"], Float[Array, "rows keys inner"]]


class Cache(NamedTuple):
    """A decoder block's keys and values, and where among them this pass writes."""

    keys_and_values: KeysAndValues
    rows: Int[Array, " lanes"]
    slots: Int[Array, "lanes length"]  # one out of range is not written


def mask_bias(mask: Mask) -> Bias:
    return jnp.where(mask, 0.0, IMPOSSIBLE)[:, None]


def make_norm(config: TransformerConfig) -> nn.Module:
    return {"layer": nn.LayerNorm, "rms": nn.RMSNorm}[config.norm](epsilon=config.norm_epsilon)


class Attention(nn.Module):
    config: TransformerConfig

    def setup(self) -> None:
        inner, stream = self.config.attention_width, self.config.stream_kernels
        self.query, self.key, self.value = (Linear(inner, stream) for _ in range(3))
        self.out = Linear(self.config.width, stream)

    def keys_and_values(self, states: States) -> KeysAndValues:
        return self.key(states), self.value(states)

    def __call__(self, states: States, attended: KeysAndValues, bias: Bias) -> States:
        queries, keys, values = (
            x.reshape(*x.shape[:2], self.config.num_heads, -1).swapaxes(1, 2)
            for x in (self.query(states), *attended)
        )
        scale = queries.shape[-1] ** -0.5 if self.config.scale_attention else 1.0
        logits = scale * jnp.einsum("rhqd,rhkd->rhqk", queries, keys) + bias
        if self.config.sum_in_order:
            # A product adds in order, where a sum adds by lanes. So the softmax's total is taken
            # from the product, as one more value.
            weights = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
            with_ones = jnp.concatenate([values, jnp.ones_like(values[..., :1])], axis=-1)
            summed = jnp.einsum("rhqk,rhkd->rhqd", weights, with_ones)
            mixed = summed[..., :-1] / summed[..., -1:]
        else:
            mixed = jnp.einsum("rhqk,rhkd->rhqd", jax.nn.softmax(logits), values)
        return self.out(mixed.swapaxes(1, 2).reshape(*states.shape[:2], -1))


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
    """It has cross-attention if it is given a `source` to attend to."""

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
        source: tuple[KeysAndValues, Bias] | None = None,
        cache: Cache | None = None,
    ) -> tuple[States, KeysAndValues | None]:
        """The new states, and what the cache now holds."""
        inputs = self._before(self.self_attention_norm, states)
        attended, cached = self.self_attention.keys_and_values(inputs), None
        if cache is not None:
            at = cache.rows[:, None], cache.slots
            cached = jax.tree.map(lambda x, new: x.at[at].set(new), cache.keys_and_values, attended)
            attended = cached[0][cache.rows], cached[1][cache.rows]
        change = self.self_attention(inputs, attended, bias)
        states = self._after(self.self_attention_norm, states + change)
        if source is not None:
            change = self.cross_attention(self._before(self.cross_attention_norm, states), *source)
            states = self._after(self.cross_attention_norm, states + change)
        change = self.mlp(self._before(self.mlp_norm, states))
        return self._after(self.mlp_norm, states + change), cached

    def _before(self, norm: nn.Module, states: States) -> States:
        return norm(states) if self.config.pre_norm else states

    def _after(self, norm: nn.Module, states: States) -> States:
        return states if self.config.pre_norm else norm(states)
