"""A corpus in memory: the raw lines of each style and split."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Mapping, Sequence

from stx_jax.text.words import TextForm, detect_form

Lines = Mapping[str, Sequence[str]]  # by style
Direction = tuple[str, str]  # source style, target style
SPLITS = ("train", "dev", "test")


@dataclasses.dataclass(frozen=True)
class Corpus:
    styles: tuple[str, ...]
    train: Lines
    dev: Lines
    test: Lines
    # Per direction, one list for each reference set, aligned with the source style's test lines.
    references: Mapping[Direction, Sequence[Sequence[str]]] = dataclasses.field(
        default_factory=dict
    )
    # The numbers of training lines that say the same thing in two styles. Each pair stands once.
    pairs: Mapping[Direction, Sequence[tuple[int, int]]] = dataclasses.field(default_factory=dict)

    @property
    def directions(self) -> list[Direction]:
        return list(itertools.permutations(self.styles, 2))

    def direction_name(self, direction: Direction) -> str:
        """How file names spell a direction: with two styles, the source says it all."""
        return direction[0] if len(self.styles) == 2 else ".".join(direction)

    @functools.cached_property
    def form(self) -> TextForm:
        """How the training text is written, judged from lines spread evenly through it."""
        return detect_form(
            [line for lines in self.train.values() for line in lines[:: max(1, len(lines) // 2000)]]
        )

    @functools.cached_property
    def size(self) -> tuple[float, int]:
        """The training split's words, estimated from a sample, and its sentences."""
        sample = [x for lines in self.train.values() for x in lines[:: max(1, len(lines) // 500)]]
        sentences = sum(map(len, self.train.values()))
        return sentences * sum(len(self.form.words(x)) for x in sample) / len(sample), sentences

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of the training split, the same wherever it is stored and however it was saved."""
        digest = hashlib.sha256()
        for style in self.styles:
            digest.update(f"{style}\0{len(self.train[style])}\0".encode())
            for line in self.train[style]:
                digest.update(line.encode() + b"\n")
        return digest.hexdigest()[:16]
