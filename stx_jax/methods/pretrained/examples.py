"""What the model learns from: pairs that were given, found or made, and sentences to judge."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from jaxtyping import Float, Int

from stx_jax.methods.pretrained.lexicon import Lexicon
from stx_jax.methods.pretrained.packer import Example
from stx_jax.methods.pretrained.surface import form_of
from stx_jax.methods.pretrained.swaps import Swap, Swapper
from stx_jax.style.artefacts import with_random_artefacts
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import EncodedText
from stx_jax.style.mining import mine_pairs
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.prose import as_prose, attach_marks

_log = logging.getLogger(__name__)
_DONORS = 40_000  # sentences that give phrases
_PLENTY = 3000  # pairs that need no made ones beside them
_EPOCHS = 6  # beyond this, the model only learns its text by heart
_CORRECTIONS_SHARE, _REPEATS = 0.4, 12
_TRIES = 60  # sentences, to find one that can be swapped
_JOINED, _HALF_SWAPPED, _NAMED, _PLAIN, _SINGLE = 0.15, 0.1, 0.15, 0.07, 0.6  # chances
_RARE = 30  # a word seen less often might be a name


class Examples:
    def __init__(
        self,
        vocabulary: Vocabulary,
        text: EncodedText,
        mine: bool,
        corrected: Int[np.ndarray, " styles"],
        meanings: Callable[[], Float[np.ndarray, "words width"]],
    ) -> None:
        """So many sentences at the end of each style's text are a user's corrections."""
        self._vocabulary, self._text, self._line = vocabulary, text, text.line
        self._meanings, given = functools.cache(meanings), text.pairs
        self._styles = styles = range(vocabulary.style_count)
        self._swapper = functools.cache(self._make_swapper)
        is_paired = np.isin(np.arange(text.style_offsets[-1]), given)
        loose = [rows[~is_paired[rows]] for rows in map(text.sentences_of, styles)]
        has_loose = sum(map(len, loose)) > len(given) / 10
        found = [given]
        if mine and has_loose:
            found += [mine_pairs(text, *two) for two in itertools.combinations(styles, 2)]
        pairs = np.concatenate(found)
        if len(pairs) > len(given):
            _log.info("Found %s pairs that say the same thing", f"{len(pairs) - len(given):,}")
        pairs = np.random.default_rng(0).permutation(np.concatenate([pairs, pairs[:, ::-1]]))
        into = self._style_of(pairs)
        is_correction = (pairs >= (text.style_offsets[1:] - corrected)[into]).all(axis=1)
        self._pairs, self._corrections = (
            [pairs[(into[:, 1] == style) & wanted] for style in styles]
            for wanted in (~is_correction, is_correction)
        )
        sentences = _EPOCHS * int(np.diff(text.style_offsets).max())
        self.worth_seeing = _REPEATS * corrected.max() / _CORRECTIONS_SHARE or sentences  # a style
        self.pair_shares = [self._pair_share(style, has_loose) for style in styles]

    def _pair_share(self, style: int, has_loose: bool) -> float:
        count = len(self._pairs[style])
        reached = len(set(self._style_of(self._pairs[style][:, 0]))) / (len(self._styles) - 1)
        plenty = 1 if count >= _PLENTY or not has_loose else np.clip(3 * count / _PLENTY, 0.05, 0.6)
        return float(reached * plenty)

    def pairs(self, style: int, start: int, random: np.random.Generator) -> Iterator[Example]:
        """Into `style`, without end. Given and found pairs come in turn, from number `start`."""
        share, known = self.pair_shares[style], self._pairs[style]
        turns = itertools.count(int(start * share))
        corrections = self._corrections[style]
        while True:
            if len(corrections) and random.random() < _CORRECTIONS_SHARE:
                yield self._real(random.choice(corrections), random)
            elif random.random() < share:
                yield self._real(known[next(turns) % len(known)], random)
            else:
                yield self._made_up(style, random)

    def _real(self, pair: Int[np.ndarray, " 2"], random: np.random.Generator) -> Example:
        source, target = self._written(list(map(self._line, pair)), random)
        has, differs = int(self._style_of(pair[0])), source != target
        source = with_random_artefacts(source, random) if differs else source
        return Example(source, target, (has,), self._others(has) * differs)

    def _made_up(self, style: int, random: np.random.Generator) -> Example:
        other = int(random.choice(self._others(style)))
        source, target = self._made(style, other, random)
        if random.random() < _JOINED:  # so that every clause of a long sentence changes
            more, joint = self._made(style, other, random), self._joint(random)
            source, target = _join(source, joint, more[0]), _join(target, joint, more[1])
        source, target = self._written((source, target), random)
        return Example(source, target, ())

    def judged(self, style: int, random: np.random.Generator) -> Iterator[Example]:
        """Real sentences, alone or joined to one of any style, as in a half-done rewrite."""
        while True:
            line, has = self._line(self._text.draw(style, random)), {style}
            if random.random() < 2 * _JOINED:
                has.add(other := int(random.choice(self._styles)))
                more = self._line(self._text.draw(other, random))
                parts = [line, more][:: random.choice([1, -1])]
                line = _join(parts[0], self._joint(random), parts[1])
            lacks = tuple(set(self._styles) - has)
            line = with_random_artefacts(self._written([line], random)[0], random)
            yield Example(line, "", tuple(has), lacks)

    def _made(self, style: int, other: int, random: np.random.Generator) -> tuple[str, str]:
        swapper = self._swapper(style, other)
        plain_tries = 4 * _TRIES * (random.random() < _PLAIN)
        for attempt in range(plain_tries + _TRIES):
            make = swapper.removals if attempt < plain_tries else swapper.swaps
            index = self._text.draw(style, random)
            swaps = make(self._text.sentence(index).tolist(), random)
            # Several swaps succeed less often than one, and teach more.
            if len(swaps) > 1 or (swaps and random.random() < _SINGLE):
                break
        if len(swaps) > 1 and random.random() < _HALF_SWAPPED:
            del swaps[random.integers(len(swaps))]
        return swapped(self._line(index), swaps, self._vocabulary), self._line(index)

    @functools.cached_property
    def _classifier(self) -> NgramClassifier:
        return NgramClassifier.train(self._vocabulary, self._text, 1)

    def _make_swapper(self, style: int, other: int) -> Swapper:
        donors = [self._text.sentence(i).tolist() for i in self._text.spread(other, _DONORS)]
        known = self._vocabulary, self._classifier, self._text, self._meanings()
        return Swapper(Lexicon(*known, style, other), donors)

    def _written(self, lines: Sequence[str], random: np.random.Generator) -> list[str]:
        """As people write, with the numbers and capitals that a benchmark's text has lost."""
        form, counts = self._vocabulary.form, self._vocabulary.counts
        number = str(int(2 ** random.uniform(1, 7)))
        written = [as_prose(line, form_of(line, form), number) for line in lines]
        if form.lowercase and random.random() < _NAMED:
            for word in set.intersection(*(set(line.split()) for line in written)):
                if word.isalpha() and counts[:, self._vocabulary.ids([word])].sum() < _RARE:
                    written = [line.replace(f" {word}", f" {word.title()}") for line in written]
        return written

    def _joint(self, random: np.random.Generator) -> str:
        comma = " ," if self._vocabulary.form.tokenised else ","
        joints = [comma, f"{comma} and", " and"] if "and" in self._vocabulary.index else [comma]
        return str(random.choice(joints))

    def _style_of(self, sentences: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(self._text.style_offsets, sentences, "right") - 1

    def _others(self, style: int) -> tuple[int, ...]:
        return tuple(other for other in self._styles if other != style)


def swapped(line: str, swaps: Sequence[Swap], vocabulary: Vocabulary) -> str:
    form = vocabulary.form
    words = form.split(line)
    parts, done = [], 0
    for start, end, new in swaps:
        parts += [line[done : words[start].start], *(vocabulary.spellings[word] for word in new)]
        done = words[end - 1].end if end > start else words[start].start
    text = ("" if form.unspaced else " ").join(filter(None, map(str.strip, [*parts, line[done:]])))
    if not form.tokenised and swaps:
        text = attach_marks(text)
    return text[:1].upper() + text[1:] if line[:1].isupper() else text


def _join(first: str, joint: str, second: str) -> str:
    keeps_case = second[1:2].isupper() or second.startswith(("I ", "I'"))
    second = second if keeps_case else second[:1].lower() + second[1:]
    return f"{first.rstrip(' .!?')}{joint} {second}"
