"""A trained model, as a program uses it: strings in, strings out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from etils import epath

from stx_jax.api import sharing
from stx_jax.api.weights import check_weights
from stx_jax.checks.critic.critic import load_critic
from stx_jax.checks.protocol import Pair, Review
from stx_jax.checks.review import Reviewer
from stx_jax.errors import UsageError, option, unknown
from stx_jax.methods import METHODS
from stx_jax.methods.settings import for_inference, freeze
from stx_jax.rewriting import linting
from stx_jax.rewriting.documents import rewrite_documents
from stx_jax.rewriting.glossary import as_glossary
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.planning import MAX_CHARACTERS
from stx_jax.rewriting.raw import RawRewriter
from stx_jax.rewriting.results import Result
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.model import load_model
from stx_jax.run.model_folder import find_model
from stx_jax.text.style_names import fold
from stx_jax.text.views import as_read

Texts = str | Iterable[Any] | None
_CHUNK = 512  # inputs held in their working form at a time


class Classification(NamedTuple):
    style: str | None  # None for an empty input
    probability: float
    probabilities: dict[str, float]


class Model:
    """Nothing in it changes after loading, so threads may share one."""

    def __init__(self, path: epath.PathLike, config: Mapping[str, Any] | None = None) -> None:
        self._path = sharing.fetched(path)
        self._rewriter, self._settings = load_rewriter(self._path, config or {})

    @property
    def styles(self) -> list[str]:
        return list(self._rewriter.styles)

    @property
    def method(self) -> str:
        return str(self._settings.method)

    @property
    def has_critic(self) -> bool:
        return self._rewriter.critic is not None

    def transfer(
        self,
        texts: Texts,
        to: str,
        *,
        source: str | None = None,
        strength: float | None = None,
        n: int = 1,
        seed: int = 0,
        keep: str | Sequence[str] = (),
        like: str | None = None,
        weight: float | None = None,
        avoid: str | Sequence[str] = (),
        glossary: Mapping[str, str] | epath.PathLike | None = None,
        min_confidence: float | None = None,
        markup: str | None = None,
        glossary_encoding: str = "utf-8",
    ) -> list[Result]:
        """One result for each text, with up to `n` rewrites into the style `to`.

        Without `source`, each sentence's style is guessed. Without `strength`, each gets the least
        that reaches the style. `keep` protects words and phrases. `like` is an example of the
        wanted style (adapter, onetomany), and `weight` is Kim and Sohn's raw w (adaptive). No
        rewrite holds a phrase of `avoid`. `glossary` maps phrases to what they must become, or is a
        file of them. A text with no rewrite that the critic gives `min_confidence` is withheld.
        With `markup` (markdown, mdx, html or email), each text is a document.
        """
        kept, avoided = ((x,) if isinstance(x, str) else tuple(x) for x in (keep, avoid))
        to, source = self._style(to), source and self._style(source)
        options = Options(
            to,
            source,
            strength,
            n,
            seed,
            kept,
            like,
            weight,
            avoided,
            as_glossary(glossary, glossary_encoding),
            min_confidence,
        )
        options.check(self.method, self.styles)
        if min_confidence is not None:
            self._critic(option("min_confidence"))
        lines = _as_strings(texts)
        if markup not in (None, "none"):
            rewrite = self._rewriter.rewrite
            return rewrite_documents(lines, str(markup), lambda t, kept: rewrite(t, options, kept))
        return [
            result
            for start in range(0, len(lines) or 1, _CHUNK)  # even no text has its options checked
            for result in self._rewriter.rewrite(lines[start : start + _CHUNK], options)
        ]

    def sentences(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each sentence. Greetings and list markers lie between them."""
        return self._rewriter.sentences(_as_string(text, 0))

    def transfer_between(
        self,
        texts: Texts,
        to: str,
        *,
        before: str = "",
        after: str = "",
        source: str | None = None,
        strength: float | None = None,
        n: int = 1,
    ) -> list[Result]:
        """`transfer`, for a sentence cut out of a message. The writer sees its two neighbours."""
        to, source = self._style(to), source and self._style(source)
        options = Options(to, source, strength, n, before=as_read(before), after=as_read(after))
        options.check(self.method, self.styles)
        return self._rewriter.rewrite(_as_strings(texts), options)

    def review(self, sources: Texts, rewrites: Texts, to: str) -> list[Review]:
        """The critic's confidence and flags for any system's rewrite of each source."""
        target, critic = self.styles.index(self._style(to)), self._critic("Reviewing")
        before, after = (list(map(as_read, _as_strings(texts))) for texts in (sources, rewrites))
        if len(before) != len(after):
            raise UsageError(
                f"Got {len(before)} sources and {len(after)} rewrites. Give one for each source."
            )
        return critic.review([Pair(*texts, target) for texts in zip(before, after, strict=True)])

    def classify(self, texts: Texts) -> list[Classification]:
        """Each text's likeliest style, by the model's own scorer."""
        lines = [as_read(line[:MAX_CHARACTERS]) for line in _as_strings(texts)]
        return [
            Classification(
                self.styles[row.argmax()],
                float(row.max()),
                dict(zip(self.styles, row.tolist(), strict=True)),
            )
            if line.strip()
            else Classification(None, 0.0, {})
            for line, row in zip(lines, self._rewriter.scorer.probabilities(lines), strict=True)
        ]

    def warmup(self) -> None:
        """Compiles every shape that `transfer` uses, so that no request waits for that."""
        texts = self._rewriter.warmup()
        self.transfer(texts[0], self.styles[1], source=self.styles[0])
        if self.has_critic:
            self.review(texts, [f"{text} ." for text in texts], self.styles[1])

    def lint(
        self, text: str, style: str, *, markup: str | None = None, threshold: float | None = None
    ) -> list[linting.Finding]:
        """The sentences of one text or document whose probability of `style` is too low."""
        least = linting.THRESHOLD if threshold is None else threshold
        return linting.lint(self._rewriter, _as_string(text, 0), self._style(style), markup, least)

    def export(self, destination: epath.PathLike, *, with_bases: bool = False) -> None:
        """Writes a small folder that `load` opens anywhere, with no corpus or checkpoints.

        `with_bases` adds the pretrained models that it uses, so that it needs no network.
        """
        sharing.export(self._path, destination, with_bases)

    def _style(self, name: str) -> str:
        for style in self.styles:
            if fold(style) == fold(str(name)):
                return style
        raise unknown("style", name, self.styles)

    def _critic(self, need: str) -> Reviewer:
        if self._rewriter.critic is None:
            raise UsageError(f"{need} needs a critic. Add one with `stx critic RUN`.")
        return self._rewriter.critic


def load(path: epath.PathLike, config: Mapping[str, Any] | None = None) -> Model:
    """Opens a ready-made model by its name, a run, an export or `hf://OWNER/NAME`.

    `config` sets `decode.*` and `rewrite.*`.
    """
    return Model(path, config)


def load_rewriter(
    path: epath.PathLike, config: Mapping[str, Any], raw: bool = False
) -> tuple[Rewriter, Any]:
    """And its settings. A `raw` one gives the method's own single decode."""
    prepared, trained = load_model(path)
    check_weights(folder := find_model(path))
    stored = freeze(prepared.config)
    kind = METHODS[stored.method]
    settings = for_inference(stored, {**kind.one_draw, **config} if raw else config)
    arguments = kind.load(settings, prepared), settings.rewrite, prepared, trained
    if raw:
        return RawRewriter(*arguments), settings
    critic = load_critic(folder, prepared) if settings.rewrite.reviews else None
    return Rewriter(*arguments, critic), settings


def _as_strings(texts: Texts) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        texts = [texts]
    return [_as_string(text, index) for index, text in enumerate(texts)]


def _as_string(text: object, index: int) -> str:
    if isinstance(text, str):
        return str(text)
    if text is None or type(text).__name__ == "NAType":  # pandas's missing value
        return ""
    if hasattr(text, "__float__") and math.isnan(text):
        return ""
    raise UsageError(f"Input {index} is {type(text).__name__}, not text. Give strings.")
