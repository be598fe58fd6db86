"""Fits a network to examples that are no corpus, with the loop and the checkpoints of any run."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from etils import epath
from jaxtyping import Int, PRNGKeyArray

from stx_jax import mesh
from stx_jax.batches.batching import Sample, Sampler
from stx_jax.config import Recipe
from stx_jax.contracts import Batch, Loss, Params, Update
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.training.loop import Loop
from stx_jax.training.progress import Progress
from stx_jax.training.trainer import Trainer, rows_per_style

_log = logging.getLogger(__name__)
LEARNT = "learnt"  # the one group of parameters


class Objective(NamedTuple):
    init: Callable[[PRNGKeyArray], Params]  # of the group LEARNT
    frozen: Params
    loss: Loss
    row: Callable[[np.random.Generator, int], Batch]  # a function of its number, and of no state


class _OneStyle(NamedTuple):
    style_offsets: Int[np.ndarray, " 2"]


class Fitting:
    def __init__(self, objective: Objective, recipe: Recipe) -> None:
        def make_batch(sample: Sample) -> Batch:
            numbers = sample.step * sample.global_rows + np.arange(sample.global_rows)
            rows = [
                objective.row(np.random.default_rng([recipe.seed, number]), number)
                for number in numbers[sample.host_rows].tolist()
            ]
            return jax.tree.map(lambda *parts: np.stack(parts)[None], *rows)

        self._reached = 0  # in this process
        one, rows = _OneStyle(np.arange(2)), rows_per_style(recipe, 1)
        self.trainer = Trainer(
            recipe,
            lambda key: {LEARNT: objective.init(key)},
            [Update(LEARNT, objective.loss, recipe.optimizer)],
            make_batch,
            Sampler(one, np.ones(1, int), rows, recipe.seed, recipe.train.steps_per_dispatch, 1),
            objective.frozen,
        )

    def run(self, steps: int, folder: epath.Path) -> Params:
        """Goes on from the folder's last checkpoint, and gives the averaged weights."""
        trainer = self.trainer
        trainer.config = dataclasses.replace(trainer.config, steps=steps)
        with contextlib.closing(Checkpoints(folder / "checkpoints")) as checkpoints:
            state = checkpoints.restore(trainer.shapes) or trainer.initial_state()
            if (step := int(state.live.step)) > self._reached:
                _log.info("Resuming from step %d", step)
            with Progress(folder / "logs", step, trainer.config) as progress:
                state = Loop(trainer, checkpoints, progress).run(state, steps)
        self._reached = steps
        learnt: Params = mesh.to_host(state.live.averaged)[LEARNT]
        return learnt
