"""The one way in which style is scored: on text, with a logit for each style."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Float


class StyleScorer(Protocol):
    def logits(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]: ...

    def odds(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        """The log-odds of each style. Unless this is overridden, styles exclude each other."""
        logits = self.logits(texts)
        return np.stack([log_odds(logits, style) for style in range(logits.shape[1])], axis=1)

    def probabilities(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        return np.exp(-np.logaddexp(0, -self.odds(texts)))


class Judge(NamedTuple):
    """A writer's own sense of style. Each logit says whether a style is anywhere in the text."""

    scorer: StyleScorer
    weight: Callable[[float], float] = lambda level: 1.0  # in the ranking
    again: bool = False  # a half-done rewrite goes back to the writer as a `draft`


def log_odds(logits: Float[np.ndarray, "*rows styles"], style: int) -> Float[np.ndarray, "*rows"]:
    """Of one style against all the others."""
    return logits[..., style] - np.logaddexp.reduce(np.delete(logits, style, axis=-1), axis=-1)
