"""One-to-many transfer as a Method."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import Settings
from stx_jax.contracts import Batch, Dial, Params, Tables, Update
from stx_jax.methods.onetomany import config
from stx_jax.methods.onetomany.codes import shareable_topics
from stx_jax.methods.onetomany.donors import Donors
from stx_jax.methods.onetomany.generation import ALWAYS_HIDE_ONE, THRESHOLDS, Generator
from stx_jax.methods.onetomany.losses import Objective
from stx_jax.methods.onetomany.network import Network
from stx_jax.methods.words.adapter import WordCandidates, WordMethod, WordRequest
from stx_jax.methods.words.hiding import hide_words
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary


class OneToMany(WordMethod):
    paper = "Lin et al. (2020)"
    model_config = config.ModelConfig
    decode_config = config.DecodeConfig
    presets = config.PRESETS
    recipes = config.RECIPES
    options = frozenset({"like"})
    one_draw = config.ONE_DRAW

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary, tables)
        size, styles = self.vocabulary.tokenizer.size, vocabulary.style_count
        self.network = Network(settings.model, size, styles, self.dtype)
        self.generator = Generator(self.network, settings, self.vocabulary)
        self._donors: Donors | None = None

    @classmethod
    def shareable(
        cls, tables: Tables, vocabulary: Vocabulary, text: EncodedText | None, new_ids: np.ndarray
    ) -> Tables:
        topics = {n: shareable_topics(t, new_ids) for n, t in tables.items() if "topics_" in n}
        return super().shareable(tables, vocabulary, text, new_ids) | topics

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        if self.settings.model.donors and not self._donors:
            self._donors = Donors(self.vocabulary, text)
        return super().make_batch(sample, text)

    def word_batch(self, words: Int[np.ndarray, "styles rows length"], sample: Sample) -> Batch:
        model, vocabulary = self.settings.model, self.vocabulary
        hidden = hide_words(
            words, sample, vocabulary, model.hide_ordinary, model.hide_style, model.loose_masks
        )
        length = words.shape[-1] + 1
        batch = {
            "source": vocabulary.spell(hidden, length + model.loose_masks),
            "target": vocabulary.spell(words, length),
        }
        if self._donors:
            donated = sample.uniform(1) < model.donors
            example = np.where(donated, self._donors.of(words, hidden, sample), words)
            batch["example"] = vocabulary.spell(example, length)
        return batch

    def init(self, key: PRNGKeyArray) -> Params:
        return self.network.init(key)

    def updates(self) -> Sequence[Update]:
        objective, optimizer = Objective(self.network), self.settings.optimizer
        slower = dataclasses.replace(
            optimizer,
            name="adam" if optimizer.name == "muon" else optimizer.name,
            learning_rate=optimizer.learning_rate * self.settings.model.discriminator_pace,
        )
        return [
            Update("generator", objective.generator, optimizer),
            Update("discriminator", objective.discriminator, slower),
        ]

    def finish(self, params: Params, text: EncodedText) -> Tables:
        return self.generator.bank.build(params, text)

    def dial(self, tables: Tables) -> Dial:
        if not self.generator.hides:
            return Dial((0.0,))
        return Dial(THRESHOLDS, THRESHOLDS.index(ALWAYS_HIDE_ONE), self.settings.decode.threshold)

    def generate_words(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest]
    ) -> list[WordCandidates]:
        return self.generator.generate(params, tables, requests)
