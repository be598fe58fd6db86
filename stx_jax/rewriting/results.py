"""What a user gets back."""

import dataclasses
from typing import Any, Literal

from stx_jax.text.edits import Edit

Status = Literal[
    "ok", "missed_style", "already_in_style", "unchanged", "empty", "too_long", "withheld"
]


@dataclasses.dataclass(frozen=True)
class Sentence:
    """`source[start:end]` became `text`, which may be the same."""

    start: int
    end: int
    text: str
    confidence: float | None = None
    flags: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Rewrite:
    text: str
    # The model's own probability of the target style. One that is only described has none.
    style_score: float | None
    edits: tuple[Edit, ...] = ()
    confidence: float | None = None  # the critic's probability that it is sound
    flags: tuple[str, ...] = ()  # reasons for doubt
    sentences: tuple[Sentence, ...] = ()


@dataclasses.dataclass(frozen=True)
class Result:
    source: str
    rewrites: tuple[Rewrite, ...]  # best first, all distinct, never none
    status: Status

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
