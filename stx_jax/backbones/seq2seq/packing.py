"""Lays sentences end to end in rows of one length, so that next to nothing is padding."""

from collections.abc import Sequence

import numpy as np

from stx_jax.backbones.seq2seq.network import Packed

_OPEN_ROWS = 16


def share_out(sizes: Sequence[int], room: int) -> list[list[int]]:
    """The items of each row, by first fit among the latest rows. One too large gets its own."""
    rows: list[list[int]] = []
    for item, size in enumerate(sizes):
        fitting = (row for row in rows[-_OPEN_ROWS:] if sum(sizes[i] for i in row) + size <= room)
        if row := next(fitting, None):
            row.append(item)
        else:
            rows.append([item])
    return rows


def pack(sentences: Sequence[Sequence[int]], length: int) -> Packed:
    """One row, without its first axis."""
    row, start = np.zeros((3, length), np.int32), 0
    for number, tokens in enumerate(sentences, 1):
        end = start + len(tokens)
        row[:, start:end] = tokens, range(len(tokens)), [number] * len(tokens)
        start = end
    return Packed(*row)
