"""Is it in the target style? By the run's own classifier."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from stx_jax.checks.protocol import OFF_STYLE, Tier, Trial, Verdict
from stx_jax.config import RewriteConfig
from stx_jax.style.classifier import NgramClassifier, log_odds

_MORE_SO = 1.0  # nats by which an intensified sentence must outdo its source


@dataclasses.dataclass(frozen=True)
class StyleCheck:
    classifier: NgramClassifier
    config: RewriteConfig
    only_towards: bool = False  # a miss must at least be nearer the target than its source is

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        texts = [text for request, candidate in trials for text in (request.text, candidate.text)]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        logits = self.classifier.logits(list(rows))
        odds = np.stack([log_odds(logits, style) for style in range(logits.shape[1])], 1).tolist()
        winners, verdicts = logits.argmax(axis=1).tolist(), []
        for request, candidate in trials:
            row, target = rows[candidate.text], request.target
            before, after = odds[rows[request.text]][target], odds[row][target]
            goal = math.log(self.config.confidence / (1 - self.config.confidence))
            if intensifies := request.source == target:
                goal = max(goal, before + _MORE_SO)
            tier = Tier.LEANING if winners[row] == target else Tier.MISSED
            tier = Tier.REACHED if after >= goal else tier
            if after <= before and (intensifies or (self.only_towards and tier == Tier.MISSED)):
                tier = Tier.BARRED
            score = self.config.style_weight * min(after, goal + 1)
            flags = (OFF_STYLE,) * (tier == Tier.MISSED)
            verdicts.append(Verdict(tier, score, flags, {"style_score": _sigmoid(after)}))
        return verdicts


def _sigmoid(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
