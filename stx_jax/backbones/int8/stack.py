"""Reads sequences with an encoder's stack."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.int8.kept import Converted
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.packing import Sequences

_TOKENS = 256  # in one call; with more, its values no longer stay in the processor's cache


def stack_parts(config: TransformerConfig, weights: Weights) -> Iterator[tuple[str, Any]]:
    from stx_jax.backbones.int8.network import Network  # only converting needs onnx

    stack = weights["encoder"]
    yield "host", {"embedding": weights["embedding"], "encoder": {"positions": stack["positions"]}}
    for depth, block in enumerate(stack["blocks"]):
        norm = None if depth else stack.get("embedding_norm")
        yield f"encoder_{depth}", Network(config).encoder_block(block, norm)


class Stack:
    def __init__(self, config: TransformerConfig, converted: Converted) -> None:
        sessions, host = converted
        self._embedding, self._positions = host["embedding"], host["encoder"]["positions"]
        self._blocks = [sessions[f"encoder_{depth}"] for depth in range(config.encoder_layers)]

    def __call__(
        self, sequences: Sequences, depth: int | None = None
    ) -> list[Float[np.ndarray, "length width"]]:
        found: dict[int, np.ndarray] = {}
        for indices, tokens in of_one_length(sequences):
            states = self._embedding[tokens] + self._positions[: tokens.shape[1]]
            for block in self._blocks[:depth]:
                (states,) = block({"states": states})
            found.update(zip(indices, states, strict=True))
        return [found[index] for index in sorted(found)]


def of_one_length(
    sequences: Sequences,
) -> Iterator[tuple[list[int], Int[np.ndarray, "rows length"]]]:
    """Batches with no padding, and their rows' indices. Empty sequences are left out."""
    order = sorted((len(sequence), index) for index, sequence in enumerate(sequences) if sequence)
    for length, group in itertools.groupby(order, lambda item: item[0]):
        indices = np.array([index for _, index in group])
        for some in np.array_split(
            indices, min(len(indices), -(-len(indices) * length // _TOKENS))
        ):
            yield some.tolist(), np.array([sequences[index] for index in some])
