"""The adaptive method's fields, presets and recipes. See docs/reference/configuration.md."""

import dataclasses
from typing import Any

from stx_jax.config import FIRST_RECIPE, check_heads, one_of, within
from stx_jax.methods.words.adapter import SMALL_PRESET


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    width: int = within(256, 8)
    hidden_width: int = within(1024, 8)
    layers: int = within(2, 1)
    heads: int = within(4, 1)
    dropout: float = within(0.1, 0, 0.9)
    label_smoothing: float = within(0.1, 0, 0.9)
    style_in_training: bool = True
    # What the default recipe adds to the paper.
    fusion: str = one_of("spatial", "add", "batch_instance")
    classifier: str = one_of("softmax", "sigmoid")
    latent_width: int = within(512, 0)  # 0 for the encoder's own output, as in the paper
    centre: bool = True
    hide_ordinary: float = within(0.05, 0, 1)
    hide_style: float = within(0.6, 0, 1)
    restyle: float = within(0.0, 0, 1)
    rotary: float = within(0.0, 0, 1)

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)


PRESETS: dict[str, dict[str, Any]] = {
    "full": {
        "model.fusion": "add",
        "model.restyle": 0.5,
        "model.rotary": 0.75,
        "optimizer.learning_rate": 2e-3,
        "train.steps": 10_000,
        "rewrite.prune": True,
    },
    "small": {
        **SMALL_PRESET,
        "model.hidden_width": 384,
        "model.latent_width": 256,
        "model.dropout": 0.0,
        "train.steps": 2000,
    },
    "smoke": {
        "data.vocab_size": 1000,
        "model.width": 48,
        "model.hidden_width": 96,
        "model.latent_width": 96,
        "model.layers": 1,
        "model.dropout": 0.0,
        "train.steps": 600,
        "train.checkpoint_every": 150,
        "train.validate_every": 300,
    },
}

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    FIRST_RECIPE: {"model.fusion": "spatial", "model.restyle": 0.0, "model.rotary": 0.0},
    "paper": {
        "model.fusion": "add",
        "model.classifier": "sigmoid",
        "model.latent_width": 0,
        "model.centre": False,
        "model.hide_ordinary": 0.0,
        "model.hide_style": 0.0,
        "model.restyle": 0.0,
        "model.rotary": 0.0,
        "model.dropout": 0.1,
        "optimizer.name": "adam",
        "optimizer.learning_rate": 1e-3,
        "optimizer.schedule": "constant",
        "optimizer.warmup_steps": 0,
        "optimizer.weight_decay": 0.0,
        "optimizer.clip_norm": 0.0,
        "optimizer.average": 0.0,
        "decode.search": "greedy",
        "rewrite.rank": False,
        "rewrite.prune": False,
    },
}
