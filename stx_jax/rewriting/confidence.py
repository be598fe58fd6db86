"""The critic's confidence in whole results, and withholding those that lack it."""

import dataclasses
from collections.abc import Sequence

from stx_jax.checks.protocol import Pair
from stx_jax.checks.review import Reviewer
from stx_jax.rewriting.results import Result, Rewrite


def with_confidence(critic: Reviewer, results: Sequence[Result], target: int) -> list[Result]:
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
        if len(best.sentences) == 1:
            only = dataclasses.replace(best.sentences[0], confidence=confidence)
            rewrite = dataclasses.replace(rewrite, sentences=(only,))
        return dataclasses.replace(result, rewrites=(rewrite,))

    return [completed(*item) for item in enumerate(results)]


def if_sure(result: Result, least: float | None, source_score: float | None) -> Result:
    if least is None or not result.rewrites[0].edits:
        return result
    if sure := tuple(r for r in result.rewrites if (r.confidence or 0) >= least):
        return dataclasses.replace(result, rewrites=sure)
    best = result.rewrites[0]
    left = (dataclasses.replace(s, text=result.source[s.start : s.end]) for s in best.sentences)
    source = Rewrite(result.source, source_score, (), 0.0, best.flags, tuple(left))
    return Result(result.source, (source,), "withheld")
