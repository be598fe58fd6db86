"""A base that is fine-tuned on a corpus, as a Method."""

import dataclasses
import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax import mesh
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import PIN, Pin, Pretrained
from stx_jax.batches.batching import Sample
from stx_jax.config import Settings
from stx_jax.contracts import Batch, Candidate, Dial, Metrics, Params, Request, Tables, Update
from stx_jax.corpora.cleaning import MAX_WORDS
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods.pretrained import config, model
from stx_jax.methods.pretrained.examples import Examples
from stx_jax.methods.pretrained.generation import LEVELS, Generator, style_share, surface_of
from stx_jax.methods.pretrained.memory import check_training_memory
from stx_jax.methods.pretrained.rows import Rows
from stx_jax.methods.pretrained.surface import shown
from stx_jax.methods.protocol import Method, Variants
from stx_jax.style.encoded import EncodedText
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.edits import Span

_BYTES_PER_TOKEN = 3.3


@dataclasses.dataclass(frozen=True)
class _LazyScorer(StyleScorer):
    """So that a model opens, and classifies, without reading its base's weights."""

    load: Callable[[], Generator]

    def logits(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        return self.load().style_logits(texts)


class FineTuned(Method):
    model_config: ClassVar[type] = config.ModelConfig
    decode_config: ClassVar[type] = config.DecodeConfig
    rewrite_config: ClassVar[type] = config.GreedyFirstConfig
    presets: ClassVar[Variants] = config.PRESETS
    learns_pairs, draws, fewest_steps = True, 4, 30

    @classmethod
    def check(cls, settings: Settings) -> None:
        base = Base(Pretrained(settings.model.base))
        check_training_memory(base.files)
        base.weights()

    @classmethod
    def sized(cls, corpus: Corpus, minutes: float) -> dict[str, Any]:
        """Rows grow to hold the longest sentence, and a CPU then takes fewer of them in a step."""
        longest = max(len(line.encode()) for lines in corpus.train.values() for line in lines)
        on_cpu = 4 if longest / _BYTES_PER_TOKEN < 160 else 2
        rows = on_cpu if jax.default_backend() == "cpu" else 16
        return {"preset": "small", "train.batch_size": rows, "train.log_every": 20}

    @classmethod
    def continued(
        cls, tables: Tables, params: Params, styles: Sequence[int], count: int
    ) -> tuple[dict[str, Any], Tables]:
        corrected = count * np.isin(np.arange(len(params["learnt"]["styles"])), styles)
        return config.CORRECTING, {PIN: tables[PIN], "start": params, "corrected": corrected}

    def most_steps(self, text: EncodedText, steps_per_epoch: float) -> float:
        rows = self.rows(text)
        per_style = rows.pairs_per_row * -(-self.settings.train.batch_size // len(self._corrected))
        return rows.examples.worth_seeing / per_style

    @classmethod
    def prepare(cls, settings: Settings, vocabulary: Vocabulary, text: EncodedText) -> Tables:
        pin = Base(Pretrained(settings.model.base)).files.pin
        return {PIN: pin.to_bytes()}

    @classmethod
    def shareable(
        cls, tables: Tables, vocabulary: Vocabulary, text: EncodedText | None, new_ids: np.ndarray
    ) -> Tables:
        return {PIN: tables[PIN]}

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary, tables)
        self._start = tables.get("start")
        self._corrected = tables.get("corrected", np.zeros(len(vocabulary.counts), int))
        self.base = Base(Pretrained.from_pin(Pin.from_bytes(tables[PIN])))
        self._dtype = mesh.compute_dtype(settings.train.precision, frozen=True)
        self._rows: Rows | None = None
        self._generator: tuple[Params, Generator] | None = None
        self._loading = threading.Lock()

    def lengths(self, text: EncodedText) -> Int[np.ndarray, " sentences"]:
        return np.ones(text.style_offsets[-1], int)  # rows are packed, so one shape serves

    def rows(self, text: EncodedText) -> Rows:
        if self._rows is None:
            model = self.settings.model
            examples = Examples(
                self.vocabulary, text, model.mine_pairs, self._corrected, self._meanings
            )
            length = max(model.row_tokens, self._longest(text))
            self._rows = Rows(self.base, examples, self._common, length)
        return self._rows

    def _longest(self, text: EncodedText) -> int:
        """The tokens that a row needs for the longest sentence that could be rewritten."""
        lines = map(text.line, np.argsort(-np.diff(text.raw_offsets))[:2000])
        encoded = self.base.encode([shown(line, self.vocabulary.form) for line in lines])
        sizes = [len(ids) for ids in encoded if len(ids) <= self.base.longest]
        return max(sizes, default=0) + len(self.base.prompt) + 2

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        numbers = (sample.step * sample.global_rows + np.arange(sample.global_rows))[
            sample.host_rows
        ]
        row = functools.partial(self.rows(text).row, self.settings.seed)
        rows = [row(style, int(number)) for style in range(len(sample.rows)) for number in numbers]
        return {
            name: np.reshape([row[name] for row in rows], (*sample.rows.shape, *part.shape))
            for name, part in rows[0].items()
        }

    def init(self, key: PRNGKeyArray) -> Params:
        if self._start:
            return jax.tree.map(jnp.asarray, self._start)
        styles = self.vocabulary.style_count
        return {"learnt": model.init(self.base, self.settings.model.rank, styles, key)}

    def frozen(self) -> Params:
        return model.frozen(self.base, self._common, self._dtype)

    def updates(self) -> Sequence[Update]:
        def loss(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Array, Metrics]:
            return model.loss(self.base.config, params["learnt"], params["base"], batch)

        return [Update("learnt", loss, self.settings.optimizer)]

    def dial(self, tables: Tables) -> Dial:
        return Dial(LEVELS, LEVELS.index(0.0))

    def fits(self, text: str) -> bool:
        is_short = len(self.vocabulary.form.words(text)) <= MAX_WORDS
        (tokens,) = self.base.encode([shown(text, self.vocabulary.form)])
        return is_short and len(tokens) <= self.base.longest

    def unwritable(self, text: str) -> list[Span]:
        return surface_of(text, self.base, self.vocabulary).unspelt

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        return self._loaded(params).generate(requests)

    def judge(self, params: Params) -> Judge:
        decode, scorer = self.settings.decode, _LazyScorer(functools.partial(self._loaded, params))
        return Judge(scorer, lambda level: decode.judge_weight * style_share(level), decode.again)

    def warmup(self, params: Params, tables: Tables, requests: Sequence[Request]) -> None:
        self._loaded(params).compile()

    def _loaded(self, params: Params) -> Generator:
        """Made once for each set of parameters, since it holds the base with them merged in."""
        with self._loading:
            if self._generator is None or self._generator[0] is not params:
                self._generator = None  # frees its memory first
                arguments = self.vocabulary, self.settings.decode, params["learnt"]
                self._generator = params, Generator(self.base, *arguments)
            return self._generator[1]

    @functools.cached_property
    def _spelt(self) -> list[list[int]]:
        return self.base.encode([f" {word}" for word in self.vocabulary.spellings])

    @functools.cached_property
    def _common(self) -> Int[np.ndarray, " tokens"]:
        """The corpus's commonest tokens, as its words are spelt inside a sentence and first."""
        base, counts = self.base, self.vocabulary.counts.sum(axis=0)
        first = base.encode([word[:1].upper() + word[1:] for word in self.vocabulary.spellings])
        uses = np.zeros(base.tokenizer.get_vocab_size())
        for spelt, share in (self._spelt, 1.0), (first, 0.05):
            np.add.at(
                uses,
                np.concatenate(spelt).astype(int),
                share * np.repeat(counts, list(map(len, spelt))),
            )
        uses[base.end] = np.inf
        return np.argsort(-uses, kind="stable")[: self.settings.model.common_tokens]

    def _meanings(self) -> Float[np.ndarray, "words width"]:
        """A unit vector for each of the corpus's words, from the base's embeddings."""
        table = self.base.weights()["embedding"]
        table = table - table.mean(axis=0)
        vectors = np.stack([table[tokens].sum(axis=0) for tokens in self._spelt])
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
