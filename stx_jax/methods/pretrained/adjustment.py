"""What a request's level and avoided words do to the decoder's choices."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np
import regex

from stx_jax.backbones.base import Base
from stx_jax.contracts import Request
from stx_jax.decoding.drafted import Choices, Path, Prefix
from stx_jax.text.english import FUNCTION_WORDS

_WORD = regex.compile(r"\p{L}+")


@dataclasses.dataclass(frozen=True)
class Adjustment:
    draft: Prefix
    hold: float  # nats for going on with the source
    pushed: Mapping[int, float]  # nats against the source's style words
    avoided: Mapping[int, list[Prefix]]  # the tokens of each phrase, by the last of them
    temperature: float = 0.0  # above 0, the best choice is a sample
    seed: int = 0

    def __call__(self, path: Path, choices: Choices) -> Choices:
        held = self.draft[path.place] if path.in_step else None
        allowed = [
            (token, score + self.hold * (token == held) - self.pushed.get(token, 0.0))
            for token, score in choices
            if not any(self._ends(path, token, ids) for ids in self.avoided.get(token, ()))
        ]
        if self.temperature:
            noise = np.random.default_rng([self.seed, *path.tokens]).gumbel(size=len(allowed))
            allowed = [
                (t, x + self.temperature * g) for (t, x), g in zip(allowed, noise, strict=True)
            ]
        return sorted(allowed, key=lambda choice: -choice[1])

    @staticmethod
    def _ends(path: Path, token: int, ids: Prefix) -> bool:
        return (*path.tokens, token)[-len(ids) :] == ids


def repetitions(base: Base, request: Request, cost: float) -> dict[int, float]:
    """Nats against the first token of each word that earlier versions brought in."""
    old = {*_WORD.findall(f"{request.text} {request.like}".lower())} | FUNCTION_WORDS
    new = (sorted({*_WORD.findall(text.lower())} - old) for text in request.others)
    uses = collections.Counter(word for words in new for word in words)
    return {
        ids[0]: cost * count
        for word, count in uses.items()
        for ids in base.encode([f" {word}", word.title()])
    }


def spellings(base: Base, phrases: Iterable[str]) -> dict[int, list[Prefix]]:
    """In their usual cases, first in a sentence or not."""
    cased = {case(p) for p in phrases for case in (str, str.lower, str.capitalize, str.upper)}
    found: dict[int, list[Prefix]] = {}
    for ids in filter(None, base.encode([space + p for p in cased for space in ("", " ")])):
        found.setdefault(ids[-1], []).append(tuple(ids))
    return found
