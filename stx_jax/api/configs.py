"""Config files: Python with a `get_config(preset)` that returns a ConfigDict."""

import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flax import traverse_util
from ml_collections import ConfigDict

from stx_jax.config import Settings
from stx_jax.errors import UsageError
from stx_jax.methods.settings import defaults, resolve


def default_config(method: str, data: str, preset: str = "full") -> ConfigDict:
    """The package's defaults for a method on a built-in corpus."""
    fields = defaults(method, preset) | {"data.name": data}
    return ConfigDict(traverse_util.unflatten_dict(fields, sep="."))


def read_config(file_and_preset: str, overrides: Mapping[str, Any]) -> tuple[str, Settings]:
    """The name and settings of `FILE[:PRESET]`."""
    stem, _, preset = file_and_preset.partition(".py:")
    path = Path(f"{stem}.py" if preset else file_and_preset)
    if not path.is_file() or path.suffix != ".py":
        others = ", ".join(sorted(file.name for file in path.parent.glob("*_*.py")))
        hint = f"{path.parent} has {others}." if others else "Give one of the files in configs/."
        raise UsageError(f"There is no config file {path}. {hint}")
    get_config = runpy.run_path(str(path)).get("get_config")
    if get_config is None:
        raise UsageError(f"{path} must define get_config(preset), as the files in configs/ do.")
    config = get_config(preset) if preset else get_config()
    return path.stem, resolve(config.to_dict(), overrides)
