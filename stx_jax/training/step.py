"""The training step: all of a method's updates, as one pure function."""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Int, PRNGKeyArray

from stx_jax.contracts import Batch, Metrics, Params, SharingLoss, Update
from stx_jax.training.optimizers import averaging_rate, build_optimizer, learning_rate
from stx_jax.training.state import Live

Step = Callable[[Live, Batch, Params], tuple[Live, Metrics]]  # the last are the frozen weights


def gradients(
    update: Update, params: Params, batch: Batch, key: PRNGKeyArray
) -> tuple[Params, Metrics, Batch]:
    """Of one update's loss, for its own group alone; and what it shares with later updates."""

    def loss_of(group_params: Params) -> tuple[Array, tuple[Metrics, Batch]]:
        arguments = (params | {update.group: group_params}, batch, key)
        if isinstance(update.loss, SharingLoss):
            return update.loss.with_shared(*arguments)
        loss, metrics = update.loss(*arguments)
        return loss, (metrics, {})

    differentiated = jax.value_and_grad(loss_of, has_aux=True)
    (loss, (metrics, shared)), grads = differentiated(params[update.group])
    return grads, metrics | {f"{update.group}_loss": loss}, shared


def make_step(updates: Sequence[Update], steps_per_epoch: int, accumulate: int) -> Step:
    def all_gradients(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Params, Metrics]:
        grads: Params = {}
        metrics: Metrics = {}
        for update in updates:
            grads[update.group], of_update, shared = gradients(update, params, batch, key)
            metrics, batch = metrics | of_update, batch | shared
        return grads, metrics

    def accumulated(params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Params, Metrics]:
        # Every n-th row, so that each part is spread over all devices.
        parts = jax.tree.map(lambda x: x.reshape(len(x), -1, accumulate, *x.shape[2:]), batch)

        def part(index: Array) -> tuple[Params, Metrics]:
            rows = jax.tree.map(lambda x: x[:, :, index], parts)
            return all_gradients(params, rows, jax.random.fold_in(key, index))

        def add(index: Array, total: tuple[Params, Metrics]) -> tuple[Params, Metrics]:
            return jax.tree.map(lambda so_far, new: so_far + new / accumulate, total, part(index))

        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(part, jnp.int32(0)))
        return jax.lax.fori_loop(0, accumulate, add, zeros)

    def step(live: Live, batch: Batch, frozen: Params) -> tuple[Live, Metrics]:
        key = jax.random.fold_in(jax.random.key(live.seed), live.step + 1)
        differentiate = accumulated if accumulate > 1 else all_gradients
        grads, metrics = differentiate(frozen | live.params, batch, key)
        params, averaged, optimizers = dict(live.params), dict(live.averaged), {}
        for group, _, spec in updates:
            rate = learning_rate(spec, live.step, live.cooling_since, steps_per_epoch)
            changes, optimizers[group] = build_optimizer(spec).update(
                grads[group], live.optimizers[group], params[group]
            )
            params[group] = optax.apply_updates(params[group], optax.tree.scale(rate, changes))
            averaged[group] = optax.incremental_update(
                params[group], averaged[group], averaging_rate(spec, live.step)
            )
            metrics.setdefault("learning_rate", rate)
        metrics["gradient_norm"] = optax.tree.norm(grads)
        live = live._replace(params=params, averaged=averaged, optimizers=optimizers)
        return live._replace(step=live.step + 1), metrics

    return step


def several_steps(step: Step) -> Callable[..., tuple[Live, Metrics]]:
    """Runs the first `count` of a stack of batches in one dispatch, and sums their metrics."""

    def dispatch(
        live: Live, batches: Batch, frozen: Params, count: Int[Array, ""]
    ) -> tuple[Live, Metrics]:
        def take(index: Array | int) -> Batch:
            return jax.tree.map(lambda stack: stack[index], batches)

        def advance(index: Array, carry: tuple[Live, Metrics]) -> tuple[Live, Metrics]:
            live, metrics = step(carry[0], take(index), frozen)
            return live, jax.tree.map(jnp.add, carry[1], metrics)

        if len(jax.tree.leaves(batches)[0]) == 1:
            return step(live, take(0), frozen)
        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(step, live, take(0), frozen)[1])
        return jax.lax.fori_loop(0, count, advance, (live, zeros))

    return dispatch
