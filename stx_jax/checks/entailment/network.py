"""An encoder that was trained on entailment, with adapters and two more heads, and its loss.

It reads a premise and a hypothesis together. Its own classifier says whether the hypothesis is
unsupported, one head says which of its words are, and another whether it is ill formed.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray

from stx_jax.backbones import lora, transformer
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights, linear
from stx_jax.backbones.packing import Packed
from stx_jax.contracts import Batch, Metrics
from stx_jax.nn.masked import token_mean

BASE = "cross-encoder/nli-MiniLM2-L6-H768"
UNSUPPORTED, AWKWARD, WORD = range(3)  # the outputs
_ENTAILMENT = 1  # among the base's classes
_RANK, _FIRST_LOGIT = 16, -4.0


def init(config: TransformerConfig, key: PRNGKeyArray) -> Weights:
    heads = {"kernel": jnp.zeros((3, config.width)), "bias": jnp.zeros(3)}
    return {"adapters": lora.init(config, _RANK, key), "heads": heads}


def logits(
    config: TransformerConfig, weights: Weights, heads: Weights, packed: Packed
) -> Float[Array, "rows length 3"]:
    """The first two outputs count at a pair's first token, and the third at each token."""
    states, classifier = transformer.encode(config, weights, packed), weights["classifier"]
    classes = linear(classifier["classes"], jnp.tanh(linear(classifier["pooler"], states)))
    others = jax.nn.logsumexp(jnp.delete(classes, _ENTAILMENT, -1, assume_unique_indices=True), -1)
    own = linear(heads, states)
    unsupported = own[..., UNSUPPORTED] + (others - classes[..., _ENTAILMENT]) / 2
    # One clumsy place is enough.
    awkward = jax.nn.logsumexp(own[:, None, :, AWKWARD], axis=2, where=packed.mask(packed))
    return jnp.stack([unsupported, awkward + _FIRST_LOGIT, own[..., WORD] + _FIRST_LOGIT], axis=-1)


def read_out(
    classifier: Weights, heads: Weights, states: Float[np.ndarray, "length width"]
) -> tuple[float, float, Float[np.ndarray, " length"]]:
    """The three outputs of `logits` for one pair, on the host."""

    def applied(layer: Weights, values: np.ndarray) -> np.ndarray:
        return np.einsum("...i,oi->...o", values, layer["kernel"]) + layer["bias"]

    classes = applied(classifier["classes"], np.tanh(applied(classifier["pooler"], states[0])))
    against = np.logaddexp.reduce(np.delete(classes, _ENTAILMENT)) - classes[_ENTAILMENT]
    own = applied(heads, states)
    awkward = np.logaddexp.reduce(own[:, AWKWARD]) + _FIRST_LOGIT
    return float(own[0, UNSUPPORTED] + against / 2), float(awkward), own[:, WORD] + _FIRST_LOGIT


def loss(
    config: TransformerConfig, learnt: Weights, frozen: Weights, batch: Batch
) -> tuple[Float[Array, ""], Metrics]:
    """A label of -1 is unknown."""
    packed, labels = Packed(*jnp.moveaxis(batch["pairs"][0], -1, 0)), batch["labels"][0]
    found = logits(config, lora.attached(frozen, learnt["adapters"]), learnt["heads"], packed)
    errors = optax.sigmoid_binary_cross_entropy(found, labels)
    parts = {
        f"{name}_loss": token_mean(errors[..., output], labels[..., output] >= 0)
        for output, name in enumerate(("unsupported", "awkward", "word"))
    }
    return jnp.array([1.0, 0.6, 2.0]) @ jnp.stack(list(parts.values())), parts
