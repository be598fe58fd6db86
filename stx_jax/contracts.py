"""What passes between the methods, the training loop and the rewriting path."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jaxtyping import Array, Float, PRNGKeyArray

from stx_jax.config import OptimizerSpec
from stx_jax.text.edits import Edit, Span

IMPOSSIBLE = -1e9  # a log-probability; finite, so that sums and gradients stay numbers

Params = dict[str, Any]  # a tree of arrays for each parameter group
Batch = dict[str, Any]  # arrays whose first two axes are (style, row)
Tables = dict[str, Any]  # what a method keeps beside its weights: arrays, and files as bytes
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

    text: str
    protected: tuple[Span, ...]  # an edit that touches these is undone
    source: str
    target: str
    seed: int = 0  # the user's: mix it with the text, never with the request's row
    level: float = 0.0  # one of the method's own settings, from its dial
    count: int = 1  # how many rewrites the user wants
    like: str = ""  # a sentence in the wanted style
    avoid: tuple[str, ...] = ()  # words and phrases that bar a candidate
    raw: bool = False  # wants all that the model wrote, with no change undone
    draft: str = ""  # a half-done rewrite to go on from, if the writer's `Judge` asks for that
    before: str = ""  # the sentences on either side of it in its message
    after: str = ""
    runs_on: bool = False  # from a greeting on its line, so that it takes no capital
    may_retry: bool = False  # a critic will ask again if in doubt, so one candidate is enough
    is_retry: bool = False  # the critic doubts all that came before, so others are wanted
    # For a writer that `draws` its versions a few at a time:
    draw: int = 0  # how many it was asked for before
    others: tuple[str, ...] = ()  # what they gave
    misses: int = 0  # versions that were asked for since one was kept

    def direction(self, styles: Sequence[str]) -> tuple[int, int]:
        """The source and the target as a network numbers them."""
        return styles.index(self.source), styles.index(self.target)


class Candidate(NamedTuple):
    text: str  # the whole sentence
    score: float = 0.0  # in nats, higher is better; comparable between levels
    edits: tuple[Edit, ...] = ()  # found by aligning, unless the writer worked in edits


class Dial(NamedTuple):
    """A method's levels, weakest first."""

    levels: tuple[float, ...]
    first: int = 0  # where the search for the least level that works begins
    single: float | None = None  # the level for one decode with no search, if not that one
    strongest: float | None = None  # where strength ends; only the search goes further
    intense: tuple[float, ...] = ()  # the levels to search for intensifying, if not the same

    @property
    def strengths(self) -> tuple[float, ...]:
        """The levels that a strength may stand for."""
        end = None if self.strongest is None else self.levels.index(self.strongest) + 1
        return self.levels[:end]


class Validation(NamedTuple):
    """What the loop learns from decoding dev sentences. Scores run from 0 to 100."""

    score: float
    scores: dict[str, float]
    balanced: bool  # content has caught up with style
    warning: str
    rewrites: list[dict[str, str]]
