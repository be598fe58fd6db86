"""What passes between the methods, the training loop and the rewriting path."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stx_jax.config import OptimizerSpec

PAD, UNKNOWN, START, END, MASK, SEPARATOR, FILL = range(7)
SPECIAL_COUNT = 7  # ids below this mean the same as tokens and as words
IMPOSSIBLE = -1e9  # a log-probability; finite, so that sums and gradients stay numbers

Params = dict[str, Any]  # a tree of arrays for each parameter group
Batch = dict[str, Any]  # arrays whose first two axes are (style, row)
Tables = dict[str, np.ndarray]  # what a method keeps beside its weights
Metrics = dict[str, Float[Array, ""]]
Loss = Callable[[Params, Batch, PRNGKeyArray], tuple[Float[Array, ""], Metrics]]


@dataclasses.dataclass(frozen=True)
class SharingLoss:
    """A `Loss` that adds entries to the batch of the step's later updates, to spare them work.

    The compiler cannot be trusted to notice that two losses repeat a computation.
    """

    with_shared: Callable[
        [Params, Batch, PRNGKeyArray], tuple[Float[Array, ""], tuple[Metrics, Batch]]
    ]

    def __call__(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Metrics]:
        loss, (metrics, _) = self.with_shared(params, batch, key)
        return loss, metrics


class Update(NamedTuple):
    """`loss` is differentiated for the parameters of `group` and no others."""

    group: str
    loss: Loss
    optimizer: OptimizerSpec


@dataclasses.dataclass(frozen=True)
class Request:
    """One sentence to rewrite."""

    words: tuple[str, ...]
    protected: tuple[bool, ...]
    source: int
    target: int
    seed: int  # from the user's seed and the sentence, never from its row
    level: float = 0.0  # the method's own strength
    count: int = 1  # how many rewrites the user wants
    like: tuple[str, ...] = ()  # a sentence in the wanted style


class Candidate(NamedTuple):
    words: tuple[str, ...]
    score: float  # in nats, higher is better; comparable between levels


class Dial(NamedTuple):
    """A method's own strengths, weakest first."""

    levels: tuple[float, ...]
    first: int = 0  # where the search for the least strength that works begins


class Validation(NamedTuple):
    """What the loop learns from decoding dev sentences. Scores run from 0 to 100."""

    score: float
    scores: dict[str, float]
    balanced: bool  # content has caught up with style
    warning: str
    rewrites: list[dict[str, str]]
