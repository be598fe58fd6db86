"""What a report shows. Scores run from 0 to 100, and any part may be left out."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float


@dataclasses.dataclass(frozen=True)
class TrainingPoint:
    step: int
    accuracy: float
    content: float
    self_bleu: float


@dataclasses.dataclass(frozen=True)
class TrainingCurve:
    name: str
    points: Sequence[TrainingPoint]
    rate_falls: Sequence[int] = ()  # the steps at which the learning rate fell
    lines: int = 0  # of dev, behind each point

    def column(self, name: str) -> list[float]:
        return [getattr(point, name) for point in self.points]


@dataclasses.dataclass(frozen=True)
class StrengthPoint:
    strength: float
    accuracy: float
    bleu: float | None = None
    self_bleu: float | None = None  # drawn where there is no BLEU
    lines: int = 0


@dataclasses.dataclass(frozen=True)
class Latents:
    """The vectors z of the same sentences at one strength."""

    strength: float
    vectors: Float[np.ndarray, "sentences features"]
    styles: Sequence[str]  # each sentence's source style


@dataclasses.dataclass(frozen=True)
class ShownRewrite:
    source: str
    text: str
    edits: Sequence[tuple[int, int, str]]  # start and end in the source, and the replacement
    status: str
    style_score: float | None  # from 0 to 1
    source_style: str
    target_style: str
    confidence: float | None = None  # the critic's, from 0 to 1
    flags: Sequence[str] = ()
    sound: float | None = None  # the outside judges' chance of the same
    # Whether each judge that the table's accuracies come from finds the target style in it.
    verdicts: Mapping[str, bool] = dataclasses.field(default_factory=dict)

    @property
    def missed_by(self) -> list[str]:
        return [judge for judge, on_style in self.verdicts.items() if not on_style]

    @property
    def sureness(self) -> float:
        return (self.style_score or 0.0) if self.confidence is None else self.confidence


@dataclasses.dataclass(frozen=True)
class Report:
    title: str = "Evaluation"
    table: Mapping[str, Any] | None = None  # from Scorer.table
    system: str | None = None  # the table's row that the report is about
    split: str = "test"  # of all the lines but the training curves'
    curves: Sequence[TrainingCurve] = ()  # this run first, then those to overlay
    strengths: Sequence[StrengthPoint] = ()
    latents: Sequence[Latents] = ()
    rewrites: Sequence[ShownRewrite] = ()

    def lines(self, count: int | None = None) -> str:
        """So many lines of the split, or else those of the table."""
        if count is None:
            count = self.table["systems"]["copy"]["lines"] if self.table else 0
        return lines_of(self.split, count)


def lines_of(split: str, count: int) -> str:
    return f"{count:,} {split} line{'s' * (count != 1)}"
