"""Asks a method for candidates, at rising levels, until each sentence reaches its style."""

import dataclasses
from collections.abc import Callable, Sequence

from stx_jax.checks.protocol import Check, Tier, Trial
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.ranking import Scored

Generate = Callable[[Sequence[Request]], list[list[Candidate]]]
_CHOICE = 3  # candidates wanted for each further rewrite


def search(
    generate: Generate,
    checks: Sequence[Check],
    config: RewriteConfig,
    requests: Sequence[Request],
    levels: Sequence[float],
) -> list[list[Scored]]:
    """Each request's distinct candidates that no check bars, in the order they were found."""
    found: list[dict[str, Scored]] = [{} for _ in requests]

    def has_enough(row: int) -> bool:
        wanted = 1 + (requests[row].count - 1) * (_CHOICE if config.rank else 1)
        return sum(scored.tier == Tier.REACHED for scored in found[row].values()) >= wanted

    for attempt, level in enumerate(levels):
        rows = [row for row in range(len(requests)) if not has_enough(row)]
        asked = [dataclasses.replace(requests[row], level=level) for row in rows]
        trials: dict[tuple[int, str], Trial] = {}
        for row, request, candidates in zip(rows, asked, generate(asked), strict=True):
            for candidate in candidates if config.rank else candidates[: request.count]:
                if candidate.edits and candidate.text not in found[row]:
                    trials.setdefault((row, candidate.text), (request, candidate))
        verdicts = zip(*(check(list(trials.values())) for check in checks), strict=True)
        for ((row, text), (_, candidate)), own in zip(trials.items(), verdicts, strict=True):
            scored = Scored(candidate, attempt, candidate.score).judged(*own)
            value = scored.value - config.change_cost * candidate.size
            if scored.tier != Tier.BARRED:
                found[row][text] = scored._replace(value=value if config.rank else candidate.score)
    return [list(own.values()) for own in found]


def may_abstain(generate: Generate) -> Generate:
    """Where a method's favourite is the source itself, its other candidates are not wanted."""
    return lambda requests: [own if own and own[0].edits else [] for own in generate(requests)]
