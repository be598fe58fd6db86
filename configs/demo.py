"""The editor between King James and World English, in a few minutes on a CPU."""

from ml_collections import ConfigDict

import stx_jax


def get_config(preset: str = "small") -> ConfigDict:
    config = stx_jax.default_config("editor", "bible", preset)
    if preset == "small":
        config.model.update(width=96, hidden_width=256, layers=2)
        config.train.update(steps=900, batch_size=24, buckets=2, validate_every=900)
        config.train.update(validation_sentences=32, calibration_sentences=16)
    return config
