"""`Encoder` in 8 bits, for a model with no decoder."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from stx_jax.backbones.encoder import Encoder, TokenStates
from stx_jax.backbones.int8.kept import kept
from stx_jax.backbones.int8.stack import Stack, stack_parts
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.loading import Unread
from stx_jax.backbones.packing import Sequences

_HEAD_TOKENS = 64  # in one call; logits take 200 kB a token


class Int8Encoder(Encoder):
    def _load(self, source: Unread) -> Weights:
        def parts() -> Iterator[tuple[str, Any]]:
            from stx_jax.backbones.int8.network import Network

            weights = source.load()
            yield from stack_parts(self.config, weights)
            yield "host", {"classifier": weights.get("classifier", {})}
            if "output" in weights:
                yield "host", {"output": {"bias": weights["output"]["bias"]}}
                yield "output", Network(self.config).log_probabilities(weights["output"])

        self._sessions, host = converted = kept(source.identity, parts)
        self._read = Stack(self.config, converted)
        return host

    def states(self, sequences: Sequences, depth: int | None = None) -> TokenStates:
        return np.concatenate(
            [np.empty((0, self.width), np.float32), *self._read(sequences, depth)]
        )

    def surprisal(
        self, states: TokenStates, tokens: Int[np.ndarray, " tokens"]
    ) -> Float[np.ndarray, " tokens"]:
        found = np.empty(len(tokens), np.float32)
        for start in range(0, len(tokens), _HEAD_TOKENS):
            rows = slice(start, start + _HEAD_TOKENS)
            feed = {"states": states[rows], "tokens": tokens[rows, None].astype(np.int64)}
            found[rows] = -self._sessions["output"](feed)[0][:, 0]
        return found
