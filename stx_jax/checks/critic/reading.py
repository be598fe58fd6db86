"""A text as the critic sees it: the corpus's words, and the base model's tokens and states."""

import dataclasses
import difflib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from stx_jax.backbones.encoder import quick_encoder
from stx_jax.backbones.hub import Pretrained
from stx_jax.checks.critic import probe
from stx_jax.errors import UsageError, option
from stx_jax.text.prose import as_prose, attach_marks
from stx_jax.text.words import TextForm

_MASKS = ("<mask>", "[MASK]")
_MOST_CHARACTERS = 10_000
_OUTLIER = 10  # standard deviations; only special tokens lie further out
_DEPTH = 0.75  # of the stack: the top layers are given over to guessing words


@dataclasses.dataclass(frozen=True)
class Reading:
    words: list[str]  # in lower case
    tokens: Int[np.ndarray, " tokens"]
    word_of: Int[np.ndarray, " tokens"]  # -1 for a special token
    states: Float[np.ndarray, "tokens width"]
    guesses: Float[np.ndarray, " tokens"] | None  # of their surprisals, if the base has a probe


class Scale(NamedTuple):
    """Of the states in a corpus. A few features are a hundred times the size of the rest."""

    mean: Float[np.ndarray, " width"]
    deviation: Float[np.ndarray, " width"]

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> "Scale":
        states = np.concatenate([reading.states[reading.word_of >= 0] for reading in readings])
        return cls(states.mean(axis=0), states.std(axis=0) + 1e-3)

    def applied(self, reading: Reading) -> Reading:
        states = ((reading.states - self.mean) / self.deviation).clip(-_OUTLIER, _OUTLIER)
        return dataclasses.replace(reading, states=states)


@dataclasses.dataclass(frozen=True)
class Side(Reading):
    """The source or the rewrite of a pair."""

    distance: Int[np.ndarray, " words"]  # in words, from the nearest change; 0 within one


class Reader:
    def __init__(self, base: Pretrained, form: TextForm) -> None:
        self.encoder, self.form = quick_encoder(base), form
        masks = [i for i in map(self.encoder.tokenizer.token_to_id, _MASKS) if i is not None]
        if self.encoder.causal or not self.encoder.output or not masks:
            raise UsageError(
                f"{base.name} cannot guess a masked word. As {option('base')}, give a masked "
                "language model such as FacebookAI/roberta-base or "
                "google-bert/bert-base-multilingual-cased."
            )
        self.mask, self._probe = masks[0], probe.shipped(base.pin.sha256)
        self._depth = math.ceil(_DEPTH * self.encoder.config.encoder_layers)

    def fits(self, text: str) -> bool:
        is_short = len(text) <= _MOST_CHARACTERS
        return is_short and not self.encoder.tokenize([self._prose(text)])[0].overflowing

    def read(self, texts: Sequence[str]) -> list[Reading]:
        prose = list(map(self._prose, texts))
        encodings = self.encoder.tokenize(prose)
        states = self.encoder.states([encoding.ids for encoding in encodings], self._depth)
        readings, start = [], 0
        for text, encoding in zip(prose, encodings, strict=True):
            words, end = self.form.split(text), start + len(encoding)
            last_characters = np.array(encoding.offsets)[:, 1] - 1
            word_of = np.searchsorted([word.start for word in words], last_characters, "right") - 1
            word_of[np.array(encoding.special_tokens_mask, bool)] = -1
            spelt, own = [word.text.lower() for word in words], states[start:end]
            guesses = self._probe(own) if self._probe else None
            readings.append(Reading(spelt, np.array(encoding.ids), word_of, own, guesses))
            start = end
        return readings

    def _prose(self, text: str) -> str:
        """Spacing and the first capital are no part of soundness."""
        text = attach_marks(as_prose(" ".join(text.split()), self.form))
        return text[:1].upper() + text[1:]


def compared(source: Reading, rewrite: Reading) -> tuple[Side, Side]:
    matcher = difflib.SequenceMatcher(None, source.words, rewrite.words, autojunk=False)
    spans = [span for kind, *span in matcher.get_opcodes() if kind != "equal"]
    return _side(source, [span[:2] for span in spans]), _side(rewrite, [span[2:] for span in spans])


def _side(reading: Reading, changes: Sequence[Sequence[int]]) -> Side:
    places = np.arange(len(reading.words))
    distance = np.full(len(places), np.iinfo(np.int32).max)
    for start, end in changes:
        distance = np.minimum(distance, np.maximum(start - places, places - end + 1).clip(0))
    return Side(**vars(reading), distance=distance)
