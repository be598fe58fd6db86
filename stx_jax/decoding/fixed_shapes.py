"""Runs a compiled function over rows of any number and length, with a fixed set of shapes.

A row's shape depends on that row alone, so its result never depends on its neighbours.
"""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from stx_jax import mesh

LENGTHS = (24, 56, 192)
FINE_LENGTHS = (8, 12, 16, *LENGTHS)  # for what compiles quickly and works on all its padding
MAX_TOKENS = 180  # leaves room for special tokens and for a rewrite that grows
_AHEAD = 16  # batches; from 32 on, starting one waits, and the caller's work no longer overlaps
Row = Mapping[str, Any]  # lists are padded with zeros; numbers and arrays are stacked as they are


def map_rows(
    function: Callable[[dict[str, Any]], Any],
    rows: Sequence[Row],
    batch_size: int,
    lengths: Sequence[int] = LENGTHS,
    room: int = 0,
) -> list[Any]:
    """Each row's slice of the result. Longer rows go in smaller batches, over all local devices."""
    results = dict(stream_rows(function, rows, batch_size, lengths, room))
    return [results[index] for index in range(len(rows))]


def stream_rows(
    function: Callable[[dict[str, Any]], Any],
    rows: Sequence[Row],
    batch_size: int,
    lengths: Sequence[int] = LENGTHS,
    room: int = 0,
) -> Iterator[tuple[int, Any]]:
    """The same with each row's index, as each batch ends and while the later ones run."""
    sharding = mesh.split_on(mesh.local_mesh(), 0)
    devices = len(sharding.device_set)
    needed = [room + max(len(v) for v in row.values() if isinstance(v, list)) for row in rows]
    by_length = collections.defaultdict(list)
    # Shortest first: a search runs until the last row of its batch has ended.
    for index in sorted(range(len(rows)), key=needed.__getitem__):
        by_length[next(length for length in lengths if length >= needed[index])].append(index)

    pending: collections.deque[tuple[list[int], Any]] = collections.deque()
    for length, indices in by_length.items():
        size = devices * max(1, min(batch_size, batch_size * LENGTHS[0] // length) // devices)
        for start in range(0, len(indices), size):
            chosen = indices[start : start + size]
            filled = [rows[index] for index in chosen + chosen[:1] * (size - len(chosen))]
            batch = {name: _stack([row[name] for row in filled], length) for name in filled[0]}
            # JAX copies host arrays to a lone device faster than device_put does.
            batch = jax.device_put(batch, sharding) if devices > 1 else batch
            pending.append((chosen, mesh.full_precision(function)(batch)))
            if len(pending) > _AHEAD:
                yield from _by_row(*pending.popleft())
    for chosen, output in pending:
        yield from _by_row(chosen, output)


def _by_row(chosen: Sequence[int], output: Any) -> Iterator[tuple[int, Any]]:
    leaves, structure = jax.tree.flatten(jax.device_get(output))
    for place, index in enumerate(chosen):
        yield index, jax.tree.unflatten(structure, [leaf[place] for leaf in leaves])


def _stack(values: list[Any], length: int) -> np.ndarray:
    if not isinstance(values[0], list):
        return np.array(values)
    return np.array([value + [0] * (length - len(value)) for value in values], np.int32)
