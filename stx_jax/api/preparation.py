"""Claims a run directory, and fills it with all that can be learnt before training."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from stx_jax.api.weights import check_weights
from stx_jax.config import Settings, flatten
from stx_jax.contracts import Tables
from stx_jax.corpora.cleaning import MAX_WORDS
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import write_folder
from stx_jax.errors import UsageError, option
from stx_jax.methods import METHODS
from stx_jax.methods.settings import freeze, resuming
from stx_jax.run import model as model_files
from stx_jax.run.checkpoints import owners, saved_steps
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained
from stx_jax.run.model_folder import DESCRIPTION, WEIGHTS, has_file
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.encoded import encode_corpus
from stx_jax.style.privacy import without_rare_words

_log = logging.getLogger(__name__)


def settings_for(directory: RunDirectory, asked: Settings) -> Settings:
    held = directory.manifest()
    settings = resuming(asked, freeze(held["config"])) if held else asked
    if settings.recipe != asked.recipe:
        _log.info("%s began with the recipe %s, and keeps it.", directory.name, settings.recipe)
    return settings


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
        if not inherited:  # before the run is bound to a base that cannot be had
            METHODS[settings.method].check(settings)
    with directory.locked():
        directory.tidy()
        if held is not None:
            _refuse_overwriting(held, directory)
        directory.write_manifest(manifest)
        if keep_corpus and not (directory.has_text() and directory.corpus_files().listed()):
            write_folder(corpus, directory.corpus)
            directory.corpus_files().seal()
        _prepare(settings, corpus, directory, inherited)
        yield


def _refuse_overwriting(held: Mapping[str, Any], directory: RunDirectory) -> None:
    """Before anything is written: all must be this run's, and training able to go on."""
    for checkpoint, owner in owners(directory.checkpoints):
        owner["config"] = freeze(owner["config"]).to_dict()
        RunDirectory(checkpoint).refuse_another_run(owner, held)
    if not _has_model(directory):
        return
    config = freeze(model_files.load_prepared(directory.model).config).to_dict()
    RunDirectory(directory.model).refuse_another_run({**held, "config": config}, held)
    check_weights(directory.model)
    kept = model_files.kept_weights(directory.model)
    first_saved = held["config"]["train"]["checkpoint_every"]
    was_saved = kept is not None and (kept.is_finished or kept.step > first_saved)
    if was_saved and not saved_steps(directory.checkpoints):
        raise UsageError(
            f"{directory.name} holds a trained model, but {directory.checkpoints} has no "
            "checkpoint, so training would start again and overwrite it. Use the model as it is, "
            f"restore that folder, or choose another {option('workdir')}."
        )


def _has_model(directory: RunDirectory) -> bool:
    return any(has_file(directory.model, name) for name in (DESCRIPTION, WEIGHTS))


def refuse_other_than_lead(settings: Settings, directory: RunDirectory) -> None:
    """Hosts that disagreed would wait for each other for ever."""
    if (held := directory.manifest()) is None:
        raise UsageError(
            f"{directory.name} lacks the files that process 0 wrote. Give all hosts one "
            f"{option('workdir')} on a shared file system or in a bucket."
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
    trained = model_files.kept_weights(directory.model)
    if trained and calibrated_by(old) != calibrated_by(settings):
        uncalibrated = Trained(trained.step, trained.params, trained.tables)
        model_files.save_trained(directory.model, uncalibrated)
    if old != settings:
        changed = dataclasses.replace(prepared, config=settings.to_dict())
        model_files.save_prepared(directory.model, changed)


def _prepare(
    settings: Settings, corpus: Corpus, directory: RunDirectory, inherited: Tables | None
) -> None:
    has_model = _has_model(directory)
    if has_model and directory.has_text():
        directory.check_text_against_model()
        store_settings(settings, directory)
        return
    sizes = ", ".join(f"{len(corpus.train[style]):,} {style}" for style in corpus.styles)
    _log.info("Preparing %s sentences", sizes)
    vocabulary, text, too_long = encode_corpus(corpus)
    if too_long:
        _log.warning("Skipped %d training lines of more than %d words.", too_long, MAX_WORDS)
    if (min_sentences := settings.data.min_sentences) > 1:
        vocabulary, text, _ = without_rare_words(vocabulary, text, min_sentences)
    known = model_files.load_prepared(directory.model).vocabulary if has_model else vocabulary
    if not np.array_equal(known.counts, vocabulary.counts):
        raise UsageError(
            f"{directory.encoded} is missing, and the text has other words than "
            f"{directory.model} knows. Restore both folders, or choose another {option('workdir')}."
        )
    directory.save_text(text)
    if has_model:  # only the text was lost, and the weights need the tables that they have
        store_settings(settings, directory)
        return
    tables = inherited or METHODS[settings.method].prepare(settings, vocabulary, text)
    classifier = NgramClassifier.train(vocabulary, text, min_sentences)
    prepared = Prepared(settings.to_dict(), corpus.styles, tables, classifier)
    model_files.save_prepared(directory.model, prepared)
