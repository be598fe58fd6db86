"""Trains a method on a corpus, stage by stage. Run again, it goes on from where it stopped."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from stx_jax import mesh
from stx_jax.config import Settings
from stx_jax.contracts import Params, Validation
from stx_jax.data.batching import Sampler
from stx_jax.data.classifier import StyleClassifier
from stx_jax.data.corpus import Corpus
from stx_jax.data.encoded import MAX_WORDS, encode_corpus
from stx_jax.data.layouts import write_folder
from stx_jax.methods import METHODS
from stx_jax.methods.settings import freeze
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.rewriting.validation import calibrate, validate
from stx_jax.run import model as model_files
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Prepared, Trained
from stx_jax.training.loop import Loop
from stx_jax.training.progress import Progress
from stx_jax.training.trainer import Trainer, out_of_memory, rows_per_style

_log = logging.getLogger(__name__)


def run_experiment(
    settings: Settings,
    corpus: Corpus,
    directory: RunDirectory,
    plan: Callable[["Experiment"], Settings] | None = None,
    notes: Mapping[str, Any] | None = None,
    keep_corpus: bool = False,
) -> None:
    """`plan` may settle the length of training once the data is ready; `notes` go in run.json."""
    manifest = {"config": settings.to_dict(), "corpus": corpus.fingerprint, **(notes or {})}
    if (held := directory.manifest()) is not None:
        held["config"] = freeze(held["config"]).to_dict()
        directory.refuse_another_run(held, manifest)
    elif mesh.is_lead_host():
        directory.refuse_strangers()
    mesh.wait_for_hosts("checked")
    with contextlib.ExitStack() as stack:
        if mesh.is_lead_host():
            stack.enter_context(directory.locked())
            directory.write_manifest(manifest)
            if keep_corpus and not directory.has_text():
                write_folder(corpus, directory.corpus)
            _prepare(settings, corpus, directory)
        mesh.wait_for_hosts("prepared")
        try:
            experiment = Experiment(settings, corpus, directory)
            experiment.train(plan(experiment) if plan else settings)
        except (jax.errors.JaxRuntimeError, MemoryError) as error:
            raise out_of_memory(error, settings) or error from None
        mesh.wait_for_hosts("finished")


def _prepare(settings: Settings, corpus: Corpus, directory: RunDirectory) -> None:
    if directory.has_text() and (directory.model / model_files.DESCRIPTION).exists():
        prepared = model_files.load_prepared(directory.model)
        old = freeze(prepared.config)
        has_weights = (directory.model / model_files.WEIGHTS).exists()
        if has_weights and (old.decode, old.rewrite) != (settings.decode, settings.rewrite):
            trained = model_files.load_trained(directory.model)
            uncalibrated = Trained(trained.step, trained.params, trained.tables)
            model_files.save_trained(directory.model, uncalibrated)
        if old != settings:
            changed = dataclasses.replace(prepared, config=settings.to_dict())
            model_files.save_prepared(directory.model, changed)
        return
    sizes = ", ".join(f"{len(corpus.train[style]):,} {style}" for style in corpus.styles)
    _log.info("Preparing %s sentences", sizes)
    vocabulary, text, too_long = encode_corpus(corpus, settings.data.vocab_size)
    if too_long:
        _log.warning("Skipped %d training lines of more than %d words.", too_long, MAX_WORDS)
    directory.save_text(text)
    tables = METHODS[settings.method](settings, vocabulary).prepare(text)
    classifier = StyleClassifier.train(text)
    prepared = Prepared(settings.to_dict(), corpus.styles, vocabulary, classifier, tables)
    model_files.save_prepared(directory.model, prepared)


class Experiment:
    """A prepared run directory, with its method and trainer."""

    def __init__(self, settings: Settings, corpus: Corpus, directory: RunDirectory) -> None:
        self.settings, self.dev, self.directory = settings, corpus.dev, directory
        self.prepared, self.text = model_files.load_prepared(directory.model), directory.load_text()
        vocabulary = self.prepared.vocabulary
        self.method = method = METHODS[settings.method](settings, vocabulary)
        rows = rows_per_style(settings, vocabulary.style_count)
        group = settings.train.steps_per_dispatch
        sampler = Sampler(self.text, vocabulary, rows, settings.seed, group, settings.train.buckets)
        make_batch = functools.partial(method.make_batch, tables=self.prepared.tables)
        self.trainer = Trainer(settings, method.init, method.updates(), make_batch, sampler)
        self._validated = Trained(0, {}, {})

    def train(self, settings: Settings) -> None:
        self.settings, config = settings, settings.train
        self.trainer.config = config
        with contextlib.closing(Checkpoints(self.directory.checkpoints)) as checkpoints:
            state = checkpoints.restore(self.trainer.shapes) or self.trainer.initial_state()
            if step := int(state.live.step):
                _log.info("Resuming from step %d", step)
            with Progress(self.directory.logs, step, config) as progress:
                loop = Loop(self.trainer, checkpoints, progress, self._validate, self._keep)
                state = loop.run(state, config.steps)
        best_step, params = int(state.best.step), mesh.to_host(state.best.params)
        if not best_step:  # a stopped run that was then shortened has never been validated
            best_step, params = int(state.live.step), mesh.to_host(state.live.averaged)
        if mesh.is_lead_host() and not self._is_finished(best_step):
            _log.info("Calibrating strength on dev, with the weights of step %d", best_step)
            trained = Trained(best_step, params, self.method.finish(params, self.text))
            rewriter = self.rewriter(trained)
            moved = calibrate(rewriter, self.dev, config.calibration_sentences)
            levels = np.array(rewriter.dial.levels)
            finished = dataclasses.replace(trained, calibration=moved, levels=levels)
            model_files.save_trained(self.directory.model, finished)

    def rewriter(self, trained: Trained) -> Rewriter:
        return Rewriter(self.method, self.settings.rewrite, self.prepared, trained)

    def _is_finished(self, step: int) -> bool:
        if not (self.directory.model / model_files.WEIGHTS).exists():
            return False
        trained = model_files.load_trained(self.directory.model)
        return trained.step == step and trained.calibration.size > 0

    def _validate(self, params: Params) -> Validation:
        self._validated = Trained(0, params, self.method.finish(params, self.text))
        count = self.settings.train.validation_sentences
        return validate(self.rewriter(self._validated), self.dev, count)

    def _keep(self, step: int, params: Params) -> None:
        if mesh.is_lead_host():
            trained = Trained(step, params, self._validated.tables)
            model_files.save_trained(self.directory.model, trained)
