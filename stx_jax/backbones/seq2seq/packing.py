"""Lays sentences end to end in rows of one length, so that next to nothing is padding."""

from collections.abc import Sequence

import numpy as np

from stx_jax.backbones.seq2seq.network import Packed

_OPEN_ROWS = 16


def share_out(sizes: Sequence[Sequence[int]], room: Sequence[int]) -> list[list[int]]:
    """The items of each row, by first fit among the latest rows. A size may have several parts."""
    rows: list[list[int]] = []
    left: list[list[int]] = []
    for item, size in enumerate(sizes):
        for row in range(max(0, len(rows) - _OPEN_ROWS), len(rows) + 1):
            if row == len(rows):
                rows.append([])
                left.append(list(room))
            elif any(need > have for need, have in zip(size, left[row], strict=True)):
                continue
            rows[row].append(item)
            left[row] = [have - need for need, have in zip(size, left[row], strict=True)]
            break
    return rows


def pack(sentences: Sequence[Sequence[int]], length: int) -> Packed:
    """One row, without its first axis."""
    row, start = np.zeros((3, length), np.int32), 0
    for number, tokens in enumerate(sentences, 1):
        end = start + len(tokens)
        row[:, start:end] = tokens, range(len(tokens)), [number] * len(tokens)
        start = end
    return Packed(*row)
