"""What a method supplies. The loop and the rewriting path know methods only through this."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import Settings
from stx_jax.contracts import Batch, Candidate, Dial, Params, Request, Tables, Update
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.style.encoded import MAX_WORDS, EncodedText
from stx_jax.style.vocabulary import Vocabulary

Variants = Mapping[str, Mapping[str, Any]]  # by name, the dotted fields that each sets


class Method(Protocol):
    """Subclass it for the defaults. docs/plugins.md walks through it."""

    model_config: ClassVar[type]
    decode_config: ClassVar[type]
    presets: ClassVar[Variants] = {}  # "full" underlies "small" and "smoke"
    recipes: ClassVar[Variants] = {"default": {}}
    options: ClassVar[frozenset[str]] = frozenset()  # of `transfer`, that not every method has
    paper: ClassVar[str] = ""  # whose method it is, if it has a `paper` recipe
    knows_more_words: ClassVar[bool] = True  # than its corpus has
    warmed_counts: ClassVar[tuple[int, ...]] = (1, 2)  # each `n` that has programs of its own

    @classmethod
    def prepare(cls, settings: Settings, vocabulary: Vocabulary, text: EncodedText) -> Tables:
        """What is learnt from the text before training, such as a tokenizer. `__init__` gets it."""
        return {}

    @classmethod
    def shareable(
        cls, tables: Tables, vocabulary: Vocabulary, text: EncodedText | None, new_ids: np.ndarray
    ) -> Tables:
        """The tables of `prepare` and `finish` as an export holds them.

        `text` is given only if the run knew rare words, which `vocabulary` and it now lack.
        """
        if text is not None:
            raise UsageError(
                "This run knows words that few of its sentences have, and its method cannot "
                "leave them out of an export. Train it again."
            )
        return tables

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None: ...

    def lengths(self, text: EncodedText) -> Int[np.ndarray, " sentences"]:
        """By which sentences are batched. One of length 0 is never sampled."""
        return np.diff(text.offsets)

    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        """Tokens and noise. Shapes may depend on the sample's shape and length alone."""

    def init(self, key: PRNGKeyArray) -> Params: ...

    def frozen(self) -> Params:
        """Groups of weights that the losses see too, but that are never trained or saved."""
        return {}

    def updates(self) -> Sequence[Update]: ...

    def finish(self, params: Params, text: EncodedText) -> Tables:
        """The arrays that generation needs and that depend on the weights."""
        return {}

    def dial(self, tables: Tables) -> Dial: ...

    def fits(self, text: str) -> bool:
        """Whether a sentence is short enough to be rewritten."""
        return len(text.split()) <= MAX_WORDS

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        """Candidates for each request, the method's favourite first."""


@runtime_checkable
class LearnsPairs(Protocol):
    """A method that fine-tunes a pretrained model. It sizes itself, and can take corrections."""

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuses a base that cannot be used, before anything is written."""

    @classmethod
    def sized(cls, corpus: Corpus) -> dict[str, Any]:
        """The fields that suit a user's text."""

    def planned(self, text: EncodedText, steps: float) -> dict[str, int]:
        """The `train` fields that end the run in the time that so many steps would take."""

    @classmethod
    def continued(
        cls, tables: Tables, params: Params, styles: Sequence[int], count: int
    ) -> tuple[dict[str, Any], Tables]:
        """The fields and tables of a run that goes on from `params`.

        The last `count` sentences of the two `styles` will be its corrections.
        """


@runtime_checkable
class Compiles(Protocol):
    """A method that can compile all its shapes sooner than by rewriting a text of each length."""

    def compile(self, params: Params) -> None: ...


@runtime_checkable
class HasLatents(Protocol):
    """A method that decodes from one vector a sentence, which a report can then draw."""

    def latents(
        self, params: Params, requests: Sequence[Request]
    ) -> Float[np.ndarray, "requests latent"]: ...


@runtime_checkable
class HasDraws(Protocol):
    """A method whose rewrites vary with the seed. `one_draw` has the fields for a single one."""

    one_draw: ClassVar[Mapping[str, Any]]
