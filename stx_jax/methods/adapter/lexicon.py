"""Which new words the pairs bring in, and for which old ones. Any other is likely invented."""

import collections
import dataclasses
import json
import math
from collections.abc import Iterable, Mapping

import regex

LEXICON = "lexicon.json"
WORD = regex.compile(r"\p{L}+|\d+")
_ROUNDS, _SMOOTHING = 5, 2.0
_USUAL = 0.04  # a replacement that is this likely costs nothing
_LEAST_COUNT = 0.3
_NO_WORD = ""  # the origin of a word that replaces none


@dataclasses.dataclass(frozen=True)
class Lexicon:
    costs: Mapping[str, Mapping[str, float]]  # in nats, by the old word and the new, in lower case

    @classmethod
    def learn(cls, pairs: Iterable[tuple[str, str]], fewest_sentences: int) -> "Lexicon":
        """IBM Model 1 on the words that a pair changes. Rarer words are private, and left out."""
        read = {pair: [{*WORD.findall(side.lower())} for side in pair] for pair in sorted({*pairs})}
        sentences = collections.defaultdict(set)
        for (source, _), (old, new) in read.items():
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
        return cls(costs)

    def to_bytes(self) -> bytes:
        return json.dumps(self.costs, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Lexicon":
        return cls(json.loads(content))

    @property
    def insertions(self) -> Mapping[str, float]:
        return self.costs.get(_NO_WORD, {})
