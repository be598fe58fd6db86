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


class PretrainedClassifier:
    def __init__(self, name: str) -> None:
        model = Pretrained(name)
        try:
            self._encoder, self._other = Encoder(model), None
            if not self._encoder.classifier:
                raise UsageError(f"{name} is no BERT, RoBERTa or DistilBERT classifier.")
        except UsageError as error:
            self._other = _pytorch(error).TorchClassifier(name)
        named = model.config.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
        self.labels: list[str] = [named[key] for key in sorted(named, key=int)]

    def logits(self, texts: Sequence[str]) -> list[list[float]]:
        if self._other:
            return self._other.logits(texts)
        chunks = _chunks(self._encoder, texts)
        return [row for ids in chunks for row in self._encoder.class_logits(ids).tolist()]


class PretrainedLanguageModel:
    def __init__(self, name: str) -> None:
        model = Pretrained(name)
        try:
            self._encoder, self._other = Encoder(model), None
            if not (self._encoder.causal and self._encoder.output):
                raise UsageError(f"{name} is no GPT-2 language model.")
        except UsageError as error:
            self._other = _pytorch(error).TorchLanguageModel(name)
        self._start = model.config.get("eos_token_id", 50256)

    def surprisal(self, texts: Sequence[str]) -> list[list[float]]:
        """Each text's negative log-probability and its number of tokens."""
        if self._other:
            return self._other.surprisal(texts)
        encoder, found = self._encoder, []
        for chunk in _chunks(encoder, texts):
            states = encoder.states([[self._start, *ids][:-1] for ids in chunk])
            nats = encoder.surprisal(states, np.array([i for ids in chunk for i in ids], int))
            guess = math.log(encoder.vocabulary_size)  # an empty text costs one random token
            found += [
                [float(text.sum()), len(text)] if len(text) else [guess, 1]
                for text in np.split(nats, np.cumsum(list(map(len, chunk)))[:-1])
            ]
        return found


class PretrainedEmbedder:
    """A sentence is the mean of its tokens' states, as in Sentence-BERT."""

    def __init__(self, name: str) -> None:
        self._encoder = Encoder(Pretrained(name))

    def cosines(self, pairs: Sequence[Sequence[str]]) -> list[float]:
        found = []
        for chunk in _chunks(self._encoder, [text for pair in pairs for text in pair]):
            starts = np.cumsum([0, *map(len, chunk)])[:-1]
            sums = np.add.reduceat(self._encoder.states(chunk), starts)
            sums /= np.linalg.norm(sums, axis=1, keepdims=True)
            found += (sums[::2] * sums[1::2]).sum(axis=1).tolist()
        return found


def _chunks(encoder: Encoder, texts: Sequence[str]) -> list[list[list[int]]]:
    ids = [encoding.ids for encoding in encoder.tokenize(texts)]
    return [ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK)]


def _pytorch(why: UsageError) -> Any:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise UsageError(
            f"{why}\nOther outside judges need torch and transformers. "
            'In a clone of stx_jax, run: pip install ".[judges]"'
        ) from why
    return importlib.import_module("stx_jax.evaluation.judges.pytorch")
