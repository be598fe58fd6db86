"""What is learnt on top of the frozen base, and its loss.

Low-rank adapters change the base's layers. A vector for each style steers the decoder. A judge on
the encoder, which never sees the target, says which styles a sentence has in it.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax.backbones import lora, transformer
from stx_jax.backbones.base import Base
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.engine import BRANCHING, Engine, Plan
from stx_jax.backbones.linear import Weights, with_kernels_in
from stx_jax.backbones.packing import Packed
from stx_jax.backbones.shortlist import Shortlist
from stx_jax.backbones.transformer import Context
from stx_jax.contracts import IMPOSSIBLE, Batch, Metrics, Params
from stx_jax.nn.masked import token_mean

_JUDGE_LOSS_WEIGHT = 0.3
_JUDGE_BIAS = -3.0  # a token's logit at first, so that a sentence's is near 0


def init(base: Base, rank: int, styles: int, key: PRNGKeyArray, controls: int = 0) -> Weights:
    """Changes nothing yet. There are steering vectors for so many `controls`, or the styles."""
    config, width = base.config, base.config.width
    return {
        "adapters": lora.init(config, rank, key),
        "styles": jnp.zeros((controls or styles, width)),
        "judge": {"weights": jnp.zeros((width, styles)), "bias": jnp.zeros(styles)},
    }


def steering(config: TransformerConfig, learnt: Weights) -> Float[Array, "controls width"]:
    """Scaled to the embeddings that it joins, so that a few hundred steps give it a say."""
    return learnt["styles"] * config.steering_scale


def judge_logits(judge: Weights, encoded: Any) -> Float[Array, "*tokens styles"]:
    """Each token's logit for each style. A sentence's is their log-sum-exp: one sign is enough."""
    spread = (encoded**2).mean(axis=-1, keepdims=True) ** 0.5
    return encoded / (spread + 1e-6) @ judge["weights"] / 2 + judge["bias"] + _JUDGE_BIAS


def style_logits(
    judge: Weights, encoded: Sequence[Float[np.ndarray, "_ width"]]
) -> Float[np.ndarray, "texts styles"]:
    """For each text, the log-odds that it has each style in it."""
    found = [np.logaddexp.reduce(judge_logits(judge, states)) for states in encoded]
    return np.reshape(found, (len(encoded), len(judge["bias"])))


def frozen(base: Base, common: Int[np.ndarray, " tokens"], dtype: Any) -> Params:
    """The base as `loss` takes it, with an output layer for the `common` tokens."""
    weights = base.weights()
    kernel, bias = weights["output"]["kernel"], weights["output"]["bias"]
    weights["output"] = {"rows": kernel, "bias": bias}
    weights["common"] = {"kernel": kernel[common], "bias": bias[common]}
    return {"base": with_kernels_in(dtype, weights)}


def engine(
    base: Base, learnt: Weights, plan: Plan = BRANCHING, shortlist: Shortlist | None = None
) -> Engine:
    return Engine(base.config, base.adapted(learnt["adapters"]), plan, shortlist)


def loss(
    config: TransformerConfig, learnt: Weights, frozen: Weights, batch: Batch
) -> tuple[Float[Array, ""], Metrics]:
    styles, rows = batch["labels"].shape[:2]
    # Rows first, since that is the axis that is split among devices.
    flat = jax.tree.map(lambda x: x.swapaxes(0, 1).reshape(styles * rows, *x.shape[2:]), batch)
    source, target = (Packed(*jnp.moveaxis(flat[name], -1, 0)) for name in ("source", "target"))
    weights = lora.attached(frozen, learnt["adapters"])
    encoded, read = transformer.read(config, weights, source)
    context, steered = (
        Context(read, target.mask(source)),
        flat["controls"] @ steering(config, learnt),
    )
    states = transformer.decode(config, weights, target, [context], steered)

    ids, output = flat["rare_tokens"], frozen["output"]
    rare = jnp.einsum("rlw,rtw->rlt", states, output["rows"][ids]) + output["bias"][ids][:, None]
    rare = jnp.where(ids[:, None] < 0, IMPOSSIBLE, rare)
    logits = jnp.concatenate([transformer.logits(config, frozen["common"], states), rare], axis=-1)
    surprise = optax.softmax_cross_entropy_with_integer_labels(logits, flat["labels"])
    writing = token_mean(surprise, flat["counted"])

    each = judge_logits(learnt["judge"], encoded)[:, None]
    pooled = jax.nn.logsumexp(each, axis=2, where=source.mask(source)[..., None])
    judging = token_mean(optax.sigmoid_binary_cross_entropy(pooled, flat["has"]), flat["known"] > 0)
    return writing + _JUDGE_LOSS_WEIGHT * judging, {"writing": writing, "judging": judging}
