"""Orders a sentence's candidates, and picks several that are good and unlike each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stx_jax.checks.protocol import Tier, Verdict
from stx_jax.contracts import Candidate
from stx_jax.text.words import TextForm

_TIER_COST = (0.0, 3.0, 100.0)  # in nats, when choosing the further rewrites


class Scored(NamedTuple):
    candidate: Candidate
    attempt: int  # which of the levels tried found it first
    value: float
    tier: Tier = Tier.REACHED
    flags: tuple[str, ...] = ()
    measures: Mapping[str, float] = {}
    is_half_done: bool = False

    def judged(self, verdict: Verdict) -> "Scored":
        return self._replace(
            value=self.value + verdict.score,
            tier=max(self.tier, verdict.tier),
            flags=tuple(dict.fromkeys(self.flags + verdict.flags)),
            measures={**self.measures, **verdict.measures},
            is_half_done=self.is_half_done or verdict.is_half_done,
        )


def surest_first(scored: Scored, misses_last: bool) -> tuple[bool, float]:
    return misses_last and scored.tier == Tier.MISSED, -scored.measures["confidence"]


def choose(found: Sequence[Scored], count: int, variety: float, form: TextForm) -> list[Scored]:
    """The first is from the weakest level that reached the style, whatever `count` is."""
    if not found:
        return []
    chosen = [min(found, key=lambda s: (s.tier, s.attempt * (s.tier == Tier.REACHED), -s.value))]
    if count == 1:
        return chosen
    grams = {s.candidate.text: _ngrams(form.words(s.candidate.text.lower())) for s in found}
    left = [scored for scored in found if scored is not chosen[0]]

    def worth(scored: Scored) -> float:
        ngrams, others = grams[scored.candidate.text], [grams[s.candidate.text] for s in chosen]
        distances = [1 - len(ngrams & other) / len(ngrams | other) for other in others]
        distance = (min(distances) + sum(distances) / len(distances)) / 2
        return scored.value - _TIER_COST[scored.tier] + variety * distance

    while left and len(chosen) < count:
        chosen.append(max(left, key=worth))
        left.remove(chosen[-1])
    return [chosen[0], *sorted(chosen[1:], key=lambda c: (c.tier, -c.value))]


def _ngrams(words: list[str]) -> set[tuple[str, ...]]:
    return {(*words[i : i + size],) for size in (1, 2, 3) for i in range(len(words) - size + 1)}
