"""A critic that needs no corpus: entailment both ways, and the model's own sense of style."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from stx_jax.checks import soundness
from stx_jax.checks.entailment.reader import Entailment, Support, shown
from stx_jax.checks.facts import fact_flags
from stx_jax.checks.protocol import OFF_STYLE, Pair, Review
from stx_jax.style.scorer import StyleScorer
from stx_jax.text.english import FUNCTION_WORDS
from stx_jax.text.shorthand import spelt_out

_WORD = regex.compile(r"\p{L}+")
_DOUBT = 0.6  # a question whose chance is lower gets its flag
_SURE = 6.0  # nats, past which odds say no more


@dataclasses.dataclass(frozen=True)
class EntailmentCritic:
    entailment: Entailment
    scorer: StyleScorer | None  # without one, any change is taken to be in the style
    least_meaning: float = 0.0  # the chance of the same meaning, under which a fact has changed

    def review(self, pairs: Sequence[Pair]) -> list[Review]:
        reviews = {pair: Review(0.0, (flag,)) for pair in pairs if (flag := self.obstacle(pair))}
        if readable := [pair for pair in dict.fromkeys(pairs) if pair not in reviews]:
            supports = self.supports(readable)
            signals = self.signals(readable, supports)
            answers = soundness.answers(self.entailment.description["coefficients"], signals)
            if not self.scorer:
                answers[:, -1] = 1 - signals["unchanged"]
            reviews.update(
                zip(readable, map(self._review, readable, supports, answers), strict=True)
            )
        return [reviews[pair] for pair in pairs]

    def obstacle(self, pair: Pair) -> str | None:
        """Why a pair cannot be measured, as a flag."""
        if not (pair.source.strip() and pair.text.strip()):
            return "empty"
        return None if self.entailment.fits(pair.source, pair.text) else "too long to judge"

    def supports(self, pairs: Sequence[Pair]) -> list[tuple[Support, Support]]:
        """Of the rewrite by its source, and of the source by its rewrite."""
        texts = [(spelt_out(pair.source), spelt_out(pair.text)) for pair in pairs]
        read = self.entailment.read([two for a, b in texts for two in ((a, b), (b, a))])
        return list(zip(read[::2], read[1::2], strict=True))

    def signals(
        self, pairs: Sequence[Pair], supports: Sequence[tuple[Support, Support]]
    ) -> soundness.Signals:
        rows = [self._signals(pair, *both) for pair, both in zip(pairs, supports, strict=True)]
        signals = soundness.by_name(rows)
        odds = np.zeros((len(pairs), 2))
        if self.scorer:
            logits = self.scorer.odds([pair.text for pair in pairs])
            is_target = np.arange(logits.shape[1]) == [[pair.target] for pair in pairs]
            odds = np.column_stack([logits[is_target], np.where(is_target, -_SURE, logits).max(1)])
        return signals | dict(zip(("in_target", "in_other"), _scaled(odds.T), strict=True))

    def _signals(self, pair: Pair, added: Support, lost: Support) -> dict[str, float]:
        old, new = (
            set(_WORD.findall(spelt_out(text).lower())) - FUNCTION_WORDS for text in pair[:2]
        )
        odd = self._odd_words(new | old)
        return {
            "added": _scaled(added.unsupported),
            "lost": _scaled(lost.unsupported),
            "added_word": _scaled(added.worst_word),
            "lost_word": _scaled(lost.worst_word),
            "awkward": _scaled(added.awkward),
            "length": np.log(len(pair.source.split()) / 10),
            "new_words": np.log1p(len(new - old)),
            "gone_words": np.log1p(len(old - new)),
            "odd_kept": np.log1p(len(odd & set(_WORD.findall(pair.text)) & old)),
            "odd_gone": np.log1p(len(odd - new)),
            "odd_new": np.log1p(len(odd - old)),
            "unchanged": shown(pair.source) == shown(pair.text),
        }

    def _odd_words(self, words: set[str]) -> set[str]:
        """Those that the tokenizer lacks whole: slang, typos and rare words."""
        encode = self.entailment.tokenizer.encode
        return {word for word in words if len(encode(f" {word}", add_special_tokens=False)) > 1}

    def _review(self, pair: Pair, supports: Sequence[Support], answers: np.ndarray) -> Review:
        confidence, is_copy = float(answers.prod()), shown(pair.source) == shown(pair.text)
        # A rewrite that is more likely unsound than sound always has a reason given.
        grammar, meaning, style = (answers < _DOUBT) | (answers == answers.min()) & (
            confidence < 0.5
        )
        flags = {"unchanged": is_copy, "awkward wording": grammar, OFF_STYLE: style}
        facts: tuple[str, ...] = ()
        if not is_copy and answers[1] < self.least_meaning:
            worst = max(support.unsupported for support in supports)
            added, lost = ([s.quote] * (s.unsupported >= min(worst, 0)) for s in supports)
            facts = fact_flags(lost, added)
        flags["meaning changed"] = meaning and not (facts or is_copy)
        return Review(round(confidence, 4), (*facts, *filter(flags.get, flags)))


def _scaled(nats: float | np.ndarray) -> Any:
    return np.clip(nats, -_SURE, _SURE) / 2
