"""Has the critic choose among a sentence's candidates.

A review costs more than a candidate, so only a doubtful sentence gets more than one.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

from stx_jax.checks.critic.critic import Critic
from stx_jax.checks.critic.signals import Pair
from stx_jax.checks.protocol import Tier, Verdict
from stx_jax.contracts import Request
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.results import Result

Found = Sequence[Sequence[Scored]]  # for each request
# Above this, a surer candidate is more often one that fools the critic than a better one.
_SURE = 0.55


def ranked_by_critic(
    critic: Critic,
    requests: Sequence[Request],
    found: Found,
    rank: Callable[[Found, int], Found],
    most: int,
) -> list[list[Scored]]:
    """Each request's surest rewrites, of the `most` or so that `rank` favours."""
    reviewed: list[dict[str, Scored]] = [{} for _ in requests]

    def review(shortlists: Mapping[int, Sequence[Scored]]) -> None:
        fresh = [
            (row, scored)
            for row, shortlist in shortlists.items()
            for scored in shortlist
            if scored.candidate.text not in reviewed[row]
        ]
        pairs = [Pair(requests[r].text, s.candidate.text, requests[r].target) for r, s in fresh]
        for (row, scored), (confidence, flags) in zip(fresh, critic.review(pairs), strict=True):
            verdict = Verdict(flags=flags, measures={"confidence": confidence})
            reviewed[row][scored.candidate.text] = scored.judged(verdict)

    def is_doubtful(row: int) -> bool:
        own = reviewed[row].values()
        return 0 < len(own) < most and max(s.measures["confidence"] for s in own) < _SURE

    review({row: rank([found[row]], request.count)[0] for row, request in enumerate(requests)})
    review({row: rank([own], most)[0] for row, own in enumerate(found) if is_doubtful(row)})
    return [
        sorted(own.values(), key=_surest_first)[: request.count]
        for own, request in zip(reviewed, requests, strict=True)
    ]


def with_confidence(critic: Critic, results: Sequence[Result], target: int) -> list[Result]:
    """For those too that no method rewrote. One left as it was is unsound, unless in style."""
    pairs = {
        row: Pair(result.source, best.text, target)
        for row, result in enumerate(results)
        if (best := result.rewrites[0]).confidence is None
        and (best.edits or result.status == "already_in_style")
    }
    reviews = dict(zip(pairs, critic.review(list(pairs.values())), strict=True))

    def completed(row: int, result: Result) -> Result:
        if result.rewrites[0].confidence is not None:
            return result
        best, (confidence, flags) = result.rewrites[0], reviews.get(row, (0.0, ()))
        doubts = flags if best.edits or confidence < 0.5 else ()  # being unchanged is no fault
        rewrite = dataclasses.replace(best, confidence=confidence, flags=best.flags + doubts)
        return dataclasses.replace(result, rewrites=(rewrite,))

    return [completed(*item) for item in enumerate(results)]


def _surest_first(scored: Scored) -> tuple[bool, float]:
    return scored.tier == Tier.MISSED, -scored.measures["confidence"]
