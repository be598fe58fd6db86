"""Scores as per-line statistics summed afterwards, which makes resampling them cheap."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float
from scipy import special

RESAMPLES = 1000
Sums = Float[np.ndarray, " statistics"]
Resampled = Float[np.ndarray, " resamples"]


@dataclasses.dataclass(frozen=True)
class Measure:
    rows: Float[np.ndarray, "lines statistics"]
    reduce: Callable[[Sums], float]

    def value(self, lines: slice = slice(None)) -> float | None:
        """The score of some lines, or None if they have nothing to be scored by."""
        sums = self.rows[lines].sum(axis=0)
        return self.reduce(sums) if sums.any() else None

    @functools.cached_property
    def resampled(self) -> Resampled:
        """The score of each resample. Equally long measures get the same ones, so they pair."""
        sums = _draws(len(self.rows)).astype(np.float32) @ self.rows.astype(np.float32)
        return np.array([self.reduce(row) if row.any() else np.nan for row in sums.astype(float)])


def percentage(values: Sequence[float] | np.ndarray, counts: np.ndarray | None = None) -> Measure:
    """100 times the mean of `values`, each of which sums `counts` items (by default one)."""
    counts = np.ones(len(values)) if counts is None else counts
    return Measure(np.column_stack([values, counts]), lambda sums: float(100 * sums[0] / sums[1]))


def perplexity(nats_and_lengths: Float[np.ndarray, "lines 2"]) -> Measure:
    return Measure(nats_and_lengths, lambda sums: float(np.exp(sums[0] / sums[1])))


def seed_error(values: Sequence[float]) -> Resampled:
    """Draws of how far the mean of these runs is from that of all seeds: Student's t.

    Resampling three seeds would miss most of that. Each system gets draws of its own.
    """
    if len(values) < 2:
        return np.zeros(RESAMPLES)
    generator = np.random.default_rng(np.sort(np.array(values, np.float32)).view(np.uint32))
    shares = generator.permutation(RESAMPLES) + 0.5
    spread = np.std(values, ddof=1) / len(values) ** 0.5
    return spread * special.stdtrit(len(values) - 1, shares / RESAMPLES)


def interval(resampled: Resampled) -> list[float]:
    """The central 95%."""
    return np.nanpercentile(resampled, [2.5, 97.5]).tolist()


def paired_p_value(difference: float, resampled: Resampled) -> float:
    """Two-sided: how often resampled differences, centred on zero, are as large as the real one."""
    as_large = np.abs(resampled - difference) >= abs(difference) - 1e-9
    return float((as_large.sum() + 1) / (len(resampled) + 1))


@functools.lru_cache(maxsize=2)
def _draws(lines: int) -> np.ndarray:
    """How often each resample draws each line."""
    generator = np.random.default_rng(0)
    return np.stack(
        [
            np.bincount(generator.integers(lines, size=lines), minlength=lines).astype(np.uint8)
            for _ in range(RESAMPLES)
        ]
    )
