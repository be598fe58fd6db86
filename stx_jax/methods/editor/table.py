"""The learnt substitutions of one direction, and how far that direction can rely on them."""

import collections
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stx_jax.contracts import Tables
from stx_jax.methods.editor.phrases import PHRASE_WORDS
from stx_jax.methods.words.vocabulary import TokenVocabulary
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.style.word_ids import END, START

_KEPT = 4  # substitutes for each phrase


class Substitution(NamedTuple):
    start: int  # in words
    end: int
    ids: tuple[int, ...]
    odds: float  # log-odds of this substitute against keeping the phrase
    recovery: float  # log-probability of the phrase, given the substitute


class PhraseTable:
    def __init__(
        self, tables: Tables, vocabulary: TokenVocabulary, source: int, target: int
    ) -> None:
        rows = np.flatnonzero((tables["phrase_styles"] == (source, target)).all(axis=1))
        rows = rows[np.argsort(-tables["phrase_shares"][rows, 0], kind="stable")]
        self._entries: dict[tuple[int, ...], list[Substitution]] = collections.defaultdict(list)
        surest, is_dropped = np.zeros((2, len(vocabulary.words)))
        columns = (tables[f"phrase_{name}"][rows].tolist() for name in ("from", "to", "shares"))
        for padded_old, padded_new, (share, reverse, stays) in zip(*columns, strict=True):
            old, new = tuple(filter(None, padded_old)), tuple(filter(None, padded_new))
            if len(old) == 1 and share > surest[old[0]]:
                surest[old[0]], is_dropped[old[0]] = share, not new
            start, end, ids = _core(old, new)
            if (
                len(self._entries[old]) < _KEPT
                and not vocabulary.fixed[[*old[start:end], *ids]].any()
            ):
                odds, recovery = math.log(share / stays), math.log(reverse)
                self._entries[old].append(Substitution(start, end, ids, odds, recovery))
        leaning = vocabulary.leaning(range(len(surest)), source, target)
        weights = vocabulary.counts[source] * (leaning >= STYLE_WORD_EVIDENCE)
        # Near 0.1 for sentiment, where many words could replace "great"; 0.5 for words like "hath".
        self.sureness = float(weights @ surest / max(weights.sum(), 1))
        # High where style words are simply left out of the other style, as insults are.
        self.removal = float(weights @ (surest * is_dropped) / max(weights @ surest, 1e-9))

    def matches(self, ids: Sequence[int]) -> Iterator[Substitution]:
        padded = (START, *ids, END)
        for place in range(len(padded)):
            for end in range(place + 1, min(place + PHRASE_WORDS, len(padded)) + 1):
                for entry in self._entries.get(padded[place:end], ()):
                    start, stop = place - 1 + entry.start, place - 1 + entry.end
                    if start >= 0 and stop <= len(ids):
                        yield entry._replace(start=start, end=stop)


class StylePair:
    """What the editor finds out for itself about going from one style to another."""

    def __init__(
        self, tables: Tables, vocabulary: TokenVocabulary, source: int, target: int
    ) -> None:
        self.vocabulary, self.styles = vocabulary, np.array([source, target], np.int32)
        self.table = PhraseTable(tables, vocabulary, source, target)
        self.leaning = vocabulary.leaning(range(len(vocabulary.words)), source, target)
        # Where style words have sure substitutes, inventing others only loses content.
        self.literal = float(np.clip((self.table.sureness - 0.17) / 0.12, 0, 1))
        self.rarity = np.clip((-vocabulary.log_frequency.mean(axis=0) - 4) / 4, 0, 1)
        self.content = self.rarity * np.clip(1.3 - self.leaning, 0, 1)

    def content_of(self, ids: Sequence[int], intensify: bool = False) -> np.ndarray:
        """When intensifying, the target style's words hold none, since they are to be replaced."""
        words = list(ids)
        return self.content[words] * ((self.leaning[words] > -1) | (not intensify))


def _core(old: tuple[int, ...], new: tuple[int, ...]) -> tuple[int, int, tuple[int, ...]]:
    """The part of `old` that differs, and what it becomes."""
    start, end = 0, len(old)
    while start < end and new and old[start] == new[0]:
        start, new = start + 1, new[1:]
    while start < end and new and old[end - 1] == new[-1]:
        end, new = end - 1, new[:-1]
    return start, end, new
