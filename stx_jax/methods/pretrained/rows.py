"""Packs examples into the rows of a batch."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Int

from stx_jax.backbones.base import Base
from stx_jax.backbones.packing import PADDING, Packed, Sequences, pack
from stx_jax.contracts import Batch
from stx_jax.methods.pretrained.examples import Example, Examples

_MISFITS = 4  # examples that are too long, after which a row counts as full
_SHORTEST = 8  # tokens; few examples would fit in less
_JUDGED_SHARE = 1 / 3  # more source tokens, for sentences that are only judged


class Rows:
    """Each row is a function of the seed, its style and its number."""

    def __init__(
        self, base: Base, examples: Examples, common: Int[np.ndarray, " tokens"], length: int
    ) -> None:
        self._base, self.examples, self._length = base, examples, length
        self._column = {token: column for column, token in enumerate(common.tolist())}
        is_made = min(examples.pair_shares) < 1  # the sources of real pairs are judged anyway
        self._source_length = length + is_made * int(length * _JUDGED_SHARE)
        self._styles = len(examples.pair_shares)
        some = itertools.islice(examples.pairs(0, 0, np.random.default_rng(0)), 100)
        sizes = [max(map(len, base.encode([pair.source, pair.target]))) + 2 for pair in some]
        self.pairs_per_row = max(1.0, length / float(np.mean(sizes)))

    def row(self, seed: int, style: int, number: int) -> Batch:
        base, random = self._base, np.random.default_rng([seed, style, number])
        chosen: list[tuple[Example, Sequence[int], Sequence[int]]] = []
        start = int(number * self.pairs_per_row)
        self._fill(chosen, self.examples.pairs(style, start, random), self._length)
        if self._source_length > self._length:
            self._fill(chosen, self.examples.judged(style, random), self._source_length)
        sources = _one_row([source for _, source, _ in chosen], self._source_length)
        targets = [target for *_, target in chosen if target]
        labels = _one_row([target[1:] for target in targets], self._length).tokens
        inputs = _one_row([target[:-1] for target in targets], self._length)
        # The softmax is over the corpus's common tokens, and the rarer ones of this row.
        seen = dict.fromkeys([*labels, *sources.tokens])
        rare = [token for token in seen if token not in self._column][: self._length]
        columns = {token: len(self._column) + place for place, token in enumerate(rare)}
        has, known = np.zeros((2, self._source_length, self._styles), np.float32)
        for sentence, (example, _, _) in enumerate(chosen):
            first = int(np.argmax(sources.segments == sentence))
            has[first, example.has] = known[first, example.has + example.lacks] = 1
        return {
            "source": np.stack(sources, axis=-1),
            "target": np.stack(inputs, axis=-1),
            "labels": np.array([self._column.get(t, columns.get(t)) for t in labels], np.int32),
            "counted": (inputs.segments != PADDING) & (inputs.positions >= len(base.prompt) - 1),
            "rare_tokens": np.array(rare + [-1] * (self._length - len(rare)), np.int32),
            "has": has,
            "known": known,
        }

    def _fill(
        self,
        chosen: list[tuple[Example, Sequence[int], Sequence[int]]],
        examples: Iterator[Example],
        source_length: int,
    ) -> None:
        base, misfits = self._base, 0

        def encoded(example: Example) -> tuple[Example, Sequence[int], Sequence[int]]:
            source, target = base.encode([example.source, example.target])
            return example, base.as_source(source), (*base.prompt, *target, base.end) * bool(target)

        # The longest of the first few goes in first, or a long one would seldom find room.
        rest = map(encoded, examples)
        first = itertools.islice(rest, math.ceil(self.pairs_per_row))
        waiting = itertools.chain(sorted(first, key=lambda new: -len(new[1])), rest)
        while misfits < _MISFITS:
            new = next(waiting)
            target = new[2]
            sources = sum(len(source) for _, source, _ in [*chosen, new])
            targets = sum(len(target[1:]) for *_, target in [*chosen, new])
            if sources <= source_length and targets <= self._length:
                chosen.append(new)
                if min(source_length - sources, self._length - targets * bool(target)) < _SHORTEST:
                    break
            else:
                misfits += 1


def _one_row(sequences: Sequences, length: int) -> Packed:
    return Packed(*(part[0] for part in pack(sequences, [range(len(sequences))], length)))
