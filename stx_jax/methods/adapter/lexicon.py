"""Which new words the pairs bring in, and for which old ones. Any other is likely invented."""

import collections
import dataclasses
import json
import math
from collections.abc import Iterable, Mapping, Sequence

import regex

from stx_jax.text.english import FUNCTION_WORDS

LEXICON = "lexicon.json"
WORD = regex.compile(r"\p{L}+|\d+")
_ROUNDS, _SMOOTHING = 5, 2.0
_USUAL = 0.04  # a replacement that is this likely costs nothing
_LEAST_COUNT = 0.3
_NO_WORD = ""  # the origin of a word that replaces none
_FRAMING, _TYPICAL = 0.008, 2.5  # of a way's pairs that bring a word in, and times that of all
_CODE_WORDS = 3


@dataclasses.dataclass(frozen=True)
class Lexicon:
    costs: Mapping[str, Mapping[str, float]]  # in nats, by the old word and the new, in lower case
    frames: Mapping[str, Sequence[str]]  # the words that each way brings in, whatever the source
    style_words: Mapping[str, float]  # those that are more often new than copied, and how often

    @classmethod
    def learn(cls, pairs: Iterable[tuple[str, str, str]], fewest_sentences: int) -> "Lexicon":
        """IBM Model 1 on the words that a pair changes. Rarer words are private, and left out.

        Each pair comes with the name of its way.
        """
        read = {p: [{*WORD.findall(side.lower())} for side in p[:2]] for p in sorted({*pairs})}
        sentences = collections.defaultdict(set)
        for (source, *_), (old, new) in read.items():
            for word in old | new:
                sentences[word].add(source)
        changes = [
            ([_NO_WORD, *sorted(old - new)], sorted(new - old)) for old, new in read.values()
        ]
        chances: dict[tuple[str, str], float] = collections.defaultdict(lambda: 1.0)
        for _ in range(_ROUNDS):
            counts = collections.defaultdict[tuple[str, str], float](float)
            totals = collections.defaultdict[str, float](float)
            for origins, words in changes:
                for word in words:
                    total = sum(chances[origin, word] for origin in origins)
                    for origin in origins:
                        counts[origin, word] += (share := chances[origin, word] / total)
                        totals[origin] += share
            chances = {link: n / (totals[link[0]] + _SMOOTHING) for link, n in counts.items()}
        is_public = {word: len(seen) >= fewest_sentences for word, seen in sentences.items()}
        costs: dict[str, dict[str, float]] = {}
        for (origin, word), count in sorted(counts.items()):
            if count >= _LEAST_COUNT and is_public.get(origin, True) and is_public[word]:
                cost = max(0.0, math.log(_USUAL / chances[origin, word]))
                costs.setdefault(origin, {})[word] = round(cost, 1)
        public = [
            (way, old, set(filter(is_public.get, new))) for (*_, way), (old, new) in read.items()
        ]
        return cls(costs, _frames(public), _style_words(public))

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self), separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Lexicon":
        return cls(**json.loads(content))

    def joined(self, other: "Lexicon") -> "Lexicon":
        """With the other's words too. Where both know one, this has the say."""
        origins = dict.fromkeys([*self.costs, *other.costs])
        costs = {old: {**other.costs.get(old, {}), **self.costs.get(old, {})} for old in origins}
        return Lexicon(costs, self.frames, {**other.style_words, **self.style_words})

    def code_words(self, text: str) -> tuple[str, ...]:
        """Its most telling style words, in their order."""
        words = [w for w in dict.fromkeys(WORD.findall(text.lower())) if w in self.style_words]
        most = sorted(words, key=lambda word: -self.style_words[word])[:_CODE_WORDS]
        return tuple(word for word in words if word in most)

    def replacements(self, text: str) -> dict[str, float]:
        """The style words that may take the place of one of its words, with their costs."""
        found = (self.costs.get(word, {}).items() for word in WORD.findall(text.lower()))
        dearest_first = sorted((x for items in found for x in items), key=lambda x: (-x[1], x[0]))
        return {word: cost for word, cost in dearest_first if word in self.style_words}

    @property
    def insertions(self) -> Mapping[str, float]:
        return self.costs.get(_NO_WORD, {})


_Read = Sequence[tuple[str, set[str], set[str]]]  # each pair's way, old words and new words


def _frames(pairs: _Read) -> dict[str, list[str]]:
    sizes, frames = collections.Counter(way for way, _, _ in pairs), dict[str, list[str]]()
    counts = collections.Counter((way, word) for way, old, new in pairs for word in new - old)
    anywhere = collections.Counter(word for _, word in counts.elements())
    for (way, word), count in sorted(counts.items()):
        if count >= max(5, sizes[way] * max(_FRAMING, _TYPICAL * anywhere[word] / len(pairs))):
            frames.setdefault(way, []).append(word)
    return frames


def _style_words(pairs: _Read) -> dict[str, float]:
    written = collections.Counter(word for _, _, new in pairs for word in new)
    brought = collections.Counter(word for _, old, new in pairs for word in new - old)
    shares = {word: count / (written[word] + 1) for word, count in sorted(brought.items())}
    return {
        word: round(share, 2)
        for word, share in shares.items()
        if share > 0.5 and word not in FUNCTION_WORDS and word.isalpha() and len(word) > 2
    }
