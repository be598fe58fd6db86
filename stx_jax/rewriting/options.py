"""The options of a transfer, checked against a model."""

import dataclasses
import numbers
from collections.abc import Mapping, Sequence

from stx_jax.contracts import Request
from stx_jax.errors import UsageError, option, unknown
from stx_jax.methods import METHODS
from stx_jax.rewriting.glossary import with_forms
from stx_jax.text.edits import Span
from stx_jax.text.protection import occurrences
from stx_jax.text.views import as_read

MAX_REWRITES = 50


@dataclasses.dataclass(frozen=True)
class Options:
    to: str
    source: str | None = None
    strength: float | None = None
    n: int = 1
    seed: int = 0
    keep: Sequence[str] = ()
    like: str | None = None
    weight: float | None = None  # the adaptive method's raw w
    avoid: Sequence[str] = ()
    glossary: Mapping[str, str] = dataclasses.field(default_factory=dict)
    min_confidence: float | None = None
    every_line: bool = False  # a benchmark wants even a line that shows no style rewritten
    before: str = ""  # the sentences on either side, if the input was cut out of a message
    after: str = ""

    def request(self, text: str, protected: Sequence[Span], source: str) -> Request:
        avoid = (*self.avoid, *with_forms(self.glossary))  # what it replaces may not come back
        like = as_read(self.like or "")
        return Request(text, tuple(protected), source, self.to, self.seed, 0.0, self.n, like, avoid)

    def check(self, method: str, styles: Sequence[str]) -> None:
        for style in (self.to, self.to if self.source is None else self.source):
            if style not in styles:
                raise unknown("style", style, styles)
        for name, most in ("strength", 1), ("min_confidence", 1), ("weight", 1000):
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, numbers.Real) and 0 <= float(value) <= most
            ):
                raise UsageError(f"{option(name)} must be from 0 to {most}, not {value!r}.")
        if not isinstance(self.n, numbers.Integral) or not 1 <= self.n <= MAX_REWRITES:
            raise UsageError(f"{option('n')} must be from 1 to {MAX_REWRITES}, not {self.n!r}.")
        for name in ("like", "weight"):
            if getattr(self, name) is not None and name not in METHODS[method].options:
                able = " or ".join(m for m, kind in METHODS.items() if name in kind.options)
                raise UsageError(
                    f"{option(name)} needs the {able} method, and this model is {method}."
                )
        keep, avoid = option("keep"), option("avoid")
        if not all(isinstance(phrase, str) for phrase in (*self.keep, *self.avoid)):
            raise UsageError(f"{keep} and {avoid} take words and phrases, as text.")
        for phrase in (phrase for phrase in self.keep if occurrences(phrase, self.avoid)):
            raise UsageError(f"{keep} protects {phrase!r}, which {avoid} forbids.")
        for phrase, wanted in self.glossary.items():
            if occurrences(wanted, self.avoid):
                raise UsageError(f"{phrase!r} must come out as {wanted!r}, which {avoid} forbids.")
        if self.like is not None and not any(map(str.isalpha, self.like)):
            raise UsageError(
                f"{option('like')} is empty, or has no words. Give a sentence in the wanted style."
            )
        if self.weight is not None and self.strength is not None:
            raise UsageError(f"Give {option('strength')} or {option('weight')}, not both.")
