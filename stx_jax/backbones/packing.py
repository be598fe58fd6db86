"""Lays sequences end to end in rows of a few lengths, so that little is padding or compiled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

PADDING = -1
Sequences = Sequence[Sequence[int]]


class Packed(NamedTuple):
    tokens: Int[Any, "rows length"]
    positions: Int[Any, "rows length"]
    segments: Int[Any, "rows length"]  # the sequence's index, or PADDING

    def mask(self, keys: "Packed") -> Bool[Any, "rows length keys"]:
        return self.segments[:, :, None] == keys.segments[:, None]


def fill_rows(lengths: Sequence[int], room: int) -> list[list[int]]:
    """Each row's sequences, the longest that fits first. One too long gets a row to itself."""
    rows = [[index] for index, length in enumerate(lengths) if length > room]
    waiting: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        if 0 < length <= room:
            waiting.setdefault(length, []).append(index)
    while waiting:
        row, left = [], room
        while length := max((length for length in waiting if length <= left), default=0):
            row.append(waiting[length].pop())
            left -= length
            if not waiting[length]:
                del waiting[length]
        rows.append(row)
    return rows


def pack(sequences: Sequences, rows: Sequence[Sequence[int]], length: int) -> Packed:
    """`rows` holds indices of `sequences`."""
    packed = np.zeros((3, len(rows), length), np.int32)
    packed[2] = PADDING
    for row, indices in enumerate(rows):
        start = 0
        for index in indices:
            size = len(sequences[index])
            packed[:, row, start : start + size] = sequences[index], range(size), [index] * size
            start += size
    return Packed(*packed)


def row_length(tokens: int, shortest: int) -> int:
    """The power of two that holds them."""
    return max(shortest, 1 << (tokens - 1).bit_length())


def batches(
    sequences: Sequences, room: int, batch_size: int = 1, shortest: int = 0
) -> Iterator[Packed]:
    """Rows that are too long or left over come singly."""
    rows = fill_rows(list(map(len, sequences)), room)
    while rows:
        used = sum(len(sequences[index]) for index in rows[0])
        is_batch = batch_size > 1 and used <= room and len(rows) >= batch_size
        count, length = (batch_size, room) if is_batch else (1, row_length(used, shortest or room))
        yield pack(sequences, rows[:count], length)
        del rows[:count]


def per_sequence(function: Callable[[Packed], Any], packed: Iterable[Packed]) -> list[np.ndarray]:
    """Sorts what `function` gives for each token by sequence. Empty sequences are left out."""
    found: dict[int, np.ndarray] = {}
    for batch in packed:
        values, segments = np.asarray(function(batch)), batch.segments
        found |= {index: values[segments == index] for index in set(segments.flat) - {PADDING}}
    return [found[index] for index in sorted(found)]
