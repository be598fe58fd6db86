"""Is a rewrite in the target style, and in no other?"""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from stx_jax.checks.protocol import OFF_STYLE, Tier, Trial, Verdict
from stx_jax.config import RewriteConfig
from stx_jax.style.scorer import Judge, StyleScorer

_MORE_SO = 1.0  # nats by which an intensified sentence must outdo its source
_STRONGER = 0.06  # the same, as a strength
_HALF_DONE = 0.3  # the chance that another style is still there


@dataclasses.dataclass(frozen=True)
class StyleCheck:
    scorer: StyleScorer
    styles: Sequence[str]
    config: RewriteConfig
    only_towards: bool = False  # a miss must at least be nearer the target than its source is
    # A scorer is as sure of "good" as of "superb", so a writer's own grades come first.
    degrees: Callable[[Sequence[str]], Float[np.ndarray, "texts styles"] | None] = lambda _: None

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        texts = [text for request, candidate in trials for text in (request.text, candidate.text)]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        found = self.scorer.odds(list(rows))
        odds, winners, verdicts = found.tolist(), found.argmax(axis=1).tolist(), []
        degrees = self.degrees(list(rows)) if any(r.source == r.target for r, _ in trials) else None
        for request, candidate in trials:
            row, target = rows[candidate.text], self.styles.index(request.target)
            before, after = odds[rows[request.text]][target], odds[row][target]
            goal = math.log(self.config.confidence / (1 - self.config.confidence))
            is_graded = request.source == request.target and degrees is not None
            if intensifies := request.source == request.target and not is_graded:
                goal = max(goal, before + _MORE_SO)
            tier = Tier.LEANING if winners[row] == target else Tier.MISSED
            tier = Tier.REACHED if after >= goal else tier
            if after <= before and (intensifies or (self.only_towards and tier == Tier.MISSED)):
                tier = Tier.BARRED
            if is_graded and degrees is not None:
                gain = degrees[row, target] - degrees[rows[request.text], target]
                tier = tier if gain >= _STRONGER else Tier.BARRED
            score = self.config.style_weight * min(after, goal + 1)
            flags = (OFF_STYLE,) * (tier == Tier.MISSED)
            chance = 0.5 + 0.5 * math.tanh(after / 2)
            verdicts.append(Verdict(tier, score, flags, {"style_score": chance}))
        return verdicts


@dataclasses.dataclass(frozen=True)
class PurityCheck:
    """Favours a rewrite that has the target style in it, and nothing left of another."""

    judge: Judge
    styles: Sequence[str]

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        logits, verdicts = self.judge.scorer.logits([each.text for _, each in trials]), []
        for (request, _), odds in zip(trials, logits, strict=True):
            target = self.styles.index(request.target)
            has_target = -np.logaddexp(0, -odds[target])
            has_no_other = -np.logaddexp(0, np.delete(odds, target)).sum()
            score = self.judge.weight(request.level) * float(has_target + has_no_other)
            is_half_done = self.judge.again and request.level >= 0
            is_half_done &= bool(has_no_other < math.log1p(-_HALF_DONE))
            verdicts.append(Verdict(score=score, is_half_done=is_half_done))
        return verdicts
