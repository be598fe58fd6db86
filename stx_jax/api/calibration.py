"""Measures on dev what each level does, which gives strength its meaning and ends a run."""

import dataclasses
import logging

import numpy as np

from stx_jax.api.experiment import Experiment
from stx_jax.contracts import Params
from stx_jax.rewriting.validation import gains_by_level
from stx_jax.run.model import kept_weights, save_trained

_log = logging.getLogger(__name__)


def calibrate(experiment: Experiment, step: int, params: Params, sentences: int) -> None:
    folder = experiment.directory.model
    kept = kept_weights(folder)
    if kept and kept.is_finished and kept.step >= step:
        return
    trained = kept if kept and kept.step == step else experiment.finished(step, params)
    _log.info("Calibrating strength on dev, with the weights of step %d", step)
    rewriter = experiment.rewriter(trained)
    moved = gains_by_level(rewriter, experiment.dev, sentences)
    levels = np.array(rewriter.dial.strengths)
    save_trained(folder, dataclasses.replace(trained, calibration=moved, levels=levels))
