"""Everything that the critic measures of a pair."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stx_jax.backbones.linear import Weights
from stx_jax.checks.critic import meaning, seams
from stx_jax.checks.critic.reading import Reader, Reading, Scale, Side, compared
from stx_jax.checks.critic.style_head import style_logits
from stx_jax.checks.protocol import Pair
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.scorer import log_odds
from stx_jax.style.vocabulary import Vocabulary

_REMEMBERED = 1024  # sources
_SURE = 4.0  # nats, past which odds say no more
Measured = dict[str, float]


class _Known(NamedTuple):
    reading: Reading
    held: Float[np.ndarray, " styles"]  # the style head's logits


@dataclasses.dataclass
class SignalMeter:
    reader: Reader
    scale: Scale
    head: Weights
    vocabulary: Vocabulary
    classifier: NgramClassifier

    def __post_init__(self) -> None:
        self._sources: dict[str, _Known] = {}

    def measure(
        self, pairs: Sequence[Pair], is_clear: Callable[[Measured], bool]
    ) -> list[Measured]:
        """Of pairs that the reader can read. A source is read once for all its rewrites.

        The masked passes are spared for a pair that `is_clear` by the probe's guesses.
        """
        sources = self._sources = self._sources if len(self._sources) < _REMEMBERED else {}
        new = [text for text in dict.fromkeys(pair.source for pair in pairs) if text not in sources]
        texts = list(dict.fromkeys([*new, *(pair.text for pair in pairs)]))
        read = [self.scale.applied(reading) for reading in self.reader.read(texts)]
        held = style_logits(self.head, [reading.states for reading in read])
        known = dict(zip(texts, map(_Known, read, held), strict=True))
        sources.update({text: known[text] for text in new})
        sides = [compared(sources[p.source].reading, known[p.text].reading) for p in pairs]
        found, doubtful = [], []
        for pair, (source, rewrite) in zip(pairs, sides, strict=True):
            logits = np.stack([sources[pair.source].held, known[pair.text].held])
            others = np.where(np.arange(logits.shape[1]) == pair.target, -np.inf, logits[0])
            styles = int(others.argmax()), pair.target
            found.append(
                meaning.meaning_signals(source, rewrite, styles, self.vocabulary)
                | self._style_signals(rewrite, logits, *styles)
                | {"facts": 2 * meaning.changes_a_fact(*pair[:2], styles, self.vocabulary)}
                | {"unchanged": source.words == rewrite.words}
            )
            if not (self._guess(found[-1], source, rewrite) and is_clear(found[-1])):
                doubtful.append((found[-1], source, rewrite))
        nats = iter(seams.surprisals(self.reader, [side for _, *two in doubtful for side in two]))
        for row, source, rewrite in doubtful:
            row |= seams.grammar_signals(source, rewrite, (next(nats), next(nats)), self.vocabulary)
        return found

    def _guess(self, row: Measured, source: Side, rewrite: Side) -> bool:
        """Adds the signals of grammar, if they can be guessed."""
        before, after = seams.guessed(source), seams.guessed(rewrite)
        if before is None or after is None:
            return False
        row |= seams.grammar_signals(source, rewrite, (before, after), self.vocabulary)
        return True

    def _style_signals(
        self, rewrite: Reading, held: Float[np.ndarray, "2 styles"], source: int, target: int
    ) -> dict[str, float]:
        ids = self.vocabulary.ids(rewrite.words)
        (classified,) = self.classifier.logits([" ".join(rewrite.words)])
        nats = {
            "in_target": held[1, target],
            "in_other": np.delete(held[1], target).max(),
            "source_in_target": held[0, target],
            "source_in_other": held[0, source],
            "classifier": log_odds(classified, target) / 2,
            "word_left": self.vocabulary.leaning(ids, source, target).max(),
        }
        return {name: 2 * np.clip(value / _SURE, -1, 1) for name, value in nats.items()}
