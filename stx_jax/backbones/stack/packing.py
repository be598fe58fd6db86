"""Lays sequences side by side in rows of fixed length, so that few shapes are compiled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

ROW = 128  # tokens; a longer sequence gets a row of a power of two to itself
BLOCK = 4  # rows in one call


class Block(NamedTuple):
    tokens: Int[np.ndarray, "rows length"]  # indices among all the sequences' tokens, end to end
    positions: Int[np.ndarray, "rows length"]
    segments: Int[np.ndarray, "rows length"]  # the sequence's number, or -1 in padding


def pack(lengths: Sequence[int], rows: int = BLOCK, whole: bool = False) -> Iterator[Block]:
    """Blocks of `rows` rows. What is left over comes a row at a time, or padded if `whole`."""
    starts = np.cumsum([0, *lengths])
    waiting: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        if length > ROW:
            yield _block([[index]], 1 << (length - 1).bit_length(), starts)
        elif length:
            waiting.setdefault(length, []).append(index)
    filled = []
    while waiting:
        row, room = [], ROW
        while length := max((length for length in waiting if length <= room), default=0):
            row.append(waiting[length].pop())
            room -= length
            if not waiting[length]:
                del waiting[length]
        filled.append(row)
    filled += [[]] * (-len(filled) % rows * whole)
    while filled:
        count = rows if len(filled) >= rows else 1
        yield _block(filled[:count], ROW, starts)
        del filled[:count]


def _block(rows: Sequence[Sequence[int]], length: int, starts: np.ndarray) -> Block:
    positions, segments = np.zeros((2, len(rows), length), np.int32)
    segments -= 1
    for row, sequences in enumerate(rows):
        column = 0
        for index in sequences:
            size = starts[index + 1] - starts[index]
            positions[row, column : column + size] = np.arange(size)
            segments[row, column : column + size] = index
            column += size
    return Block(np.where(segments < 0, 0, starts[segments] + positions), positions, segments)
