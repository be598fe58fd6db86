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


@dataclasses.dataclass(frozen=True)
class StrengthPoint:
    strength: float
    accuracy: float
    bleu: float | None = None
    self_bleu: float | None = None  # drawn where there is no BLEU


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

    @property
    def sureness(self) -> float:
        return (self.style_score or 0.0) if self.confidence is None else self.confidence


Rewrite = ShownRewrite  # its name in release 0.1.0


@dataclasses.dataclass(frozen=True)
class Report:
    title: str = "Evaluation"
    table: Mapping[str, Any] | None = None  # from Scorer.table
    system: str | None = None  # the table's row that the report is about
    curves: Sequence[TrainingCurve] = ()  # this run first, then those to overlay
    strengths: Sequence[StrengthPoint] = ()
    latents: Sequence[Latents] = ()
    rewrites: Sequence[ShownRewrite] = ()
