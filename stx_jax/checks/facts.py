"""Does it keep what it was told to keep?"""

from collections.abc import Sequence

from stx_jax.checks.protocol import Tier, Trial, Verdict
from stx_jax.text.edits import touches


def keeps_facts(trials: Sequence[Trial]) -> list[Verdict]:
    return [
        Verdict(Tier.BARRED)
        if any(touches(edit.start, edit.end, request.protected) for edit in candidate.edits)
        else Verdict()
        for request, candidate in trials
    ]
