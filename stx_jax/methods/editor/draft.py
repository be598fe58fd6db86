"""A sentence part of the way through its edits."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stx_jax.methods.words.vocabulary import TokenVocabulary
from stx_jax.style.word_ids import END

# Of each token: its log-probability in the source and in the target style, and its word's leaning.
Readings = Float[np.ndarray, "3 *rows tokens"]


class Move(NamedTuple):
    """Words `start` to `end` become `ids`."""

    start: int
    end: int
    ids: tuple[int, ...]
    cost: float  # what it loses of the source, in nats
    change: tuple[float, float, float] = (0.0, 0.0, 0.0)  # in fluency, margin and leftover


@dataclasses.dataclass
class Draft:
    words: tuple[str, ...]
    ids: tuple[int, ...]
    locked: tuple[bool, ...]  # protected, or already the result of an edit
    vocabulary: TokenVocabulary
    cost: float = 0.0
    moves: int = 0
    readings: Readings = dataclasses.field(init=False)  # set when the model has read it

    def __post_init__(self) -> None:
        pieces = list(map(self.vocabulary.tokenizer.encode_word, self.words))
        self.tokens = [*itertools.chain.from_iterable(pieces), END]
        self.offsets = list(itertools.accumulate(map(len, pieces), initial=0))

    def after(self, moves: Sequence[Move]) -> "Draft":
        words, ids, locked = list(self.words), list(self.ids), list(self.locked)
        for move in sorted(moves, reverse=True):
            span = slice(move.start, move.end)
            words[span] = [self.vocabulary.words[word] for word in move.ids]
            ids[span], locked[span] = move.ids, [True] * len(move.ids)
        cost, count = self.cost + sum(move.cost for move in moves), self.moves + len(moves)
        return Draft(tuple(words), tuple(ids), tuple(locked), self.vocabulary, cost, count)

    def by_token(self, values: Float[np.ndarray, " words"]) -> Float[np.ndarray, " tokens"]:
        """Each word's value at its first token."""
        spread = np.zeros(len(self.tokens))
        spread[self.offsets[:-1]] = values
        return spread

    def by_word(self, values: Float[np.ndarray, " tokens"]) -> Float[np.ndarray, " words"]:
        return np.diff(np.r_[0, np.cumsum(values)][self.offsets])
