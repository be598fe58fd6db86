"""The bank of style codes from training sentences, and the ways to choose among them."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stx_jax.config import Settings
from stx_jax.contracts import Params, Tables
from stx_jax.decoding.fixed_shapes import LENGTHS, map_rows
from stx_jax.methods.onetomany.network import Network, of_style
from stx_jax.methods.words.adapter import WordRequest
from stx_jax.methods.words.vocabulary import TokenVocabulary
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.style.word_ids import END, SPECIAL_COUNT

_BATCH_SIZE = 64
_TOPIC_WORDS = 16  # content words kept of each sentence, for retrieval


def shareable_topics(
    topics: Int[np.ndarray, "sentences words"], new_ids: Int[np.ndarray, " old_words"]
) -> Int[np.ndarray, "sentences 1"]:
    """Only each sentence's rarest word that may be shared, since more would give it away."""
    ids = new_ids[topics]
    return np.take_along_axis(ids, (ids >= SPECIAL_COUNT).argmax(axis=1)[:, None], axis=1)


class CodeBank:
    """A code is a style encoder's mean and scale, side by side."""

    def __init__(self, network: Network, settings: Settings, vocabulary: TokenVocabulary) -> None:
        self.vocabulary, self.config = vocabulary, settings.decode
        self._size, self._noise = settings.model.bank_size, settings.model.code_noise
        self._offers_mean = settings.model.mean_codes > 0 and settings.rewrite.rank
        is_content = np.abs(vocabulary.evidence).max(axis=0) < STYLE_WORD_EVIDENCE
        counts = vocabulary.counts.sum(axis=0)
        self._rarity = is_content * (counts > 0) * np.log(counts.sum() / np.maximum(counts, 1))

        def encode(params: Params, style: Array, batch: dict[str, Array]) -> Array:
            code = network.style_code(of_style(params, style), batch["tokens"])
            return jnp.concatenate(code, axis=-1)

        self._encode_batch = jax.jit(encode)

    def build(self, params: Params, text: EncodedText) -> Tables:
        tables = {}
        for style in range(self.vocabulary.style_count):
            sentences = [text.sentence(index) for index in text.spread(style, self._size)]
            words = [[self.vocabulary.words[word] for word in ids] for ids in sentences]
            codes = self._encode(params, style, words, _BATCH_SIZE)
            tables[f"codes_{style}"] = codes
            tables[f"mean_code_{style}"] = codes.mean(axis=0)
            tables[f"topics_{style}"] = np.stack([self._topic(ids) for ids in sentences])
        return tables

    def mean(self, tables: Tables, style: int) -> Float[np.ndarray, " code"]:
        return tables[f"mean_code_{style}"]

    def choose(
        self, params: Params, tables: Tables, request: WordRequest
    ) -> Float[np.ndarray, "code_count code"]:
        codes, mean = self._chosen(params, tables, request), self.mean(tables, request.target)
        half = len(mean) // 2  # a scale that was stretched might turn negative
        codes[:, :half] += (self.config.code_strength - 1) * (codes - mean)[:, :half]
        if self._offers_mean and not request.like and len(codes) > 1:
            codes[0] = mean
        return codes

    def _chosen(
        self, params: Params, tables: Tables, request: WordRequest
    ) -> Float[np.ndarray, "code_count code"]:
        config, style = self.config, request.target
        generator = np.random.default_rng(request.seed)
        if request.like:
            return self._encode(params, style, [request.like], 1).repeat(config.code_count, axis=0)
        if config.codes == "mean":
            codes = np.tile(self.mean(tables, style), (config.code_count, 1))
            means = codes[:, : codes.shape[1] // 2]
            means += self._noise * generator.standard_normal(means.shape, np.float32)
            return codes
        pool = np.arange(len(tables[f"codes_{style}"]))
        if config.codes == "retrieved":
            pool = self.nearest(tables, request)[: config.retrieval_pool]
        chosen = generator.choice(pool, config.code_count, replace=len(pool) < config.code_count)
        return tables[f"codes_{style}"][chosen]

    def nearest(self, tables: Tables, request: WordRequest) -> np.ndarray:
        """Appendix E: the bank by cosine with the request, over rarity-weighted content words."""
        topics = tables[f"topics_{request.target}"]
        squares = self._rarity[topics] ** 2
        shared = squares * np.isin(topics, self.vocabulary.ids(request.words))
        return np.argsort(-shared.sum(axis=1) / np.sqrt(squares.sum(axis=1) + 1e-9), kind="stable")

    def _topic(self, ids: np.ndarray) -> np.ndarray:
        distinct = np.unique(ids)
        rarest = distinct[np.argsort(-self._rarity[distinct], kind="stable")[:_TOPIC_WORDS]]
        return np.pad(rarest, (0, _TOPIC_WORDS - len(rarest)))

    def _encode(
        self, params: Params, style: int, sentences: Sequence[Sequence[str]], batch_size: int
    ) -> Float[np.ndarray, "sentences code"]:
        encode = self.vocabulary.tokenizer.encode
        rows = [{"tokens": [*encode(words)[: LENGTHS[-1] - 1], END]} for words in sentences]
        function = jax.tree_util.Partial(self._encode_batch, params["generator"], style)
        return np.stack(map_rows(function, rows, batch_size))
