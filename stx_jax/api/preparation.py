"""Claims a run directory, and fills it with all that can be learnt before training."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from stx_jax.config import Settings, flatten
from stx_jax.contracts import Tables
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import write_folder
from stx_jax.errors import UsageError
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import LearnsPairs
from stx_jax.methods.settings import freeze
from stx_jax.run import model as model_files
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.classifier import StyleClassifier
from stx_jax.style.encoded import MAX_WORDS, encode_corpus

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def prepared_run(
    settings: Settings,
    corpus: Corpus,
    directory: RunDirectory,
    notes: Mapping[str, Any] | None = None,
    keep_corpus: bool = False,
    inherited: Tables | None = None,
) -> Iterator[None]:
    """Holds the directory's lock while it lasts. Only the lead host may call it."""
    manifest = {"config": settings.to_dict(), "corpus": corpus.fingerprint, **(notes or {})}
    if (held := directory.manifest()) is not None:
        held["config"] = freeze(held["config"]).to_dict()
        directory.refuse_another_run(held, manifest)
    else:
        directory.refuse_strangers()
        if isinstance(method := METHODS[settings.method], LearnsPairs) and not inherited:
            method.check(settings)  # before the run is bound to a base that cannot be had
    with directory.locked():
        directory.write_manifest(manifest)
        directory.remove_partial_files()
        if keep_corpus and not directory.has_text():
            write_folder(corpus, directory.corpus)
        _prepare(settings, corpus, directory, inherited)
        yield


def refuse_other_than_lead(settings: Settings, directory: RunDirectory) -> None:
    """Hosts that disagreed would wait for each other for ever."""
    if (held := directory.manifest()) is None:
        raise UsageError(
            f"{directory.name} lacks the files that process 0 wrote. Give all hosts one "
            "--workdir on a shared file system or in a bucket."
        )
    lead = flatten(held["config"])
    for name, value in flatten(settings.to_dict()).items():
        if name != "data.path" and value != lead[name]:
            raise UsageError(
                f"config.{name} is {value} here and {lead[name]} in process 0. "
                "Start all hosts with the same config."
            )


def store_settings(settings: Settings, directory: RunDirectory) -> None:
    """In a prepared model, whose calibration goes if other settings made it."""

    def calibrated_by(settings: Settings) -> tuple[Any, ...]:
        return settings.decode, settings.rewrite, settings.train.calibration_sentences

    prepared = model_files.load_prepared(directory.model)
    old = freeze(prepared.config)
    has_weights = (directory.model / model_files.WEIGHTS).exists()
    if has_weights and calibrated_by(old) != calibrated_by(settings):
        trained = model_files.load_trained(directory.model)
        uncalibrated = Trained(trained.step, trained.params, trained.tables)
        model_files.save_trained(directory.model, uncalibrated)
    if old != settings:
        changed = dataclasses.replace(prepared, config=settings.to_dict())
        model_files.save_prepared(directory.model, changed)


def _prepare(
    settings: Settings, corpus: Corpus, directory: RunDirectory, inherited: Tables | None
) -> None:
    if directory.has_text() and (directory.model / model_files.DESCRIPTION).exists():
        store_settings(settings, directory)
        return
    sizes = ", ".join(f"{len(corpus.train[style]):,} {style}" for style in corpus.styles)
    _log.info("Preparing %s sentences", sizes)
    vocabulary, text, too_long = encode_corpus(corpus)
    if too_long:
        _log.warning("Skipped %d training lines of more than %d words.", too_long, MAX_WORDS)
    directory.save_text(text)
    tables = inherited or METHODS[settings.method].prepare(settings, vocabulary, text)
    classifier = StyleClassifier.train(text)
    prepared = Prepared(settings.to_dict(), corpus.styles, vocabulary, classifier, tables)
    model_files.save_prepared(directory.model, prepared)
