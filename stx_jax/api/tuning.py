"""Teaches pairs to a base's adapters, and stores them as a model of the adapter method."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from stx_jax import mesh
from stx_jax.backbones.base import Base
from stx_jax.backbones.hub import PIN
from stx_jax.backbones.linear import Weights
from stx_jax.config import Recipe
from stx_jax.contracts import Batch, Metrics, Params
from stx_jax.methods.adapter.lessons import Lessons
from stx_jax.methods.pretrained import model
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.run.model import Prepared, Trained
from stx_jax.training.fitting import LEARNT, Fitting, Objective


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


def adapter_model(
    base: Base, styles: Sequence[str], fields: Mapping[str, Any], learnt: Weights, step: int
) -> tuple[Prepared, Trained]:
    """The adapters are kept in half precision, which halves the model."""
    settings = with_fields(freeze({"method": "adapter"}), {"model.base": base.files.name, **fields})
    halved = learnt | {"adapters": jax.tree.map(np.float16, learnt["adapters"])}
    prepared = Prepared(settings.to_dict(), tuple(styles), {PIN: base.files.pin.to_bytes()})
    return prepared, Trained(step, {LEARNT: halved})
