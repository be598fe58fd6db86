"""What the engine asks of a network, and the reference that does it, in JAX."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stx_jax.backbones import packing, transformer
from stx_jax.backbones.block import KeysAndValues
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.packing import Packed, Sequences
from stx_jax.backbones.transformer import Context, Lanes, jit_with_config
from stx_jax.decoding.best import top_k

_PREAMBLE_STEP = 128  # tokens; a preamble is padded to a multiple
Best = tuple[Float[Any, "lanes length k"], Int[Any, "lanes length k"]]  # scores, and their columns


class Steering(NamedTuple):
    """What each lane's task adds to the network. The last two come with a shortlist alone."""

    vectors: Float[Any, "lanes 1 width"]
    own_tokens: Int[Any, "lanes own"] | None = None  # their columns follow the common tokens'
    bias: Float[Any, "lanes 1 common+own"] | None = None


class Runner(Protocol):
    """The weights' "output" gives the columns. With a shortlist, "whole_output" has the rest."""

    compiles: ClassVar[bool]  # for each shape, so that shapes must be few

    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]: ...

    def read_preamble(self, tokens: Sequence[int]) -> Any: ...

    def empty_cache(self, rows: int, length: int) -> Any: ...

    def store(self, cache: Any, rows: Sequence[int], sources: Sequences, before: Any) -> Any:
        """The cache, with each source's keys and values in its row."""

    def extend(
        self, lanes: Lanes, steering: Steering, count: int, before: Any, sources: Any, cache: Any
    ) -> tuple[Best, Any]:
        """The `count` best after each token. A lone one has its logit, not its log-probability."""


class JaxRunner:
    compiles: ClassVar[bool] = True

    def __init__(
        self, config: TransformerConfig, weights: Weights, row_lengths: tuple[int, int]
    ) -> None:
        self._config = dataclasses.replace(config, stream_kernels=True)
        self._weights, self._row_lengths = jax.device_put(weights), row_lengths

    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]:
        states = functools.partial(_last_states, self._config, self._weights)
        return packing.per_sequence(states, self._rows(sources))

    def read_preamble(self, tokens: Sequence[int]) -> list[Context]:
        if not tokens:
            return []
        length = _PREAMBLE_STEP * -(-len(tokens) // _PREAMBLE_STEP)
        packed = packing.pack([tokens], [[0]], length)
        blocks = _keys_and_values(self._config, self._weights, packed, [])
        return [Context(blocks, jnp.asarray(packed.segments[:, None] == 0))]

    def empty_cache(self, rows: int, length: int) -> Any:
        return _empty_cache(self._config, rows, length)

    def store(self, cache: Any, rows: Sequence[int], sources: Sequences, before: Any) -> Any:
        row_of = np.array([*rows, len(cache[0][0])], np.int32)  # padding goes out of range
        for packed in self._rows(sources):
            read = _keys_and_values(self._config, self._weights, packed, before)
            cache = _store(cache, read, (row_of[packed.segments], packed.positions))
        return cache

    def extend(
        self, lanes: Lanes, steering: Steering, count: int, before: Any, sources: Any, cache: Any
    ) -> tuple[Best, Any]:
        inputs = lanes, steering, before, sources, cache
        best, cache = _extend(self._config, count, self._weights, *inputs)
        return jax.device_get(best), cache

    def _rows(self, sequences: Sequences) -> Iterator[Packed]:
        shortest, room = self._row_lengths
        return packing.batches(sequences, room, shortest=shortest)


@jit_with_config
def _last_states(config: TransformerConfig, weights: Weights, source: Packed) -> Array:
    return transformer.read(config, weights, source)[0]


@jit_with_config
def _keys_and_values(
    config: TransformerConfig, weights: Weights, source: Packed, before: Sequence[Context]
) -> list[KeysAndValues]:
    return transformer.read(config, weights, source, before)[1]


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _empty_cache(config: TransformerConfig, rows: int, length: int) -> list[KeysAndValues]:
    shape = rows, length, config.key_value_width
    return [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(config.decoder_layers)]


@functools.partial(jax.jit, donate_argnums=0)
def _store(cache: Any, new: Any, at: tuple[Array, Array]) -> Any:
    return jax.tree.map(lambda old, part: old.at[at].set(part), cache, new)


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnames="cache")
def _extend(
    config: TransformerConfig,
    count: int,
    weights: Weights,
    lanes: Lanes,
    steering: Steering,
    before: Sequence[Context],
    sources: list[KeysAndValues],
    cache: list[KeysAndValues],
) -> tuple[Best, list[KeysAndValues]]:
    vectors, own_tokens, bias = steering
    states, cache = transformer.extend(config, weights, lanes, sources, cache, vectors, before)
    logits = transformer.logits(config, weights["output"], states)
    if bias is not None:
        rows, own_bias = (weights["whole_output"][name][own_tokens] for name in ("kernel", "bias"))
        own = jnp.einsum("rlw,rtw->rlt", states, rows) + own_bias[:, None]
        logits = jnp.concatenate([logits, own], axis=-1) + bias
    scores, columns = top_k(logits, count)
    if count > 1:  # a lone choice needs no probability
        scores -= jax.nn.logsumexp(logits, axis=-1, keepdims=True)
    return (scores, columns), cache
