"""The pretrained method's fields and presets. See docs/reference/configuration.md."""

import dataclasses
from typing import Any

from stx_jax.config import RewriteConfig, within


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    base: str = "facebook/bart-base"
    rank: int = within(16, 1, 512)
    row_tokens: int = within(96, 16, 1024)
    common_tokens: int = within(4096, 16)
    mine_pairs: bool = True


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    branches: int = within(2, 0, 64)
    rounds: int = within(1, 1, 8)
    margin: float = within(7.0, 0)
    again: bool = True
    shortlist: bool = True  # a rare token that neither the corpus nor the source has is left out
    judge_weight: float = within(2.0, 0)
    leftover_weight: float = within(2.0, 0)
    repetition: float = within(6.0, 0, 100)  # nats, for a new word that an earlier version has


@dataclasses.dataclass(frozen=True)
class GreedyFirstConfig(RewriteConfig):
    retry_below: float = within(0.45, 0, 1)


# For `start_from`. A correction may teach a word that the corpus lacks.
CORRECTING = {
    "optimizer.learning_rate": 1e-3,
    "optimizer.warmup_steps": 4,
    "decode.shortlist": False,
}
PRESETS: dict[str, dict[str, Any]] = {
    "full": {
        "model.base": "google/flan-t5-large",
        "model.rank": 32,
        "model.row_tokens": 128,
        "model.common_tokens": 16384,
        "optimizer.name": "adam",
        "optimizer.learning_rate": 5e-4,
        "optimizer.weight_decay": 0.0,
        "train.steps": 3000,
        "train.batch_size": 32,
        "train.buckets": 1,
        "rewrite.confidence": 0.6,
        "rewrite.style_weight": 0.3,
        "rewrite.change_cost": 0.0,
    },
    "small": {
        "model.base": "facebook/bart-base",
        "model.rank": 16,
        "model.row_tokens": 96,
        "model.common_tokens": 4096,
        "optimizer.learning_rate": 2e-3,
        "optimizer.warmup_steps": 15,
        "optimizer.decay_steps": 100,
        "train.steps": 900,
        "train.batch_size": 4,
        "train.checkpoint_every": 100,
        "train.validate_every": 900,
        "train.validation_sentences": 64,
        "train.calibration_sentences": 32,
    },
    "smoke": {
        "model.base": "facebook/bart-base",
        "model.rank": 8,
        "model.row_tokens": 48,
        "model.common_tokens": 512,
        "optimizer.learning_rate": 3e-3,
        "optimizer.warmup_steps": 5,
        "train.steps": 40,
        "train.batch_size": 4,
        "train.validate_every": 40,
        "train.validation_sentences": 8,
        "train.calibration_sentences": 4,
    },
}
