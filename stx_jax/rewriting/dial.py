"""Strength from 0 to 1, as a method's own level."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

_SATURATED = 0.005  # a level this close to the furthest that any reaches is strength 1


def level_at(
    strength: float, levels: Sequence[float], moved: Float[np.ndarray, " levels"] | None
) -> float:
    """The level that moves dev sentences `strength` of the furthest that they can be moved.

    `moved` is the gain in the target style's probability at each level, if it was measured.
    """
    if moved is None or moved.max() <= 0:
        return float(np.interp(strength, np.linspace(0, 1, len(levels)), levels))
    moved = np.maximum.accumulate(moved)
    top = int(np.argmax(moved >= moved[-1] - _SATURATED))
    wanted = strength * moved[top]
    above = int(np.argmax(moved >= wanted))
    below = max(above - 1, 0)
    return float(np.interp(wanted, moved[[below, above]], [levels[below], levels[above]]))
