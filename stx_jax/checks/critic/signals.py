"""Everything that the critic measures of a pair."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from stx_jax.backbones.linear import Weights
from stx_jax.checks.critic import meaning, seams
from stx_jax.checks.critic.reading import Reader, Reading, Scale, compared
from stx_jax.checks.critic.style_head import style_logits
from stx_jax.checks.protocol import Pair
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.scorer import log_odds
from stx_jax.style.vocabulary import Vocabulary

_SURE = 4.0  # nats, past which odds say no more


@dataclasses.dataclass(frozen=True)
class SignalMeter:
    reader: Reader
    scale: Scale
    head: Weights
    vocabulary: Vocabulary
    classifier: NgramClassifier

    def measure(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        """Of pairs that the reader can read."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair[:2]))
        read = [self.scale.applied(reading) for reading in self.reader.read(texts)]
        held = style_logits(self.head, [reading.states for reading in read])
        rows = [[texts.index(text) for text in pair[:2]] for pair in pairs]
        sides = [compared(read[first], read[second]) for first, second in rows]
        nats, found = seams.surprisals(self.reader, [side for two in sides for side in two]), []
        for index, (pair, (source, rewrite)) in enumerate(zip(pairs, sides, strict=True)):
            logits = held[rows[index]]
            others = np.where(np.arange(logits.shape[1]) == pair.target, -np.inf, logits[0])
            styles = int(others.argmax()), pair.target
            surprisals = nats[2 * index : 2 * index + 2]
            found.append(
                seams.grammar_signals(source, rewrite, surprisals, self.vocabulary)
                | meaning.meaning_signals(source, rewrite, styles, self.vocabulary)
                | self._style_signals(rewrite, logits, *styles)
                | {"facts": 2 * meaning.changes_a_fact(*pair[:2], styles, self.vocabulary)}
                | {"unchanged": source.words == rewrite.words}
            )
        return found

    def _style_signals(
        self, rewrite: Reading, held: Float[np.ndarray, "2 styles"], source: int, target: int
    ) -> dict[str, float]:
        ids = self.vocabulary.ids(rewrite.words)
        (classified,) = self.classifier.logits([" ".join(rewrite.words)])
        nats = {
            "in_target": held[1, target],
            "in_other": np.delete(held[1], target).max(),
            "source_in_target": held[0, target],
            "source_in_other": held[0, source],
            "classifier": log_odds(classified, target) / 2,
            "word_left": self.vocabulary.leaning(ids, source, target).max(),
        }
        return {name: 2 * np.clip(value / _SURE, -1, 1) for name, value in nats.items()}
