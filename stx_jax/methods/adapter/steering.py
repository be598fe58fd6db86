"""What the decoder and the encoder are told beside the sentence, in training and in rewriting."""

import dataclasses

import numpy as np

_BEFORE, _AFTER = 7, 4  # words of the neighbouring sentences


@dataclasses.dataclass(frozen=True)
class Controls:
    """Each style has a vector, and one that strength scales (Kim and Sohn). So has each code."""

    styles: int
    codes: int = 0

    @property
    def count(self) -> int:
        return 2 * self.styles + self.codes

    def __call__(self, style: int, strength: float, code: int = 0) -> list[float]:
        """The weight of each vector. Code 0 is the usual wording."""
        own = np.eye(self.styles)[style]
        return [*own, *own * (4 * strength - 2.5), *np.eye(self.codes + 1)[code, 1:]]


def context(before: str, after: str) -> str:
    if not (before or after):
        return ""
    return " ".join([*before.split()[-_BEFORE:], "|", *after.split()[:_AFTER]])
