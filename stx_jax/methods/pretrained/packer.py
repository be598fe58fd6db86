"""Packs examples into one row of a batch."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from stx_jax.backbones.base import Base
from stx_jax.backbones.packing import PADDING, Packed, Sequences, pack
from stx_jax.contracts import Batch

_MISFITS = 4  # examples that are too long, after which a row counts as full
_SHORTEST = 8  # tokens; few examples would fit in less


class Example(NamedTuple):
    source: str
    target: str  # empty for a sentence that is only judged
    has: tuple[int, ...]  # the styles known to be in the source
    lacks: tuple[int, ...] = ()
    controls: Sequence[float] = ()  # the weight of each steering vector
    context: str = ""  # what is read with the source, and not rewritten


_Encoded = tuple[Example, Sequence[int], Sequence[int]]


@dataclasses.dataclass
class Packer:
    base: Base
    common: Int[np.ndarray, " tokens"]  # those that every softmax spans
    styles: int
    controls: int
    source_length: int
    target_length: int
    pairs_per_row: float

    def __post_init__(self) -> None:
        self._column = {token: column for column, token in enumerate(self.common.tolist())}

    def row(self, pairs: Iterator[Example], judged: Iterator[Example] | None, room: int) -> Batch:
        """Pairs may take `room` tokens of the source's side, and judged sentences the rest."""
        chosen, length = list[_Encoded](), self.target_length
        self._fill(chosen, pairs, room)
        if judged:
            self._fill(chosen, judged, self.source_length)
        sources = _one_row([source for _, source, _ in chosen], self.source_length)
        targets = [target for *_, target in chosen if target]
        labels = _one_row([target[1:] for target in targets], length).tokens
        inputs = _one_row([target[:-1] for target in targets], length)
        # The softmax is over the common tokens, and the rarer ones of this row.
        seen = dict.fromkeys([*labels, *sources.tokens])
        rare = [token for token in seen if token not in self._column][:length]
        columns = {token: len(self._column) + place for place, token in enumerate(rare)}
        has, known = np.zeros((2, self.source_length, self.styles), np.float32)
        for sentence, (example, _, _) in enumerate(chosen):
            first = int(np.argmax(sources.segments == sentence))
            has[first, example.has] = known[first, example.has + example.lacks] = 1
        steered = [example.controls for example, _, target in chosen if target]
        controls = np.array([*steered, [0] * self.controls], np.float32)  # the last is padding's
        return {
            "source": np.stack(sources, axis=-1),
            "target": np.stack(inputs, axis=-1),
            "controls": controls[inputs.segments],
            "labels": np.array([self._column.get(t, columns.get(t)) for t in labels], np.int32),
            "counted": (inputs.segments != PADDING)
            & (inputs.positions >= len(self.base.prompt) - 1),
            "rare_tokens": np.array(rare + [-1] * (length - len(rare)), np.int32),
            "has": has,
            "known": known,
        }

    def _fill(self, chosen: list[_Encoded], examples: Iterator[Example], room: int) -> None:
        base, misfits = self.base, 0

        def encoded(example: Example) -> _Encoded:
            source, target, context = base.encode([example.source, example.target, example.context])
            target_tokens = (*base.prompt, *target, base.end) * bool(target)
            return example, base.as_source(source, context), target_tokens

        # The longest of the first few goes in first, or a long one would seldom find room.
        rest = map(encoded, examples)
        first = itertools.islice(rest, math.ceil(self.pairs_per_row))
        waiting = itertools.chain(sorted(first, key=lambda new: -len(new[1])), rest)
        while misfits < _MISFITS:
            new = next(waiting)
            sources = sum(len(source) for _, source, _ in [*chosen, new])
            targets = sum(len(target[1:]) for *_, target in [*chosen, new])
            if sources <= room and targets <= self.target_length:
                chosen.append(new)
                if min(room - sources, self.target_length - targets * bool(new[2])) < _SHORTEST:
                    break
            else:
                misfits += 1


def pairs_per_row(base: Base, pairs: Iterable[Example], length: int) -> float:
    some = itertools.islice(pairs, 100)
    sizes = [max(map(len, base.encode([pair.source, pair.target]))) + 2 for pair in some]
    return max(1.0, length / float(np.mean(sizes)))


def _one_row(sequences: Sequences, length: int) -> Packed:
    return Packed(*(part[0] for part in pack(sequences, [range(len(sequences))], length)))
