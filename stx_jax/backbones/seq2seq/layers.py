"""The Transformer layer of BART and T5. Its kernels are frozen; low-rank adapters learn."""

import dataclasses
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stx_jax.backbones.activations import ACTIVATIONS

ADAPTERS = "adapters"  # the Flax collection
States = Float[Array, "rows length width"]
Bias = Float[Array, "rows #heads length keys"]
KeysAndValues = tuple[Float[Array, "rows keys inner"], Float[Array, "rows keys inner"]]


@dataclasses.dataclass(frozen=True)
class Architecture:
    width: int
    hidden_width: int
    depths: tuple[int, int]  # of the encoder and the decoder
    heads: int
    head_width: int
    activation: str
    gated: bool
    is_t5: bool  # RMS norms before each block, no biases, unscaled attention, relative positions
    epsilon: float
    max_tokens: int  # for T5, the distance beyond which all positions look alike


class Store(NamedTuple):
    """Where a decoder layer keeps its keys and values, and which of them this pass writes."""

    held: KeysAndValues
    rows: Int[Array, " lanes"]
    slots: Int[Array, "lanes length"]  # one out of range is not written


@jax.custom_vjp
def frozen_product(
    values: Float[Array, "rows inputs"], kernel: Float[Array, "inputs outputs"]
) -> Float[Array, "rows outputs"]:
    """Multiplies in the kernel's type and sums in float32, in the backward pass too.

    That is the one form of bfloat16 product that XLA hands to a CPU's own instructions.
    """
    return jnp.dot(values.astype(kernel.dtype), kernel, preferred_element_type=jnp.float32)


def _backward(kernel: Array, gradient: Array) -> tuple[Array, None]:
    gradient = gradient.astype(kernel.dtype)
    return jnp.einsum("ro,io->ri", gradient, kernel, preferred_element_type=jnp.float32), None


frozen_product.defvjp(lambda values, kernel: (frozen_product(values, kernel), kernel), _backward)


def streamed_product(
    values: Float[Array, "rows inputs"], transposed: Float[Array, "outputs inputs"]
) -> Float[Array, "rows outputs"]:
    """For few rows. A CPU repacks a product's right side at each call, so the kernel goes left.

    The barriers keep XLA from turning it back.
    """
    columns = jax.lax.optimization_barrier(values.astype(transposed.dtype).T)
    result = jnp.dot(transposed, columns, preferred_element_type=jnp.float32)
    return jax.lax.optimization_barrier(result).T


class Linear(nn.Module):
    features: int
    use_bias: bool

    @nn.compact
    def __call__(self, values: Float[Array, "*rows inputs"]) -> Float[Array, "*rows outputs"]:
        flat = values.reshape(-1, values.shape[-1])
        shape = (flat.shape[-1], self.features)
        if self.has_variable("params", "transposed"):
            kernel = self.param("transposed", nn.initializers.zeros, shape[::-1])
            result = streamed_product(flat, kernel)
        else:
            result = frozen_product(flat, self.param("kernel", nn.initializers.zeros, shape))
        if self.has_variable(ADAPTERS, "down"):
            adapter = self.variables[ADAPTERS]
            result += flat @ adapter["down"]["kernel"] @ adapter["up"]["kernel"]
        if self.use_bias:
            result += self.param("bias", nn.initializers.zeros, shape[1:])
        return result.reshape(*values.shape[:-1], self.features)


def make_norm(shape: Architecture) -> nn.Module:
    return (nn.RMSNorm if shape.is_t5 else nn.LayerNorm)(epsilon=shape.epsilon)


class Attention(nn.Module):
    shape: Architecture

    def setup(self) -> None:
        inner, use_bias = self.shape.heads * self.shape.head_width, not self.shape.is_t5
        self.query, self.key, self.value = (Linear(inner, use_bias) for _ in range(3))
        self.out = Linear(self.shape.width, use_bias)

    def remember(self, states: States) -> KeysAndValues:
        return self.key(states), self.value(states)

    def __call__(self, states: States, attended: KeysAndValues, bias: Bias) -> States:
        query, keys, values = (
            x.reshape(*x.shape[:2], self.shape.heads, -1).swapaxes(1, 2)
            for x in (self.query(states), *attended)
        )
        scale = 1.0 if self.shape.is_t5 else self.shape.head_width**-0.5
        shares = jax.nn.softmax(scale * jnp.einsum("rhqd,rhkd->rhqk", query, keys) + bias)
        mixed = jnp.einsum("rhqk,rhkd->rhqd", shares, values).swapaxes(1, 2)
        return self.out(mixed.reshape(*states.shape[:2], -1))


class FeedForward(nn.Module):
    shape: Architecture

    @nn.compact
    def __call__(self, states: States) -> States:
        shape, use_bias = self.shape, not self.shape.is_t5
        hidden = Linear(shape.hidden_width, use_bias, name="widen")(states)
        hidden = ACTIVATIONS[shape.activation](hidden)
        if shape.gated:
            hidden *= Linear(shape.hidden_width, use_bias, name="gate")(states)
        return Linear(shape.width, use_bias, name="narrow")(hidden)


class Layer(nn.Module):
    """Of the decoder if it is given a `source` to attend to, and otherwise of the encoder."""

    shape: Architecture

    def setup(self) -> None:
        self.own, self.cross = Attention(self.shape), Attention(self.shape)
        self.feed = FeedForward(self.shape)
        self.own_norm, self.cross_norm, self.feed_norm = (make_norm(self.shape) for _ in range(3))

    def remember(self, encoded: States) -> KeysAndValues:
        return self.cross.remember(encoded)

    def __call__(
        self,
        states: States,
        bias: Bias,
        source: tuple[KeysAndValues, Bias] | None = None,
        store: Store | None = None,
    ) -> tuple[States, KeysAndValues]:
        """The new states, and all the keys and values that the layer now holds."""
        before = self._before(self.own_norm, states)
        held = attended = self.own.remember(before)
        if store is not None:
            places = store.rows[:, None], store.slots
            held = jax.tree.map(lambda old, new: old.at[places].set(new), store.held, held)
            attended = held[0][store.rows], held[1][store.rows]
        states = self._after(self.own_norm, states + self.own(before, attended, bias))
        if source is not None:
            change = self.cross(self._before(self.cross_norm, states), *source)
            states = self._after(self.cross_norm, states + change)
        change = self.feed(self._before(self.feed_norm, states))
        return self._after(self.feed_norm, states + change), held

    def _before(self, norm: nn.Module, states: States) -> States:
        return norm(states) if self.shape.is_t5 else states

    def _after(self, norm: nn.Module, states: States) -> States:
        return states if self.shape.is_t5 else norm(states)
