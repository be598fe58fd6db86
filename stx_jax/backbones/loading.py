"""From a model's files to the config and the weights of the one transformer."""

import dataclasses
import hashlib
import json

import jax
import numpy as np

from stx_jax.backbones import lora
from stx_jax.backbones.config import ACTIVATIONS, TransformerConfig
from stx_jax.backbones.families import FAMILIES
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Tensors
from stx_jax.contracts import IMPOSSIBLE
from stx_jax.errors import UsageError


@dataclasses.dataclass(frozen=True)
class Unread:
    """Weights that are not yet read, so that whoever has kept them need not."""

    files: Pretrained
    adapters: Weights = dataclasses.field(default_factory=dict)
    forbidden: list[int] = dataclasses.field(default_factory=list)  # tokens that are never written

    @property
    def identity(self) -> str:
        described = json.dumps([self.files.pin.sha256, self.files.config, self.forbidden])
        digest = hashlib.sha256(described.encode())
        for array in jax.tree.leaves(self.adapters):
            digest.update(np.asarray(array).tobytes())
        return digest.hexdigest()

    def load(self) -> Weights:
        weights = lora.merged(load_weights(self.files), self.adapters)
        if self.forbidden:
            weights["output"]["bias"][self.forbidden] = IMPOSSIBLE
        return weights


def load_config(files: Pretrained, advice: str) -> TransformerConfig:
    """`advice` says which models would do, should this one not."""
    if (kind := files.config.get("model_type")) not in FAMILIES:
        raise UsageError(f"{files.name} is a model of type {kind!r}. {advice}")
    for name, value in getattr(FAMILIES[kind], "ASSUMED", {}).items():
        if files.config.get(name, value) != value:
            raise UsageError(f"{files.name} cannot run here, since its {name} is not {value!r}.")
    try:
        config: TransformerConfig = FAMILIES[kind].config(files.config)
    except KeyError as error:
        raise UsageError(f"The config.json of {files.name} lacks {error}. {advice}") from None
    if config.activation not in ACTIVATIONS:
        raise UsageError(
            f"{files.name} has the activation {config.activation!r}, which is none of "
            f"{', '.join(ACTIVATIONS)}."
        )
    return config


def load_weights(files: Pretrained) -> Weights:
    """In float32 on the host. Read anew at each call."""
    try:
        return FAMILIES[files.config["model_type"]].weights(files.config, Tensors(files.weights()))
    except KeyError as error:
        raise UsageError(
            f"{files.name} lacks {error}, so it is not the whole model that its config.json "
            "describes."
        ) from None
