"""Batches by length bucket. Each is a function of the seed and the step alone."""

import dataclasses
import functools
import itertools
from typing import Protocol

import numpy as np
from jaxtyping import Float, Int

from stx_jax.config import BUCKET_SAVING

_CYCLE = 20  # dispatches in which each bucket gets its share
_SMALLEST_SHARE = 0.08  # of each style in each bucket, or its few sentences would be overlearnt
_UNCROPPED = 0.98  # the longest sentences are cropped, so that they don't set the padding
_NOISE, _BUCKETS, _ORDER = range(3)  # separate random streams


class Sentences(Protocol):
    @property
    def style_offsets(self) -> Int[np.ndarray, " styles+1"]: ...


@dataclasses.dataclass(frozen=True)
class Sample:
    """One host's rows of a batch, with the randomness to add noise to them."""

    rows: Int[np.ndarray, "styles rows"]  # their numbers in the training text
    length: int  # of the bucket; the few rows that are longer must be cropped
    generator: np.random.Generator
    global_rows: int
    host_rows: slice
    step: int

    def uniform(self, width: int) -> Float[np.ndarray, "styles rows width"]:
        """Drawn for the global batch, so that a row's noise is the same on any number of hosts."""
        shape = (len(self.rows), self.global_rows, width)
        return self.generator.random(shape, np.float32)[:, self.host_rows]


class Sampler:
    """Gives every style the same number of rows, and goes through each without replacement."""

    def __init__(
        self,
        text: Sentences,
        lengths: Int[np.ndarray, " sentences"],  # a sentence of length 0 is left out
        rows_per_style: int,
        seed: int,
        steps_per_dispatch: int = 1,
        buckets: int = 3,
        bucket_saving: float = BUCKET_SAVING,
    ) -> None:
        self.rows_per_style, self._seed, self._group = rows_per_style, seed, steps_per_dispatch
        by_style = np.split(np.arange(len(lengths)), text.style_offsets[1:-1])
        by_style = [rows[lengths[rows] > 0] for rows in by_style]
        self.lengths = choose_buckets([lengths[rows] for rows in by_style], buckets, bucket_saving)
        bucket_of = np.searchsorted(self.lengths[:-1], lengths)
        self._members = [
            [sentences[bucket_of[sentences] == bucket] for sentences in by_style]
            for bucket in range(len(self.lengths))
        ]
        shares = [
            np.mean([len(m) / len(s) for m, s in zip(members, by_style, strict=True)])
            for members in self._members
        ]
        self._turns = np.maximum(1, np.round(np.array(shares) * _CYCLE).astype(int))
        self.cycle = int(self._turns.sum())
        self.steps_per_epoch = max(
            1, int(np.count_nonzero(lengths)) // (rows_per_style * len(by_style))
        )
        self._order = functools.lru_cache(2 * len(by_style) * len(shares))(self._shuffle)

    def bucket(self, step: int) -> tuple[int, int]:
        """The step's bucket, and how many earlier steps used it."""
        dispatch, in_dispatch = divmod(step, self._group)
        cycle, turn = divmod(dispatch, self.cycle)
        buckets = np.repeat(np.arange(len(self._turns)), self._turns)
        np.random.default_rng([self._seed, _BUCKETS, cycle]).shuffle(buckets)
        bucket = int(buckets[turn])
        dispatches = cycle * self._turns[bucket] + np.sum(buckets[:turn] == bucket)
        return bucket, int(dispatches) * self._group + in_dispatch

    def sample(self, step: int, rows: slice = slice(None)) -> Sample:
        bucket, used = self.bucket(step)
        places = (used * self.rows_per_style + np.arange(self.rows_per_style))[rows]
        sentences = np.empty((len(self._members[bucket]), len(places)), np.int64)
        for style, members in enumerate(self._members[bucket]):
            epochs, positions = np.divmod(places, len(members))
            for epoch in np.unique(epochs).tolist():
                order = self._order(bucket, style, epoch)
                sentences[style, epochs == epoch] = order[positions[epochs == epoch]]
        generator = np.random.default_rng([self._seed, _NOISE, step])
        return Sample(sentences, self.lengths[bucket], generator, self.rows_per_style, rows, step)

    def _shuffle(self, bucket: int, style: int, epoch: int) -> Int[np.ndarray, " members"]:
        generator = np.random.default_rng([self._seed, _ORDER, bucket, style, epoch])
        return generator.permutation(self._members[bucket][style])


def choose_buckets(
    lengths_by_style: list[Int[np.ndarray, " _"]], most: int, saving: float = BUCKET_SAVING
) -> tuple[int, ...]:
    """Up to `most` lengths, among the corpus's quantiles, that waste the least on padding."""
    longest = max(int(np.ceil(np.quantile(lengths, _UNCROPPED))) for lengths in lengths_by_style)
    share_within = np.stack(
        [
            np.cumsum(np.bincount(np.minimum(lengths, longest), minlength=longest + 1))
            / len(lengths)
            for lengths in lengths_by_style
        ]
    )

    def cost(limits: tuple[int, ...]) -> float:
        shares = np.diff(share_within[:, [0, *limits]], axis=1)
        if shares.min() < _SMALLEST_SHARE:
            return np.inf
        return float(shares.mean(axis=0) @ limits) + saving * len(limits)

    cuts = sorted(set(np.searchsorted(share_within.mean(axis=0), np.arange(1, 20) / 20).tolist()))
    options = [
        (*some, longest) for count in range(most) for some in itertools.combinations(cuts, count)
    ]
    return min(options, key=cost)
