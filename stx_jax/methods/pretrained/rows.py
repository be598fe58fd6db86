"""The rows of a corpus's batches."""

import numpy as np
from jaxtyping import Int

from stx_jax.backbones.base import Base
from stx_jax.contracts import Batch
from stx_jax.methods.pretrained.examples import Examples
from stx_jax.methods.pretrained.packer import Packer, pairs_per_row

_JUDGED_SHARE = 1 / 3  # more source tokens, for sentences that are only judged


class Rows:
    """Each row is a function of the seed, its style and its number."""

    def __init__(
        self, base: Base, examples: Examples, common: Int[np.ndarray, " tokens"], length: int
    ) -> None:
        self.examples, styles = examples, len(examples.pair_shares)
        self._is_made = min(examples.pair_shares) < 1  # the sources of real pairs are judged anyway
        source_length = length + self._is_made * int(length * _JUDGED_SHARE)
        some = examples.pairs(0, 0, np.random.default_rng(0))
        self.pairs_per_row = pairs_per_row(base, some, length)
        shape = source_length, length, self.pairs_per_row
        self._packer = Packer(base, common, styles, styles, *shape)

    def row(self, seed: int, style: int, number: int) -> Batch:
        packer, random = self._packer, np.random.default_rng([seed, style, number])
        controls = np.eye(packer.styles)[style].tolist()
        pairs = self.examples.pairs(style, int(number * self.pairs_per_row), random)
        judged = self.examples.judged(style, random) if self._is_made else None
        steered = (pair._replace(controls=controls) for pair in pairs)
        return packer.row(steered, judged, packer.target_length)
