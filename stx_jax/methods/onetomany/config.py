"""The one-to-many method's fields, presets and recipes. See docs/reference/configuration.md."""

import dataclasses
from typing import Any

from stx_jax.config import FIRST_RECIPE, SearchConfig, one_of, within
from stx_jax.methods.words.adapter import SMALL_PRESET
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    width: int = within(256, 8)
    encoder_layers: int = within(3, 3)
    decoder_layers: int = within(4, 2)
    share_encoders: bool = False
    share_decoder: bool = False
    reconstruction_weight: float = within(1.0, 0)
    back_translation_weight: float = within(1.0, 0)
    bridge_weight: float = within(1.0, 0)
    classification_weight: float = within(1.0, 0)
    adversarial_weight: float = within(0.1, 0)
    discriminator_pace: float = within(0.2, 0)
    training_codes: str = one_of("random", "retrieved")
    code_noise: float = within(0.0, 0)
    bank_size: int = within(2048, 1)
    # What the default recipe adds to the paper.
    hide_ordinary: float = within(0.05, 0, 1)
    hide_style: float = within(0.8, 0, 1)
    loose_masks: bool = True
    donors: float = within(0.0, 0, 1)
    naming_weight: float = within(0.0, 0)
    mean_codes: float = within(0.0, 0, 1)
    swap: float = within(0.8, 0, 1)
    same_start: bool = True
    tie_embeddings: bool = True
    copy: bool = True
    normalise: bool = True
    relative_positions: bool = True
    transfer_every: int = within(4, 1)


@dataclasses.dataclass(frozen=True)
class DecodeConfig(SearchConfig):
    codes: str = one_of("random", "retrieved", "mean")
    code_count: int = within(4, 1, 64)
    code_strength: float = within(1.0, 0)
    threshold: float = within(STYLE_WORD_EVIDENCE, 0)  # by default, the words that training hides
    like_bonus: float = within(3.0, 0)
    retrieval_pool: int = within(32, 1)
    beams: int = within(6, 1, 64)


PRESETS: dict[str, dict[str, Any]] = {
    "full": {
        "model.donors": 1.0,
        "model.naming_weight": 0.2,
        "model.mean_codes": 0.2,
        "model.swap": 0.0,
        "decode.code_strength": 2.0,
        "decode.like_bonus": 0.0,
        "optimizer.learning_rate": 2e-3,
        "rewrite.confidence": 0.75,
        "rewrite.style_weight": 0.5,
        "rewrite.change_cost": 0.3,
    },
    "small": {
        **SMALL_PRESET,
        "optimizer.muon_iterations": 3,
        "train.steps": 1200,
        "train.validate_every": 300,
        "decode.code_count": 2,
    },
    "smoke": {
        "data.vocab_size": 1000,
        "model.width": 32,
        "model.decoder_layers": 2,
        "model.bank_size": 64,
        "model.naming_weight": 0.5,
        "train.steps": 500,  # the decoder learns to read the code last
        "decode.code_count": 2,
        "decode.beams": 4,
    },
}

ONE_DRAW: dict[str, Any] = {"decode.code_count": 1, "decode.like_bonus": 0.0, "rewrite.rank": False}

_WITHOUT_DONORS: dict[str, Any] = {
    "model.donors": 0.0,
    "model.naming_weight": 0.0,
    "model.mean_codes": 0.0,
    "optimizer.muon_iterations": 5,
    "decode.code_strength": 1.0,
}

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "diverse": {"decode.threshold": 0.45, "decode.code_strength": 2.5},  # Lin et al.'s Table 1
    FIRST_RECIPE: {**_WITHOUT_DONORS, "model.swap": 0.8, "decode.like_bonus": 3.0},
    "paper": {
        **_WITHOUT_DONORS,
        "model.adversarial_weight": 1.0,
        "model.discriminator_pace": 1.0,
        "model.hide_ordinary": 0.0,
        "model.hide_style": 0.0,
        "model.loose_masks": False,
        "model.swap": 0.0,
        "model.same_start": False,
        "model.tie_embeddings": False,
        "model.copy": False,
        "model.normalise": False,
        "model.relative_positions": False,
        "model.transfer_every": 1,
        "optimizer.name": "sgd",
        "optimizer.learning_rate": 0.1,
        "optimizer.schedule": "tenth_per_epoch",
        "optimizer.warmup_steps": 0,
        "optimizer.weight_decay": 0.0,
        "optimizer.clip_norm": 0.0,
        "optimizer.average": 0.0,
        **ONE_DRAW,
    },
}
