"""What is learnt on top of the frozen base, and its loss.

Low-rank adapters change the base's layers. A vector for each style steers the decoder. A judge on
the encoder, which is never told the target, says which styles a sentence has in it.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import traverse_util
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from stx_jax.backbones.seq2seq import network
from stx_jax.backbones.seq2seq.base import STACKS, Base
from stx_jax.backbones.seq2seq.layers import Architecture
from stx_jax.backbones.seq2seq.network import Packed, Weights
from stx_jax.contracts import IMPOSSIBLE, Batch, Metrics

_JUDGE_LOSS_WEIGHT = 0.3
_NO_SIGN = -3.0  # a token's logit at first, so that a sentence's is near 0


def init(base: Base, rank: int, styles: int, key: PRNGKeyArray) -> Weights:
    """Changes nothing yet."""
    shape = base.shape
    inner = shape.heads * shape.head_width
    attention = {"query": (shape.width, inner), "value": (shape.width, inner)}
    feed = {"widen": (shape.width, shape.hidden_width), "narrow": (shape.hidden_width, shape.width)}
    adapted = {
        "encoder": {"own": attention, "feed": feed},
        "decoder": {"own": attention, "cross": attention, "feed": feed},
    }
    flat = {}
    for index, (path, (inputs, outputs)) in enumerate(traverse_util.flatten_dict(adapted).items()):
        depth = shape.depths[STACKS.index(path[0])]
        down = jax.random.normal(jax.random.fold_in(key, index), (depth, inputs, rank))
        flat[*path, "down", "kernel"] = down / inputs**0.5
        flat[*path, "up", "kernel"] = jnp.zeros((depth, rank, outputs))
    return {
        "adapters": traverse_util.unflatten_dict(flat),
        "styles": jnp.zeros((styles, shape.width)),
        "judge": {"weights": jnp.zeros((shape.width, styles)), "bias": jnp.zeros(styles)},
    }


def steering(shape: Architecture, learnt: Weights) -> Float[Array, "styles width"]:
    """Scaled to the embeddings that it joins, so that a few hundred steps give it a say."""
    return learnt["styles"] * (60.0 if shape.is_t5 else 3.0)


def signs(judge: Weights, encoded: Any) -> Float[Array, "*tokens styles"]:
    """Each token's logit for each style. A sentence's is their log-sum-exp: one sign is enough."""
    spread = (encoded**2).mean(axis=-1, keepdims=True) ** 0.5
    return encoded / (spread + 1e-6) @ judge["weights"] / 2 + judge["bias"] + _NO_SIGN


def loss(
    shape: Architecture, learnt: Weights, frozen: Weights, batch: Batch
) -> tuple[Float[Array, ""], Metrics]:
    styles, rows = batch["labels"].shape[:2]
    # Rows first, since that is the axis that is split among devices.
    flat = jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(styles * rows, *x.shape[2:]), batch)
    source, target = (Packed(*jnp.moveaxis(flat[name], -1, 0)) for name in ("source", "target"))
    weights = network.with_adapters(frozen, learnt["adapters"])
    encoded = network.encode(shape, weights, source)
    steered = jnp.tile(steering(shape, learnt), (rows, 1))[:, None]
    states = network.decode(shape, weights, target, source, encoded, steered)

    own, output = flat["own_tokens"], frozen["output"]
    rare = jnp.einsum("rlw,rtw->rlt", states, output["rows"][own]) + output["bias"][own][:, None]
    rare = jnp.where(own[:, None] < 0, IMPOSSIBLE, rare)
    logits = jnp.concatenate([network.logits(frozen["common"], states), rare], axis=-1)
    surprise = optax.softmax_cross_entropy_with_integer_labels(logits, flat["labels"])
    writing = _mean(surprise, flat["counted"])

    each = signs(learnt["judge"], encoded)[:, None]
    pooled = jax.nn.logsumexp(each, axis=2, where=source.sees(source)[..., None])
    judging = _mean(optax.sigmoid_binary_cross_entropy(pooled, flat["has"]), flat["known"] > 0)
    return writing + _JUDGE_LOSS_WEIGHT * judging, {"writing": writing, "judging": judging}


def _mean(values: Float[Array, "*shape"], counted: Bool[Array, "*shape"]) -> Float[Array, ""]:
    return jnp.sum(values, where=counted) / jnp.maximum(counted.sum(), 1)


def merged(weights: Weights, adapters: Weights) -> Weights:
    """Adds the adapters into the weights, in place."""
    for (stack, block, name), pair in traverse_util.flatten_dict(
        adapters, is_leaf=lambda _, node: "down" in node
    ).items():
        downs, ups = np.asarray(pair["down"]["kernel"]), np.asarray(pair["up"]["kernel"])
        for layer, down, up in zip(weights[stack]["layers"], downs, ups, strict=True):
            linear = layer["params"][block][name]
            linear["kernel"] += down @ up
    return weights
