"""Runs a base on token ids. `generate` advances many searches side by side."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from stx_jax.backbones import packing, transformer
from stx_jax.backbones.block import KeysAndValues
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights, with_kernels_in
from stx_jax.backbones.packing import Packed, Sequences
from stx_jax.backbones.transformer import Context, Lanes, jit_with_config
from stx_jax.decoding.best import top_k
from stx_jax.decoding.drafted import Hypothesis, Prefix, Search, Slots
from stx_jax.mesh import full_precision

SOURCE_LENGTHS = (24, 64, 256)
_ROW_LENGTHS = (16, 32, 64, 128, 256)  # of packed sentences
_LEAST_BUSY = 0.75  # share of a pass's lanes
_PREAMBLE_STEP = 128  # tokens; a preamble is padded to a multiple


class Plan(NamedTuple):
    """The shapes that are compiled."""

    passes: tuple[tuple[int, int], ...]  # lanes, and tokens in each; the most lanes first
    top_k: int  # next tokens reported; a lone one comes with its logit, not its log-probability
    spare_slots: int = 0
    source_lengths: tuple[int, ...] = SOURCE_LENGTHS
    row_lengths: tuple[int, int] = _ROW_LENGTHS[:2]  # of packed sources: the least, and the usual


# With many sentences a pass is bound by arithmetic, and a wrong draft is a waste. With few it is
# bound by reading the weights, and a long draft is free.
GREEDY = Plan(((64, 2), (32, 2), (8, 4), (1, 16)), 1)
BRANCHING = Plan(((12, 8), (2, 16)), 8, 24)


class Task(NamedTuple):
    source: Sequence[int]
    search: Search
    steering: Float[np.ndarray, " width"] | float = 0.0  # joins the decoder's embeddings
    preamble: Prefix = ()  # with no encoder: what precedes the source, read once for all tasks


def room_for(source_tokens: int) -> int:
    """The longest rewrite, with the decoder's prompt."""
    return 3 * source_tokens // 2 + 8


class Engine:
    def __init__(
        self,
        config: TransformerConfig,
        weights: Weights,
        dtype: Any = jnp.float32,
        plan: Plan = BRANCHING,
    ) -> None:
        self._config, self._plan = dataclasses.replace(config, stream_kernels=True), plan
        self._weights = jax.device_put(with_kernels_in(dtype, weights))
        self._before = functools.lru_cache(2)(self._read_preamble)

    @full_precision
    def generate(self, tasks: Sequence[Task]) -> list[list[Hypothesis]]:
        """What each task's search has found by its end."""
        groups: dict[tuple[Prefix, int], list[Task]] = {}
        for task in sorted(tasks, key=lambda task: -len(task.source)):
            length = min(n for n in self._plan.source_lengths if n >= len(task.source))
            groups.setdefault((task.preamble, length), []).append(task)
        for (preamble, length), alike in sorted(groups.items(), key=lambda group: group[0]):
            self._search(alike, length, self._before(preamble))
        return [task.search.hypotheses() for task in tasks]

    @full_precision
    def score(
        self, sources: Sequences, targets: Sequences, steering: Float[np.ndarray, "targets width"]
    ) -> list[Float[np.ndarray, " length-1"]]:
        """The log-probability of each token of a target but its first, given those before it."""

        def scores(target: Packed) -> Array:
            row = np.unique(target.segments[target.segments != packing.PADDING]).tolist()
            length = packing.row_length(sum(len(sources[i]) for i in row), _ROW_LENGTHS[0])
            source = packing.pack(sources, [row], length)
            return _score(self._config, self._weights, source, target, steering[target.segments])

        return [each[:-1] for each in packing.per_sequence(scores, self._rows(targets))]

    @full_precision
    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]:
        """The last states of each source."""
        states = functools.partial(_last_states, self._config, self._weights)
        return packing.per_sequence(states, self._rows(sources))

    def compile(self, preamble: Prefix = ()) -> None:
        """Takes one step with few sentences and with many, at each length that has a shape."""
        edges = sorted({*_ROW_LENGTHS, *self._plan.source_lengths})
        for shorter, length in itertools.pairwise((0, *self._plan.source_lengths)):
            sizes = [max(edge + 1, 12) for edge in (0, *edges) if shorter <= edge < length]
            sizes = [size for size in sizes if size <= self._config.max_positions]
            crowd = sizes[:1] * (self._passes(length)[0][0] + 1)
            for lengths in [*([size] for size in sizes), crowd + sizes]:
                self.generate([Task([0] * n, Search((0,), (0,), 2), 0, preamble) for n in lengths])
                self.encode([[0] * n for n in lengths])

    def _read_preamble(self, tokens: Prefix) -> list[Context]:
        if not tokens:
            return []
        length = _PREAMBLE_STEP * -(-len(tokens) // _PREAMBLE_STEP)
        packed = packing.pack([tokens], [[0]], length)
        blocks = _keys_and_values(self._config, self._weights, packed, [])
        return [Context(blocks, jnp.asarray(packed.segments[:, None] == 0))]

    def _rows(self, sequences: Sequences) -> Iterator[Packed]:
        shortest, room = self._plan.row_lengths
        return packing.batches(sequences, room, shortest=shortest)

    def _passes(self, length: int) -> tuple[tuple[int, int], ...]:
        """Fewer lanes for the longest sentences, whose caches are larger."""
        return self._plan.passes[length == SOURCE_LENGTHS[-1] :]

    def _search(self, tasks: Sequence[Task], length: int, before: Sequence[Context]) -> None:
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
                for packed in self._rows([task.source for task in new]):
                    read = _keys_and_values(config, self._weights, packed, before)
                    sources = _store(sources, read, (row_of[packed.segments], packed.positions))
                live |= {row: (task, Slots(size)) for row, task in zip(free, new, strict=True)}
            fitting = (shape for shape in passes if len(live) >= _LEAST_BUSY * shape[0])
            count, width = next(fitting, passes[-1])
            chosen = list(live.items())[:count]
            lanes, asked = _lanes(chosen, (count, width), size)
            steering = np.zeros((count, 1, config.width), np.float32)
            for lane, (_, (task, _)) in enumerate(chosen):
                steering[lane] = task.steering
            arguments = self._weights, lanes, steering, before, sources, cache
            best, cache = _extend(config, self._plan.top_k, *arguments)
            scores, tokens = (part.tolist() for part in jax.device_get(best))
            for lane, (row, (task, _)) in enumerate(chosen):
                for place, prefix in enumerate(asked[lane]):
                    choices = list(zip(tokens[lane][place], scores[lane][place], strict=True))
                    task.search.choices.setdefault(prefix, choices)
                if not task.search.advance():
                    del live[row]


def _lanes(
    chosen: Sequence[tuple[int, tuple[Task, Slots]]], shape: tuple[int, int], size: int
) -> tuple[Lanes, list[list[Prefix]]]:
    """Idle lanes and places write to a slot out of range, which is dropped."""
    rows, lengths = np.zeros((2, shape[0]), np.int32)
    tokens, positions = np.zeros((2, *shape), np.int32)
    slots, mask = np.full(shape, size, np.int32), np.zeros((*shape, size), bool)
    slot_positions, asked = np.zeros((shape[0], size), np.int32), []
    for lane, (row, (task, held)) in enumerate(chosen):
        rows[lane], lengths[lane] = row, len(task.source)
        asked.append(held.place(task.search.wanted(shape[1]), shape[1]))
        for place, prefix in enumerate(asked[-1]):
            line = held.lines[prefix]
            tokens[lane, place], positions[lane, place] = prefix[-1], len(prefix) - 1
            slots[lane, place], mask[lane, place, line] = line[-1], True
            slot_positions[lane, line] = range(len(line))
    lanes: Any = tokens, positions, rows, slots, mask, slot_positions, lengths
    return Lanes(*lanes), asked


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
    steering: Float[Array, "lanes 1 width"],
    before: Sequence[Context],
    sources: list[KeysAndValues],
    cache: list[KeysAndValues],
) -> tuple[tuple[Array, Array], list[KeysAndValues]]:
    states, cache = transformer.extend(config, weights, lanes, sources, cache, steering, before)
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
    steering: Float[Array, "rows length width"],
) -> Float[Array, "rows length"]:
    """At each token, the log-probability of the next one in its row."""
    context = Context(transformer.read(config, weights, source)[1], target.mask(source))
    states = transformer.decode(config, weights, target, [context], steering)
    following = jnp.roll(target.tokens, -1, axis=1)
    return transformer.log_probabilities(config, weights["output"], states, following)
