"""The editor as a Method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax import mesh
from stx_jax.batches.batching import Sample
from stx_jax.config import MIN_SENTENCES, Settings
from stx_jax.contracts import IMPOSSIBLE, Batch, Dial, Params, Tables, Update
from stx_jax.decoding.fixed_shapes import FINE_LENGTHS, LENGTHS, Row, stream_rows
from stx_jax.decoding.traced import jit_with_kept_trace
from stx_jax.methods.editor import config, kernels, losses
from stx_jax.methods.editor.editing import Editing
from stx_jax.methods.editor.modules import HoleModel
from stx_jax.methods.editor.phrases import learn_phrases
from stx_jax.methods.editor.table import StylePair
from stx_jax.methods.words.adapter import WordCandidates, WordMethod, WordRequest
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import PAD

_LEVELS = (0.15, 0.25, 0.4, 0.6, 1.0, 1.8)
_READS_PER_ROW = 2  # reading is the cheapest question and the most asked, so its batches are larger


class Editor(WordMethod):
    model_config = config.ModelConfig
    decode_config = config.DecodeConfig
    presets = config.PRESETS
    warmed_counts = (1,)

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary, tables)
        size, styles = self.vocabulary.tokenizer.size, vocabulary.style_count
        self.network = network = HoleModel(settings.model, size, styles, self.dtype)
        self._read = _compiled(kernels.read, network)
        self._read_windows = _compiled(kernels.read_windows, network)
        self._propose = _compiled(kernels.propose, network, settings.decode.fills)
        self._pair = cache(partial(StylePair, tables, self.vocabulary))

    @classmethod
    def prepare(cls, settings: Settings, vocabulary: Vocabulary, text: EncodedText) -> Tables:
        phrases = learn_phrases(text, settings.data.min_sentences)
        return super().prepare(settings, vocabulary, text) | phrases

    @classmethod
    def shareable(
        cls, tables: Tables, vocabulary: Vocabulary, text: EncodedText | None, new_ids: np.ndarray
    ) -> Tables:
        phrases = learn_phrases(text, MIN_SENTENCES) if text else {}
        return super().shareable(tables, vocabulary, text, new_ids) | phrases

    def word_batch(self, words: Int[np.ndarray, "styles rows length"], sample: Sample) -> Batch:
        length = words.shape[-1] + 1
        tokens = self.vocabulary.spell(words, length)
        sizes = np.log1p(-sample.uniform(length)) // np.log(losses.HOLE_GOES_ON)
        last = (tokens != PAD).sum(axis=-1, keepdims=True) - 1
        hole_ends = np.minimum(np.arange(length) + sizes, last).astype(np.int32)
        return {"tokens": tokens, "hole_ends": hole_ends}

    def init(self, key: PRNGKeyArray) -> Params:
        tokens = jnp.ones((1, 2), jnp.int32)
        return {"editor": self.network.init(key, tokens, tokens[:, 0])}

    def updates(self) -> Sequence[Update]:
        loss = partial(losses.likelihood_loss, self.network)
        return [Update("editor", loss, self.settings.optimizer)]

    def dial(self, tables: Tables) -> Dial:
        return Dial(_LEVELS, _LEVELS.index(1.0))

    def generate_words(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest]
    ) -> list[WordCandidates]:
        """Runs every sentence's search side by side, so that the model reads them in batches."""
        weights, (size, reads) = params["editor"], self._batch_sizes
        read = _asking(partial(self._read, weights), reads, FINE_LENGTHS[1:])
        propose = _asking(partial(self._propose, weights, *self._token_tables), size, LENGTHS)
        read_windows = _asking(partial(self._read_windows, weights), size, LENGTHS)

        editings = active = list(map(self._editing, requests))
        for editing, likelihoods in read({e: [e.row(e.draft)] for e in editings}):
            editing.begin(likelihoods)
        for _ in range(self.settings.decode.rounds):
            holes = {editing: editing.holes() for editing in active}
            windows = {editing: editing.windows(found) for editing, found in propose(holes)}
            options = {editing: editing.options(found) for editing, found in read_windows(windows)}
            active = [editing for editing, found in read(options) if editing.advance(found)]
        return [editing.candidates() for editing in editings]

    @property
    def _batch_sizes(self) -> tuple[int, int]:
        """Rows in a call, and in a call that only reads.

        Two sentences' edits keep a CPU busy, and more rows would be padding to a lone sentence.
        """
        if jax.default_backend() == "cpu":
            return 2, self.settings.decode.finalists
        return self.settings.rewrite.batch_size, self.settings.rewrite.batch_size * _READS_PER_ROW

    @cached_property
    def _token_tables(self) -> tuple[Float[Array, "styles vocab"], Float[Array, " vocab"]]:
        """How each style likes each token, and the tokens that are no whole word fit to add."""
        words = self.vocabulary.word_of_token
        appeal = self.settings.decode.contrast * self.vocabulary.log_frequency[:, words]
        barred = np.where((words == PAD) | self.vocabulary.fixed[words], IMPOSSIBLE, 0)
        tables = appeal.astype(np.float32), barred.astype(np.float32)
        return jax.device_put(tables, mesh.replicated(mesh.local_mesh()))

    def _editing(self, request: WordRequest) -> Editing:
        source, vocabulary = request.source, self.vocabulary
        if source == request.target:  # more so means further from the nearest other style
            fit = vocabulary.log_frequency[:, vocabulary.ids(request.words)].sum(axis=1)
            source = max((s for s in range(len(fit)) if s != request.target), key=fit.__getitem__)
        return Editing(request, self._pair(source, request.target), self.settings.decode)


def _compiled(kernel: Callable[..., Any], *fixed: Any) -> Callable[..., Any]:
    return jit_with_kept_trace(partial(kernel, *fixed), repr((kernel.__name__, fixed)))


def _asking(
    kernel: Callable[[dict[str, Any]], Any], batch_size: int, lengths: Sequence[int]
) -> Callable[[Mapping[Editing, list[Row]]], Iterator[tuple[Editing, list[Any]]]]:
    def ask(asked: Mapping[Editing, list[Row]]) -> Iterator[tuple[Editing, list[Any]]]:
        """Each search's answers as soon as it has them all, so that it thinks while others wait."""
        owners = [editing for editing, rows in asked.items() for _ in rows]
        answers: dict[Editing, dict[int, Any]] = {editing: {} for editing in asked}
        yield from ((editing, []) for editing, rows in asked.items() if not rows)
        for row, answer in stream_rows(kernel, list(chain(*asked.values())), batch_size, lengths):
            (received := answers[owners[row]])[row] = answer
            if len(received) == len(asked[owners[row]]):
                yield owners[row], [received[place] for place in sorted(received)]

    return ask
