"""The editor on Yelp reviews."""

from ml_collections import ConfigDict

import stx_jax


def get_config(preset: str = "full") -> ConfigDict:
    config = stx_jax.default_config("editor", "yelp", preset)
    if preset == "small":  # short sentences and short edits lose nothing to a narrower search
        config.decode.update(spans=12, fills=3, shortlist=20, finalists=5, window=7)
    return config
