"""Teaches pairs to a base's adapters, and stores them as a model of the adapter method."""

import dataclasses
import functools
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from stx_jax import mesh
from stx_jax.api.claims import Claim
from stx_jax.backbones.hub import PIN
from stx_jax.backbones.linear import Weights
from stx_jax.config import (
    OptimizerSpec,
    Recipe,
    TrainConfig,
    build_section,
    convert_seed,
    flatten,
)
from stx_jax.contracts import Batch, Metrics, Params
from stx_jax.methods.adapter.config import RECIPE
from stx_jax.methods.adapter.lessons import Lessons
from stx_jax.methods.adapter.lexicon import LEXICON, Lexicon
from stx_jax.methods.adapter.method import Adapted
from stx_jax.methods.adapter.style_encoder import StyleEncoder
from stx_jax.methods.pretrained import model
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.run.model import Prepared, Trained
from stx_jax.training.fitting import LEARNT, Fitting, Objective

_log = logging.getLogger(__name__)
_FEWEST_STEPS, _CLOSING_SECONDS = 4, 15
# With no old text to replay, small steps are what keeps a trained model from forgetting.
GENTLY = {"optimizer.learning_rate": 7e-4, "optimizer.warmup_steps": 3}


def fitting(lessons: Lessons, recipe: Recipe, start: Weights | int) -> Fitting:
    """From learnt weights, or from new adapters of that rank."""
    packer, base = lessons.packer, lessons.packer.base

    def init(key: PRNGKeyArray) -> Weights:
        if isinstance(start, int):
            return model.init(base, start, packer.styles, key, packer.controls)
        return jax.tree.map(functools.partial(jnp.asarray, dtype=jnp.float32), start)

    def loss(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Array, Metrics]:
        return model.loss(base.config, params[LEARNT], params["base"], batch)

    dtype = mesh.compute_dtype(recipe.train.precision, frozen=True)
    frozen = model.frozen(base, packer.common, dtype)
    return Fitting(Objective(init, frozen, loss, lessons.row), recipe)


def halved(learnt: Weights) -> Weights:
    """The adapters are kept in half precision, which halves the model."""
    return learnt | {"adapters": jax.tree.map(np.float16, learnt["adapters"])}


def adapter_model(
    lessons: Lessons, styles: Sequence[str], fields: Mapping[str, Any], learnt: Weights, step: int
) -> tuple[Prepared, Trained]:
    base, lexicon = lessons.packer.base, lessons.lexicon or Lexicon({}, {}, {})
    tables = {PIN: base.files.pin.to_bytes(), LEXICON: lexicon.to_bytes()}
    settings = with_fields(freeze({"method": "adapter"}), {"model.base": base.files.name, **fields})
    params = {LEARNT: halved(learnt)}
    writer = Adapted(settings, styles, tables)
    targets = [(pair.target, writer.controls.way(pair.controls)) for pair in lessons.pairs]
    encoder = StyleEncoder.fit(targets, writer.controls, functools.partial(writer.pooled, params))
    trained = Trained(step, params, encoder._asdict())
    return Prepared(settings.to_dict(), tuple(styles), tables), trained


def recipe_and_fields(overrides: Mapping[str, Any]) -> tuple[Recipe, dict[str, Any]]:
    """The recipe with a user's fields, and those of them that are the model's own."""
    flat = flatten(dataclasses.asdict(RECIPE))
    if jax.default_backend() != "cpu":
        flat["train.batch_size"] = 16
    fields = {name: value for name, value in overrides.items() if name not in flat}
    flat |= overrides
    optimizer = build_section(OptimizerSpec, "optimizer", flat)
    train = build_section(TrainConfig, "train", flat)
    return Recipe(convert_seed(flat["seed"]), optimizer, train), fields


def planned_steps(
    claim: Claim, fitting: Fitting, lessons: Lessons, passes: int, deadline: float
) -> int:
    """Planned once, so that a run which resumes ends as it would have."""
    if "steps" not in claim.plan:
        claim.note(steps=_steps(fitting, lessons, passes, deadline))
    return int(claim.plan["steps"])


def _steps(fitting: Fitting, lessons: Lessons, passes: int, deadline: float) -> int:
    """As many as there is time for, up to so many passes. `train.steps` sets them, if changed."""
    config = fitting.trainer.config
    if config.steps != RECIPE.train.steps:
        return config.steps
    per_step = fitting.trainer.seconds_per_step(0)
    possible = (deadline - time.monotonic() - _CLOSING_SECONDS) / per_step
    enough = passes * len(lessons.pairs) / (lessons.pairs_per_row * config.batch_size)
    if possible < _FEWEST_STEPS:
        _log.warning("That is too little time. Training for %d steps anyway.", _FEWEST_STEPS)
    return int(max(_FEWEST_STEPS, min(possible, max(enough, 3 * _FEWEST_STEPS))))
