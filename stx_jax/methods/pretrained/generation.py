"""Proposes rewrites: the decoder's greedy path, and its cheapest deviations."""

import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import Task, room_for
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.shortlist import COMMON_TOKENS, Shortlist
from stx_jax.contracts import Candidate, Request
from stx_jax.decoding.drafted import Hypothesis, Search
from stx_jax.methods.pretrained import model
from stx_jax.methods.pretrained.adjustment import Adjustment, repetitions, spellings
from stx_jax.methods.pretrained.config import DecodeConfig
from stx_jax.methods.pretrained.flaws import count_flaws, count_made_up
from stx_jax.methods.pretrained.surface import UNSPELT, Surface, shown
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.structure import is_fragment

LEVELS = (-6.0, -3.0, -1.5, 0.0, 3.0)
_GENTLEST = -3.0  # the level below which only the decoder has a say
_COPY = 16.0  # nats, for leaving the sentence in its style
_FLAW = 3.0  # nats, for a word that is likely wrong


class Generator:
    def __init__(
        self, base: Base, vocabulary: Vocabulary, config: DecodeConfig, learnt: Weights
    ) -> None:
        self._base, self._vocabulary, self._config = base, vocabulary, config
        self._judge = {name: np.asarray(array) for name, array in learnt["judge"].items()}
        self._steering = np.asarray(model.steering(base.config, learnt))
        shortlist = None
        if config.shortlist:
            words = vocabulary.spellings  # inside a sentence, and first in it
            spelt = base.encode([x for w in words for x in (f" {w}", w[:1].upper() + w[1:])])
            first = range(min(COMMON_TOKENS, base.tokenizer.get_vocab_size()))
            shortlist = Shortlist(sorted({*first, base.end, *itertools.chain(*spelt)}))
        self._engine = model.engine(base, learnt, shortlist=shortlist)

    def generate(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        drafts = self._tokens([request.draft or request.text for request in requests])
        generated = self._engine.generate(list(map(self._task, requests, drafts)))
        return list(map(self._candidates, requests, generated))

    def compile(self) -> None:
        self._engine.compile()

    def style_logits(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        states = self._engine.encode(list(map(self._base.as_source, self._tokens(texts))))
        return model.style_logits(self._judge, states)

    def _task(self, request: Request, draft: Sequence[int]) -> Task:
        """Above 0 a level pushes the source's style words out, and below it holds the source."""
        base, config, ended = self._base, self._config, (*draft, self._base.end)
        words = self._vocabulary.ids(base.decode([t], UNSPELT).strip().lower() for t in draft)
        push = style_share(request.level) * config.leftover_weight + max(request.level, 0)
        pushed = dict(zip(draft, (push * self._excess(words, request)).tolist(), strict=True))
        pushed |= repetitions(base, request, config.repetition)
        adjust = Adjustment(ended, max(-request.level, 0), pushed, spellings(base, request.avoid))
        rounds = 1 if request.draft else config.rounds
        is_enough = request.may_retry and not request.is_retry
        more = request.count if request.draw else config.branches * (not is_enough)
        longest = room_for(len(draft))
        search = Search(base.prompt, ended, longest, (more,) * rounds, config.margin, adjust)
        steering = self._steering[self._vocabulary.styles.index(request.target)]
        text = request.draft or request.text  # any of its words may come first, or no longer
        (lower, titled) = base.encode([f" {text.lower()}", text.title().replace(" ", "\n")])
        costs = dict.fromkeys([*draft, *lower, *titled], 0.0)
        return Task(base.as_source(draft), search, steering, costs=costs)

    def _candidates(self, request: Request, hypotheses: Sequence[Hypothesis]) -> list[Candidate]:
        """Scored by their likelihood, their flaws, and the style words that they take away."""
        base, vocabulary = self._base, self._vocabulary
        surface, candidates = surface_of(request.text, base, vocabulary), []
        weight = style_share(request.level) * self._config.leftover_weight
        before = self._excess(vocabulary.read(request.draft or request.text), request).sum()
        for tokens, likelihood in hypotheses:
            text = surface.restore(base.decode(tokens, UNSPELT))
            # With no words around it, the decoder edits a word's pieces: "bland" to "greatland".
            is_garbled = is_fragment(request.text) and count_made_up(
                text, request.text, vocabulary, base
            )
            if text.strip() and not is_garbled:
                score = likelihood - _FLAW * count_flaws(text, request, vocabulary, base)
                score -= _COPY * style_share(request.level) * (text == request.text)
                score += weight * (before - self._excess(vocabulary.read(text), request).sum())
                candidates.append(Candidate(text, float(score)))
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _excess(self, words: Sequence[int], request: Request) -> Float[np.ndarray, " words"]:
        leaning = self._vocabulary.leaning(words, *request.direction(self._vocabulary.styles))
        return np.clip(leaning - STYLE_WORD_EVIDENCE / 2, 0, 1.5) / 1.5

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._base.encode([shown(text, self._vocabulary.form) for text in texts])
        return [ids[: self._base.longest] for ids in encoded]


def surface_of(text: str, base: Base, vocabulary: Vocabulary) -> Surface:
    return Surface(
        text, vocabulary.form, lambda w: base.decode(base.encode([w])[0], UNSPELT).strip()
    )


def style_share(level: float) -> float:
    """How much of a say the signs of style have at a level, from 0 to 1."""
    return float(np.clip(1 - level / _GENTLEST, 0, 1))
