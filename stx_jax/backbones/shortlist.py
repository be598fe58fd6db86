"""Narrows the output layer to some common tokens and each sentence's own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from stx_jax.backbones.linear import Weights
from stx_jax.contracts import IMPOSSIBLE

COMMON_TOKENS = 8192  # a tokenizer's first are its commonest


class Columns(NamedTuple):
    """One sentence's output layer."""

    tokens: Int[np.ndarray, " common+own"]
    bias: Float[np.ndarray, " common+own"]


class Shortlist:
    def __init__(self, common: Sequence[int], costs: Sequence[float] | float = 0.0) -> None:
        """A common token has its cost in nats, unless a sentence sets another."""
        self.common = np.asarray(common)
        self._costs = np.broadcast_to(np.asarray(costs, np.float32), self.common.shape)
        self._column = {token: column for column, token in enumerate(self.common.tolist())}

    def applied(self, weights: Weights) -> Weights:
        output = weights["output"]
        narrow = {name: output[name][self.common] for name in ("kernel", "bias")}
        return weights | {"output": narrow, "whole_output": output}

    def columns(self, costs: Mapping[int, float], room: int) -> Columns:
        """Of a sentence's tokens that are not common, the first so many get a column."""
        own = [token for token in costs if token not in self._column][:room]
        tokens = np.concatenate([self.common, own + [0] * (room - len(own))])
        bias = np.concatenate([-self._costs, np.full(room, IMPOSSIBLE, np.float32)])
        for token in costs.keys() & self._column.keys():
            bias[self._column[token]] = max(bias[self._column[token]], -costs[token])
        bias[len(self.common) :][: len(own)] = [-costs[token] for token in own]
        return Columns(tokens.astype(np.int32), bias)
