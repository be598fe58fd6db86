"""What a method supplies. The loop and the rewriting path know methods only through this."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import jax
import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray

from stx_jax.batches.batching import Sample
from stx_jax.config import DataConfig, ModelSettings, NoFields, RewriteConfig, Settings
from stx_jax.contracts import Batch, Candidate, Dial, Params, Request, Tables, Update
from stx_jax.corpora.cleaning import MAX_WORDS
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError, option
from stx_jax.run.model import Prepared
from stx_jax.style.encoded import EncodedText
from stx_jax.style.scorer import Judge
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.edits import Span

Variants = Mapping[str, Mapping[str, Any]]  # by name, the dotted fields that each sets
_MOST_EPOCHS = 20  # beyond this, a model only learns its corpus by heart


class Writer(abc.ABC):
    """Proposes rewrites. Aligning, protecting, checking and ranking them is not its work."""

    model_config: ClassVar[type] = NoFields
    decode_config: ClassVar[type] = NoFields
    rewrite_config: ClassVar[type] = RewriteConfig
    options: ClassVar[frozenset[str]] = frozenset()  # of `transfer`, that not every method has
    knows_more_words: ClassVar[bool] = True  # than its corpus has
    # It rewords whole sentences, so names and numbers are checked and not held in their places.
    rewords: ClassVar[bool] = False
    draws: ClassVar[int] = 0  # further versions that it is asked for at a time; 0 for all at once
    warmed_counts: ClassVar[tuple[int, ...]] = (1, 2)  # each `n` that has programs of its own
    # If its rewrites vary with the seed, the fields that make it draw a single one.
    one_draw: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, settings: ModelSettings, styles: Sequence[str], tables: Tables) -> None:
        self.settings, self.styles = settings, tuple(styles)

    @classmethod
    def load(cls, settings: Any, model: Prepared) -> Self:
        return cls(settings, model.styles, model.tables)

    @abc.abstractmethod
    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        """Candidates for each request, the writer's favourite first."""

    def check_shareable(self) -> None:
        """Refuses an export, of a model with no corpus, that would give a user's text away."""
        return

    def dial(self, tables: Tables) -> Dial:
        return Dial((0.0,))

    def check_strength(self, tables: Tables, style: str, strength: float) -> None:
        """Refuses one, above 0, that it was not trained for."""
        if strength < 1 and len(self.dial(tables).levels) == 1:
            raise UsageError(
                f"This model was trained for a single strength. Leave {option('strength')} out."
            )

    def degrees(
        self, params: Params, tables: Tables, texts: Sequence[str]
    ) -> Float[np.ndarray, "texts styles"] | None:
        """If it was trained on grades, the strength at which it would have written each text."""
        return None

    def judge(self, params: Params) -> Judge | None:
        """A model with no corpus has no other way to score style."""
        return None

    def fits(self, text: str) -> bool:
        """Whether a sentence is short enough to be rewritten."""
        return len(text.split()) <= MAX_WORDS

    def unwritable(self, text: str) -> list[Span]:
        """What it cannot spell, which is then protected."""
        return []

    def warmup(self, params: Params, tables: Tables, requests: Sequence[Request]) -> None:
        """Compiles its programs. The requests have every length."""
        self.generate(params, tables, requests)

    def latents(
        self, params: Params, requests: Sequence[Request]
    ) -> Float[np.ndarray, "requests latent"] | None:
        """If it decodes from one vector a sentence, which a report can then draw."""
        return None


class Trainable(abc.ABC):
    """Learns from a corpus. Saving, resuming and sharding are the loop's work."""

    data_config: ClassVar[type] = DataConfig
    presets: ClassVar[Variants] = {}  # "full" underlies "small" and "smoke"
    recipes: ClassVar[Variants] = {"default": {}}
    paper: ClassVar[str] = ""  # whose method it is, if it has a `paper` recipe
    learns_pairs: ClassVar[bool] = False
    fewest_steps: ClassVar[int] = 100  # taken however little time is given

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuses settings that cannot be trained, before anything is written."""
        return

    @classmethod
    def sized(cls, corpus: Corpus, minutes: float) -> dict[str, Any]:
        """The preset and the fields that suit a user's text. Those that it lacks are ignored."""
        words, sentences = corpus.size
        on_cpu = jax.default_backend() == "cpu"
        fields: dict[str, Any] = {"train.steps_per_dispatch": 1 if on_cpu else 10}
        if not on_cpu and words >= 500_000:
            return fields | {"preset": "full"}
        is_brief = words < 100_000 or (on_cpu and minutes < 8)
        batch_size = min((800 if is_brief else 1600) * sentences / words, sentences / 20)
        fields["train.batch_size"] = int(np.clip(batch_size, 16, 128))
        fields["train.buckets"] = 1 if minutes < 3 else 2 if is_brief else 3
        if is_brief:
            fields |= {"model.width": 96, "model.hidden_width": 256, "model.layers": 2}
        if words < 100_000 or not on_cpu or words < 50_000 * minutes:
            fields["model.dropout"] = 0.15  # the text will be seen many times
        return fields | {"preset": "small"}

    @classmethod
    def prepare(cls, settings: Settings, vocabulary: Vocabulary, text: EncodedText) -> Tables:
        """What is learnt from the text before training, such as a tokenizer. `__init__` gets it."""
        return {}

    @classmethod
    def continued(
        cls, tables: Tables, params: Params, styles: Sequence[int], count: int
    ) -> tuple[dict[str, Any], Tables]:
        """If it `learns_pairs`, the fields and tables of a run that goes on from `params`.

        The last `count` sentences of the two `styles` will be its corrections.
        """
        raise UsageError("That run's method cannot go on from its weights.")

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

    def lengths(self, text: EncodedText) -> Int[np.ndarray, " sentences"]:
        """By which sentences are batched. One of length 0 is never sampled."""
        return np.diff(text.offsets)

    def most_steps(self, text: EncodedText, steps_per_epoch: float) -> float:
        """After which more time would teach it nothing."""
        return max(3 * self.fewest_steps, _MOST_EPOCHS * steps_per_epoch)

    @abc.abstractmethod
    def make_batch(self, sample: Sample, text: EncodedText) -> Batch:
        """Tokens and noise. Shapes may depend on the sample's shape and length alone."""

    @abc.abstractmethod
    def init(self, key: PRNGKeyArray) -> Params: ...

    def frozen(self) -> Params:
        """Groups of weights that the losses see too, but that are never trained or saved."""
        return {}

    @abc.abstractmethod
    def updates(self) -> Sequence[Update]: ...

    def finish(self, params: Params, text: EncodedText) -> Tables:
        """The arrays that generation needs and that depend on the weights."""
        return {}


class Method(Writer, Trainable):
    """A writer that learns from a corpus, and is given that corpus's vocabulary."""

    settings: Settings

    def __init__(self, settings: Settings, vocabulary: Vocabulary, tables: Tables) -> None:
        super().__init__(settings, vocabulary.styles, tables)
        self.vocabulary = vocabulary

    @classmethod
    def load(cls, settings: Any, model: Prepared) -> Self:
        return cls(settings, model.vocabulary, model.tables)
