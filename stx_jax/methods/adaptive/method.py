"""Adaptive style embeddings as a Method."""

import dataclasses
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import SearchConfig, Settings
from stx_jax.contracts import Batch, Dial, Params, Request, Tables, Update
from stx_jax.decoding import search
from stx_jax.decoding.fixed_shapes import MAX_TOKENS
from stx_jax.methods.adaptive import config
from stx_jax.methods.adaptive.fusion import add_style
from stx_jax.methods.adaptive.generation import Generator, style_of
from stx_jax.methods.adaptive.losses import Objective, style_embeddings
from stx_jax.methods.adaptive.modules import Autoencoder, StyleModule
from stx_jax.methods.adaptive.restyling import Restyler
from stx_jax.methods.words.adapter import WordCandidates, WordMethod, WordRequest
from stx_jax.methods.words.hiding import hide_words
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary

_SOURCE_LEVELS = (-1.0, -0.3)  # weights on the source style's embedding
_GROWTH = 1  # tokens of room for a restyled sentence
_MOMENT_SENTENCES = 256  # of each style
# The dial, in units of the w that takes an average sentence to the border between two styles.
_RELATIVE_WEIGHTS = np.geomspace(0.25, 24, 16)
_RELATIVE_SINGLE = 4.0
# Restyling gives w a scale of its own, and a decoder writes little but style words beyond it.
_TRAINED_WEIGHTS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0, 6.0, 8.0)
_SINGLE_WEIGHT, _READABLE_WEIGHT = 3.5, 4.5


class Adaptive(WordMethod):
    paper = "Kim and Sohn (2020)"
    model_config = config.ModelConfig
    decode_config = SearchConfig
    presets = config.PRESETS
    recipes = config.RECIPES
    options = frozenset({"weight"})

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary, tables)
        model, tokenizer = settings.model, self.vocabulary.tokenizer
        self.autoencoder = Autoencoder(model, tokenizer.size, self.dtype)
        self.style = StyleModule(vocabulary.style_count, model.classifier)
        self.generator = Generator(self.autoencoder, settings, tokenizer)
        self._restyler: Restyler | None = None

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        if (share := self.settings.model.restyle) and not self._restyler:
            self._restyler = Restyler(self.vocabulary, text, share)
        return super().make_batch(sample, text)

    def word_batch(self, words: Int[np.ndarray, "styles rows length"], sample: Sample) -> Batch:
        model, spell = self.settings.model, self.vocabulary.spell
        hidden = hide_words(words, sample, self.vocabulary, model.hide_ordinary, model.hide_style)
        length = words.shape[-1] + 1
        batch = {"source": spell(hidden, length), "target": spell(words, length)}
        if not self._restyler:
            return batch
        restyled = self._restyler(words, sample)
        source = np.pad(batch["source"], [(0, 0), (0, 0), (0, _GROWTH)])
        source[restyled.chosen] = spell(restyled.words[restyled.chosen], length + _GROWTH)
        return batch | {"source": source, "weight": restyled.weight, "in_style": restyled.in_style}

    def init(self, key: PRNGKeyArray) -> Params:
        model, (first, second) = self.settings.model, jax.random.split(key)
        return {
            "autoencoder": self.autoencoder.init(first, jnp.ones((1, 2), jnp.int32)),
            "style": self.style.init(second, jnp.ones((1, model.latent_width or model.width))),
        }

    def updates(self) -> Sequence[Update]:
        objective = Objective(self.autoencoder, self.style, self.settings.model)
        optimizer = self.settings.optimizer
        without_muon = dataclasses.replace(optimizer, name=optimizer.name.replace("muon", "adam"))
        return [
            Update("autoencoder", objective.reconstruction, optimizer),
            Update("style", objective.classification, without_muon),
        ]

    def finish(self, params: Params, text: EncodedText) -> Tables:
        vocabulary, latents = self.vocabulary, []
        for style in range(vocabulary.style_count):
            sentences = [text.sentence(i) for i in text.spread(style, _MOMENT_SENTENCES)]
            fitting = [
                ids[np.cumsum(vocabulary.token_counts[ids]) <= MAX_TOKENS] for ids in sentences
            ]
            words = [[vocabulary.words[word] for word in ids] for ids in fitting]
            latents.append(np.stack(self.generator.encode(params, words)))
        every = np.concatenate(latents)
        means = np.stack([z.mean(axis=0) for z in latents])
        return {
            "moments": np.stack([every.mean(axis=0), every.var(axis=0)]),
            "border_weight": _border_weight(means, np.asarray(style_embeddings(params))),
        }

    def dial(self, tables: Tables) -> Dial:
        if self.settings.model.restyle:
            return Dial(
                (*_SOURCE_LEVELS, *_TRAINED_WEIGHTS),
                first=len(_SOURCE_LEVELS),
                single=_SINGLE_WEIGHT,
                strongest=_READABLE_WEIGHT,
                intense=(_SINGLE_WEIGHT, _READABLE_WEIGHT),  # a lower w only rewords
            )
        border = float(tables["border_weight"])
        weights = (border * _RELATIVE_WEIGHTS).tolist()
        return Dial((*_SOURCE_LEVELS, *weights), len(_SOURCE_LEVELS), border * _RELATIVE_SINGLE)

    def generate_words(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest]
    ) -> list[WordCandidates]:
        found = self.generator.hypotheses(params, tables, requests)
        return [search.candidates(row, self.vocabulary.tokenizer.decode) for row in found]

    def latents(
        self, params: Params, requests: Sequence[Request]
    ) -> Float[np.ndarray, "requests latent"]:
        """Each request's `z + w · S`, as Figure 3 shows it."""
        folded = [self._folded(request, self.read(request.text, ())) for request in requests]
        z = np.stack(self.generator.encode(params, [request.words for request in folded]))
        embeddings = np.asarray(style_embeddings(params))[list(map(style_of, folded))]
        weights = jnp.array([abs(request.level) for request in requests])
        return np.asarray(add_style(jnp.asarray(z), jnp.asarray(embeddings), weights))


def _border_weight(
    means: Float[np.ndarray, "styles latent"], embeddings: Float[np.ndarray, "styles latent"]
) -> Float[np.ndarray, ""]:
    """Half the distance between two styles' means along their embeddings, in steps of one."""
    source, target = np.nonzero(~np.eye(len(means), dtype=bool))
    axes = embeddings[target] - embeddings[source]
    distance = np.abs(np.sum((means[target] - means[source]) * axes, axis=-1)).mean() / 2
    stride = np.abs(np.sum(embeddings[target] * axes, axis=-1)).mean()
    # Never below the weight of 1 that the decoder was trained with.
    return np.array(max(1.0, distance / max(stride, 1e-12)))
