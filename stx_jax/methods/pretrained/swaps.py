"""Makes a source for a real sentence, by swapping its style phrases for another style's.

The phrases come from real sentences with like surroundings. A source may be clumsy: the model
only reads it, and learns to write the real sentence.
"""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stx_jax.methods.pretrained.lexicon import Ids, Lexicon
from stx_jax.style.word_ids import END, START

_SURE = 1.5  # log-odds of a donor's style, and of a finished source's
_LEAST_WORTH = -1.5
_LEFT, _RIGHT, _LONGEST = 3, 2, 6  # words that a phrase may take with it, and in all
_DRAWN = 24  # phrases weighed for each way of cutting
_CHANCE = 0.5  # of the noise that picks among good phrases
_CLAUSE = 5  # words that can stand as a sentence
_EDGE = 2

Cut = tuple[int, int]


class Swap(NamedTuple):
    start: int  # in words
    end: int
    words: Ids


class Swapper:
    """For sentences of the lexicon's `style`, with phrases of `donors` in its `other`."""

    def __init__(self, lexicon: Lexicon, donors: Iterable[Sequence[int]]) -> None:
        self._lexicon = lexicon
        found: dict[Ids, dict[Ids, None]] = collections.defaultdict(dict)
        self._triples: set[Ids] = set()
        for ids in map(_edged, donors):
            self._triples.update(_triples(ids))
            if lexicon.odds(ids) > -_SURE:
                continue
            for core in self._cores(ids, -1):
                found[()][ids[slice(*core)]] = None
                for start, end in self._cuts(ids, *core):
                    found[ids[start - 1], ids[end]][ids[start:end]] = None
        self._phrases = {around: list(phrases) for around, phrases in found.items()}

    def swaps(self, sentence: Sequence[int], random: np.random.Generator) -> list[Swap]:
        """Those that take the whole sentence to the other style, or none."""
        ids = _edged(sentence)
        if self._lexicon.odds(ids) < 0:
            return []
        cores, swaps, free = self._cores(ids, 1), [], 0
        for core, (following, _) in zip(cores, [*cores[1:], (len(ids), 0)], strict=False):
            cuts = [cut for cut in self._cuts(ids, *core) if free <= cut[0] and cut[1] < following]
            if not (swap := self._best(ids, cuts, random) or self._any(ids, core, random)):
                return []
            swaps.append(swap)
            free = swap.end + 1
        if not cores:  # a plain sentence, to which the other style adds something
            gaps = [(place, place) for place in range(_EDGE, len(ids) - _EDGE)]
            swaps = list(filter(None, [self._best(ids, gaps, random)]))
        for swap in reversed(swaps):
            ids = (*ids[: swap.start], *swap.words, *ids[swap.end :])
        return _unedged(swaps) if self._lexicon.odds(ids) <= -_SURE else []

    def removals(self, sentence: Sequence[int], random: np.random.Generator) -> list[Swap]:
        """The one that leaves a sound sentence of no style, for the model to give it one."""
        ids, lexicon = _edged(sentence), self._lexicon
        if not (cores := self._cores(ids, 1)) or lexicon.odds(ids) < _SURE:
            return []
        (start, end), stop = cores[0], len(ids) - _EDGE - 1  # the last word is the sentence's mark
        joints = [place for place in range(_EDGE + _CLAUSE, start) if ids[place] in lexicon.joints]
        if joints and set(ids[joints[-1] + 1 : stop]) <= lexicon.loose:  # "and it was great"
            start, end = joints[-1], stop
            start -= ids[start - 1] in lexicon.joints
        else:  # "a great place"
            is_inside = start > _EDGE and end < stop and ids[end] not in lexicon.light
            if len(cores) > 1 or not is_inside or self._unseen(ids, Swap(start, end, ())) > 1:
                return []
        is_plain = lexicon.odds(ids[:start] + ids[end:]) < _SURE
        return _unedged([Swap(start, end, ())]) if is_plain else []

    def _cores(self, ids: Ids, side: int) -> list[Cut]:
        """Runs of style words, less the "good" of "not good"."""
        lexicon, cores = self._lexicon, list[Cut]()
        for place in range(_EDGE, len(ids) - _EDGE):
            if lexicon.sides[ids[place]] != side:
                continue
            between = ids[cores[-1][1] : place] if cores else ids
            if len(between) <= 1 and set(between) <= lexicon.light - lexicon.joints:
                cores[-1] = cores[-1][0], place + 1
            elif lexicon.negations.isdisjoint(ids[place - _EDGE : place]):
                cores.append((place, place + 1))
        return cores

    def _cuts(self, ids: Ids, start: int, end: int) -> Iterator[Cut]:
        """The core with more or fewer of its neighbours."""
        loose = self._lexicon.loose
        for first in range(start, start - _LEFT - 1, -1):
            if first < start and ids[first] not in loose:
                break
            for last in range(end, end + _RIGHT + 1):
                if last > end and ids[last - 1] not in loose:
                    break
                if last - first <= _LONGEST:
                    yield first, last

    def _best(self, ids: Ids, cuts: Sequence[Cut], random: np.random.Generator) -> Swap | None:
        options: list[tuple[float, Swap]] = []
        for start, end in cuts:
            old, phrases = ids[start:end], self._phrases.get((ids[start - 1], ids[end]), [])
            drawn = random.integers(len(phrases), size=_DRAWN).tolist() if phrases else []
            for new in {(), *(phrases[index] for index in drawn)} - {old}:
                swap = Swap(start, end, new)
                # With no new word to go by, only the surroundings say that it reads well.
                strictness = 1.3 if set(new) - set(old) <= self._lexicon.light else 0.4
                if (fit := 0.8 - strictness * self._unseen(ids, swap)) >= _LEAST_WORTH:
                    options.append((fit + self._lexicon.likeness(old, new), swap))
        if not (options := sorted(option for option in options if option[0] >= _LEAST_WORTH)):
            return None
        noise = _CHANCE * random.gumbel(size=len(options))
        return options[int(np.argmax([worth for worth, _ in options] + noise))][1]

    def _any(self, ids: Ids, core: Cut, random: np.random.Generator) -> Swap | None:
        """With no regard to the surroundings."""
        if not (phrases := self._phrases.get((), [])):
            return None
        drawn = [phrases[i] for i in random.integers(len(phrases), size=2 * _DRAWN)]
        worth, words = max((self._lexicon.likeness(ids[slice(*core)], new), new) for new in drawn)
        return Swap(*core, words) if worth >= _LEAST_WORTH else None

    def _unseen(self, ids: Ids, swap: Swap) -> int:
        """How many runs of three words it makes that no donor has."""
        start, end, words = swap
        around = (*ids[start - _EDGE : start], *words, *ids[end : end + _EDGE])
        return len(set(_triples(around)) - self._triples)


def _edged(ids: Sequence[int]) -> Ids:
    return (START, START, *ids, END, END)


def _unedged(swaps: Sequence[Swap]) -> list[Swap]:
    return [Swap(start - _EDGE, end - _EDGE, words) for start, end, words in swaps]


def _triples(ids: Ids) -> Iterator[Ids]:
    return zip(ids, ids[1:], ids[2:], strict=False)
