"""The parts that BERT, RoBERTa, DistilBERT and GPT-2 share.

Products take their operands in the precision of the kernel, and all else is float32.
"""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.backbones.activations import ACTIVATIONS

States = Float[Array, "rows tokens width"]


@dataclasses.dataclass(frozen=True)
class Architecture:
    heads: int
    hidden_width: int
    activation: str
    epsilon: float
    causal: bool  # GPT-2, which also normalises before each step and not after it


def product(
    values: Float[Array, "*rows width"], kernel: Float[Array, "outputs width"]
) -> Float[Array, "*rows outputs"]:
    flat = values.reshape(-1, values.shape[-1]).astype(kernel.dtype)
    result = jnp.einsum("ti,oi->to", flat, kernel, preferred_element_type=jnp.float32)
    return result.reshape(*values.shape[:-1], len(kernel))


class Linear(nn.Module):
    outputs: int

    @nn.compact
    def __call__(self, values: Float[Array, "*rows width"]) -> Float[Array, "*rows outputs"]:
        shape = (self.outputs, values.shape[-1])
        kernel = self.param("kernel", nn.initializers.normal(0.02), shape)
        return product(values, kernel) + self.param("bias", nn.initializers.zeros, shape[:1])


class Layer(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, states: States, segments: Int[Array, "rows tokens"]) -> States:
        """A row holds several sequences, and a token attends only within its own segment."""
        architecture, width = self.architecture, states.shape[-1]
        visible = segments[:, :, None] == segments[:, None, :]
        if architecture.causal:
            visible = jnp.tril(visible)

        def attend(inputs: States) -> States:
            projected = Linear(3 * width, name="attention_in")(inputs)
            heads = projected.reshape(*inputs.shape[:2], 3, architecture.heads, -1)
            attended = _attention(*heads.transpose(2, 0, 3, 1, 4), visible)  # type: ignore[call-arg]
            return Linear(width, name="attention_out")(attended.reshape(inputs.shape))

        def feed(inputs: States) -> States:
            hidden = Linear(architecture.hidden_width, name="hidden_in")(inputs)
            return Linear(width, name="hidden_out")(ACTIVATIONS[architecture.activation](hidden))

        for name, step in ("attention_norm", attend), ("hidden_norm", feed):
            norm = nn.LayerNorm(architecture.epsilon, name=name)
            if architecture.causal:
                states += step(norm(states))
            else:
                states = norm(states + step(states))
        return states


class WordHead(nn.Module):
    """Logits over the vocabulary: of the token at a place or, if causal, of the next one."""

    architecture: Architecture
    words: int

    @nn.compact
    def __call__(self, states: Float[Array, "tokens width"]) -> Float[Array, "tokens words"]:
        architecture = self.architecture
        if not architecture.causal:
            states = Linear(states.shape[-1], name="transform")(states)
            states = ACTIVATIONS[architecture.activation](states)
        states = nn.LayerNorm(architecture.epsilon, name="norm")(states)
        return Linear(self.words, name="words")(states)


def _attention(
    queries: Float[Array, "rows heads tokens depth"],
    keys: Float[Array, "rows heads tokens depth"],
    values: Float[Array, "rows heads tokens depth"],
    visible: Bool[Array, "rows tokens tokens"],
) -> Float[Array, "rows tokens heads depth"]:
    logits = jnp.einsum("rhqd,rhkd->rhqk", queries, keys) * queries.shape[-1] ** -0.5
    logits = jnp.where(visible[:, None], logits, -jnp.inf)
    weights = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
    # A product adds in order, where a sum adds by lanes. Taking the total from the product keeps
    # a sequence's result from depending on where in the row it lies.
    with_ones = jnp.concatenate([values, jnp.ones_like(values[..., :1])], axis=-1)
    summed = jnp.einsum("rhqk,rhkd->rhqd", weights, with_ones)
    return (summed[..., :-1] / summed[..., -1:]).swapaxes(1, 2)
