"""Makes a Method of one that takes and gives lower-cased corpus words."""

import abc
import dataclasses
import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from stx_jax import mesh
from stx_jax.batches.batching import Sample
from stx_jax.config import DataConfig, RewriteConfig, Settings, within
from stx_jax.contracts import Batch, Candidate, Params, Request, Tables
from stx_jax.corpora.cleaning import MAX_WORDS
from stx_jax.corpora.corpus import Corpus
from stx_jax.decoding.fixed_shapes import MAX_TOKENS
from stx_jax.errors import UsageError
from stx_jax.methods.protocol import Method
from stx_jax.methods.words.alignment import allowed_changes, differences
from stx_jax.methods.words.sentence import Sentence, read_sentence
from stx_jax.methods.words.splice import splice
from stx_jax.methods.words.tokenizer import Tokenizer
from stx_jax.methods.words.vocabulary import RARE_WORD, TokenVocabulary
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import PAD, UNKNOWN
from stx_jax.text.edits import Edit, Span, apply_edits

Words = tuple[str, ...]
WordCandidates = list[tuple[Words, float]]  # each with its score
_TOKENIZER = "tokenizer.model"
SMALL_PRESET: dict[str, Any] = {  # the part that our word methods agree on
    "data.vocab_size": 3000,
    "model.width": 128,
    "optimizer.learning_rate": 5e-3,
    "optimizer.warmup_steps": 50,
    "optimizer.decay_steps": 300,
    "train.batch_size": 128,
}


class WordRequest(NamedTuple):
    """A `Request` in the corpus's words."""

    words: Words
    protected: tuple[bool, ...]
    source: int
    target: int
    seed: int  # from the user's seed and the sentence, never from its row
    level: float = 0.0
    rewrites: int = 1
    like: Words = ()
    avoid: frozenset[int] = frozenset()


@dataclasses.dataclass(frozen=True)
class WordDataConfig(DataConfig):
    vocab_size: int = within(8000, 400, 100_000)


@dataclasses.dataclass(frozen=True)
class WordRewriteConfig(RewriteConfig):
    prune: bool = False


class WordMethod(Method):
    data_config, rewrite_config = WordDataConfig, WordRewriteConfig
    knows_more_words = False
    vocabulary: TokenVocabulary

    @classmethod
    def sized(cls, corpus: Corpus, minutes: float) -> dict[str, Any]:
        fields = super().sized(corpus, minutes)
        preset = {**cls.presets.get("full", {}), **cls.presets.get(fields["preset"], {})}
        most = preset.get("data.vocab_size", WordDataConfig.vocab_size)
        return fields | {"data.vocab_size": int(np.clip(6 * corpus.size[0] ** 0.5, 1000, most))}

    @classmethod
    def prepare(cls, settings: Settings, vocabulary: Vocabulary, text: EncodedText) -> Tables:
        # Styles are sampled evenly, so a small style gets as many pieces as a large one.
        totals = vocabulary.counts.sum(axis=1, keepdims=True)
        evened = np.ceil((vocabulary.counts * totals.max() / totals).sum(axis=0)).astype(int)
        counts = {word: n for word, n in zip(vocabulary.words, evened.tolist(), strict=True) if n}
        if UNKNOWN in text.words:
            counts[RARE_WORD] = max(counts.values(), default=2)
        return {_TOKENIZER: Tokenizer.train(counts, settings.data.vocab_size).model}

    @classmethod
    def shareable(
        cls, tables: Tables, vocabulary: Vocabulary, text: EncodedText | None, new_ids: np.ndarray
    ) -> Tables:
        tokenizer = Tokenizer(tables[_TOKENIZER]).only_for([*vocabulary.words, RARE_WORD])
        return tables | {_TOKENIZER: tokenizer.model}

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary, tables)
        try:
            self.vocabulary = TokenVocabulary(vocabulary, Tokenizer(tables[_TOKENIZER]))
        except (RuntimeError, ValueError) as error:  # where no hash vouched for it
            raise UsageError(f"The model's {_TOKENIZER} is damaged. Copy it again.") from error
        self.dtype = mesh.compute_dtype(settings.train.precision)
        # A sentence comes back at each level that is tried, and so do many of its candidates.
        self._write = functools.lru_cache(4096)(self._written)
        self.read = functools.lru_cache(2048)(functools.partial(read_sentence, self.vocabulary))

    @abc.abstractmethod
    def word_batch(self, words: Int[np.ndarray, "styles rows length"], sample: Sample) -> Batch:
        """Each row of `words` spells at most `length` tokens."""

    @abc.abstractmethod
    def generate_words(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest]
    ) -> list[WordCandidates]: ...

    def lengths(self, text: EncodedText) -> Int[np.ndarray, " sentences"]:
        return np.add.reduceat(self.vocabulary.token_counts[text.words], text.offsets[:-1])

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        words = text.padded(sample.rows, sample.length)
        words[np.cumsum(self.vocabulary.token_counts[words], axis=-1) > sample.length] = PAD
        return self.word_batch(words, sample)

    def fits(self, text: str) -> bool:
        words = self.read(text, ()).words
        return (
            len(words) <= MAX_WORDS and len(self.vocabulary.tokenizer.encode(words)) <= MAX_TOKENS
        )

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        sentences = [self.read(request.text, request.protected) for request in requests]
        found = self.generate_words(params, tables, list(map(self._folded, requests, sentences)))
        return [
            [self._candidate(request, words, score) for words, score in scored]
            for request, scored in zip(requests, found, strict=True)
        ]

    def _folded(self, request: Request, sentence: Sentence) -> WordRequest:
        index = self.vocabulary.index
        return WordRequest(
            sentence.words,
            sentence.protected,
            *request.direction(self.styles),
            zlib.crc32(" ".join([str(request.seed), *sentence.words]).encode()),
            request.level,
            request.count,
            self.read(request.like, ()).words,
            frozenset(index[word] for word in map(str.lower, request.avoid) if word in index),
        )

    def _written(
        self, text: str, kept: tuple[Span, ...], direction: tuple[int, int], words: Words, raw: bool
    ) -> tuple[str, tuple[Edit, ...]]:
        """The rewrite in the source's case and spacing, and its edits."""
        sentence, prune = self.read(text, kept), self.settings.rewrite.prune
        if raw:
            changes = differences(sentence.words, words)
        else:
            changes = allowed_changes(sentence, words, self.vocabulary, direction, prune)
        edits = tuple(splice(sentence, changes, self.vocabulary))
        return apply_edits(text, edits), edits

    def _candidate(self, request: Request, words: Words, score: float) -> Candidate:
        direction = request.direction(self.styles)
        text, edits = self._write(request.text, request.protected, direction, words, request.raw)
        return Candidate(text, score, edits)
