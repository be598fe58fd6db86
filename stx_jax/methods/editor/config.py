"""The editor's fields and presets. See docs/reference/configuration.md."""

import dataclasses
from typing import Any

from stx_jax.config import check_heads, within
from stx_jax.methods.words.adapter import SMALL_PRESET


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    width: int = within(256, 8)
    hidden_width: int = within(1024, 8)
    layers: int = within(4, 1)
    backward_layers: int = within(2, 1)
    heads: int = within(4, 1)
    dropout: float = within(0.15, 0, 0.9)

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    rounds: int = within(4, 1, 20)
    spans: int = within(16, 1, 256)
    fills: int = within(4, 1, 32)
    shortlist: int = within(24, 1, 512)
    finalists: int = within(6, 1, 64)
    contrast: float = within(0.7, 0)
    goal: float = within(3.0, 0)
    style_weight: float = within(2.5, 0)
    leftover_weight: float = within(2.4, 0)
    recovery_weight: float = within(0.55, 0)
    word_cost: float = within(3.5, 0)
    shrink_cost: float = within(3.5, 0)
    content_cost: float = within(9.0, 0)
    seam_weight: float = within(0.6, 0)
    seam_slack: float = within(0.5, 0)
    tolerance: float = within(0.4, 0)
    reluctance: float = within(4.0, 0)
    repeat_cost: float = within(6.0, 0)
    literal_shrink: float = within(4.0, 0)
    table_cost: float = within(3.0, -20)
    table_trust: float = within(1.5, 0)
    window: int = within(9, 4, 32)  # tokens scored from where an edit starts


PRESETS: dict[str, dict[str, Any]] = {
    "full": {
        "optimizer.learning_rate": 2e-3,
        "optimizer.weight_decay": 0.1,
        "train.steps": 3500,
        "train.validate_every": 500,
        "rewrite.change_cost": 0.0,
        "rewrite.style_weight": 0.5,
        "rewrite.confidence": 0.75,
    },
    "small": {
        **SMALL_PRESET,
        "model.hidden_width": 384,
        "model.layers": 3,
        "model.backward_layers": 1,
        "model.dropout": 0.0,
        "train.steps": 2000,
        "train.validate_every": 1000,
        "train.validation_sentences": 96,
        "train.calibration_sentences": 48,
        "rewrite.batch_size": 8,
    },
    "smoke": {
        "data.vocab_size": 1000,
        "model.width": 32,
        "model.hidden_width": 64,
        "model.layers": 1,
        "model.backward_layers": 1,
        "model.dropout": 0.0,
        "train.steps": 400,
        "train.checkpoint_every": 100,
        "train.validate_every": 200,
        "rewrite.batch_size": 8,
    },
}
