"""The same networks with 8-bit weights, on ONNX Runtime. They only infer, and only on a CPU."""

import importlib.util
import os

import jax

from stx_jax.backbones.config import TransformerConfig
from stx_jax.errors import UsageError

_PACKAGES = ("onnx", "onnxruntime")


def is_used(config: TransformerConfig) -> bool:
    """If the extra `fast` is installed, unless STX_ENGINE is `jax`. T5 always runs in JAX."""
    if (engine := os.environ.get("STX_ENGINE") or "auto") not in ("auto", "jax"):
        raise UsageError(f"STX_ENGINE must be auto or jax, not {engine!r}.")
    is_possible = jax.default_backend() == "cpu" and config.positions != "relative"
    return engine == "auto" and is_possible and all(map(importlib.util.find_spec, _PACKAGES))
