"""Lists of words as arrays of bytes, so that judges are stored without pickle."""

from collections.abc import Iterable

import numpy as np
from jaxtyping import UInt8


def pack_words(words: Iterable[str]) -> UInt8[np.ndarray, " bytes"]:
    return np.frombuffer(" ".join(words).encode(), np.uint8)


def unpack_words(packed: UInt8[np.ndarray, " bytes"]) -> list[str]:
    return packed.tobytes().decode().split()
