"""Puts the state and the batches on the devices, and runs the compiled step."""

import functools
import time
from collections.abc import Callable, Sequence

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from stx_jax import mesh
from stx_jax.batches.batching import Sample, Sampler
from stx_jax.config import Recipe, Settings
from stx_jax.contracts import Batch, Metrics, Params, Update
from stx_jax.errors import UsageError, is_out_of_memory, option
from stx_jax.training.state import Live, State, initial_state
from stx_jax.training.step import make_step, several_steps


def rows_per_style(settings: Settings | Recipe, styles: int) -> int:
    """The batch is rounded up, so that every style gets the same share of every device."""
    unit = jax.device_count() * settings.train.accumulate
    return unit * -(-settings.train.batch_size // (styles * unit))


class Trainer:
    def __init__(
        self,
        settings: Settings | Recipe,
        init: Callable[[PRNGKeyArray], Params],
        updates: Sequence[Update],
        make_batch: Callable[[Sample], Batch],
        sampler: Sampler,
        frozen: Params | None = None,
    ) -> None:
        self.config, self.sampler = settings.train, sampler
        self._make_batch, self._mesh = make_batch, mesh.global_mesh()
        self._rows = mesh.host_rows(sampler.rows_per_style)
        self._initial = functools.partial(initial_state, init, updates)
        # An argument of the step, since a constant would be copied into each compiled program.
        self._frozen = jax.device_put(frozen or {}, mesh.replicated(self._mesh))
        self._seed = np.uint32(settings.seed)
        self.shapes = jax.tree.map(self._sharded, jax.eval_shape(self._initial, self._seed))
        self._shardings = jax.tree.map(lambda leaf: leaf.sharding, self.shapes)
        step = make_step(updates, sampler.steps_per_epoch, self.config.accumulate)
        self._dispatch = jax.jit(
            several_steps(step),
            out_shardings=(self._shardings.live, mesh.replicated(self._mesh)),
            donate_argnums=0,
        )

    def _sharded(self, leaf: jax.ShapeDtypeStruct) -> jax.ShapeDtypeStruct:
        if self.config.shard_parameters:
            sharding = mesh.split_largest_axis(self._mesh, leaf.shape)
        else:
            sharding = mesh.replicated(self._mesh)
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding)

    def initial_state(self) -> State:
        return jax.jit(self._initial, out_shardings=self._shardings)(self._seed)

    def place(self, value: float, like: jax.Array) -> jax.Array:
        """A number for the state. One host-local leaf would break a save on several hosts."""
        data = np.asarray(value, like.dtype)
        return jax.make_array_from_callback((), like.sharding, lambda _: data)

    @mesh.full_precision
    def advance(self, live: Live, step: int, count: int) -> tuple[Live, Metrics]:
        """Starts `count` steps, all of one dispatch's group, and returns without waiting."""
        return self._dispatch(live, self._batches(step, count), self._frozen, np.int32(count))

    def compiled(self, live: Live, step: int) -> jax.stages.Compiled:
        """The program that `advance` runs for the length bucket of this step."""
        return self._dispatch.lower(
            live, self._batches(step, 1), self._frozen, np.int32(1)
        ).compile()

    def _batches(self, step: int, count: int) -> Batch:
        samples = (self.sampler.sample(step + i, self._rows) for i in range(count))
        batches = [self._make_batch(sample) for sample in samples]
        batches += batches[:1] * (self.config.steps_per_dispatch - count)
        sharding = mesh.split_on(self._mesh, 2)
        return jax.tree.map(
            lambda *parts: jax.make_array_from_process_local_data(sharding, np.stack(parts)),
            *batches,
        )

    def seconds_per_step(self, seconds: float) -> float:
        """Times steps of a state that is then thrown away, after compiling every bucket."""
        group, live = self.config.steps_per_dispatch, self.initial_state().live
        first_steps: dict[int, list[int]] = {}
        for step in range(0, self.sampler.cycle * group, group):
            first_steps.setdefault(self.sampler.bucket(step)[0], []).append(step)
        total = 0.0
        for steps in first_steps.values():
            live = jax.block_until_ready(self.advance(live, steps[0], group)[0])
            start, times = time.monotonic(), 0
            while times < 2 or time.monotonic() - start < seconds / len(first_steps):
                previous = self.advance(live, steps[0], group)
                live, times = previous[0], times + 1
                jax.block_until_ready(previous[1])
            total += (time.monotonic() - start) / times * len(steps)
        return total / (self.sampler.cycle * group)


def out_of_memory(error: Exception, settings: Settings) -> UsageError | None:
    if not is_out_of_memory(error):
        return None
    return UsageError(
        f"Out of memory at {option('config.train.batch_size', settings.train.batch_size)}. Lower "
        f"it in a new {option('workdir')}, or raise {option('config.train.accumulate')} to take "
        "the same batch in parts."
    )
