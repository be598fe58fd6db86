"""Fits a model to a corpus, and its training to the time that is left."""

import dataclasses
import logging
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from stx_jax import mesh
from stx_jax.api.experiment import Experiment
from stx_jax.config import Settings
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods import METHODS
from stx_jax.methods.settings import defaults, resolve
from stx_jax.rewriting.validation import validate

_log = logging.getLogger(__name__)
_VALIDATIONS = 2
_WORTH_ADDING = 0.25  # times the steps that are done
_SHARE_FOR_DEV = 0.1  # of the time left, for validation and calibration
_TIMED_SECONDS = 4  # roughly, for a sentence costs about as much as a step


@dataclasses.dataclass(frozen=True)
class Budget:
    """Minutes become a step count once. A resumed run keeps it, or scales it to new minutes."""

    minutes: float
    started: float
    overrides: Mapping[str, Any]
    notes: Mapping[str, Any]  # kept in run.json: what was `sized`, and `planned` for what `minutes`

    @property
    def is_planned(self) -> bool:
        return "planned" in self.notes or "train.steps" in self.overrides

    @property
    def settings(self) -> Settings:
        if planned := dict(self.notes.get("planned", {})):
            steps = planned["train.steps"] * self.minutes / self.notes["minutes"]
            planned["train.steps"] = max(1, round(steps))
        return resolve(_known(self.notes["sized"]), planned | dict(self.overrides))

    def planned(self, experiment: Experiment) -> "Budget":
        found = plan(experiment, self.started + 60 * self.minutes)
        notes = {**self.notes, "planned": found, "minutes": self.minutes}
        return dataclasses.replace(self, notes=notes)

    def lengthened(self, training: float, closing: float, enough: float) -> "Budget | None":
        """If the planned steps, and what follows them, took those seconds and left much time.

        A plan rests on a few steps and an untrained model, which both look slower than they are.
        """
        planned, spare = self.notes["planned"], self.started + 60 * self.minutes - time.monotonic()
        done = planned["train.steps"]
        steps = int(min(enough, done * (1 + (spare - closing) / training)))
        if steps < (1 + _WORTH_ADDING) * done:
            return None
        _log.info("There is time left, so training goes on to step %d", steps)
        planned = planned | {"train.steps": steps, "train.validate_every": steps}
        return dataclasses.replace(self, notes={**self.notes, "planned": planned})


def sized(corpus: Corpus, method: str, minutes: float) -> dict[str, Any]:
    """A config whose size suits the text, the time and the hardware."""
    return _known({"method": method, "data.name": "own"} | METHODS[method].sized(corpus, minutes))


def _known(fields: Mapping[str, Any]) -> dict[str, Any]:
    known = defaults(fields["method"], fields.get("preset", "full"))
    return {name: value for name, value in fields.items() if name in known}


def plan(experiment: Experiment, deadline: float) -> dict[str, int]:
    """Times training and rewriting, compiling both on the way, and fills the time that is left."""
    trainer = experiment.trainer
    _log.info("Compiling on %s, and timing a few steps", mesh.describe())
    per_step = trainer.seconds_per_step(min(8.0, 0.02 * (deadline - time.monotonic())))
    timed = int(np.clip(_TIMED_SECONDS / per_step, 2, 16))
    params = mesh.to_host(trainer.initial_state().live.params)
    begun = time.monotonic()
    rewriter = experiment.rewriter(experiment.finished(0, params))
    validate(rewriter, experiment.dev, timed)
    compiled = time.monotonic()
    validate(rewriter, experiment.dev, timed)
    # An untrained model misses at every level, so this is the cost of trying them all.
    levels_tried = len(rewriter.dial.levels) - rewriter.dial.first
    per_try = (time.monotonic() - compiled) / timed / levels_tried

    left = deadline - time.monotonic()
    tries = _VALIDATIONS * (1 + levels_tried) / 2 + len(rewriter.dial.levels) / 2
    sentences = int(np.clip(_SHARE_FOR_DEV * left / (per_try * tries), max(2 * timed, 16), 400))
    closing = 0.4 * (compiled - begun) + 4  # shapes not yet met, checkpoints and the last samples
    steps = int((left - sentences * tries * per_try - closing) / per_step)
    fewest = experiment.method.fewest_steps
    enough = experiment.most_steps
    if steps < min(fewest, enough):
        _log.warning("That is too little time. Training for %d steps anyway.", fewest)
    elif steps > enough:
        _log.info("This text is learnt in less than the time given, so training will end early.")
    steps = int(max(fewest, min(steps, enough)))
    _log.info("Training for %d steps, about %.1f minutes", steps, max(steps * per_step / 60, 0.1))
    return {
        "train.steps": steps,
        "train.validate_every": -(-steps // _VALIDATIONS),
        "train.validation_sentences": sentences,
        "train.calibration_sentences": sentences // 2,
        "train.checkpoint_every": int(np.clip(60 / per_step, 10, 5000)),
    }
