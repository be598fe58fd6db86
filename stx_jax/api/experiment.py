"""A prepared run directory with its method and its trainer: it trains, and then calibrates."""

import contextlib
import dataclasses
import functools
import logging

import numpy as np

from stx_jax import mesh
from stx_jax.batches.batching import Sampler
from stx_jax.config import Settings, TrainConfig
from stx_jax.contracts import Params, Validation
from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError, option
from stx_jax.methods import METHODS
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.rewriting.validation import gains_by_level, validate
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import Trained, kept_weights, load_prepared, save_trained
from stx_jax.training.loop import Loop
from stx_jax.training.progress import Progress
from stx_jax.training.trainer import Trainer, rows_per_style

_log = logging.getLogger(__name__)


class Experiment:
    def __init__(self, settings: Settings, corpus: Corpus, directory: RunDirectory) -> None:
        self.settings, self.dev, self.directory = settings, corpus.dev, directory
        self.prepared, self.text = load_prepared(directory.model), directory.load_text()
        self.method = method = METHODS[settings.method].load(settings, self.prepared)
        config, rows = settings.train, rows_per_style(settings, len(self.prepared.styles))
        grouping = config.steps_per_dispatch, config.buckets, config.bucket_saving
        sampler = Sampler(self.text, method.lengths(self.text), rows, settings.seed, *grouping)
        make_batch = functools.partial(method.make_batch, text=self.text)
        self.trainer = Trainer(
            settings, method.init, method.updates(), make_batch, sampler, method.frozen()
        )

    @property
    def most_steps(self) -> float:
        return self.method.most_steps(self.text, self.trainer.sampler.steps_per_epoch)

    def finished(self, step: int, params: Params) -> Trained:
        return Trained(step, params, self.method.finish(params, self.text))

    def rewriter(self, trained: Trained) -> Rewriter:
        return Rewriter(self.method, self.settings.rewrite, self.prepared, trained)

    def train(self, config: TrainConfig) -> tuple[int, Params]:
        """Goes on from the last checkpoint, and keeps the best weights, which it returns."""
        trainer, directory, validated = self.trainer, self.directory, Trained()
        trainer.config = config

        def on_dev(params: Params) -> Validation:
            nonlocal validated
            validated = self.finished(0, params)
            return validate(self.rewriter(validated), self.dev, config.validation_sentences)

        def keep(step: int, _: Params) -> None:
            # A run that has gone back to an older checkpoint passes steps that its model is beyond.
            kept = kept_weights(directory.model)
            if not (kept and kept.is_finished and kept.step >= step):
                save_trained(directory.model, dataclasses.replace(validated, step=step))

        checkpoints = Checkpoints(directory.checkpoints, directory.manifest())
        with contextlib.closing(checkpoints):
            state = checkpoints.restore(trainer.shapes) or trainer.initial_state()
            if int(state.live.seed) != np.uint32(self.settings.seed):
                raise UsageError(
                    f"{directory.checkpoints} is another run's, with seed {int(state.live.seed)}. "
                    f"Restore this run's, or choose another {option('workdir')}."
                )
            if (step := int(state.live.step)) != checkpoints.restored_step:
                raise UsageError(
                    f"{directory.checkpoints / str(checkpoints.restored_step)} holds step {step}. "
                    f"Rename it {step}, or move it away."
                )
            if step:
                _log.info("Resuming from step %d", step)
            if step < config.steps:
                _log.info("Compiling and training on %s", mesh.describe())
            with Progress(directory.logs, step, config) as progress:
                state = Loop(trainer, checkpoints, progress, on_dev, keep).run(state, config.steps)
        if int(state.best.step):
            return int(state.best.step), mesh.to_host(state.best.params)
        # A stopped run that was then shortened has never been validated.
        return int(state.live.step), mesh.to_host(state.live.averaged)

    def calibrate(self, step: int, params: Params, sentences: int) -> None:
        """Measures on dev what each level does, which gives strength its meaning and ends a run."""
        kept = kept_weights(self.directory.model)
        if kept and kept.is_finished and kept.step >= step:
            return
        trained = kept if kept and kept.step == step else self.finished(step, params)
        _log.info("Calibrating strength on dev, with the weights of step %d", step)
        rewriter = self.rewriter(trained)
        moved = gains_by_level(rewriter, self.dev, sentences)
        levels = np.array(rewriter.dial.strengths)
        save_trained(
            self.directory.model, dataclasses.replace(trained, calibration=moved, levels=levels)
        )
