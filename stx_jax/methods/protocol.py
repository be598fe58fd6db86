"""What a method supplies. The loop and the rewriting path know methods only through this."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Float, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import Settings
from stx_jax.contracts import Batch, Candidate, Dial, Params, Request, Tables, Update
from stx_jax.style.encoded import EncodedText
from stx_jax.style.vocabulary import Vocabulary

Variants = Mapping[str, Mapping[str, Any]]  # by name, the dotted fields that each sets


class Method(Protocol):
    model_config: ClassVar[type]
    decode_config: ClassVar[type]
    presets: ClassVar[Variants]  # "full" underlies the rest
    recipes: ClassVar[Variants]
    options: ClassVar[frozenset[str]]  # options of `transfer` that not every method has

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None: ...

    def prepare(self, text: EncodedText) -> Tables:
        """What can be learnt from the text before training."""

    def make_batch(self, sample: Sample, tables: Tables) -> Batch:
        """Tokens and noise. Shapes may depend on the sample's shape alone."""

    def init(self, key: PRNGKeyArray) -> Params: ...

    def updates(self) -> Sequence[Update]: ...

    def finish(self, params: Params, text: EncodedText) -> Tables:
        """What generation needs that depends on the weights."""

    def dial(self, tables: Tables) -> Dial: ...

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        """Candidates for each request, the method's favourite first."""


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
