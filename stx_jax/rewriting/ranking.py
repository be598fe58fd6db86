"""Orders a sentence's candidates, and picks several that are good and unlike each other."""

from collections.abc import Sequence
from typing import NamedTuple

from stx_jax.rewriting.alignment import Change

REACHED, LEANING, MISSED = range(3)
_TIER_COST = (0.0, 3.0, 100.0)  # in nats, when choosing the further rewrites


class Scored(NamedTuple):
    words: tuple[str, ...]
    changes: Sequence[Change]
    probability: float  # of the target style
    tier: int  # REACHED with the confidence asked for, merely LEANING that way, or MISSED
    rung: int  # which of the levels tried found it first
    value: float


def choose(candidates: Sequence[Scored], count: int, variety: float) -> list[Scored]:
    """The first is from the weakest level that reached the style, whatever `count` is."""
    if not candidates:
        return []
    chosen = [min(candidates, key=lambda c: (c.tier, c.rung * (c.tier == REACHED), -c.value))]
    if count == 1:
        return chosen
    grams = {candidate.words: _ngrams(candidate.words) for candidate in candidates}
    left = [candidate for candidate in candidates if candidate is not chosen[0]]

    def worth(candidate: Scored) -> float:
        own = grams[candidate.words]
        distances = [1 - len(own & grams[c.words]) / len(own | grams[c.words]) for c in chosen]
        distance = (min(distances) + sum(distances) / len(distances)) / 2
        return candidate.value - _TIER_COST[candidate.tier] + variety * distance

    while left and len(chosen) < count:
        chosen.append(max(left, key=worth))
        left.remove(chosen[-1])
    return [chosen[0], *sorted(chosen[1:], key=lambda c: (c.tier, -c.value))]


def _ngrams(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {words[i : i + size] for size in (1, 2, 3) for i in range(len(words) - size + 1)}
