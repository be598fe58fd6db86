"""Runs the searches of many sentences side by side, on one encoder-decoder."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stx_jax.backbones.seq2seq import network
from stx_jax.backbones.seq2seq.layers import Architecture, KeysAndValues
from stx_jax.backbones.seq2seq.network import Lanes, Packed, Weights
from stx_jax.backbones.seq2seq.packing import pack, share_out
from stx_jax.decoding.best import top_k
from stx_jax.decoding.drafted import Search, Slots
from stx_jax.mesh import full_precision

SOURCE_LENGTHS = (24, 64, 256)
_ENCODED_LENGTHS = (16, 32, 64, 128, 256)  # of a row of packed sentences
_LEAST_BUSY = 0.75  # share of a pass's lanes


class Plan(NamedTuple):
    """The shapes that are compiled."""

    passes: tuple[tuple[int, int], ...]  # lanes, and tokens in each; the most lanes first
    choices: int  # next tokens reported
    spare_slots: int = 0


# With many sentences a pass is bound by arithmetic, and a wrong draft is a waste. With few it is
# bound by reading the weights, and a long draft is free.
GREEDY = Plan(((64, 2), (32, 2), (8, 4), (1, 16)), 1)
BRANCHING = Plan(((12, 8), (2, 16)), 8, 24)


class Task(NamedTuple):
    source: Sequence[int]
    search: Search
    steering: int = 0  # a row of the decoder's table


def room_for(source_tokens: int) -> int:
    """The longest rewrite, with the decoder's prompt."""
    return 3 * source_tokens // 2 + 8


class Decoder:
    def __init__(
        self,
        shape: Architecture,
        weights: Weights,
        steering: Float[np.ndarray, "kinds width"],
        dtype: Any = jnp.float32,
    ) -> None:
        weights = network.with_kernels_in(dtype, weights, transposed=True)
        self._shape = shape
        self._weights, self._steering = jax.device_put((weights, steering))

    @full_precision
    def run(self, tasks: Sequence[Task], plan: Plan) -> None:
        """Advances every search to its end."""
        for length, shorter in zip(SOURCE_LENGTHS, (0, *SOURCE_LENGTHS), strict=False):
            alike = [task for task in tasks if shorter < len(task.source) <= length]
            alike.sort(key=lambda task: -len(task.source))
            # Fewer lanes for longer sentences, whose caches are larger.
            passes = plan.passes[length == SOURCE_LENGTHS[-1] :]
            if 0 < len(alike) <= 2 * passes[-1][0]:
                passes = passes[-1:]
            if alike:
                self._run(alike, length, plan._replace(passes=passes))

    def compile(self, plan: Plan) -> None:
        """Takes one step with few sentences and with many, at each length that has a shape."""
        edges = sorted({*_ENCODED_LENGTHS, *SOURCE_LENGTHS})
        for length, shorter in zip(SOURCE_LENGTHS, (0, *SOURCE_LENGTHS), strict=False):
            sizes = [max(edge + 1, 12) for edge in (0, *edges) if shorter <= edge < length]
            sizes = [size for size in sizes if size <= self._shape.max_tokens or self._shape.is_t5]
            crowd = sizes[:1] * (plan.passes[length == SOURCE_LENGTHS[-1]][0] + 1)
            for lengths in [*([size] for size in sizes), crowd + sizes]:
                self.run([Task([0] * n, Search((0,), (0,), 2)) for n in lengths], plan)

    @full_precision
    def encoded(self, sources: Sequence[Sequence[int]]) -> list[Float[np.ndarray, "length width"]]:
        states: dict[int, np.ndarray] = {}
        for members, packed in _rows(sources):
            row = np.asarray(_encode(self._shape, self._weights, packed))[0]
            states |= {m: row[packed.sentences[0] == n] for n, m in enumerate(members, 1)}
        return [states[index] for index in range(len(sources))]

    def _run(self, tasks: Sequence[Task], length: int, plan: Plan) -> None:
        """A finished sentence leaves its lane at once, and its row of the cache is filled anew."""
        most, size = plan.passes[0][0], room_for(length) + plan.spare_slots
        rows = most if len(plan.passes) == 1 else 3 * most // 2
        sources, cache = self._empty(rows, length), self._empty(rows, size)
        waiting, live = list(tasks), dict[int, tuple[Task, Slots]]()
        while waiting or live:
            if waiting and len(live) < most:
                free = [row for row in range(rows) if row not in live][: len(waiting)]
                new, waiting = waiting[: len(free)], waiting[len(free) :]
                sources = self._read(sources, [task.source for task in new], free)
                live |= {row: (task, Slots(size)) for row, task in zip(free, new, strict=True)}
            fitting = (shape for shape in plan.passes if len(live) >= _LEAST_BUSY * shape[0])
            count, width = next(fitting, plan.passes[-1])
            chosen = list(live.items())[:count]
            lanes, steering, asked = _lanes(chosen, (count, width), size)
            arguments = self._weights, self._steering, lanes, steering, sources, cache
            best, cache = _extend(self._shape, plan.choices, *arguments)
            scores, tokens = (part.tolist() for part in jax.device_get(best))
            for lane, (row, (task, _)) in enumerate(chosen):
                for place, prefix in enumerate(asked[lane]):
                    choices = list(zip(tokens[lane][place], scores[lane][place], strict=True))
                    task.search.told.setdefault(prefix, choices)
                if not task.search.advance():
                    del live[row]

    def _empty(self, rows: int, length: int) -> list[KeysAndValues]:
        inner = self._shape.heads * self._shape.head_width
        return _zeros(len(self._weights["decoder"]["layers"]), (rows, length, inner))

    def _read(
        self, held: list[KeysAndValues], sources: Sequence[Sequence[int]], rows: Sequence[int]
    ) -> list[KeysAndValues]:
        for members, packed in _rows(sources):
            new = _remember(self._shape, self._weights, _encode(self._shape, self._weights, packed))
            row_of = np.array([len(held[0][0]), *(rows[member] for member in members)], np.int32)
            held = _store(held, new, row_of[packed.sentences], packed.positions)
        return held


def _rows(sources: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], Packed]]:
    for members in share_out(list(map(len, sources)), _ENCODED_LENGTHS[1]):
        sentences = [sources[member] for member in members]
        length = next(n for n in _ENCODED_LENGTHS if n >= sum(map(len, sentences)))
        yield members, Packed(*(part[None] for part in pack(sentences, length)))


def _lanes(
    chosen: Sequence[tuple[int, tuple[Task, Slots]]], shape: tuple[int, int], size: int
) -> tuple[Lanes, Int[np.ndarray, " lanes"], list[list[tuple[int, ...]]]]:
    """Idle lanes and places write to a slot out of range, which is dropped."""
    row_of, lengths, steering = np.zeros((3, shape[0]), np.int32)
    tokens, positions = np.zeros((2, *shape), np.int32)
    slots, visible = np.full(shape, size, np.int32), np.zeros((*shape, size), bool)
    slot_positions, asked = np.zeros((shape[0], size), np.int32), []
    for lane, (row, (task, held)) in enumerate(chosen):
        row_of[lane], lengths[lane], steering[lane] = row, len(task.source), task.steering
        asked.append(held.place(task.search.wanted(shape[1]), shape[1]))
        for place, prefix in enumerate(asked[-1]):
            line = held.lines[prefix]
            tokens[lane, place], positions[lane, place] = prefix[-1], len(prefix) - 1
            slots[lane, place], visible[lane, place, line] = line[-1], True
            slot_positions[lane, line] = range(len(line))
    lanes: Any = row_of, tokens, positions, slots, visible, slot_positions, lengths
    return Lanes(*lanes), steering, asked


_encode = jax.jit(network.encode, static_argnums=0)
_remember = jax.jit(network.remember, static_argnums=0)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _zeros(layers: int, shape: tuple[int, ...]) -> list[KeysAndValues]:
    return [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(layers)]


@functools.partial(jax.jit, donate_argnums=0)
def _store(held: Any, new: Any, rows: Array, positions: Array) -> Any:
    return jax.tree.map(lambda old, part: old.at[rows, positions].set(part), held, new)


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnames="cache")
def _extend(
    shape: Architecture,
    choices: int,
    weights: Weights,
    table: Float[Array, "kinds width"],
    lanes: Lanes,
    steering: Int[Array, " lanes"],
    sources: list[KeysAndValues],
    cache: list[KeysAndValues],
) -> tuple[tuple[Array, Array], list[KeysAndValues]]:
    states, cache = network.extend(shape, weights, lanes, sources, cache, table[steering][:, None])
    logits = network.logits(weights["output"], states)
    scores, tokens = top_k(logits, choices)
    if choices > 1:  # a lone choice needs no probability
        scores -= jax.nn.logsumexp(logits, axis=-1, keepdims=True)
    return (scores, tokens), cache
