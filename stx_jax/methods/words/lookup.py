"""Draws at random among the values that share a key, for whole batches at once."""

import numpy as np
from jaxtyping import Bool, Float, Int


class Lookup:
    def __init__(
        self, keys: Int[np.ndarray, " entries"], values: Int[np.ndarray, "entries ..."]
    ) -> None:
        order = np.argsort(keys, kind="stable")
        # A last entry that no key finds gives every miss something to read.
        self._keys = keys[order]
        self._values = np.concatenate([values[order], np.zeros((1, *values.shape[1:]), np.int32)])

    def draw(
        self, keys: Int[np.ndarray, "*shape"], uniform: Float[np.ndarray, "*shape"]
    ) -> tuple[Bool[np.ndarray, "*shape"], Int[np.ndarray, "..."]]:
        """Whether each key is known, and one of its values if so."""
        first, end = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        return end > first, self._values[first + (uniform * (end - first)).astype(int)]
