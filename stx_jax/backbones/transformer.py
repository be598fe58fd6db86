"""The network of every family, as pure functions of its weights.

A row may hold several sequences, or a tree of continuations: each token has a position of its
own, and a mask says which tokens it sees. The blocks are unrolled: in a scan, XLA's CPU backend
converts every bfloat16 kernel to float32 and back at each step.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stx_jax.backbones import block
from stx_jax.backbones.block import Bias, Cache, KeysAndValues, Mask, States, mask_bias
from stx_jax.backbones.config import ACTIVATIONS, TransformerConfig
from stx_jax.backbones.linear import Weights, linear
from stx_jax.backbones.packing import Packed
from stx_jax.nn.losses import token_log_likelihood

jit_with_config = functools.partial(jax.jit, static_argnums=0)


class Lanes(NamedTuple):
    """One pass of a cached decoder: each lane adds a few tokens to one row of the cache."""

    tokens: Int[Array, "lanes length"]
    positions: Int[Array, "lanes length"]
    rows: Int[Array, " lanes"]
    slots: Int[Array, "lanes length"]
    mask: Bool[Array, "lanes length slots"]
    slot_positions: Int[Array, "lanes slots"]
    source_lengths: Int[Array, " lanes"]


def encode(config: TransformerConfig, weights: Weights, source: Packed) -> States:
    stack, positions = weights["encoder"], source.positions
    bias = _bias(config, stack, source.mask(source), positions, positions, causal=False)
    return _run(config, stack, _embed(config, weights, stack, source), bias)[0]


def decode(
    config: TransformerConfig,
    weights: Weights,
    target: Packed,
    source: tuple[Packed, States] | None = None,
    steering: States | float = 0.0,
) -> States:
    """Whole targets at once. `source` comes with its states, and `steering` joins embeddings."""
    stack, positions, sources = weights["decoder"], target.positions, None
    mask = target.mask(target) & (positions[:, :, None] >= positions[:, None])
    bias = _bias(config, stack, mask, positions, positions, causal=True)
    if source is not None:
        source_bias = mask_bias(target.mask(source[0]))
        sources = [(each, source_bias) for each in cross_cache(config, weights, source[1])]
    return _run(config, stack, _embed(config, weights, stack, target) + steering, bias, sources)[0]


def extend(
    config: TransformerConfig,
    weights: Weights,
    lanes: Lanes,
    source_cache: Sequence[KeysAndValues],
    cache: Sequence[KeysAndValues],
    steering: States | float = 0.0,
) -> tuple[States, list[KeysAndValues]]:
    """The states of a few more tokens, and the cache with them in it."""
    stack, rows = weights["decoder"], lanes.rows
    bias = _bias(config, stack, lanes.mask, lanes.positions, lanes.slot_positions, causal=True)
    in_source = jnp.arange(source_cache[0][0].shape[1]) < lanes.source_lengths[:, None, None]
    sources = [((keys[rows], values[rows]), mask_bias(in_source)) for keys, values in source_cache]
    states = _embed(config, weights, stack, lanes) + steering
    return _run(config, stack, states, bias, sources, [Cache(c, rows, lanes.slots) for c in cache])


def cross_cache(config: TransformerConfig, weights: Weights, encoded: States) -> list[Any]:
    """The source's keys and values in each block of the decoder."""
    project = functools.partial(block.Attention(config).apply, method="keys_and_values")
    blocks = weights["decoder"]["blocks"]
    return [project({"params": params["cross_attention"]}, encoded) for params in blocks]


def logits(config: TransformerConfig, head: Weights, states: States) -> Float[Array, "... words"]:
    if "transform" in head:
        states = ACTIVATIONS[config.activation](linear(head["transform"], states))
    return linear(head, _norm(config, head.get("norm"), states), config.stream_kernels)


def log_probabilities(
    config: TransformerConfig, head: Weights, states: States, tokens: Int[Array, "*rows"]
) -> Float[Array, "*rows"]:
    """That each state gives its token."""
    return token_log_likelihood(logits(config, head, states), tokens)


def _embed(
    config: TransformerConfig, weights: Weights, stack: Weights, inputs: Packed | Lanes
) -> States:
    states = weights["embedding"][inputs.tokens]
    if config.positions == "learned":
        states += stack["positions"][inputs.positions]
    return _norm(config, stack.get("embedding_norm"), states)


def _run(
    config: TransformerConfig,
    stack: Weights,
    states: States,
    bias: Bias,
    sources: Sequence[tuple[KeysAndValues, Bias]] | None = None,
    caches: Sequence[Cache] | None = None,
) -> tuple[States, list[KeysAndValues]]:
    absent, written = [None] * len(stack["blocks"]), []
    for params, *attended in zip(stack["blocks"], sources or absent, caches or absent, strict=True):
        states, cached = _block(config, params, states, bias, *attended)
        written.append(cached)
    return _norm(config, stack.get("final_norm"), states), written


@jit_with_config  # traced once for all the blocks
def _block(config: TransformerConfig, params: Weights, *inputs: Any) -> Any:
    return block.Block(config).apply({"params": params}, *inputs)


def _norm(config: TransformerConfig, params: Weights | None, states: States) -> States:
    return _apply_norm(config, params, states) if params else states


@jit_with_config
def _apply_norm(config: TransformerConfig, params: Weights, states: States) -> Any:
    return block.make_norm(config).apply({"params": params}, states)


def _bias(
    config: TransformerConfig,
    stack: Weights,
    mask: Mask,
    positions: Int[Array, "rows length"],
    key_positions: Int[Array, "rows keys"],
    causal: bool,
) -> Bias:
    if config.positions != "relative":
        return mask_bias(mask)
    table, far = stack["positions"], config.max_distance
    buckets = jnp.asarray(_distance_buckets(len(table), far, causal))
    ahead = jnp.clip(key_positions[:, None] - positions[:, :, None], -far, far)
    return mask_bias(mask) + jnp.moveaxis(table[buckets[ahead + far]], -1, 1)


def _distance_buckets(count: int, far: int, causal: bool) -> Int[np.ndarray, " 2*far+1"]:
    """The bucket of a key that is -far to far tokens ahead: exact nearby, then logarithmic."""
    ahead = np.arange(-far, far + 1)
    count, distance = (count, np.maximum(-ahead, 0)) if causal else (count // 2, np.abs(ahead))
    exact = count // 2
    growth = np.log(np.maximum(distance, exact) / exact) / np.log(far / exact)
    rounded = np.minimum(exact + (growth * (count - exact) + 1e-6).astype(int), count - 1)
    return np.where(distance < exact, distance, rounded) + count * (ahead > 0) * (not causal)
