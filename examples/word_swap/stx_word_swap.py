"""Swaps each style word for one that the target style puts between the same neighbours."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import Settings, within
from stx_jax.contracts import Batch, Candidate, Dial, Metrics, Params, Request, Tables, Update
from stx_jax.methods.protocol import Method
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.edits import Edit, apply_edits


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    width: int = within(32, 1)


@dataclasses.dataclass(frozen=True)
class DecodeConfig:
    candidates: int = within(6, 1)


def logits(
    weights: Params, words: Int[Array, "*rows length"], styles: Int[Array, "*#rows"]
) -> Float[Array, "*rows length-2 vocabulary"]:
    """Of each inner word, from the two beside it."""
    around = weights["left"][words[..., :-2]] + weights["right"][words[..., 2:]]
    return (around + weights["style"][styles][..., None, :]) @ weights["output"].T


def loss(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Float[Array, ""], Metrics]:
    words = batch["words"]  # styles, rows, length
    found = logits(params["swap"], words, np.arange(len(words))[:, None])
    losses = optax.softmax_cross_entropy_with_integer_labels(found, words[..., 1:-1])
    return losses.mean(where=words[..., 1:-1] > 0), {}


class WordSwap(Method):
    model_config, decode_config = ModelConfig, DecodeConfig

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        self.settings, self.vocabulary = settings, vocabulary

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        return {"words": np.pad(text.padded(sample.rows, sample.length), [(0, 0), (0, 0), (1, 1)])}

    def init(self, key: PRNGKeyArray) -> Params:
        words, width = len(self.vocabulary.words), self.settings.model.width
        sizes = {"left": words, "right": words, "output": words}
        sizes["style"] = self.vocabulary.style_count
        keys = dict(zip(sizes, jax.random.split(key, len(sizes)), strict=True))
        return {"swap": {n: jax.random.normal(keys[n], (sizes[n], width)) / 10 for n in sizes}}

    def updates(self) -> Sequence[Update]:
        return [Update("swap", loss, self.settings.optimizer)]

    def dial(self, tables: Tables) -> Dial:
        """A word is swapped if it leans to the source style by more nats than the level."""
        return Dial((8.0, 4.0, 2.0, 1.0), first=2)

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        weights = jax.device_get(params["swap"])
        return [self._candidates(weights, request) for request in requests]

    def _candidates(self, weights: Params, request: Request) -> list[Candidate]:
        vocabulary, text = self.vocabulary, request.text
        words, ids = vocabulary.form.split(text), vocabulary.read(text)
        places = np.flatnonzero(
            vocabulary.leaning(ids, request.source, request.target) > request.level
        )
        suits = (vocabulary.evidence[request.target] >= STYLE_WORD_EVIDENCE) & ~vocabulary.fixed
        scores = logits(weights, np.pad(ids, 1), request.target)[places] - 100 * ~suits
        candidates = []
        for fills in np.argsort(-scores, axis=1).T[: self.settings.decode.candidates]:
            edits = [
                Edit(words[place].start, words[place].end, vocabulary.spellings[fill])
                for place, fill in zip(places, fills, strict=True)
            ]
            score = float(scores[np.arange(len(places)), fills].sum())
            candidates.append(Candidate.of(request, apply_edits(text, edits), score))
        return candidates
