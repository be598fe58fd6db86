"""A check looks at rewrites, and gives each a verdict. It does not know who wrote them."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from stx_jax.contracts import Candidate, Request

OFF_STYLE, NO_STYLE = "not in the target style", "no style to change"  # flags


class Tier(enum.IntEnum):
    """A rewrite's tier is the worst that any check gives it."""

    REACHED = 0  # the target style, as surely as was asked for
    LEANING = 1
    MISSED = 2
    BARRED = 3  # never shown


class Verdict(NamedTuple):
    tier: Tier = Tier.REACHED
    score: float = 0.0  # in nats, added to the writer's own
    flags: tuple[str, ...] = ()
    measures: Mapping[str, float] = {}  # the fields of a `Rewrite` that this check fills
    is_half_done: bool = False  # so that the writer should go on from it


class Pair(NamedTuple):
    source: str
    text: str
    target: int


class Review(NamedTuple):
    confidence: float  # the probability that the rewrite is sound
    flags: tuple[str, ...] = ()  # reasons for doubt


Trial = tuple[Request, Candidate]
Check = Callable[[Sequence[Trial]], Sequence[Verdict]]


def barring(is_faulty: Callable[[Request, Candidate], bool]) -> Check:
    return lambda trials: [Verdict(Tier.BARRED if is_faulty(*t) else Tier.REACHED) for t in trials]
