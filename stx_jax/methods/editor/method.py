"""The editor as a Method."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray

from stx_jax import mesh
from stx_jax.batches.batching import Sample
from stx_jax.config import Settings
from stx_jax.contracts import PAD, Batch, Candidate, Dial, Params, Request, Tables, Update
from stx_jax.decoding.fixed_shapes import FINE_LENGTHS, LENGTHS, stream_rows
from stx_jax.decoding.traced import jit_with_kept_trace
from stx_jax.methods.editor import config, kernels, losses
from stx_jax.methods.editor.editing import Editing
from stx_jax.methods.editor.modules import HoleModel
from stx_jax.methods.editor.objective import Direction
from stx_jax.methods.editor.phrases import learn_phrases
from stx_jax.methods.editor.table import PhraseTable
from stx_jax.methods.protocol import Variants
from stx_jax.nn.masked import IMPOSSIBLE
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary

_LEVELS = (0.15, 0.25, 0.4, 0.6, 1.0, 1.8)
_READS_PER_ROW = 2  # reading is the cheapest question and the most asked, so its batches are larger


class Editor:
    model_config: ClassVar[type] = config.ModelConfig
    decode_config: ClassVar[type] = config.DecodeConfig
    presets: ClassVar[Variants] = config.PRESETS
    recipes: ClassVar[Variants] = config.RECIPES
    options: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.network = network = HoleModel(
            vocab_size=vocabulary.tokenizer.size,
            styles=vocabulary.style_count,
            dtype=mesh.compute_dtype(settings.train.precision),
            **vars(settings.model),
        )
        questions: dict[str, functools.partial[Any]] = {
            "read": functools.partial(kernels.read, network),
            "read_windows": functools.partial(kernels.read_windows, network),
            "propose": functools.partial(kernels.propose, network, settings.decode.fills),
        }
        self._kernels = {
            name: jit_with_kept_trace(kernel, repr((name, kernel.args)))
            for name, kernel in questions.items()
        }
        self._directions: dict[tuple[int, int], Direction] = {}

    def prepare(self, text: EncodedText) -> Tables:
        return learn_phrases(text)

    def make_batch(self, sample: Sample, tables: Tables) -> Batch:
        return losses.make_batch(sample, self.vocabulary)

    def init(self, key: PRNGKeyArray) -> Params:
        tokens = jnp.ones((1, 2), jnp.int32)
        return {"editor": self.network.init(key, tokens, tokens[:, 0])}

    def updates(self) -> Sequence[Update]:
        loss = functools.partial(losses.likelihood_loss, self.network)
        return [Update("editor", loss, self.settings.optimizer)]

    def finish(self, params: Params, text: EncodedText) -> Tables:
        return {}

    def dial(self, tables: Tables) -> Dial:
        return Dial(_LEVELS, _LEVELS.index(1.0))

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        """Runs every sentence's search side by side, and answers their questions in batches."""
        searches = [self._editing(request, tables).run() for request in requests]
        results: list[list[Candidate]] = [[] for _ in requests]
        waiting: dict[str, dict[int, list[dict[str, Any]]]] = collections.defaultdict(dict)

        def resume(index: int, answers: Any) -> None:
            try:
                kernel, rows = searches[index].send(answers)
                waiting[kernel][index] = rows
            except StopIteration as finished:
                results[index] = finished.value

        for index in range(len(searches)):
            resume(index, None)
        while waiting:
            for kernel in ("read", "propose", "read_windows"):
                for index, answers in self._ask(kernel, params, waiting.pop(kernel, {})):
                    resume(index, answers)
        return results

    def _ask(
        self, kernel: str, params: Params, asked: dict[int, list[dict[str, Any]]]
    ) -> Iterator[tuple[int, list[Any]]]:
        """Each search's answers as soon as it has them all, so that it thinks while others wait."""
        constants = self._token_tables if kernel == "propose" else ()
        function = functools.partial(self._kernels[kernel], params["editor"], *constants)
        size = self.settings.rewrite.batch_size * (_READS_PER_ROW if kernel == "read" else 1)
        owners = [(index, place) for index, rows in asked.items() for place in range(len(rows))]
        rows = [asked[index][place] for index, place in owners]
        answers: dict[int, dict[int, Any]] = collections.defaultdict(dict)
        yield from ((index, []) for index, rows in asked.items() if not rows)
        lengths = FINE_LENGTHS[1:] if kernel == "read" else LENGTHS
        for row, answer in stream_rows(function, rows, size, lengths):
            index, place = owners[row]
            answers[index][place] = answer
            if len(answers[index]) == len(asked[index]):
                yield index, [answers[index][place] for place in sorted(answers[index])]

    @functools.cached_property
    def _token_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """How each style likes each token, and the tokens that are no whole word fit to add."""
        words = self.vocabulary.word_of_token
        appeal = self.settings.decode.contrast * self.vocabulary.log_frequency[:, words]
        barred = np.where((words == PAD) | self.vocabulary.fixed[words], IMPOSSIBLE, 0)
        return appeal.astype(np.float32), barred.astype(np.float32)

    def _editing(self, request: Request, tables: Tables) -> Editing:
        source, vocabulary = request.source, self.vocabulary
        if source == request.target:  # more so means further from the nearest other style
            fit = vocabulary.log_frequency[:, vocabulary.ids(request.words)].sum(axis=1)
            source = max((s for s in range(len(fit)) if s != request.target), key=fit.__getitem__)
        styles = (source, request.target)
        if styles not in self._directions:
            table = PhraseTable(tables, vocabulary, *styles)
            self._directions[styles] = Direction(vocabulary, table, self.settings.decode, styles)
        return Editing(request, styles, self._directions[styles], vocabulary)
