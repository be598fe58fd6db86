"""What a request's level and avoided words do to the decoder's choices."""

import dataclasses
from collections.abc import Iterable, Mapping

from stx_jax.backbones.base import Base
from stx_jax.decoding.drafted import Choices, Path, Prefix


@dataclasses.dataclass(frozen=True)
class Adjustment:
    draft: Prefix
    hold: float  # nats for going on with the source
    pushed: Mapping[int, float]  # nats against the source's style words
    avoided: Mapping[int, list[Prefix]]  # the tokens of each phrase, by the last of them

    def __call__(self, path: Path, choices: Choices) -> Choices:
        held = self.draft[path.place] if path.in_step else None
        allowed = [
            (token, score + self.hold * (token == held) - self.pushed.get(token, 0.0))
            for token, score in choices
            if not any(self._ends(path, token, ids) for ids in self.avoided.get(token, ()))
        ]
        return sorted(allowed, key=lambda choice: -choice[1])

    @staticmethod
    def _ends(path: Path, token: int, ids: Prefix) -> bool:
        return (*path.tokens, token)[-len(ids) :] == ids


def spellings(base: Base, phrases: Iterable[str]) -> dict[int, list[Prefix]]:
    """In their usual cases, first in a sentence or not."""
    cased = {case(p) for p in phrases for case in (str, str.lower, str.capitalize, str.upper)}
    found: dict[int, list[Prefix]] = {}
    for ids in filter(None, base.encode([space + p for p in cased for space in ("", " ")])):
        found.setdefault(ids[-1], []).append(tuple(ids))
    return found
