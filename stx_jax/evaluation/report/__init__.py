"""One run's results as a page that works offline, and as pictures."""

from stx_jax.evaluation.report.contents import (
    Latents,
    Report,
    Rewrite,
    StrengthPoint,
    TrainingCurve,
    TrainingPoint,
)
from stx_jax.evaluation.report.page import write_pictures, write_report

__all__ = [
    "Latents",
    "Report",
    "Rewrite",
    "StrengthPoint",
    "TrainingCurve",
    "TrainingPoint",
    "write_pictures",
    "write_report",
]
