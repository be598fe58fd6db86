"""What each token costs in the rewrite of a sentence: nothing, if a word of it calls for that."""

import functools
import string
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from stx_jax.backbones.base import Base
from stx_jax.backbones.shortlist import COMMON_TOKENS, Shortlist
from stx_jax.methods.adapter.lexicon import WORD, Lexicon
from stx_jax.text.english import COURTESIES, FUNCTION_WORDS

_MARKS = (*".,;:!?-'\"()", '."', ',"', '?"', "'s", "'m", "'t", "'re", "'ve", "'ll", "'d")
_ENDINGS = ("", "e", "s", "es", "d", "ed", "ing", "g", "ly", "y", "ies")
_RESPELLINGS, _RESPELLING_COST = 4, 0.5


class Wording:
    def __init__(self, base: Base, lexicon: Lexicon, novelty: float, narrows: bool) -> None:
        """Any other token costs `novelty`, and if it `narrows`, a rare one cannot be written."""
        self._base, self._lexicon, self._novelty = base, lexicon, novelty
        self._forms = functools.lru_cache(20_000)(self._tokens)
        self._of_word = functools.lru_cache(20_000)(self._word_costs)
        size = base.tokenizer.get_vocab_size()
        costs, is_listed = (
            np.full(size, novelty),
            np.arange(size) < (COMMON_TOKENS if narrows else size),
        )
        new = sorted({word for words in lexicon.costs.values() for word in words})
        is_listed[[token for ids in base.encode([f" {w}" for w in new]) for token in ids]] = True
        free = dict.fromkeys([*FUNCTION_WORDS, *COURTESIES, *_MARKS], 0.0)
        for word, cost in {**lexicon.insertions, **free}.items():
            tokens = list(self._forms(word))
            costs[tokens], is_listed[tokens] = np.minimum(costs[tokens], cost), True
        costs[base.end], is_listed[base.end] = 0, True
        self.shortlist = Shortlist(np.flatnonzero(is_listed).tolist(), costs[is_listed].tolist())

    def costs(self, text: str, tokens: Sequence[int], free: Sequence[str] = ()) -> dict[int, float]:
        """The most needed come first, should there be no room for all."""
        costs, words = dict.fromkeys(tokens, 0.0), dict.fromkeys(WORD.findall(text))
        costs |= dict.fromkeys((token for word in words for token in self._forms(word)), 0.0)
        costs |= {token: 0.0 for word in free for token in self._forms(word)}
        for word in words:
            for token, cost in self._of_word(word.lower()):
                costs[token] = min(cost, costs.get(token, cost))
        return costs

    def _tokens(self, word: str) -> tuple[int, ...]:
        """In its usual cases, first in a sentence or not. A code may take capitals."""
        cased = dict.fromkeys([word, word.lower(), word.title(), *[word.upper()] * (len(word) < 4)])
        spelt = self._base.encode([space + form for form in cased for space in (" ", "")])
        return tuple(dict.fromkeys(token for ids in spelt for token in ids))

    def _word_costs(self, word: str) -> list[tuple[int, float]]:
        related = dict.fromkeys(self._related(word), _RESPELLING_COST)
        related |= {w: c for w, c in self._lexicon.costs.get(word, {}).items() if w not in related}
        cheap = sorted((cost, new) for new, cost in related.items() if cost < self._novelty)
        spelt = self._base.encode([x for _, new in cheap for x in (f" {new}", new.title())])
        return [(token, cheap[at // 2][0]) for at, ids in enumerate(spelt) for token in ids]

    def _related(self, word: str) -> Iterator[str]:
        """Its other forms, and if it is no common word, those that it may misspell or shorten."""
        ranks = self._ranks
        stems = [word.removesuffix(end) for end in _ENDINGS if len(word) - len(end) > 2]
        yield from filter(ranks.__contains__, (stem + end for stem in stems for end in _ENDINGS))
        if ranks.get(word, COMMON_TOKENS) < COMMON_TOKENS or not 2 < len(word) < 20:
            return
        cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
        letters = ("", *string.ascii_lowercase)
        near = {a + c + b[skip:] for a, b in cuts for c in letters for skip in (0, 1)}
        near |= {a + b[1::-1] + b[2:] for a, b in cuts}
        yield from sorted(near & ranks.keys(), key=ranks.__getitem__)[:_RESPELLINGS]
        longer = regex.finditer(
            " " + "".join(f"{c}[^ {d}]*+" for c, d in zip(word, f"{word[1:]} ", strict=True)),
            self._words,
        )
        yield from (found[0][1:] for found, _ in zip(longer, range(_RESPELLINGS), strict=False))

    @functools.cached_property
    def _ranks(self) -> dict[str, int]:
        """The words that are one token, which follows the mark for a space."""
        pieces = sorted((rank, piece) for piece, rank in self._base.tokenizer.get_vocab().items())
        words = ((piece[1:], rank) for rank, piece in pieces if piece[0] in "Ġ▁")
        return {word: rank for word, rank in words if word.isalpha() and word.islower()}

    @functools.cached_property
    def _words(self) -> str:
        return "".join(f" {word}" for word in self._ranks)
