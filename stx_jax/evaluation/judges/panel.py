"""The three judges of one corpus, each trained when first needed and then cached."""

import contextlib
import functools
import hashlib
import sys
import zipfile
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from stx_jax import storage
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.evaluation.judges import classifier, content, trigram
from stx_jax.evaluation.judges.classifier import StyleJudge
from stx_jax.evaluation.judges.content import ContentJudge
from stx_jax.evaluation.judges.trigram import TrigramModel
from stx_jax.lock import locked

# Raise this when a judge or the normalisation changes: it is part of cache keys and signatures.
PROTOCOL = 1
FLUENT_PERCENTILE = 95
_Judge = TypeVar("_Judge", StyleJudge, ContentJudge, TrigramModel)


class Panel:
    def __init__(self, corpus: Corpus) -> None:
        for style in corpus.styles:
            if not any(line.strip() for line in corpus.train.get(style, ())):
                raise UsageError(
                    f"The judges learn from training text, and there is none for {style!r}. "
                    "Use a corpus with a training split."
                )
        self._corpus = corpus
        settings = (
            PROTOCOL,
            corpus.form,
            classifier.SETTINGS,
            (content.SETTINGS, content.SMOOTHING, content.THRESHOLD, content.WORDS_TO_READ),
            trigram.DISCOUNT,
        )
        version = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
        self._directory = storage.cache_directory("judges") / f"{corpus.fingerprint}-{version}"

    @functools.cached_property
    def classifier(self) -> StyleJudge:
        return self._cached("style.bin", StyleJudge, lambda: self._training_text)

    @functools.cached_property
    def content(self) -> ContentJudge:
        return self._cached("content.npz", ContentJudge, lambda: self._training_text)

    @functools.cached_property
    def language_model(self) -> TrigramModel:
        return self._cached("fluency.npz", TrigramModel, lambda: _joined(self._training_text))

    @functools.cached_property
    def fluent_perplexity(self) -> float:
        """The perplexity that 95% of real sentences stay within."""
        nats, words = self.language_model.surprisal(_joined(self._held_out_text)).T
        return float(np.percentile(np.exp(nats / words), FLUENT_PERCENTILE))

    @functools.cached_property
    def verdict(self) -> dict[str, Any]:
        """How good the style judge is on real text, with a warning if it cannot be trusted."""
        recalls = {
            style: 100 * float(np.mean(self.classifier.probabilities(lines).argmax(1) == index))
            for index, (style, lines) in enumerate(
                zip(self._corpus.styles, self._held_out_text, strict=True)
            )
            if lines
        }
        # Averaged over styles, so that always naming the commonest one scores as chance.
        accuracy, chance = float(np.mean(list(recalls.values()))), 100 / len(self._corpus.styles)
        warning = None
        if accuracy < chance + 0.2 * (100 - chance) or min(recalls.values()) < chance / 2:
            shares = ", ".join(f"{recall:.0f}% of {style}" for style, recall in recalls.items())
            warning = (
                f"The style judge is near chance ({chance:.0f}%) on real sentences: it recognises "
                f"{shares}. Accuracy and joint mean little for this corpus."
            )
        return {"dev_accuracy": accuracy, "by_style": recalls, "chance": chance, "warning": warning}

    @functools.cached_property
    def _training_text(self) -> list[list[str]]:
        return [self._normalised(self._corpus.train[style]) for style in self._corpus.styles]

    @functools.cached_property
    def _held_out_text(self) -> list[list[str]]:
        corpus = self._corpus
        return [
            self._normalised(corpus.dev.get(style) or corpus.test.get(style, ()))
            for style in corpus.styles
        ]

    def _normalised(self, lines: Sequence[str]) -> list[str]:
        return list(filter(None, map(self._corpus.form.normalise, lines)))

    def _cached(self, name: str, kind: type[_Judge], text: Callable[[], Any]) -> _Judge:
        path = self._directory / name
        # A file that is missing or damaged is trained again.
        unreadable = contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile)
        with unreadable:
            return kind.load(path)
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            with locked(path.with_suffix(".lock")):
                with unreadable:  # another process may have finished it while we waited
                    return kind.load(path)
                print(f"Training the {path.stem} judge, once for this corpus...", file=sys.stderr)
                judge = kind.train(text())
                judge.save(path)
                return judge
        except OSError as error:
            raise UsageError(
                f"Cannot store the judges in {self._directory}: {error.strerror}. "
                "Set STX_CACHE to a folder that you can write to."
            ) from error


def _joined(groups: Sequence[Sequence[str]]) -> list[str]:
    return [line for group in groups for line in group]
