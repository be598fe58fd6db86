"""The one tree that a checkpoint holds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray, UInt

from stx_jax.contracts import Params, Update
from stx_jax.training.optimizers import NOT_COOLING, build_optimizer


class Live(NamedTuple):
    """What every step changes."""

    step: Int[Array, ""]
    seed: UInt[Array, ""]  # here and not a constant, so that all seeds share one compiled step
    params: Params
    averaged: Params  # what is validated and kept
    optimizers: dict[str, Any]
    cooling_since: Int[Array, ""]


class Best(NamedTuple):
    step: Int[Array, ""]
    params: Params
    top_score: Float[Array, ""]


class State(NamedTuple):
    live: Live
    best: Best


def initial_state(
    init: Callable[[PRNGKeyArray], Params], updates: Sequence[Update], seed: UInt[Array, ""]
) -> State:
    params = init(jax.random.key(seed))
    optimizers = {u.group: build_optimizer(u.optimizer).init(params[u.group]) for u in updates}
    return State(
        Live(jnp.int32(0), seed, params, params, optimizers, jnp.int32(NOT_COOLING)),
        Best(jnp.int32(0), params, jnp.float32(-1)),
    )
