"""The last check: a critic's confidence, held down wherever a fact has changed."""

import dataclasses
from collections.abc import Sequence
from typing import Protocol

from stx_jax.checks.facts import FactCheck, names_a_fact
from stx_jax.checks.protocol import Pair, Review, Tier, Trial, Verdict

_UNFAITHFUL = 0.1  # the most confidence that a changed fact leaves
_MOST_CHARACTERS = 10_000  # in a text; no critic reads more


class AnyCritic(Protocol):
    def review(self, pairs: Sequence[Pair]) -> list[Review]: ...


@dataclasses.dataclass(frozen=True)
class Reviewer:
    styles: Sequence[str]
    facts: FactCheck
    critics: Sequence[AnyCritic]  # the least sure of them counts

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        pairs = [Pair(r.text, c.text, self.styles.index(r.target)) for r, c in trials]
        return [
            Verdict(
                Tier.BARRED if names_a_fact(flags) else Tier.REACHED,
                flags=flags,
                measures={"confidence": confidence},
            )
            for confidence, flags in self.review(pairs)
        ]

    def review(self, pairs: Sequence[Pair]) -> list[Review]:
        """A pair's review does not depend on the other pairs."""
        found = zip(pairs, *(critic.review(pairs) for critic in self.critics), strict=True)
        return [self._together(*row) for row in found]

    def _together(self, pair: Pair, *reviews: Review) -> Review:
        is_readable = all(0 < len(text.strip()) <= _MOST_CHARACTERS for text in pair[:2])
        exact = self.facts.flags(pair.source, pair.text) if is_readable else ()
        # A rule's quotation is exact, where a network's is a guess at the same fault.
        others = (f for r in reviews for f in r.flags if not (exact and names_a_fact([f])))
        flags, confidence = (*exact, *others), min(review.confidence for review in reviews)
        most = _UNFAITHFUL if names_a_fact(flags) else 1.0
        return Review(min(confidence, most), tuple(dict.fromkeys(flags)))
