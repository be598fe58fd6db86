"""Pairs as the rows of batches."""

import collections
import difflib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import regex
from jaxtyping import Float, Int

from stx_jax.backbones.base import Base
from stx_jax.contracts import Batch
from stx_jax.errors import UsageError
from stx_jax.methods.adapter.lexicon import Lexicon
from stx_jax.methods.adapter.steering import Controls, with_words
from stx_jax.methods.pretrained.packer import Example, Packer, pairs_per_row

Variation = Callable[[Example, np.random.Generator], Example]
_ROW_TOKENS, _COMMON_TOKENS = 112, 4096
_SWAPPED = 0.5  # the chance for each name and number
_CODED, _MISFIT, _ONLY_MISFIT = 0.25, 0.5, 0.1  # chances, for a pair to come with a code's words
_NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}{2,}\b")
_NUMBER = regex.compile(r"(?<![\d.,:])[1-9]\d{1,5}(?![.,:]?\d|st|nd|rd|th)")


class Lessons:
    """Pairs come in turn, and sentences that are only `judged` fill each row up.

    With a `lexicon`, some pairs come with their target's style words, as a code gives them.
    """

    def __init__(
        self,
        base: Base,
        pairs: Sequence[Example],
        judged: Sequence[Example],
        styles: int,
        vary: Variation = lambda example, random: example,
        lexicon: Lexicon | None = None,
    ) -> None:
        self.lexicon = lexicon
        sides = [base.encode(side) for side in zip(*(pair[:2] for pair in pairs), strict=True)]
        sizes = [max(map(len, both)) for both in zip(*sides, strict=True)]
        self.pairs = [p for p, size in zip(pairs, sizes, strict=True) if size <= base.longest]
        self._judged, self._vary = judged, vary
        self._order = functools.lru_cache(2)(
            lambda epoch, count: np.random.default_rng(epoch).permutation(count)
        )
        self._pool = self.pairs
        if not self.pairs:
            raise UsageError(
                f"Every pair is too long: {base.files.name} takes {base.longest} tokens."
            )
        self._names = _names(self.pairs)
        length = max(_ROW_TOKENS, min(max(sizes), base.longest) + len(base.prompt) + 2)
        self.pairs_per_row = pairs_per_row(base, map(self._pair, range(100)), length)
        common = _common_tokens(base, itertools.chain(*sides))
        shape = length + length // 7, length, self.pairs_per_row
        self.packer = Packer(base, common, styles, len(pairs[0].controls), *shape)

    def restrict(self, pairs: Sequence[Example]) -> None:
        """From now on, rows hold only these of its pairs."""
        wanted = {pair[:2] for pair in pairs}
        self._pool = [pair for pair in self.pairs if pair[:2] in wanted] or self.pairs

    def row(self, random: np.random.Generator, number: int) -> Batch:
        def pairs() -> Iterator[Example]:
            for turn in itertools.count(int(number * self.pairs_per_row)):
                pair = self._vary(self._with_swaps(self._pair(turn), random), random)
                yield self._with_code(pair, random)

        judged = (self._judged[int(random.integers(len(self._judged)))] for _ in itertools.count())
        room = self.packer.source_length
        return self.packer.row(pairs(), judged if self._judged else None, room)

    def _pair(self, turn: int) -> Example:
        epoch, place = divmod(turn, len(self._pool))
        return self._pool[int(self._order(epoch, len(self._pool))[place])]

    def _with_code(self, pair: Example, random: np.random.Generator) -> Example:
        """Another target's words are mixed in, so that a word is used only where it fits."""
        if not self.lexicon or random.random() > _CODED:
            return pair
        other = self.pairs[random.integers(len(self.pairs))]
        words = self.lexicon.code_words(pair.target) * (random.random() > _ONLY_MISFIT)
        words += self.lexicon.code_words(other.target)[: 2 * (random.random() < _MISFIT)]
        mixed = [words[index] for index in random.permutation(len(words))]
        return pair._replace(context=with_words(pair.context, mixed))

    def _with_swaps(self, pair: Example, random: np.random.Generator) -> Example:
        """Other names and numbers on both sides, so that copying is the only way to get them."""
        swaps = {
            number: str(random.integers(10 ** (len(number) - 1), 10 ** len(number)))
            for number in _NUMBER.findall(pair.target)
            if number in _NUMBER.findall(pair.source)
        }
        for name in filter(self._names.__contains__, _NAME.findall(pair.target)):
            if regex.search(rf"\b{name}\b", pair.source, regex.IGNORECASE):
                swaps[name.lower()] = self._names[random.integers(len(self._names))]
        swaps = {old: new for old, new in swaps.items() if random.random() < _SWAPPED}

        def swapped(word: "regex.Match[str]") -> str:
            new = swaps.get(word[0].lower(), word[0])
            return new.lower() if word[0].islower() else new

        source, target = (regex.sub(r"\p{L}+|\d+", swapped, side) for side in pair[:2])
        return pair._replace(source=source, target=target)


def lexicon_of(pairs: Sequence[Example], controls: Controls, fewest_sentences: int) -> Lexicon:
    named = ((pair.source, pair.target, controls.way(pair.controls).name) for pair in pairs)
    return Lexicon.learn(named, fewest_sentences)


def strengths(pairs: Sequence[Sequence[str]]) -> Float[np.ndarray, " pairs"]:
    """From 0.25 to 1, by how many of the pairs change less of their sentence."""
    words = ([regex.findall(r"\w+", side.lower()) for side in pair[:2]] for pair in pairs)
    changes = np.array([1 - difflib.SequenceMatcher(None, *both).ratio() for both in words])
    return 0.25 + 0.75 * np.searchsorted(np.sort(changes), changes) / len(changes)


def _names(pairs: Sequence[Example]) -> list[str]:
    """Words that targets always capitalise, and that are too rare to be days or months."""
    targets = {pair.target for pair in pairs}
    counts = collections.Counter(name for target in targets for name in _NAME.findall(target))
    lower = {word for target in targets for word in regex.findall(r"\b\p{Ll}+", target)}
    ordinary = regex.compile(r".*day|.*ber|.*uary|March|April|May|June|July|August")
    return sorted(n for n in counts if n.lower() not in lower and not ordinary.fullmatch(n))


def _common_tokens(base: Base, texts: Iterator[list[int]]) -> Int[np.ndarray, " tokens"]:
    """The pairs' commonest, and then the tokenizer's first, which are common anywhere."""
    counts = collections.Counter(token for tokens in texts for token in tokens)
    uses = np.zeros(base.tokenizer.get_vocab_size())
    uses[list(counts)], uses[base.end] = list(counts.values()), np.inf
    return np.argsort(-uses, kind="stable")[:_COMMON_TOKENS]
