"""Rates, measured so that a machine's changing load falls on all racers alike."""

import functools
import statistics
import time
from collections.abc import Callable, Mapping

import jax
import jax.numpy as jnp

from stx_jax import mesh

Lap = Callable[[], float]  # does some work to its end, and returns how much


def rate(lap: Lap) -> float:
    start = time.perf_counter()
    return lap() / (time.perf_counter() - start)


def median_rates(laps: Mapping[str, Lap], rounds: int) -> dict[str, float]:
    """Racers take turns. Each must have been run before, so that nothing is left to compile."""
    rates = [{name: rate(lap) for name, lap in laps.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in rates) for name in laps}


def matmul_flops() -> float:
    """The best of several square matmuls in the training precision, on one device."""
    size = 2048 if jax.default_backend() == "cpu" else 8192
    matrix = jax.random.normal(jax.random.key(0), (size, size), mesh.compute_dtype("auto"))
    multiply = functools.partial(jax.jit(jnp.matmul), matrix, matrix)

    def lap() -> float:
        multiply().block_until_ready()
        return 2 * size**3

    return max(rate(lap) for _ in range(12))
