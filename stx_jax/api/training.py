"""Runs the loop from the last checkpoint, and keeps the best weights in the model folder."""

import contextlib
import dataclasses
import logging

from stx_jax import mesh
from stx_jax.api.experiment import Experiment
from stx_jax.config import TrainConfig
from stx_jax.contracts import Params, Validation
from stx_jax.rewriting.validation import validate
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.model import Trained, save_trained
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
        save_trained(directory.model, dataclasses.replace(validated, step=step))

    with contextlib.closing(Checkpoints(directory.checkpoints)) as checkpoints:
        state = checkpoints.restore(trainer.shapes) or trainer.initial_state()
        if step := int(state.live.step):
            _log.info("Resuming from step %d", step)
        if step < config.steps:
            _log.info("Compiling and training on %s", mesh.describe())
        with Progress(directory.logs, step, config) as progress:
            state = Loop(trainer, checkpoints, progress, on_dev, keep).run(state, config.steps)
    if int(state.best.step):
        return int(state.best.step), mesh.to_host(state.best.params)
    # A stopped run that was then shortened has never been validated.
    return int(state.live.step), mesh.to_host(state.live.averaged)
