"""What is learnt on top of the frozen base, and its loss.

Low-rank adapters change the base's layers. A vector for each style steers the decoder. A judge on
the encoder, which never sees the target, says which styles a sentence has in it.
"""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import traverse_util
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from stx_jax.backbones import transformer
from stx_jax.backbones.base import Base
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.packing import Packed
from stx_jax.contracts import IMPOSSIBLE, Batch, Metrics

_JUDGE_LOSS_WEIGHT = 0.3
_JUDGE_BIAS = -3.0  # a token's logit at first, so that a sentence's is near 0
# From the names that adapters are stored under, in runs and their checkpoints, to the block's.
_SUBLAYERS = {"own": "self_attention", "cross": "cross_attention", "feed": "mlp"}


def init(base: Base, rank: int, styles: int, key: PRNGKeyArray) -> Weights:
    """Changes nothing yet."""
    config, width = base.config, base.config.width
    attention = dict.fromkeys(("query", "value"), (width, config.attention_width))
    mlp = {"widen": (width, config.mlp_width), "narrow": (config.mlp_width, width)}
    adapted = {
        "encoder": {"own": attention, "feed": mlp},
        "decoder": {"own": attention, "cross": attention, "feed": mlp},
    }
    flat = {}
    for index, (path, (inputs, outputs)) in enumerate(traverse_util.flatten_dict(adapted).items()):
        depth = config.encoder_layers if path[0] == "encoder" else config.decoder_layers
        down = jax.random.normal(jax.random.fold_in(key, index), (depth, inputs, rank))
        flat[*path, "down", "kernel"] = down / inputs**0.5
        flat[*path, "up", "kernel"] = jnp.zeros((depth, rank, outputs))
    return {
        "adapters": traverse_util.unflatten_dict(flat),
        "styles": jnp.zeros((styles, width)),
        "judge": {"weights": jnp.zeros((width, styles)), "bias": jnp.zeros(styles)},
    }


def steering(config: TransformerConfig, learnt: Weights) -> Float[Array, "styles width"]:
    """Scaled to the embeddings that it joins, so that a few hundred steps give it a say."""
    return learnt["styles"] * config.steering_scale


def judge_logits(judge: Weights, encoded: Any) -> Float[Array, "*tokens styles"]:
    """Each token's logit for each style. A sentence's is their log-sum-exp: one sign is enough."""
    spread = (encoded**2).mean(axis=-1, keepdims=True) ** 0.5
    return encoded / (spread + 1e-6) @ judge["weights"] / 2 + judge["bias"] + _JUDGE_BIAS


def loss(
    config: TransformerConfig, learnt: Weights, frozen: Weights, batch: Batch
) -> tuple[Float[Array, ""], Metrics]:
    styles, rows = batch["labels"].shape[:2]
    # Rows first, since that is the axis that is split among devices.
    flat = jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(styles * rows, *x.shape[2:]), batch)
    source, target = (Packed(*jnp.moveaxis(flat[name], -1, 0)) for name in ("source", "target"))
    weights = jax.tree.map(lambda array: array, frozen)  # a copy of the containers
    for linear, down, up in _adapted(weights, learnt["adapters"]):
        linear["adapter"] = down, up
    encoded = transformer.encode(config, weights, source)
    steered = jnp.tile(steering(config, learnt), (rows, 1))[:, None]
    states = transformer.decode(config, weights, target, (source, encoded), steered)

    ids, output = flat["rare_tokens"], frozen["output"]
    rare = jnp.einsum("rlw,rtw->rlt", states, output["rows"][ids]) + output["bias"][ids][:, None]
    rare = jnp.where(ids[:, None] < 0, IMPOSSIBLE, rare)
    logits = jnp.concatenate([transformer.logits(config, frozen["common"], states), rare], axis=-1)
    surprise = optax.softmax_cross_entropy_with_integer_labels(logits, flat["labels"])
    writing = _mean(surprise, flat["counted"])

    each = judge_logits(learnt["judge"], encoded)[:, None]
    pooled = jax.nn.logsumexp(each, axis=2, where=source.mask(source)[..., None])
    judging = _mean(optax.sigmoid_binary_cross_entropy(pooled, flat["has"]), flat["known"] > 0)
    return writing + _JUDGE_LOSS_WEIGHT * judging, {"writing": writing, "judging": judging}


def _mean(values: Float[Array, "*shape"], counted: Bool[Array, "*shape"]) -> Float[Array, ""]:
    return jnp.sum(values, where=counted) / jnp.maximum(counted.sum(), 1)


def merged(weights: Weights, adapters: Weights) -> Weights:
    """Adds the adapters into the weights, in place."""
    for linear, down, up in _adapted(weights, jax.device_get(adapters)):
        linear["kernel"] += up.T @ down.T
    return weights


def _adapted(weights: Weights, adapters: Weights) -> Iterator[tuple[Weights, Array, Array]]:
    """Each linear layer that has an adapter, with the adapter's two matrices."""
    pairs = traverse_util.flatten_dict(adapters, is_leaf=lambda _, node: "down" in node)
    for (stack, sublayer, name), pair in pairs.items():
        downs, ups = pair["down"]["kernel"], pair["up"]["kernel"]
        for block, down, up in zip(weights[stack]["blocks"], downs, ups, strict=True):
            linears = block[_SUBLAYERS[sublayer]]
            activated = "gate" if "gate" in linears else "up"
            yield linears[{"widen": activated, "narrow": "down"}.get(name, name)], down, up
