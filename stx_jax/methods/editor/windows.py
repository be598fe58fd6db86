"""Judges each edit by a few tokens from where it starts, in place of the whole sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from stx_jax.methods.editor.draft import Draft, Move
from stx_jax.methods.editor.objective import Objective


class Windows(NamedTuple):
    starts: Int[np.ndarray, " rows"]
    tokens: Int[np.ndarray, "rows window"]
    leanings: Float[np.ndarray, "rows window"]
    origins: Int[np.ndarray, "rows window"]  # each token's place in the draft; -1 if it has none


def cut_windows(draft: Draft, moves: Sequence[Move], objective: Objective, rows: int) -> Windows:
    vocabulary, shape = draft.vocabulary, (rows, objective.config.window)
    windows = Windows(
        np.zeros(rows, np.int32), np.zeros(shape, np.int32), np.zeros(shape), np.full(shape, -1)
    )
    old = list(zip(draft.tokens, draft.readings[2].tolist(), range(len(draft.tokens)), strict=True))
    for row, move in enumerate(moves):
        new = [
            (token, objective.pair.leaning[word] * (place == 0), -1)
            for word in move.ids
            for place, token in enumerate(vocabulary.tokenizer.encode_word(vocabulary.words[word]))
        ]
        cells = (new + old[draft.offsets[move.end] :])[: shape[1]]
        windows.starts[row] = draft.offsets[move.start]
        for column, values in zip(windows[1:], zip(*cells, strict=True), strict=True):
            column[row, : len(cells)] = values
    return windows


def measured(
    draft: Draft,
    moves: Sequence[Move],
    windows: Windows,
    likelihood: Float[np.ndarray, "2 rows window"],
    objective: Objective,
) -> list[Move]:
    """The moves with what each changes, and with the cost of its seam."""
    count = len(moves)
    new = np.vstack([likelihood, windows.leanings[None]])[:, :count]
    origins, places = windows.origins[:count], np.arange(len(draft.tokens))
    ends = np.maximum(origins.max(axis=1) + 1, [draft.offsets[move.end] for move in moves])
    replaced = (places >= windows.starts[:count, None]) & (places < ends[:, None])
    changes = objective.measures(new) - objective.measures(draft.readings[:, None] * replaced)
    seams = objective.seam_cost((draft.readings[1, origins] - new[1]) * (origins >= 0))
    return [
        move._replace(cost=move.cost + seam, change=tuple(change))
        for move, seam, change in zip(moves, seams.tolist(), changes.tolist(), strict=True)
    ]
