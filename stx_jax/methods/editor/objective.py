"""What the editor's search maximises. docs/research/methods.md has it as one formula."""

import dataclasses

import numpy as np
from jaxtyping import Float

from stx_jax.methods.editor.config import DecodeConfig
from stx_jax.methods.editor.draft import Draft, Readings
from stx_jax.methods.editor.table import StylePair, Substitution

Measures = Float[np.ndarray, "*rows 3"]  # fluency, margin and leftover


def evidence(readings: Readings) -> Float[np.ndarray, "*rows tokens"]:
    """How far each token leans to the source style: the mean of its leaning here and anywhere.

    Context alone would excuse a second style word, which either style expects after a first.
    """
    return (readings[0] - readings[1] + readings[2]) / 2


@dataclasses.dataclass(frozen=True)
class Objective:
    config: DecodeConfig
    pair: StylePair
    source: tuple[str, ...]
    level: float
    head_start: float = 0.0  # the margin that a sentence to be intensified has already

    @property
    def goal(self) -> float:
        return self.config.goal * self.level + self.head_start

    @property
    def reluctance(self) -> float:
        return self.config.reluctance * (1 / self.level - 1)

    def leftover(self, readings: Readings) -> Float[np.ndarray, "*rows tokens"]:
        return np.maximum(evidence(readings) - self.config.tolerance, 0)

    def measures(self, readings: Readings) -> Measures:
        terms = [readings[1], readings[1] - readings[0], self.leftover(readings)]
        return np.stack(terms, axis=-1).sum(axis=-2)

    def value(self, found: Measures) -> Float[np.ndarray, "*rows"]:
        style = self.config.style_weight * np.minimum(found[..., 1], self.goal)
        left = self.config.leftover_weight * (1 - self.pair.literal) * found[..., 2]
        return found[..., 0] + self.level * (style - left)

    def worth(self, draft: Draft) -> float:
        """The whole formula. Edits made side by side often agree, as in "rude and rude"."""
        repeats = max(0, _repeats(draft.words) - _repeats(self.source))
        cost = draft.cost + self.config.repeat_cost * repeats
        value = float(self.value(self.measures(draft.readings)))
        return value - cost - draft.moves * self.reluctance

    def gains(
        self, now: Measures, changes: Measures, costs: Float[np.ndarray, "*rows"]
    ) -> Float[np.ndarray, "*rows"]:
        """What each of several edits would add to the worth."""
        return self.value(now + changes) - self.value(now) - costs - self.reluctance

    def free_cost(
        self, recovery: np.ndarray, removed: np.ndarray, added: np.ndarray, content: np.ndarray
    ) -> np.ndarray:
        """Of a fill that the model made up. `recovery` is how well it can guess what was there."""
        config, literal = self.config, self.pair.literal
        size = config.word_cost * (1 + literal) * (removed + added)
        shrink = config.shrink_cost * np.maximum(removed - added, 0)
        shrink = shrink * (1 + config.literal_shrink * literal * (1 - self.pair.table.removal))
        return size + shrink + config.content_cost * content - config.recovery_weight * recovery

    def table_cost(self, entry: Substitution, content: float) -> float:
        config, growth = self.config, abs(entry.end - entry.start - len(entry.ids))
        doubt = config.content_cost * content + config.word_cost * growth
        odds = config.table_trust * self.pair.literal * entry.odds
        return config.table_cost + (1 - self.pair.literal) * doubt - entry.recovery - odds

    def seam_cost(self, lost: Float[np.ndarray, "edits kept"]) -> Float[np.ndarray, " edits"]:
        """Broken grammar shows as kept tokens that an edit makes less likely.

        In the sentence's whole likelihood a common fill can pay for that, so it is charged again.
        """
        return self.config.seam_weight * np.maximum(lost - self.config.seam_slack, 0).sum(axis=1)


def _repeats(words: tuple[str, ...]) -> int:
    return sum(word.isalpha() and word in words[max(0, i - 2) : i] for i, word in enumerate(words))
