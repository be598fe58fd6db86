"""Runs an encoder-decoder on token ids. `generate` advances many searches side by side."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stx_jax.backbones import packing, transformer
from stx_jax.backbones.block import KeysAndValues
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights, with_kernels_in
from stx_jax.backbones.packing import Packed, Sequences
from stx_jax.backbones.transformer import Lanes, jit_with_config
from stx_jax.decoding.best import top_k
from stx_jax.decoding.drafted import Hypothesis, Prefix, Search, Slots
from stx_jax.mesh import full_precision

SOURCE_LENGTHS = (24, 64, 256)
_ROW_LENGTHS = (16, 32, 64, 128, 256)  # of packed sentences
_LEAST_BUSY = 0.75  # share of a pass's lanes


class Plan(NamedTuple):
    """The shapes that are compiled."""

    passes: tuple[tuple[int, int], ...]  # lanes, and tokens in each; the most lanes first
    top_k: int  # next tokens reported; a lone one comes with its logit, not its log-probability
    spare_slots: int = 0


# With many sentences a pass is bound by arithmetic, and a wrong draft is a waste. With few it is
# bound by reading the weights, and a long draft is free.
GREEDY = Plan(((64, 2), (32, 2), (8, 4), (1, 16)), 1)
BRANCHING = Plan(((12, 8), (2, 16)), 8, 24)


class Task(NamedTuple):
    source: Sequence[int]
    search: Search
    steering: int = 0  # a row of the engine's table


def room_for(source_tokens: int) -> int:
    """The longest rewrite, with the decoder's prompt."""
    return 3 * source_tokens // 2 + 8


class Engine:
    def __init__(
        self,
        config: TransformerConfig,
        weights: Weights,
        steering: Float[np.ndarray, "kinds width"],
        dtype: Any = jnp.float32,
        plan: Plan = BRANCHING,
    ) -> None:
        self._config, self._plan = dataclasses.replace(config, stream_kernels=True), plan
        self._weights = jax.device_put(with_kernels_in(dtype, weights) | {"steering": steering})

    @full_precision
    def generate(self, tasks: Sequence[Task]) -> list[list[Hypothesis]]:
        """What each task's search has found by its end."""
        for length, shorter in zip(SOURCE_LENGTHS, (0, *SOURCE_LENGTHS), strict=False):
            if alike := [task for task in tasks if shorter < len(task.source) <= length]:
                self._search(sorted(alike, key=lambda task: -len(task.source)), length)
        return [task.search.hypotheses() for task in tasks]

    @full_precision
    def score(
        self, sources: Sequences, targets: Sequences, steering: Sequence[int]
    ) -> list[Float[np.ndarray, " length-1"]]:
        """The log-probability of each token of a target but its first, given those before it."""

        def scores(target: Packed) -> Array:
            row = np.unique(target.segments[target.segments != packing.PADDING]).tolist()
            length = packing.row_length(sum(len(sources[i]) for i in row), _ROW_LENGTHS[0])
            source, kinds = packing.pack(sources, [row], length), np.take(steering, target.segments)
            return _score(self._config, self._weights, source, target, kinds)

        return [each[:-1] for each in packing.per_sequence(scores, _rows(targets))]

    @full_precision
    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]:
        """The encoder's last states."""
        encode = functools.partial(_encode, self._config, self._weights)
        return packing.per_sequence(encode, _rows(sources))

    def compile(self) -> None:
        """Takes one step with few sentences and with many, at each length that has a shape."""
        edges = sorted({*_ROW_LENGTHS, *SOURCE_LENGTHS})
        for length, shorter in zip(SOURCE_LENGTHS, (0, *SOURCE_LENGTHS), strict=False):
            sizes = [max(edge + 1, 12) for edge in (0, *edges) if shorter <= edge < length]
            sizes = [size for size in sizes if size <= self._config.max_positions]
            crowd = sizes[:1] * (self._passes(length)[0][0] + 1)
            for lengths in [*([size] for size in sizes), crowd + sizes]:
                self.generate([Task([0] * n, Search((0,), (0,), 2)) for n in lengths])

    def _passes(self, length: int) -> tuple[tuple[int, int], ...]:
        """Fewer lanes for the longest sentences, whose caches are larger."""
        return self._plan.passes[length == SOURCE_LENGTHS[-1] :]

    def _search(self, tasks: Sequence[Task], length: int) -> None:
        """A finished sentence leaves its lane at once, and its row of the cache is filled anew."""
        config, passes = self._config, self._passes(length)
        if len(tasks) <= 2 * passes[-1][0]:
            passes = passes[-1:]
        most, size = passes[0][0], room_for(length) + self._plan.spare_slots
        rows = most if len(passes) == 1 else 3 * most // 2
        sources, cache = _empty_cache(config, rows, length), _empty_cache(config, rows, size)
        waiting, live = list(tasks), dict[int, tuple[Task, Slots]]()
        while waiting or live:
            if waiting and len(live) < most:
                free = [row for row in range(rows) if row not in live][: len(waiting)]
                new, waiting = waiting[: len(free)], waiting[len(free) :]
                row_of = np.array([*free, rows], np.int32)  # padding goes out of range
                for packed in _rows([task.source for task in new]):
                    encoded = _encode(config, self._weights, packed)
                    at = row_of[packed.segments], packed.positions
                    sources = _store(sources, _cross_cache(config, self._weights, encoded), at)
                live |= {row: (task, Slots(size)) for row, task in zip(free, new, strict=True)}
            fitting = (shape for shape in passes if len(live) >= _LEAST_BUSY * shape[0])
            count, width = next(fitting, passes[-1])
            chosen = list(live.items())[:count]
            lanes, steering, asked = _lanes(chosen, (count, width), size)
            arguments = self._weights, lanes, steering, sources, cache
            best, cache = _extend(config, self._plan.top_k, *arguments)
            scores, tokens = (part.tolist() for part in jax.device_get(best))
            for lane, (row, (task, _)) in enumerate(chosen):
                for place, prefix in enumerate(asked[lane]):
                    choices = list(zip(tokens[lane][place], scores[lane][place], strict=True))
                    task.search.choices.setdefault(prefix, choices)
                if not task.search.advance():
                    del live[row]


def _rows(sequences: Sequences) -> Iterator[Packed]:
    return packing.batches(sequences, _ROW_LENGTHS[1], shortest=_ROW_LENGTHS[0])


def _lanes(
    chosen: Sequence[tuple[int, tuple[Task, Slots]]], shape: tuple[int, int], size: int
) -> tuple[Lanes, Int[np.ndarray, " lanes"], list[list[Prefix]]]:
    """Idle lanes and places write to a slot out of range, which is dropped."""
    rows, lengths, steering = np.zeros((3, shape[0]), np.int32)
    tokens, positions = np.zeros((2, *shape), np.int32)
    slots, mask = np.full(shape, size, np.int32), np.zeros((*shape, size), bool)
    slot_positions, asked = np.zeros((shape[0], size), np.int32), []
    for lane, (row, (task, held)) in enumerate(chosen):
        rows[lane], lengths[lane], steering[lane] = row, len(task.source), task.steering
        asked.append(held.place(task.search.wanted(shape[1]), shape[1]))
        for place, prefix in enumerate(asked[-1]):
            line = held.lines[prefix]
            tokens[lane, place], positions[lane, place] = prefix[-1], len(prefix) - 1
            slots[lane, place], mask[lane, place, line] = line[-1], True
            slot_positions[lane, line] = range(len(line))
    lanes: Any = tokens, positions, rows, slots, mask, slot_positions, lengths
    return Lanes(*lanes), steering, asked


_encode, _cross_cache = map(jit_with_config, (transformer.encode, transformer.cross_cache))


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _empty_cache(config: TransformerConfig, rows: int, length: int) -> list[KeysAndValues]:
    shape = rows, length, config.attention_width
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
    steering: Int[Array, " lanes"],
    sources: list[KeysAndValues],
    cache: list[KeysAndValues],
) -> tuple[tuple[Array, Array], list[KeysAndValues]]:
    vectors = weights["steering"][steering][:, None]
    states, cache = transformer.extend(config, weights, lanes, sources, cache, vectors)
    logits = transformer.logits(config, weights["output"], states)
    scores, tokens = top_k(logits, count)
    if count > 1:  # a lone choice needs no probability
        scores -= jax.nn.logsumexp(logits, axis=-1, keepdims=True)
    return (scores, tokens), cache


@jit_with_config
def _score(
    config: TransformerConfig,
    weights: Weights,
    source: Packed,
    target: Packed,
    steering: Int[Array, "rows length"],
) -> Float[Array, "rows length"]:
    """At each token, the log-probability of the next one in its row."""
    encoded, vectors = transformer.encode(config, weights, source), weights["steering"][steering]
    states = transformer.decode(config, weights, target, (source, encoded), vectors)
    following = jnp.roll(target.tokens, -1, axis=1)
    return transformer.log_probabilities(config, weights["output"], states, following)
