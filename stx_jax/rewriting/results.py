"""What a user gets back."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal

Status = Literal["ok", "missed_style", "already_in_style", "unchanged", "empty", "too_long"]


@dataclasses.dataclass(frozen=True)
class Edit:
    """`source[start:end]` became `replacement`. Offsets count characters."""

    start: int
    end: int
    replacement: str


@dataclasses.dataclass(frozen=True)
class Rewrite:
    text: str
    style_score: float  # the run's own classifier's probability of the target style
    edits: tuple[Edit, ...] = ()


@dataclasses.dataclass(frozen=True)
class Result:
    source: str
    rewrites: tuple[Rewrite, ...]  # best first, all distinct, never none
    status: Status

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in edits:
        pieces += [source[position : edit.start], edit.replacement]
        position = edit.end
    return "".join(pieces) + source[position:]
