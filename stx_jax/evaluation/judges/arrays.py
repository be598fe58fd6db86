"""Judges that are stored as arrays, their lists of words too, so that none needs pickle."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import UInt8

from stx_jax import storage


class ArrayJudge:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = dict(arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(storage.parse_arrays(path.read_bytes()))

    def save(self, path: Path) -> None:
        storage.write_bytes(path, storage.arrays_bytes(self._arrays))

    def _words(self, name: str) -> list[str]:
        return self._arrays[name].tobytes().decode().split()


def pack_words(words: Iterable[str]) -> UInt8[np.ndarray, " bytes"]:
    return np.frombuffer(" ".join(words).encode(), np.uint8)
