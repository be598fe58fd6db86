"""The outside judges' networks. Those that Flax cannot run go to PyTorch, if it is installed."""

import importlib.util
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.stack.network import Network
from stx_jax.errors import UsageError

_CHUNK = 512  # texts whose states are held at a time


class PretrainedClassifier:
    def __init__(self, name: str) -> None:
        model = Pretrained(name)
        try:
            self._network, self._other = Network(model), None
            if not self._network.classifies:
                raise UsageError(f"{name} is no BERT, RoBERTa or DistilBERT classifier.")
        except UsageError as error:
            self._other = _pytorch(error).TorchClassifier(name)
        named = model.config.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
        self.labels: list[str] = [named[key] for key in sorted(named, key=int)]

    def logits(self, texts: Sequence[str]) -> list[list[float]]:
        if self._other:
            return self._other.logits(texts)
        chunks = _chunks(self._network, texts)
        return [row for ids in chunks for row in self._network.class_logits(ids).tolist()]


class PretrainedLanguageModel:
    def __init__(self, name: str) -> None:
        model = Pretrained(name)
        try:
            self._network, self._other = Network(model), None
            if not (self._network.architecture.causal and self._network.predicts_words):
                raise UsageError(f"{name} is no GPT-2 language model.")
        except UsageError as error:
            self._other = _pytorch(error).TorchLanguageModel(name)
        self._start = model.config.get("eos_token_id", 50256)

    def surprisal(self, texts: Sequence[str]) -> list[list[float]]:
        """Each text's negative log-probability and its number of tokens."""
        if self._other:
            return self._other.surprisal(texts)
        network, found = self._network, []
        for chunk in _chunks(network, texts):
            states = network.last_states([[self._start, *ids][:-1] for ids in chunk])
            nats = network.surprisal(states, np.array([i for ids in chunk for i in ids], int))
            found += [
                # An empty output costs as much as one token guessed at random.
                [float(own.sum()), len(own)] if len(own) else [math.log(network.words), 1]
                for own in np.split(nats, np.cumsum(list(map(len, chunk)))[:-1])
            ]
        return found


class PretrainedEmbedder:
    """A sentence is the mean of its tokens' states, as in Sentence-BERT."""

    def __init__(self, name: str) -> None:
        self._network = Network(Pretrained(name))

    def cosines(self, pairs: Sequence[Sequence[str]]) -> list[float]:
        found = []
        for chunk in _chunks(self._network, [text for pair in pairs for text in pair]):
            starts = np.cumsum([0, *map(len, chunk)])[:-1]
            sums = np.add.reduceat(self._network.last_states(chunk), starts)
            sums /= np.linalg.norm(sums, axis=1, keepdims=True)
            found += (sums[::2] * sums[1::2]).sum(axis=1).tolist()
        return found


def _chunks(network: Network, texts: Sequence[str]) -> list[list[list[int]]]:
    ids = [encoding.ids for encoding in network.encode(texts)]
    return [ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK)]


def _pytorch(why: UsageError) -> Any:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise UsageError(
            f"{why}\nOther outside judges need torch and transformers. "
            'In a clone of stx_jax, run: pip install ".[judges]"'
        ) from why
    return importlib.import_module("stx_jax.evaluation.judges.pytorch")
