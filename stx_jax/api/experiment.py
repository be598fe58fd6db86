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
from stx_jax.api.preparation import prepared_run, refuse_other_than_lead, store_settings
from stx_jax.batches.batching import Sampler
from stx_jax.config import Settings
from stx_jax.contracts import Params, Validation
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import TrainingError, first_line
from stx_jax.methods import METHODS
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.rewriting.validation import calibrate, validate
from stx_jax.run import model as model_files
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Trained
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
    with contextlib.ExitStack() as stack:
        with mesh.together():
            if mesh.is_lead_host():
                stack.enter_context(prepared_run(settings, corpus, directory, notes, keep_corpus))
        try:
            with mesh.together():
                if not mesh.is_lead_host():
                    refuse_other_than_lead(settings, directory)
                experiment = Experiment(settings, corpus, directory)
            if plan:
                settings = plan(experiment)
                store_settings(settings, directory)
            experiment.train(settings)
        except (jax.errors.JaxRuntimeError, MemoryError) as error:
            raise out_of_memory(error, settings) or _lost_host(error) or error from None


def _lost_host(error: Exception) -> TrainingError | None:
    if jax.process_count() == 1:
        return None
    return TrainingError(
        f"A step failed, most likely because another process died ({first_line(error)}). "
        "Start the same command on all hosts to resume."
    )


class Experiment:
    """A prepared run directory, with its method and trainer."""

    def __init__(self, settings: Settings, corpus: Corpus, directory: RunDirectory) -> None:
        self.settings, self.dev, self.directory = settings, corpus.dev, directory
        self.prepared, self.text = model_files.load_prepared(directory.model), directory.load_text()
        vocabulary = self.prepared.vocabulary
        self.method = method = METHODS[settings.method](settings, vocabulary)
        rows = rows_per_style(settings, vocabulary.style_count)
        group = settings.train.steps_per_dispatch
        buckets = settings.train.buckets, settings.train.bucket_saving
        sampler = Sampler(self.text, vocabulary, rows, settings.seed, group, *buckets)
        make_batch = functools.partial(method.make_batch, tables=self.prepared.tables)
        self.trainer = Trainer(settings, method.init, method.updates(), make_batch, sampler)
        self._validated = self._kept = Trained(0, {}, {})

    def train(self, settings: Settings) -> None:
        self.settings, config = settings, settings.train
        self.trainer.config = config
        with contextlib.closing(Checkpoints(self.directory.checkpoints)) as checkpoints:
            state = checkpoints.restore(self.trainer.shapes) or self.trainer.initial_state()
            if step := int(state.live.step):
                _log.info("Resuming from step %d", step)
            if step < config.steps:
                _log.info("Compiling and training on %s", mesh.describe())
            with Progress(self.directory.logs, step, config) as progress:
                loop = Loop(self.trainer, checkpoints, progress, self._validate, self._keep)
                state = loop.run(state, config.steps)
        best_step, params = int(state.best.step), mesh.to_host(state.best.params)
        if not best_step:  # a stopped run that was then shortened has never been validated
            best_step, params = int(state.live.step), mesh.to_host(state.live.averaged)
        with mesh.together():
            if mesh.is_lead_host() and not self._is_finished(best_step):
                self._calibrate(best_step, params)

    def _calibrate(self, step: int, params: Params) -> None:
        _log.info("Calibrating strength on dev, with the weights of step %d", step)
        trained = self._kept if self._kept.step == step else self._finished(step, params)
        rewriter = self.rewriter(trained)
        moved = calibrate(rewriter, self.dev, self.settings.train.calibration_sentences)
        levels = np.array(rewriter.dial.levels)
        finished = dataclasses.replace(trained, calibration=moved, levels=levels)
        model_files.save_trained(self.directory.model, finished)

    def _finished(self, step: int, params: Params) -> Trained:
        return Trained(step, params, self.method.finish(params, self.text))

    def rewriter(self, trained: Trained) -> Rewriter:
        return Rewriter(self.method, self.settings.rewrite, self.prepared, trained)

    def _is_finished(self, step: int) -> bool:
        if not (self.directory.model / model_files.WEIGHTS).exists():
            return False
        trained = model_files.load_trained(self.directory.model)
        return trained.step == step and trained.calibration.size > 0

    def _validate(self, params: Params) -> Validation:
        self._validated = self._finished(0, params)
        count = self.settings.train.validation_sentences
        return validate(self.rewriter(self._validated), self.dev, count)

    def _keep(self, step: int, params: Params) -> None:
        self._kept = Trained(step, params, self._validated.tables)
        model_files.save_trained(self.directory.model, self._kept)
