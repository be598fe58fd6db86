"""What the decoder and the encoder are told beside the sentence, in training and in rewriting."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_BEFORE, _AFTER = 7, 4  # words of the neighbouring sentences
_SLOPE, _CENTRE = 4.0, 0.625  # from a strength to the weight of its vector


class Way(NamedTuple):
    """One way to rewrite."""

    style: int
    strength: float
    voice: int = 0  # 0 is the usual wording

    @property
    def name(self) -> str:
        return f"{self.style} {round(4 * self.strength)} {self.voice}"


@dataclasses.dataclass(frozen=True)
class Controls:
    """Each style has a vector, and one that strength scales (Kim and Sohn). So has each voice."""

    styles: int
    voices: int = 0

    @property
    def count(self) -> int:
        return 2 * self.styles + self.voices

    def __call__(self, style: int, strength: float, voice: int = 0) -> list[float]:
        """The weight of each vector."""
        own = np.eye(self.styles)[style]
        return [*own, *own * _SLOPE * (strength - _CENTRE), *np.eye(self.voices + 1)[voice, 1:]]

    def way(self, weights: Sequence[float]) -> Way:
        """The inverse of a call."""
        style, voices = int(np.argmax(weights[: self.styles])), weights[2 * self.styles :]
        strength = weights[self.styles + style] / _SLOPE + _CENTRE
        return Way(style, float(strength), int(np.argmax([0.5, *voices])))


def context(before: str, after: str) -> str:
    if not (before or after):
        return ""
    return " ".join([*before.split()[-_BEFORE:], "|", *after.split()[:_AFTER]])


def with_words(context: str, words: Sequence[str]) -> str:
    """A code's words are read with the source, from where the decoder can copy them."""
    return " ".join([context, "~", *words]).strip() if words else context
