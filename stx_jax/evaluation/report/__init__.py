"""One run's results as a page that works offline, and as pictures."""

from stx_jax.evaluation.report.contents import (
    Latents,
    Report,
    Rewrite,
    ShownRewrite,
    StrengthPoint,
    TrainingCurve,
    TrainingPoint,
)
from stx_jax.evaluation.report.kept import kept_points
from stx_jax.evaluation.report.page import write_pictures, write_report

__all__ = [
    "Latents",
    "Report",
    "Rewrite",
    "ShownRewrite",
    "StrengthPoint",
    "TrainingCurve",
    "TrainingPoint",
    "kept_points",
    "write_pictures",
    "write_report",
]
