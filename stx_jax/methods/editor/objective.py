"""What the editor's search maximises. docs/methods.md has it as one formula."""

import numpy as np
from jaxtyping import Float

from stx_jax.methods.editor.config import DecodeConfig
from stx_jax.methods.editor.draft import Readings
from stx_jax.methods.editor.table import PhraseTable, Substitution
from stx_jax.style.vocabulary import Vocabulary

_TOLERATED = 0.4  # nats by which a token may lean to the source style at no cost
_LITERAL_SHRINK = 4.0  # where style words have substitutes, dropping one drops its meaning
_RELUCTANCE = 4.0  # what each edit costs at level 0.5 beyond what it costs at level 1


def evidence(readings: Readings) -> Float[np.ndarray, "*rows tokens"]:
    """How far each token leans to the source style: the mean of its leaning here and anywhere.

    Context alone would excuse a second style word, which either style expects after a first.
    """
    return (readings[0] - readings[1] + readings[2]) / 2


def leftover(readings: Readings) -> Float[np.ndarray, "*rows tokens"]:
    return np.maximum(evidence(readings) - _TOLERATED, 0)


def measures(readings: Readings) -> Float[np.ndarray, "*rows 3"]:
    """Fluency in the target style, the margin over the source style, and the leftover."""
    terms = [readings[1], readings[1] - readings[0], leftover(readings)]
    return np.stack(terms, axis=-1).sum(axis=-2)


class Direction:
    """The settings that the editor finds for itself, for one pair of styles."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        table: PhraseTable,
        config: DecodeConfig,
        styles: tuple[int, int],
    ) -> None:
        self.table, self.config = table, config
        self.leaning = vocabulary.leaning(range(len(vocabulary.words)), *styles)
        # Where style words have sure substitutes, inventing others only loses content.
        self.literal = float(np.clip((table.sureness - 0.17) / 0.12, 0, 1))
        self.rarity = np.clip((-vocabulary.log_frequency.mean(axis=0) - 4) / 4, 0, 1)
        self.content = self.rarity * np.clip(1.3 - self.leaning, 0, 1)

    def value(
        self, found: Float[np.ndarray, "*rows 3"], level: float, goal: float
    ) -> Float[np.ndarray, "*rows"]:
        config = self.config
        style = config.style_weight * np.minimum(found[..., 1], goal)
        left = config.leftover_weight * (1 - self.literal) * found[..., 2]
        return found[..., 0] + level * (style - left)

    def reluctance(self, level: float) -> float:
        return _RELUCTANCE * (1 / level - 1)

    def free_cost(
        self, recovery: np.ndarray, removed: np.ndarray, added: np.ndarray, content: np.ndarray
    ) -> np.ndarray:
        """Of a fill that the model made up. `recovery` is how well it can guess what was there."""
        config = self.config
        size = config.word_cost * (1 + self.literal) * (removed + added)
        shrink = config.shrink_cost * np.maximum(removed - added, 0)
        shrink = shrink * (1 + _LITERAL_SHRINK * self.literal * (1 - self.table.removal))
        return size + shrink + config.content_cost * content - config.recovery_weight * recovery

    def table_cost(self, entry: Substitution, content: float) -> float:
        config = self.config
        doubt = config.content_cost * content + config.word_cost * abs(
            entry.end - entry.start - len(entry.ids)
        )
        odds = config.table_trust * self.literal * entry.odds
        return config.table_cost + (1 - self.literal) * doubt - entry.recovery - odds
