"""A model's tensors under PyTorch's names, from which a family picks the network's weights."""

import re
from typing import Any

import jax
import numpy as np

from stx_jax.backbones.linear import Weights

Settings = dict[str, Any]  # a config.json
_PROJECTIONS = ("query", "key", "value", "out")
# What a model with a head puts before the names of its stack.
_PREFIX = re.compile(r"^(?:(?:model|transformer|bert|roberta|distilbert)\.)+")


class Tensors(dict[str, np.ndarray]):
    def __init__(self, stored: dict[str, np.ndarray]) -> None:
        for name, tensor in stored.items():
            name = name.replace(".gamma", ".weight").replace(".beta", ".bias")  # the first BERTs'
            self[_PREFIX.sub("", name)] = tensor

    def read(self, names: Any, prefix: str = "", bias: bool = True) -> Any:
        """Replaces each name in a tree by that norm or linear layer, which may need a `bias`."""

        def layer(name: str) -> Weights:
            weight = self[f"{prefix}{name}.weight"]
            weights = {"scale" if weight.ndim == 1 else "kernel": weight}
            key = f"{prefix}{name}.bias"
            return weights | ({"bias": self[key]} if bias or key in self else {})

        return jax.tree.map(layer, names)

    def blocks(self, names: Any, prefix: str, count: int, bias: bool = True) -> list[Weights]:
        return [self.read(names, f"{prefix}.{index}.", bias) for index in range(count)]

    def tied(self, *names: str) -> np.ndarray:
        """Of tied matrices, a file keeps any one."""
        keys = [f"{name}.weight" for name in names]
        return self[next(filter(self.__contains__, keys), keys[0])]

    def output(self, kernel: np.ndarray, bias: str = "") -> Weights:
        """Always with a bias, since that is how tokens are forbidden."""
        return {"kernel": kernel, "bias": self.get(bias, np.zeros(len(kernel), np.float32)).ravel()}


def attention(pattern: str, *projections: str) -> dict[str, str]:
    return dict(zip(_PROJECTIONS, map(pattern.format, projections), strict=True))


def split_fused(fused: Weights) -> Weights:
    """The three projections that one linear layer makes side by side."""
    kernels, biases = np.split(fused["kernel"], 3), np.split(fused["bias"], 3)
    return {n: {"kernel": kernels[i], "bias": biases[i]} for i, n in enumerate(_PROJECTIONS[:3])}
