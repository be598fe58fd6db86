"""Runs the loop from the last checkpoint, and keeps the best weights in the model folder."""

import contextlib
import dataclasses
import logging

import numpy as np

from stx_jax import mesh
from stx_jax.api.experiment import Experiment
from stx_jax.config import TrainConfig
from stx_jax.contracts import Params, Validation
from stx_jax.errors import UsageError
from stx_jax.rewriting.validation import validate
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.model import Trained, kept_weights, save_trained
from stx_jax.training.loop import Loop
from stx_jax.training.progress import Progress

_log = logging.getLogger(__name__)


def train(experiment: Experiment, config: TrainConfig) -> tuple[int, Params]:
    """The best step and its weights."""
    trainer, directory, validated = experiment.trainer, experiment.directory, Trained(0, {}, {})
    trainer.config = config

    def on_dev(params: Params) -> Validation:
        nonlocal validated
        validated = experiment.finished(0, params)
        return validate(experiment.rewriter(validated), experiment.dev, config.validation_sentences)

    def keep(step: int, _: Params) -> None:
        # A run that has gone back to an older checkpoint passes steps that its model is beyond.
        kept = kept_weights(directory.model)
        if not (kept and kept.is_finished and kept.step >= step):
            save_trained(directory.model, dataclasses.replace(validated, step=step))

    with contextlib.closing(
        Checkpoints(directory.checkpoints, directory.manifest())
    ) as checkpoints:
        state = checkpoints.restore(trainer.shapes) or trainer.initial_state()
        if int(state.live.seed) != np.uint32(experiment.settings.seed):
            raise UsageError(
                f"{directory.checkpoints} is another run's, with seed {int(state.live.seed)}. "
                "Restore this run's, or choose another --workdir."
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
