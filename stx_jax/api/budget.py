"""Fits a model to a corpus, and its training to the time that is left."""

import dataclasses
import logging
import time
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from stx_jax import mesh
from stx_jax.api.experiment import Experiment
from stx_jax.config import Settings
from stx_jax.corpora.corpus import Corpus
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import LearnsPairs
from stx_jax.methods.settings import defaults, resolve
from stx_jax.rewriting.validation import validate

_log = logging.getLogger(__name__)
_MOST_EPOCHS = 20  # beyond this, a model only learns its corpus by heart
_FEWEST_STEPS = 100
_VALIDATIONS = 2
_SHARE_FOR_DEV = 0.1  # of the time left, for validation and calibration
_TIMED_SENTENCES = 16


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
        return resolve(self.notes["sized"], planned | dict(self.overrides))

    def planned(self, experiment: Experiment) -> "Budget":
        found = plan(experiment, self.started + 60 * self.minutes)
        notes = {**self.notes, "planned": found, "minutes": self.minutes}
        return dataclasses.replace(self, notes=notes)


def sized(corpus: Corpus, method: str, minutes: float) -> dict[str, Any]:
    """A config whose size suits the text, the time and the hardware."""
    if isinstance(kind := METHODS[method], LearnsPairs):
        return {"method": method, "data.name": "own", **kind.sized(corpus)}
    samples = [lines[:: max(1, len(lines) // 500)] for lines in corpus.train.values()]
    length = float(np.mean([len(corpus.form.words(line)) for lines in samples for line in lines]))
    sentences = sum(map(len, corpus.train.values()))
    words = length * sentences
    on_cpu = jax.default_backend() == "cpu"
    preset = "small" if on_cpu or words < 500_000 else "full"
    known = defaults(method, preset)
    fields: dict[str, Any] = {
        "data.name": "own",
        "data.vocab_size": int(np.clip(6 * words**0.5, 1000, known["data.vocab_size"])),
        "train.steps_per_dispatch": 1 if on_cpu else 10,
    }
    if preset == "small":
        is_brief = words < 100_000 or (on_cpu and minutes < 8)
        batch_size = min((800 if is_brief else 1600) / length, sentences / 20)
        fields["train.batch_size"] = int(np.clip(batch_size, 16, 128))
        fields["train.buckets"] = 1 if minutes < 3 else 2 if is_brief else 3
        if is_brief:
            fields |= {"model.width": 96, "model.hidden_width": 256, "model.layers": 2}
        if words < 100_000 or (not on_cpu or words < 50_000 * minutes):
            fields["model.dropout"] = 0.15  # the text will be seen many times
    return {"method": method, "preset": preset} | {n: v for n, v in fields.items() if n in known}


def plan(experiment: Experiment, deadline: float) -> dict[str, int]:
    """Times training and rewriting, compiling both on the way, and fills the time that is left."""
    trainer = experiment.trainer
    _log.info("Compiling on %s, and timing a few steps", mesh.describe())
    per_step = trainer.seconds_per_step(min(8.0, 0.02 * (deadline - time.monotonic())))
    if isinstance(experiment.method, LearnsPairs):
        found = experiment.method.planned(experiment.text, (deadline - time.monotonic()) / per_step)
        return _announced(found, per_step)
    params = mesh.to_host(trainer.initial_state().live.params)
    begun = time.monotonic()
    rewriter = experiment.rewriter(experiment.finished(0, params))
    validate(rewriter, experiment.dev, _TIMED_SENTENCES)
    compiled = time.monotonic()
    validate(rewriter, experiment.dev, _TIMED_SENTENCES)
    # An untrained model misses at every level, so this is the cost of trying them all.
    levels_tried = len(rewriter.dial.levels) - rewriter.dial.first
    per_try = (time.monotonic() - compiled) / _TIMED_SENTENCES / levels_tried

    left = deadline - time.monotonic()
    tries = _VALIDATIONS * (1 + levels_tried) / 2 + len(rewriter.dial.levels) / 2
    sentences = int(np.clip(_SHARE_FOR_DEV * left / (per_try * tries), 32, 400))
    closing = 0.4 * (compiled - begun) + 4  # shapes not yet met, checkpoints and the last samples
    steps = int((left - sentences * tries * per_try - closing) / per_step)
    enough = max(3 * _FEWEST_STEPS, _MOST_EPOCHS * trainer.sampler.steps_per_epoch)
    if steps < _FEWEST_STEPS:
        _log.warning("That is too little time. Training for %d steps anyway.", _FEWEST_STEPS)
    elif steps > enough:
        _log.info("This text is learnt in less than the time given, so training will end early.")
    steps = int(np.clip(steps, _FEWEST_STEPS, enough))
    found = {
        "train.steps": steps,
        "train.validate_every": -(-steps // _VALIDATIONS),
        "train.validation_sentences": sentences,
        "train.calibration_sentences": sentences // 2,
    }
    return _announced(found, per_step)


def _announced(found: dict[str, int], per_step: float) -> dict[str, int]:
    steps = found["train.steps"]
    _log.info("Training for %d steps, about %.1f minutes", steps, max(steps * per_step / 60, 0.1))
    return found | {"train.checkpoint_every": int(np.clip(60 / per_step, 10, 5000))}
