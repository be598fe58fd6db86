"""Swaps each style word for one that the target style puts between the same neighbours."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax import plugins as stx


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    width: int = stx.within(32, 1)


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    candidates: int = stx.within(6, 1)


def logits(
    weights: stx.Params, words: Int[Array, "*rows length"], styles: Int[Array, "*#rows"]
) -> Float[Array, "*rows length-2 vocabulary"]:
    """Of each inner word, from the two beside it."""
    around = weights["left"][words[..., :-2]] + weights["right"][words[..., 2:]]
    return (around + weights["style"][styles][..., None, :]) @ weights["output"].T


def loss(
    params: stx.Params, batch: stx.Batch, key: PRNGKeyArray
) -> tuple[Float[Array, ""], stx.Metrics]:
    words = batch["words"]  # styles, rows, length
    found = logits(params["swap"], words, np.arange(len(words))[:, None])
    losses = optax.softmax_cross_entropy_with_integer_labels(found, words[..., 1:-1])
    return losses.mean(where=words[..., 1:-1] > 0), {}


class WordSwap(stx.Method):
    model_config, decode_config = ModelConfig, DecodeConfig

    def make_batch(self, sample: stx.Sample, text: stx.EncodedText) -> stx.Batch:
        return {"words": np.pad(text.padded(sample.rows, sample.length), [(0, 0), (0, 0), (1, 1)])}

    def init(self, key: PRNGKeyArray) -> stx.Params:
        words, width = len(self.vocabulary.words), self.settings.model.width
        sizes = {"left": words, "right": words, "output": words}
        sizes["style"] = self.vocabulary.style_count
        keys = dict(zip(sizes, jax.random.split(key, len(sizes)), strict=True))
        return {"swap": {n: jax.random.normal(keys[n], (sizes[n], width)) / 10 for n in sizes}}

    def updates(self) -> Sequence[stx.Update]:
        return [stx.Update("swap", loss, self.settings.optimizer)]

    def dial(self, tables: stx.Tables) -> stx.Dial:
        """A word is swapped if it leans to the source style by more nats than the level."""
        return stx.Dial((8.0, 4.0, 2.0, 1.0), first=2)

    def generate(
        self, params: stx.Params, tables: stx.Tables, requests: Sequence[stx.Request]
    ) -> list[list[stx.Candidate]]:
        weights = jax.device_get(params["swap"])
        return [self._candidates(weights, request) for request in requests]

    def _candidates(self, weights: stx.Params, request: stx.Request) -> list[stx.Candidate]:
        vocabulary, (source, target) = self.vocabulary, request.direction(self.styles)
        words, ids = vocabulary.form.split(request.text), vocabulary.read(request.text)
        places = np.flatnonzero(vocabulary.leaning(ids, source, target) > request.level)
        suits = (vocabulary.evidence[target] >= stx.STYLE_WORD_EVIDENCE) & ~vocabulary.fixed
        scores = logits(weights, np.pad(ids, 1), target)[places] - 100 * ~suits
        candidates = []
        for fills in np.argsort(-scores, axis=1).T[: self.settings.decode.candidates]:
            text = request.text
            for place, fill in zip(places[::-1], fills[::-1], strict=True):
                word = words[place]
                text = text[: word.start] + vocabulary.spellings[fill] + text[word.end :]
            candidates.append(stx.Candidate(text, scores[np.arange(len(places)), fills].sum()))
        return candidates
