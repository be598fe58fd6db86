"""Text style transfer without parallel data."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stx_jax.api.configs import default_config
    from stx_jax.api.critic import fit_critic
    from stx_jax.api.model import Model, load
    from stx_jax.api.training import train
    from stx_jax.checks.protocol import Review
    from stx_jax.errors import UsageError
    from stx_jax.evaluation.systems import score
    from stx_jax.rewriting.results import Result, Rewrite, Sentence
    from stx_jax.text.edits import Edit

__all__ = [
    "Edit",
    "Model",
    "Result",
    "Review",
    "Rewrite",
    "Sentence",
    "UsageError",
    "default_config",
    "fit_critic",
    "load",
    "score",
    "train",
]

# Imported on first use, since JAX takes seconds and `stx --help` needs none of it.
_HOMES = {
    "api.configs": ["default_config"],
    "api.critic": ["fit_critic"],
    "api.model": ["Model", "load"],
    "api.training": ["train"],
    "checks.protocol": ["Review"],
    "errors": ["UsageError"],
    "evaluation.systems": ["score"],
    "rewriting.results": ["Result", "Rewrite", "Sentence"],
    "text.edits": ["Edit"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"stx_jax.{module}"), name)
    raise AttributeError(f"module 'stx_jax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
