"""The network of every family, as pure functions of its weights.

A row may hold several sequences, or a tree of continuations: each token has a position of its
own, and a mask says which tokens it sees. The blocks are unrolled: in a scan, XLA's CPU backend
converts every bfloat16 kernel to float32 and back at each step.

A decoder meets its source as keys and values. With no encoder, the source is text that came before.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stx_jax.backbones import block
from stx_jax.backbones.block import Bias, Cache, KeysAndValues, Mask, Positions, States, mask_bias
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


class Context(NamedTuple):
    """Text that has been read: its keys and values in each block, and who sees which."""

    blocks: Sequence[KeysAndValues]
    mask: Bool[Array, "#rows #length keys"]


def encode(config: TransformerConfig, weights: Weights, source: Packed) -> States:
    stack, positions = weights["encoder"], source.positions
    bias = _bias(config, stack, source.mask(source), positions, positions, causal=False)
    states = _embed(config, weights, stack, source.tokens, positions)
    return _run(config, stack, states, bias, positions)[0]


def read(
    config: TransformerConfig, weights: Weights, source: Packed, before: Sequence[Context] = ()
) -> tuple[States, list[KeysAndValues]]:
    """A source's last states, and its keys and values in each block of the decoder."""
    if not config.encoder_layers:
        return _decode(config, weights, source, _causal(source), source.positions, before)
    encoded, blocks = encode(config, weights, source), weights["decoder"]["blocks"]
    project = functools.partial(block.Attention(config).apply, method="keys_and_values")
    projected: Any = [project({"params": each["cross_attention"]}, encoded) for each in blocks]
    return encoded, projected


def decode(
    config: TransformerConfig,
    weights: Weights,
    target: Packed,
    contexts: Sequence[Context] = (),
    steering: States | float = 0.0,
) -> States:
    """Whole targets at once. `steering` joins their embeddings."""
    mask = _causal(target)
    return _decode(config, weights, target, mask, target.positions, contexts, steering)[0]


def extend(
    config: TransformerConfig,
    weights: Weights,
    lanes: Lanes,
    source_cache: Sequence[KeysAndValues],
    cache: Sequence[KeysAndValues],
    steering: States | float = 0.0,
    before: Sequence[Context] = (),
) -> tuple[States, list[KeysAndValues]]:
    """The states of a few more tokens, and the cache with them in it."""
    in_source = jnp.arange(source_cache[0][0].shape[1]) < lanes.source_lengths[:, None, None]
    source = Context([(k[lanes.rows], v[lanes.rows]) for k, v in source_cache], in_source)
    caches, contexts = [Cache(each, lanes.rows, lanes.slots) for each in cache], [*before, source]
    seen = lanes.mask, lanes.slot_positions
    return _decode(config, weights, lanes, *seen, contexts, steering, caches)


def logits(config: TransformerConfig, head: Weights, states: States) -> Float[Array, "... words"]:
    if "transform" in head:
        states = ACTIVATIONS[config.activation](linear(head["transform"], states))
    return linear(head, _norm(config, head.get("norm"), states), config.stream_kernels)


def log_probabilities(
    config: TransformerConfig, head: Weights, states: States, tokens: Int[Array, "*rows"]
) -> Float[Array, "*rows"]:
    """That each state gives its token."""
    return token_log_likelihood(logits(config, head, states), tokens)


def _causal(packed: Packed) -> Mask:
    return packed.mask(packed) & (packed.positions[:, :, None] >= packed.positions[:, None])


def _decode(
    config: TransformerConfig,
    weights: Weights,
    inputs: Packed | Lanes,
    mask: Mask,
    key_positions: Int[Array, "rows keys"],
    contexts: Sequence[Context],
    steering: States | float = 0.0,
    caches: Sequence[Cache] | None = None,
) -> tuple[States, list[KeysAndValues]]:
    stack, positions = weights["decoder"], inputs.positions
    bias = _bias(config, stack, mask, positions, key_positions, causal=True)
    if not config.encoder_layers:
        positions = positions + sum(context.mask.sum(axis=-1) for context in contexts)
    states = _embed(config, weights, stack, inputs.tokens, positions) + steering
    return _run(config, stack, states, bias, positions, contexts, caches)


def _embed(
    config: TransformerConfig,
    weights: Weights,
    stack: Weights,
    tokens: Int[Array, "rows length"],
    positions: Positions,
) -> States:
    states = weights["embedding"][tokens]
    if config.positions == "learned":
        states += stack["positions"][positions]
    return _norm(config, stack.get("embedding_norm"), states)


def _run(
    config: TransformerConfig,
    stack: Weights,
    states: States,
    bias: Bias,
    positions: Positions,
    contexts: Sequence[Context] = (),
    caches: Sequence[Cache] | None = None,
) -> tuple[States, list[KeysAndValues]]:
    written, biases = [], [mask_bias(context.mask) for context in contexts]
    for depth, params in enumerate(stack["blocks"]):
        memories = [(c.blocks[depth], seen) for c, seen in zip(contexts, biases, strict=True)]
        cache = caches[depth] if caches else None
        states, cached = _block(config, params, states, bias, positions, memories, cache)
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
