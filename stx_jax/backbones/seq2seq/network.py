"""The encoder and decoder stacks, as pure functions of their weights.

A row may hold several sentences, or a tree of continuations: each token has a position of its
own, and a mask says which tokens it sees. The layers are unrolled: in a scan, XLA's CPU
backend converts every bfloat16 kernel to float32 and back at each step.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from stx_jax.backbones.seq2seq.layers import (
    ADAPTERS,
    Architecture,
    Bias,
    KeysAndValues,
    Layer,
    Linear,
    States,
    Store,
    make_norm,
)
from stx_jax.contracts import IMPOSSIBLE

Weights = dict[str, Any]
Positions = Int[Array, "rows length"]


class Packed(NamedTuple):
    """Sentences end to end. Each has a number from 1, and padding has 0."""

    tokens: Int[Array, "rows length"]
    positions: Positions
    sentences: Int[Array, "rows length"]

    def sees(self, other: "Packed") -> Bool[Array, "rows length other"]:
        return self.sentences[:, :, None] == other.sentences[:, None]


def encode(shape: Architecture, weights: Weights, source: Packed) -> States:
    stack = weights["encoder"]
    positions = source.positions
    bias = _own_bias(shape, stack, source.sees(source), positions, positions, both_ways=True)
    states = _embed(shape, weights, stack, source.tokens, positions, 0.0)
    for layer in stack["layers"]:
        states, _ = _layer(shape, layer, states, bias)
    return _finish(shape, stack, states)


def decode(
    shape: Architecture,
    weights: Weights,
    target: Packed,
    source: Packed,
    encoded: States,
    steering: States | float = 0.0,
) -> States:
    """Whole targets at once. `steering` is added to the decoder's embeddings."""
    stack, positions = weights["decoder"], target.positions
    visible = target.sees(target) & (positions[:, :, None] >= positions[:, None])
    bias = _own_bias(shape, stack, visible, positions, positions, both_ways=False)
    source_bias = _mask(target.sees(source))
    states = _embed(shape, weights, stack, target.tokens, positions, steering)
    for layer, remembered in zip(stack["layers"], remember(shape, weights, encoded), strict=True):
        states, _ = _layer(shape, layer, states, bias, (remembered, source_bias))
    return _finish(shape, stack, states)


def remember(shape: Architecture, weights: Weights, encoded: States) -> list[Any]:
    """The source's keys and values in each decoder layer."""
    layers = weights["decoder"]["layers"]
    return [Layer(shape).apply(layer, encoded, method=Layer.remember) for layer in layers]


class Lanes(NamedTuple):
    """One pass of a cached decoder: each lane adds a few tokens to one row of the cache."""

    rows: Int[Array, " lanes"]
    tokens: Int[Array, "lanes length"]
    positions: Int[Array, "lanes length"]
    slots: Int[Array, "lanes length"]
    visible: Bool[Array, "lanes length slots"]
    slot_positions: Int[Array, "lanes slots"]
    source_lengths: Int[Array, " lanes"]


def extend(
    shape: Architecture,
    weights: Weights,
    lanes: Lanes,
    sources: Sequence[KeysAndValues],
    cache: Sequence[KeysAndValues],
    steering: States | float = 0.0,
) -> tuple[States, list[KeysAndValues]]:
    stack, positions = weights["decoder"], lanes.positions
    bias = _own_bias(shape, stack, lanes.visible, positions, lanes.slot_positions, both_ways=False)
    source_bias = _mask(jnp.arange(sources[0][0].shape[1]) < lanes.source_lengths[:, None, None])
    states, written = _embed(shape, weights, stack, lanes.tokens, positions, steering), []
    for layer, (keys, values), held in zip(stack["layers"], sources, cache, strict=True):
        source = (keys[lanes.rows], values[lanes.rows]), source_bias
        store = Store(held, lanes.rows, lanes.slots)
        states, held = _layer(shape, layer, states, bias, source, store)
        written.append(held)
    return _finish(shape, stack, states), written


def logits(output: Weights, states: States) -> Any:
    return Linear(len(output["bias"]), use_bias=True).apply({"params": output}, states)


def with_adapters(weights: Weights, adapters: Weights) -> Weights:
    """`adapters` has each stack's, with the layers on a first axis."""

    def layers(name: str) -> list[Weights]:
        return [
            layer | {ADAPTERS: jax.tree.map(operator.itemgetter(index), adapters[name])}
            for index, layer in enumerate(weights[name]["layers"])
        ]

    return weights | {name: weights[name] | {"layers": layers(name)} for name in adapters}


@functools.partial(jax.jit, static_argnums=0)  # traced once for all the layers
def _layer(shape: Architecture, variables: Weights, *inputs: Any) -> Any:
    return Layer(shape).apply(variables, *inputs)


def _embed(
    shape: Architecture,
    weights: Weights,
    stack: Weights,
    tokens: Int[Array, "rows length"],
    positions: Positions,
    steering: States | float,
) -> States:
    states = weights["embedding"][tokens]
    if not shape.is_t5:
        states = _norm(shape, stack, states + stack["positions"][positions])
    return states + steering


def _finish(shape: Architecture, stack: Weights, states: States) -> States:
    return _norm(shape, stack, states) if shape.is_t5 else states


def _norm(shape: Architecture, stack: Weights, states: States) -> Any:
    return make_norm(shape).apply({"params": stack["norm"]}, states)


def _mask(visible: Bool[Array, "rows length keys"]) -> Bias:
    return jnp.where(visible, 0.0, IMPOSSIBLE)[:, None]


def _own_bias(
    shape: Architecture,
    stack: Weights,
    visible: Bool[Array, "rows length keys"],
    positions: Positions,
    key_positions: Int[Array, "rows keys"],
    both_ways: bool,
) -> Bias:
    if not shape.is_t5:
        return _mask(visible)
    table, far = stack["positions"], shape.max_tokens
    buckets = jnp.asarray(distance_buckets(len(table), far, both_ways))
    ahead = jnp.clip(key_positions[:, None] - positions[:, :, None], -far, far)
    return _mask(visible) + jnp.moveaxis(table[buckets[ahead + far]], -1, 1)


def distance_buckets(count: int, far: int, both_ways: bool) -> Int[np.ndarray, " 2*far+1"]:
    """T5's bucket for a key that is -far to far tokens ahead: exact nearby, then logarithmic."""
    ahead = np.arange(-far, far + 1)
    if both_ways:
        count //= 2
    distance = np.abs(ahead) if both_ways else np.maximum(-ahead, 0)
    exact = count // 2
    growth = np.log(np.maximum(distance, exact) / exact) / np.log(far / exact)
    rounded = np.minimum(exact + (growth * (count - exact) + 1e-6).astype(int), count - 1)
    return np.where(distance < exact, distance, rounded) + count * (both_ways & (ahead > 0))


def with_kernels_in(dtype: Any, weights: Any, transposed: bool = False) -> Any:
    """Norms, biases and embeddings stay in float32. Transposed kernels decode faster."""
    if isinstance(weights, list):
        return [with_kernels_in(dtype, layer, transposed) for layer in weights]
    if not isinstance(weights, dict):
        return weights
    if "kernel" not in weights:
        return {name: with_kernels_in(dtype, part, transposed) for name, part in weights.items()}
    rest = dict(weights)
    kernel = rest.pop("kernel").astype(dtype, copy=False)
    return rest | ({"transposed": kernel.T} if transposed else {"kernel": kernel})
