"""Rewrites sentences: a few paths through the decoder, ranked by it and by the judge."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import special

from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import Engine, Task, room_for
from stx_jax.backbones.linear import Weights
from stx_jax.contracts import IMPOSSIBLE, Request
from stx_jax.decoding.drafted import Hypothesis, Search
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.adjustment import Adjustment, spellings
from stx_jax.methods.pretrained.config import DecodeConfig
from stx_jax.methods.pretrained.slips import count_slips
from stx_jax.methods.pretrained.surface import UNSPELT, Surface
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary

LEVELS = (-6.0, -3.0, -1.5, 0.0, 3.0)
_CARELESS = -3.0  # the level below which only the decoder has a say
_SLIP = 3.0  # nats, for an edit that had to be undone or a word that is likely wrong
_HALF_DONE = 0.3  # the judge's chance of another style, from which a rewrite is rewritten again


class Rewritten(NamedTuple):
    text: str
    likelihood: float  # less its slips
    wanted: float  # the judge's log-probabilities that it has the target style,
    pure: float  # and that it has no other
    leftover: float  # nats by which its style words still lean to the source's style


@dataclasses.dataclass
class _Job:
    request: Request
    surface: Surface
    found: dict[str, Rewritten] = dataclasses.field(default_factory=dict)


class Writer:
    def __init__(
        self, base: Base, vocabulary: Vocabulary, config: DecodeConfig, learnt: Weights, dtype: Any
    ) -> None:
        self._base, self._vocabulary, self._config = base, vocabulary, config
        self._judge = {name: np.asarray(array) for name, array in learnt["judge"].items()}
        weights = model.merged(base.weights(), learnt["adapters"])
        bias = weights["output"]["bias"]
        bias[[t for t in base.special if t not in (base.end, base.unknown)]] = IMPOSSIBLE
        bias[base.tokenizer.get_vocab_size() :] = IMPOSSIBLE
        steering = np.asarray(model.steering(base.config, learnt))
        self._engine = Engine(base.config, weights, steering, dtype)

    def write(self, requests: Sequence[Request]) -> list[list[tuple[float, Rewritten]]]:
        """Each request's rewrites with their scores, best first."""
        jobs = [
            _Job(request, self._surface(request.text, request.protected)) for request in requests
        ]
        self._search([(job, job.request.text, 0.0) for job in jobs], self._config.rounds)
        again = [
            (job, best.text, best.likelihood)
            for job in jobs
            for _, best in self._ranked(job)[: self._config.again and job.request.level >= 0]
            if best.text != job.request.text and best.pure < np.log1p(-_HALF_DONE)
        ]
        self._search(again, rounds=1)
        return list(map(self._ranked, jobs))

    def compile(self) -> None:
        self._engine.compile()

    def judge(self, texts: Sequence[str]) -> list[Float[np.ndarray, " styles"]]:
        """For each text, the log-odds that it has each style in it."""
        states = self._engine.encode(list(map(self._base.as_source, self._tokens(texts))))
        return [special.logsumexp(model.judge_logits(self._judge, each), axis=0) for each in states]

    def _search(self, starts: Sequence[tuple[_Job, str, float]], rounds: int) -> None:
        """From each text, which has come at some likelihood, adds to its job's rewrites."""
        drafts = self._tokens([text for _, text, _ in starts])
        tasks = [
            self._task(job.request, ids, rounds)
            for (job, _, _), ids in zip(starts, drafts, strict=True)
        ]
        generated = self._engine.generate(tasks)
        new = [
            (job, text, so_far + likelihood)
            for (job, _, so_far), hypotheses in zip(starts, generated, strict=True)
            for text, likelihood in self._finished(hypotheses, job).items()
            if text not in job.found
        ]
        for (job, text, likelihood), odds in zip(
            new, self.judge([t for _, t, _ in new]), strict=True
        ):
            request = job.request
            wanted = float(special.log_expit(odds[request.target]))
            pure = float(special.log_expit(-np.delete(odds, request.target)).sum())
            leftover = float(self._excess(self._vocabulary.read(text), request).sum())
            job.found[text] = Rewritten(text, likelihood, wanted, pure, leftover)

    def _task(self, request: Request, draft: Sequence[int], rounds: int) -> Task:
        """Above 0 a level pushes the source's style words out, and below it holds the source."""
        base, config, ended = self._base, self._config, (*draft, self._base.end)
        words = self._vocabulary.ids(self._read([token]).strip().lower() for token in draft)
        push = _care(request) * config.leftover_weight + max(request.level, 0)
        pushed = dict(zip(draft, (push * self._excess(words, request)).tolist(), strict=True))
        adjust = Adjustment(ended, max(-request.level, 0), pushed, spellings(base, request.avoid))
        branches = (config.branches + 2 * (request.count - 1),) * rounds
        margin = config.margin + 3 * np.log(request.count)
        search = Search(base.prompt, ended, room_for(len(draft)), branches, margin, adjust)
        return Task(base.as_source(draft), search, request.target)

    def _finished(self, hypotheses: Sequence[Hypothesis], job: _Job) -> dict[str, float]:
        scores: dict[str, float] = {}
        for tokens, likelihood in hypotheses:
            text, undone = job.surface.restore(self._read(tokens))
            slips = undone + count_slips(text, job.request, self._vocabulary, self._base)
            score = likelihood - _SLIP * slips
            if text.strip():
                scores[text] = max(score, scores.get(text, score))
        return scores

    def _ranked(self, job: _Job) -> list[tuple[float, Rewritten]]:
        config = self._config

        def score(rewrite: Rewritten) -> float:
            judged = config.judge_weight * (rewrite.wanted + rewrite.pure)
            style = judged - config.leftover_weight * rewrite.leftover
            return rewrite.likelihood + _care(job.request) * style

        return sorted(((score(rewrite), rewrite) for rewrite in job.found.values()), reverse=True)

    def _excess(self, words: Sequence[int], request: Request) -> Float[np.ndarray, " words"]:
        leaning = self._vocabulary.leaning(words, request.source, request.target)
        return np.clip(leaning - STYLE_WORD_EVIDENCE / 2, 0, 1.5) / 1.5

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        shown = [self._surface(text).shown for text in texts]
        return [ids[: self._base.longest] for ids in self._base.encode(shown)]

    def _surface(self, text: str, protected: Sequence[tuple[int, int]] = ()) -> Surface:
        return Surface(text, protected, self._vocabulary.form, self._respell)

    def _read(self, tokens: Sequence[int]) -> str:
        return self._base.decode(tokens, UNSPELT)

    def _respell(self, word: str) -> str:
        return self._read(self._base.encode([word])[0]).strip()


def _care(request: Request) -> float:
    return float(np.clip(1 - request.level / _CARELESS, 0, 1))
