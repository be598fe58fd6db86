"""The outside judges' networks. Those that Flax cannot run go to PyTorch, if it is installed."""

import importlib.util
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stx_jax.backbones.encoder import Encoder
from stx_jax.backbones.hub import Pretrained
from stx_jax.errors import UsageError

_CHUNK = 512  # texts whose states are held at a time


def load_network(name: str, task: str) -> Any:
    """A network that has the method `task`, which is "logits", "surprisal" or "cosines"."""
    model = Pretrained(name)
    try:
        return FlaxNetwork(name, model, task)
    except UsageError as error:
        if task == "cosines":
            raise
        if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise UsageError(
                f"{error.message}\nOther outside judges need torch and transformers. "
                'In a clone of stx_jax, run: pip install ".[judges]"'
            ) from error
    from stx_jax.evaluation.judges.pytorch import TorchNetwork

    return TorchNetwork(name, task)


class FlaxNetwork:
    def __init__(self, name: str, model: Pretrained, task: str) -> None:
        self._encoder, self.config = Encoder(model), model.config
        if task == "logits" and not self._encoder.classifier:
            raise UsageError(f"{name} is no BERT, RoBERTa or DistilBERT classifier.")
        if task == "surprisal" and not (self._encoder.causal and self._encoder.output):
            raise UsageError(f"{name} is no GPT-2 language model.")

    def logits(self, texts: Sequence[str]) -> list[list[float]]:
        chunks = self._chunks(texts)
        return [row for ids in chunks for row in self._encoder.class_logits(ids).tolist()]

    def surprisal(self, texts: Sequence[str]) -> list[list[float]]:
        """Each text's negative log-probability and its number of tokens."""
        encoder, start, found = self._encoder, self.config.get("eos_token_id", 50256), []
        for chunk in self._chunks(texts):
            states = encoder.states([[start, *ids][:-1] for ids in chunk])
            nats = encoder.surprisal(states, np.array([i for ids in chunk for i in ids], int))
            guess = math.log(encoder.vocabulary_size)  # an empty text costs one random token
            found += [
                [float(text.sum()), len(text)] if len(text) else [guess, 1]
                for text in np.split(nats, np.cumsum(list(map(len, chunk)))[:-1])
            ]
        return found

    def cosines(self, pairs: Sequence[Sequence[str]]) -> list[float]:
        """A sentence is the mean of its tokens' states, as in Sentence-BERT."""
        found = []
        for chunk in self._chunks([text for pair in pairs for text in pair]):
            starts = np.cumsum([0, *map(len, chunk)])[:-1]
            sums = np.add.reduceat(self._encoder.states(chunk), starts)
            sums /= np.linalg.norm(sums, axis=1, keepdims=True)
            found += (sums[::2] * sums[1::2]).sum(axis=1).tolist()
        return found

    def _chunks(self, texts: Sequence[str]) -> list[list[list[int]]]:
        ids = [encoding.ids for encoding in self._encoder.tokenize(texts)]
        return [ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK)]
