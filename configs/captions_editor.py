"""The editor on humorous and romantic captions."""

from ml_collections import ConfigDict

import stx_jax


def get_config(preset: str = "full") -> ConfigDict:
    return stx_jax.default_config("editor", "captions", preset)
