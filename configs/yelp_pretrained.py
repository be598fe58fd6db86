"""A pretrained model, fine-tuned on Yelp reviews."""

from ml_collections import ConfigDict

import stx_jax


def get_config(preset: str = "full") -> ConfigDict:
    return stx_jax.default_config("pretrained", "yelp", preset)
