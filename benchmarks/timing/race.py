"""Times the adaptive model against its two PyTorch twins, after checking that they agree."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import torch
from jaxtyping import Int

from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import TrainingError, UsageError
from stx_jax.methods.adaptive.method import Adaptive
from stx_jax.style.encoded import EncodedText, encode_corpus
from stx_jax.style.word_ids import END, PAD

from timing import ours
from timing.clock import Lap, median_rates
from timing.ours import TARGET, WEIGHT, paper_settings
from twins.network import Network
from twins.plain import BATCH, LENGTH, Plain
from twins.tuned import Tuned

_log = logging.getLogger("stx_jax.speed")
_BEAMS = 10
_LOGIT_TOLERANCE = 1e-3
_LEAST_AGREEMENT = 0.9  # of float32 rewrites; rounding may turn a near tie


@dataclasses.dataclass(frozen=True)
class Sizes:
    train_batch: int
    steps_per_dispatch: int
    greedy: tuple[int, int]  # sentences in a batch, and in a lap
    beam: tuple[int, int]


_CPU = Sizes(BATCH, 1, (512, 8192), (32, 768))
_ACCELERATOR = Sizes(4096, 10, (4096, 32768), (1024, 8192))


class Race:
    def __init__(self, corpus: Corpus, rounds: int) -> None:
        on_cpu, self.rounds = jax.default_backend() == "cpu", rounds
        if not (on_cpu or torch.cuda.is_available()):
            raise UsageError("JAX has an accelerator and PyTorch has none. Use --only methods.")
        self.sizes, self.half = _CPU if on_cpu else _ACCELERATOR, not on_cpu
        self.device = torch.device("cpu" if on_cpu else "cuda")
        self.settings = paper_settings({"train.precision": "float32"})
        vocabulary, whole, _ = encode_corpus(corpus)
        tables = Adaptive.prepare(self.settings, vocabulary, whole)
        self._method = lambda fields: Adaptive(paper_settings(fields), vocabulary, tables)
        self.method = self._method({"train.precision": "float32"})
        self.vocabulary = self.method.vocabulary
        self.text = self._short_only(self.method.lengths(whole), whole)
        self.params = ours.untrained_weights(self.method)
        spread = self.text.spread(0, self.sizes.greedy[1])
        order = np.resize(np.random.default_rng(0).permutation(spread), self.sizes.greedy[1])
        words = self.vocabulary.words
        self.sentences = [tuple(words[word] for word in self.text.sentence(i)) for i in order]

    @staticmethod
    def _short_only(lengths: Int[np.ndarray, " sentences"], text: EncodedText) -> EncodedText:
        """The sentences that fit the plain twin's rows, END included."""
        kept = lengths < LENGTH
        sizes, style_offsets = np.diff(text.offsets), np.r_[0, np.cumsum(kept)][text.style_offsets]
        if np.diff(style_offsets).min() < BATCH:
            raise UsageError(f"The race needs {BATCH} sentences a style of under {LENGTH} tokens.")
        offsets = np.r_[0, np.cumsum(sizes[kept])]
        words = text.words[np.repeat(kept, sizes)]
        return dataclasses.replace(text, words=words, offsets=offsets, style_offsets=style_offsets)

    def network(self) -> Network:
        return Network(self.params, self.settings.model).to(self.device)

    def tokens(self, sentences: Sequence[tuple[str, ...]]) -> list[list[int]]:
        return [[*self.vocabulary.tokenizer.encode(words), END] for words in sentences]

    def logit_differences(self) -> dict[str, float]:
        """The largest, in float32: of plain's whole pass, and of tuned's compiled, cached steps."""
        rows = self.tokens(self.sentences[:BATCH])
        tokens = np.array([row + [PAD] * (LENGTH - len(row)) for row in rows])
        styles = np.arange(len(rows)) % self.vocabulary.style_count
        expected = ours.logits(self.method, self.params, tokens, styles)
        inputs = [torch.tensor(values, device=self.device) for values in (tokens, styles)]
        with torch.no_grad():
            network = self.network().eval()
            found = {
                "plain": network.logits(network.reconstruct(*inputs)[0]),
                "tuned": Tuned(self.network(), half=False).stepwise_logits(*inputs),
            }
        apart = {name: float(np.abs(x.cpu().numpy() - expected).max()) for name, x in found.items()}
        if not all(difference < _LOGIT_TOLERANCE for difference in apart.values()):
            raise TrainingError(f"The twins' logits differ from ours: {apart}.")
        return apart

    def train(self) -> dict[str, float]:
        sizes = self.sizes

        def twin_lap(twin: Plain | Tuned, batches: list[Any]) -> float:
            losses = [twin.train(*batch) for batch in batches]
            assert np.isfinite(float(losses[-1]))  # reading it also waits for the device
            return sum(len(tokens) for tokens, _ in batches)

        fields = {
            "train.batch_size": sizes.train_batch,
            "train.steps_per_dispatch": sizes.steps_per_dispatch,
            "train.buckets": 6,
            "train.bucket_saving": 0.1,
        }
        own = ours.Training(self._method(fields), self.text, dispatches=20)
        batches = own.batches()
        small = [(tokens[:BATCH], styles[:BATCH]) for tokens, styles in batches]
        tuned = Tuned(self.network(), self.half)
        laps: dict[str, Lap] = {
            "ours": own.lap,
            "plain": functools.partial(twin_lap, Plain(self.network()), small),
            "tuned": functools.partial(twin_lap, tuned, batches),
        }
        for lap in laps.values():
            lap()
        return median_rates(laps, self.rounds)

    def decode(self, beams: int) -> tuple[dict[str, float], dict[str, float]]:
        """Rates, and the share of each twin's rewrites that are the same as ours."""
        batch, count = self.sizes.beam if beams > 1 else self.sizes.greedy
        fields = {"decode.search": "beam", "decode.beams": beams, "rewrite.batch_size": batch}
        own = ours.Decoding(self._method(fields), self.params)
        plain, tuned = Plain(self.network()), Tuned(self.network(), self.half)

        def twin(search: Callable[..., Any], *more: Any) -> Callable[..., Any]:
            return lambda sentences: search(self.tokens(sentences), TARGET, WEIGHT, *more)

        # The slow racers take the first few of the same shuffled sentences.
        racers: dict[str, tuple[Callable[..., Any], int]]
        racers = {"ours": (own, count), "tuned": (twin(tuned.search, beams, batch), count)}
        if beams == 1:
            racers["plain"] = (twin(plain.greedy), 3 * BATCH)
        else:
            racers["plain"] = (twin(plain.beam, beams), 16)
            racers["plain_beams_together"] = (twin(plain.beam, beams, True), 32)
        found = {name: search(self.sentences[:n]) for name, (search, n) in racers.items()}
        agreement = {
            name: float(np.mean([a == b for a, b in zip(rows, found["ours"], strict=False)]))
            for name, rows in found.items()
            if name != "ours"
        }
        if not self.half and min(agreement.values()) < _LEAST_AGREEMENT:
            raise TrainingError(f"The twins' rewrites differ from ours: {agreement}.")
        laps = {name: functools.partial(self._lap, *racer) for name, racer in racers.items()}
        return median_rates(laps, self.rounds), agreement

    def _lap(self, search: Callable[..., Any], count: int) -> float:
        return len(search(self.sentences[:count]))

    def run(self) -> dict[str, Any]:
        _log.info("Checking the twins' logits")
        checks: dict[str, Any] = {"logit_difference": self.logit_differences(), "same_rewrites": {}}
        _log.info("Racing: train")
        by_task = {"train": self.train()}
        for task, beams in (("greedy", 1), ("beam10", _BEAMS)):
            _log.info("Racing: %s", task)
            by_task[task], checks["same_rewrites"][task] = self.decode(beams)
        rates: dict[str, dict[str, float]] = {}
        for task, found in by_task.items():
            for racer, rate in found.items():
                rates.setdefault(racer, {})[task] = rate
        ratios = {
            twin: {task: rates["ours"][task] / rate for task, rate in rates[twin].items()}
            for twin in ("plain", "tuned")
        }
        sizes = vars(self.sizes) | {"vocabulary": self.vocabulary.tokenizer.size}
        return {"ratios": ratios, "rates": rates, "checks": checks, "sizes": sizes}
