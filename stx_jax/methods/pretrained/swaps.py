"""Makes a source for a real sentence, by swapping its style phrases for another style's.

The phrases come from real sentences with like surroundings. A source may be clumsy: the model
only reads it, and learns to write the real sentence.
"""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stx_jax.style.classifier import StyleClassifier
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.style.word_ids import END, START, UNKNOWN

# Words that may come and go with a style phrase, since they say nothing of the subject.
_LIGHT = """a an the this that it its i we you they me us my our their is are was were be been am
's 'm 're 've 'll 'd do does did have has had will would wo ca can could should it's i'm i'll
very so too really pretty quite just even ever always all at of to for with and but also
more most much such super extremely absolutely definitely totally truly rather way only still"""
_NEGATIONS = """not n't no never don't doesn't didn't isn't aren't wasn't weren't won't wouldn't
can't couldn't haven't"""
_TELLING = 1.3  # nats that a word must give its sentence's style
_OPPOSITES = 0.4  # the cosine of two words that stand in for each other perfectly
_LEAST_WORTH = -1.5
_SURE = 1.5  # log-odds of a sentence's style, before and after
_LEFT, _RIGHT = 3, 1  # light words that a phrase may take with it
_LONGEST = 6
_DRAWN = 24  # phrases weighed for each way of cutting
_EDGE = 2

Ids = tuple[int, ...]


class Swap(NamedTuple):
    start: int  # in words
    end: int
    words: Ids


class Swapper:
    """For sentences of the style `own`, with phrases of the style `other`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        classifier: StyleClassifier,
        meanings: Float[np.ndarray, "words width"],
        own: int,
        other: int,
        donors: Sequence[Sequence[int]],
    ) -> None:
        self._meanings, self._fixed = meanings, vocabulary.fixed.tolist()
        self._negations = set(vocabulary.ids(_NEGATIONS.split())) - {UNKNOWN}
        self._light = self._negations | set(vocabulary.ids(_LIGHT.split())) - {UNKNOWN}
        self._and = vocabulary.index.get("and")
        self._marks = {i for word, i in vocabulary.index.items() if not any(map(str.isalnum, word))}
        odds = classifier.weights[:, own] - classifier.weights[:, other]
        self._weights = dict(zip(classifier.features.tolist(), odds.tolist(), strict=True))
        self._leaning = vocabulary.leaning(range(len(vocabulary.words)), own, other).tolist()
        # Insults are left out of polite text, where praise must be replaced by blame.
        shares = [
            sum(n for word, n in enumerate(counts) if self._is_telling(word, sign)) / sum(counts)
            for sign, counts in zip((1, -1), vocabulary.counts[[own, other]].tolist(), strict=True)
        ]
        self._one_is_plain = min(shares) < max(shares) / 4
        found: dict[Ids, dict[Ids, None]] = collections.defaultdict(dict)
        self._triples: set[Ids] = set()
        for donor in donors:
            ids = _edged(donor)
            self._triples.update(_triples(ids))
            pulls = [-pull for pull in self._pulls(ids)]
            if sum(pulls) < _SURE:
                continue
            for core in self._cores(ids, pulls, -1):
                found[()][ids[slice(*core)]] = None
                for start, end in self._cuts(ids, *core):
                    found[ids[start - 1], ids[end]][ids[start:end]] = None
        self._phrases = {around: list(phrases) for around, phrases in found.items()}

    def swaps(self, sentence: Sequence[int], random: np.random.Generator) -> list[Swap]:
        """Those that take the whole sentence to the other style, or none."""
        ids = _edged(sentence)
        pulls = self._pulls(ids)
        if sum(pulls) < 0:
            return []
        cores, swaps, free = self._cores(ids, pulls, 1), [], 0
        for core, following in zip(cores, [*cores[1:], (len(ids), 0)], strict=False):
            cuts = [
                cut for cut in self._cuts(ids, *core) if free <= cut[0] and cut[1] < following[0]
            ]
            if not (swap := self._best(ids, cuts, random) or self._any(ids, core, random)):
                return []
            swaps.append(swap)
            free = swap.end + 1
        if not cores:  # a plain sentence, to which the other style adds something
            gaps = [(place, place) for place in range(_EDGE, len(ids) - _EDGE)]
            swaps = list(filter(None, [self._best(ids, gaps, random)]))
        for swap in reversed(swaps):
            ids = (*ids[: swap.start], *swap.words, *ids[swap.end :])
        if sum(self._pulls(ids)) > -_SURE:
            return []
        return [Swap(start - _EDGE, end - _EDGE, words) for start, end, words in swaps]

    def _pulls(self, ids: Ids) -> list[float]:
        """Each word's part in the classifier's log-odds for `own`."""
        weight, inner = self._weights.get, ids[1:-1]
        pairs = [weight(a << 32 | b, 0.0) / 2 for a, b in itertools.pairwise(inner)]
        shares = zip(inner, [0.0, *pairs], [*pairs, 0.0], strict=True)
        return [0.0, *(weight(word, 0.0) + left + right for word, left, right in shares), 0.0]

    def _is_telling(self, word: int, sign: int) -> bool:
        """Rare in the other style, and not just for the company that it keeps."""
        alone = sign * self._weights.get(word, 0.0)
        needed = _TELLING / 2 if word in self._negations else _TELLING
        return min(alone, sign * self._leaning[word]) >= needed

    def _cores(self, ids: Ids, pulls: Sequence[float], sign: int) -> list[tuple[int, int]]:
        """Runs of style words. `sign` is 1 for words of `own`, and -1 for the other's."""
        cores: list[tuple[int, int]] = []
        for place in range(_EDGE, len(ids) - _EDGE):
            word = ids[place]
            if word in self._marks or self._fixed[word] or not self._is_telling(word, sign):
                continue
            if pulls[place] < _TELLING / 3:
                continue
            is_near = bool(cores) and place - cores[-1][1] <= 1
            if is_near and set(ids[cores[-1][1] : place]) <= self._light - {self._and}:
                cores[-1] = cores[-1][0], place + 1
            else:
                cores.append((place, place + 1))
        return cores

    def _cuts(self, ids: Ids, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The core with more or fewer of its neighbours, such as the "good" of "not good"."""

        def is_loose(word: int) -> bool:
            is_style = abs(self._weights.get(word, 0.0)) >= _TELLING
            return word in self._light or (is_style and word not in self._marks and word > END)

        for first in range(start, start - _LEFT - 1, -1):
            if first < start and not is_loose(ids[first]):
                break
            for last in range(end, end + _RIGHT + 2):
                if last > end and not is_loose(ids[last - 1]):
                    break
                if last - first <= _LONGEST:
                    yield first, last

    def _best(
        self, ids: Ids, cuts: Sequence[tuple[int, int]], random: np.random.Generator
    ) -> Swap | None:
        options: list[tuple[float, Swap]] = []
        for start, end in cuts:
            phrases = self._phrases.get((ids[start - 1], ids[end]), [])
            drawn = random.integers(len(phrases), size=_DRAWN).tolist() if phrases else []
            for new in [(), *(phrases[index] for index in set(drawn))]:
                if new != (old := ids[start:end]):
                    around = (*ids[start - _EDGE : start], *new, *ids[end : end + _EDGE])
                    unseen = len(set(_triples(around)) - self._triples)
                    # With no new word to go by, only the surroundings say that it reads well.
                    fit = 0.8 - unseen * (1.3 if set(new) - set(old) <= self._light else 0.4)
                    options.append((fit + self._likeness(old, new), Swap(start, end, new)))
        if not (options := [option for option in options if option[0] >= _LEAST_WORTH]):
            return None
        worth = np.array([value for value, _ in options]) + 0.45 * random.gumbel(size=len(options))
        return options[int(worth.argmax())][1]

    def _any(self, ids: Ids, core: tuple[int, int], random: np.random.Generator) -> Swap | None:
        """With no regard to the surroundings."""
        if not (phrases := self._phrases.get((), [])):
            return None
        drawn = [phrases[i] for i in random.integers(len(phrases), size=2 * _DRAWN)]
        worth, words = max((self._likeness(ids[slice(*core)], new), new) for new in drawn)
        return Swap(*core, words) if worth >= _LEAST_WORTH else None

    def _likeness(self, old: Ids, new: Ids) -> float:
        """Opposites are near each other among a pretrained model's embeddings."""
        gone, come = [w for w in old if w not in new], [w for w in new if w not in old]
        cost = 0.6 * len((set(gone + come) & self._light) - self._negations)
        cost += 0.7 * (len(new) - len(set(new)))
        negated = len(set(gone + come) & self._negations)
        gone, come = ([w for w in words if w not in self._light] for words in (gone, come))
        if gone or come:  # a negation or an opposite turns a phrase, and both turn it back
            cost += 1.5 * negated
        if not (gone and come):
            return -cost - (1.0 if self._one_is_plain else 2.4) * len(gone + come)
        near = np.minimum(self._meanings[gone] @ self._meanings[come].T / _OPPOSITES, 1)
        unlike = (1 - near.max(axis=0)).sum() + (1 - near.max(axis=1)).sum()
        return -cost - 2 * float(unlike) - 0.8 * abs(len(gone) - len(come))


def _edged(ids: Sequence[int]) -> Ids:
    return (START, START, *ids, END, END)


def _triples(ids: Ids) -> Iterator[Ids]:
    return zip(ids, ids[1:], ids[2:], strict=False)
