"""Rewrites sentences: a few paths through the decoder, ranked by it and by the judge."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from stx_jax.backbones.seq2seq.base import Base, with_kernels_in
from stx_jax.backbones.seq2seq.decoder import BRANCHING, Decoder, Task, room_for
from stx_jax.backbones.seq2seq.network import Weights
from stx_jax.contracts import IMPOSSIBLE, Request
from stx_jax.decoding.drafted import Choices, Path, Search
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.config import DecodeConfig
from stx_jax.methods.pretrained.surface import UNSPELT, Surface
from stx_jax.style.vocabulary import Vocabulary

LEVELS = (-6.0, -3.0, -1.5, 0.0, 3.0)
_UNDONE_COST = 3.0  # nats
_FULL_LEANING = 2.0


class Writer:
    def __init__(
        self, base: Base, vocabulary: Vocabulary, config: DecodeConfig, learnt: Weights, dtype: Any
    ) -> None:
        self._base, self._vocabulary, self._config = base, vocabulary, config
        self._judge = {name: np.asarray(array) for name, array in learnt["judge"].items()}
        weights = model.merged(base.weights(), learnt["adapters"])
        unknown = base.unknown
        barred = [t for t in base.special if t not in (base.end, unknown)]
        weights["output"]["bias"][barred] = IMPOSSIBLE
        weights["output"]["bias"][base.tokenizer.get_vocab_size() :] = IMPOSSIBLE
        steering = np.asarray(model.steering(base.shape, learnt))
        self._decoder = Decoder(base.shape, with_kernels_in(dtype, weights), steering)

    def write(self, requests: Sequence[Request]) -> list[list[tuple[str, float]]]:
        base, form = self._base, self._vocabulary.form
        surfaces = [Surface(r.text, r.protected, form, self._respell) for r in requests]
        drafts = base.encode([surface.shown for surface in surfaces])
        tasks = [
            Task(base.as_source(draft), self._search(request, draft), request.target)
            for request, draft in zip(requests, drafts, strict=True)
        ]
        self._decoder.run(tasks, BRANCHING)
        found = [
            self._rewrites(t.search, surface) for t, surface in zip(tasks, surfaces, strict=True)
        ]
        shown = [
            Surface(text, (), form, self._respell).shown for rewrites in found for text in rewrites
        ]
        judged = iter(self.judge(shown) if self._config.judge_weight else [None] * len(shown))
        return [
            sorted(
                (
                    (text, score + self._style_score(next(judged), request))
                    for text, score in rewrites.items()
                ),
                key=lambda candidate: (-candidate[1], candidate[0]),
            )
            for request, rewrites in zip(requests, found, strict=True)
        ]

    def judge(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, the log-odds that it has each style in it."""
        sources = [
            self._base.as_source(ids[: self._base.longest]) for ids in self._base.encode(texts)
        ]
        states = self._decoder.encoded(sources)
        return [special.logsumexp(model.signs(self._judge, each), axis=0) for each in states]

    def _style_score(self, odds: np.ndarray | None, request: Request) -> float:
        """The log-probability of the target style and no other. Weak levels care less."""
        if odds is None:
            return 0.0
        wanted = np.where(np.arange(len(odds)) == request.target, odds, -odds)
        care = max(0.0, 1 - request.level / LEVELS[1]) if request.level < 0 else 1.0
        return care * self._config.judge_weight * float(special.log_expit(wanted).sum())

    def _rewrites(self, search: Search, surface: Surface) -> dict[str, float]:
        scores: dict[str, float] = {}
        for path in search.finished:
            text, undone = surface.restore(self._read(path.tokens[len(search.prompt) : -1]))
            score = search.likelihood(path) - _UNDONE_COST * undone
            if text.strip():
                scores[text] = max(score, scores.get(text, score))
        return scores

    def _search(self, request: Request, draft: Sequence[int]) -> Search:
        base, config, level = self._base, self._config, request.level
        ended = (*draft, base.end)
        # Above 0 a level pushes the source's style words out, and below it holds on to the source.
        pushed = {token: level * self._leaning(token, request) for token in draft if level > 0}
        avoided = self._spellings(tuple(request.avoid))

        def adjust(path: Path, choices: Choices) -> Choices:
            if not (level or avoided):
                return choices
            held = {ended[path.place]: -level} if level < 0 and path.in_step else {}
            kept = [
                (token, score + held.get(token, 0.0) - pushed.get(token, 0.0))
                for token, score in choices
                if not any(
                    (*path.tokens, token)[-len(ids) :] == ids for ids in avoided.get(token, ())
                )
            ]
            return sorted(kept, key=lambda choice: -choice[1])

        branches = (config.branches + 2 * (request.count - 1),) * config.rounds
        margin = config.margin + 3 * np.log(request.count)
        return Search(base.prompt, ended, room_for(len(draft)), branches, margin, adjust)

    def _leaning(self, token: int, request: Request) -> float:
        vocabulary, word = self._vocabulary, self._read([token]).strip().lower()
        (leaning,) = vocabulary.leaning(vocabulary.ids([word]), request.source, request.target)
        return float(np.clip(leaning / _FULL_LEANING, 0, 1))

    def _spellings(self, phrases: tuple[str, ...]) -> dict[int, list[tuple[int, ...]]]:
        """The tokens of each phrase, in its usual cases, by the last of them."""
        cased = {f(p) for p in phrases for f in (str, str.lower, str.capitalize, str.upper)}
        spellings: dict[int, list[tuple[int, ...]]] = {}
        for ids in self._base.encode([space + phrase for phrase in cased for space in ("", " ")]):
            if ids:
                spellings.setdefault(ids[-1], []).append(tuple(ids))
        return spellings

    def _read(self, tokens: Sequence[int]) -> str:
        return self._base.decode(tokens, UNSPELT)

    def _respell(self, word: str) -> str:
        return self._read(self._base.encode([word])[0]).strip()
