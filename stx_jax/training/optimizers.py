"""Optimisers and their schedules, which follow steps and never the clock."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from stx_jax.config import OptimizerSpec

NOT_COOLING = -1
_SMALLEST_MATRIX = 16  # narrower kernels, such as a classifier's, are left to Adam


def build_optimizer(spec: OptimizerSpec) -> optax.GradientTransformation:
    """At a learning rate of 1; the step scales its updates by `learning_rate`."""
    if spec.name == "muon":
        optimizer = optax.contrib.muon(
            1.0,
            ns_steps=spec.muon_iterations,
            weight_decay=spec.weight_decay,
            adam_b2=0.99,
            muon_weight_dimension_numbers=lambda params: jax.tree.map_with_path(_matrix, params),
            consistent_rms=0.2,  # the size of Adam's updates, so that one rate serves both
        )
    elif spec.name == "adam":
        optimizer = optax.adamw(
            1.0,
            b2=0.98,
            weight_decay=spec.weight_decay,
            mask=lambda params: jax.tree.map_with_path(lambda *at: bool(_matrix(*at)), params),
        )
    else:
        optimizer = optax.sgd(1.0)
    clip = optax.clip_by_global_norm(spec.clip_norm) if spec.clip_norm else optax.identity()
    return optax.chain(clip, optimizer)


def _matrix(path: Any, leaf: Array) -> optax.contrib.MuonDimensionNumbers | None:
    is_kernel = jax.tree_util.keystr(path[-1:], simple=True) == "kernel"
    if is_kernel and min(leaf.shape[-2:]) >= _SMALLEST_MATRIX:
        return optax.contrib.MuonDimensionNumbers(leaf.ndim - 2, leaf.ndim - 1)
    return None


def learning_rate(
    spec: OptimizerSpec, step: Int[Array, ""], cooling_since: Int[Array, ""], steps_per_epoch: int
) -> Float[Array, ""]:
    """None depends on the length of the run, so a finished run can be made longer."""
    rate = spec.learning_rate * jnp.minimum(1.0, (step + 1) / max(spec.warmup_steps, 1))
    if spec.schedule == "inverse_sqrt":
        return rate * jax.lax.rsqrt(1 + step / spec.decay_steps)
    if spec.schedule == "tenth_per_epoch":  # Lin et al.: once the style and content scores meet
        falls = jnp.where(
            cooling_since == NOT_COOLING, 0, 1 + (step - cooling_since) // steps_per_epoch
        )
        return jnp.maximum(rate * 0.1**falls, jnp.minimum(rate, spec.final_learning_rate))
    return rate


def averaging_rate(spec: OptimizerSpec, step: Int[Array, ""]) -> Float[Array, ""]:
    """The average of the weights looks back over about the last twelfth of the run so far."""
    return jnp.maximum(1 - spec.average, 12 / (12 + step))
