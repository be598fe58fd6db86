"""The one training loop. It knows no method by name; validation reaches it as a callback."""

import collections
import logging
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from stx_jax import mesh
from stx_jax.contracts import Metrics, Params, Validation
from stx_jax.errors import TrainingError, option
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.training.optimizers import NOT_COOLING
from stx_jax.training.progress import Progress
from stx_jax.training.signals import StopRequest
from stx_jax.training.state import Best, State
from stx_jax.training.trainer import Trainer

_log = logging.getLogger(__name__)
# Validation is noisy and cannot see grammar, which goes on improving. So later weights win
# unless they score this many points below the top.
SCORE_TOLERANCE = 3.0


class Loop:
    def __init__(
        self,
        trainer: Trainer,
        checkpoints: Checkpoints,
        progress: Progress,
        validate: Callable[[Params], Validation] | None = None,
        keep: Callable[[int, Params], None] = lambda step, params: None,
    ) -> None:
        """`keep` is handed each new best set of weights, right after `validate` saw it."""
        self._trainer, self._checkpoints, self._progress = trainer, checkpoints, progress
        self._validate, self._keep = validate, keep
        self._unread: collections.deque[tuple[int, int, Metrics]] = collections.deque()

    def run(self, state: State, steps: int) -> State:
        config, step = self._trainer.config, int(state.live.step)
        periods = (config.steps_per_dispatch, config.validate_every, config.checkpoint_every)
        with StopRequest() as stop:
            while step < steps:
                count = min(steps - step, *(period - step % period for period in periods))
                live, metrics = self._trainer.advance(state.live, step, count)
                stop.listen()  # only now, so that a signal does not wait for the first compilation
                state, step = state._replace(live=live), step + count
                self._unread.append((step, count, metrics))
                validating = step % config.validate_every == 0 or step == steps
                saving = step % config.checkpoint_every == 0 or step == steps
                # Answers are read a dispatch late, so the next batches are made during this one.
                if not (stop.agreed(late=True) or validating or saving):
                    self._read_metrics(leave=1)
                    continue
                self._read_metrics(leave=0)
                if validating and self._validate:
                    state = self._validated(state, step)
                if saving:
                    self._checkpoints.save(step, state)
                if stopping := stop.agreed():
                    self._checkpoints.save(step, state)
                    _log.warning("Stopped and saved at step %d. The same command resumes.", step)
                    raise SystemExit(128 + stopping)
        return state

    def _read_metrics(self, leave: int) -> None:
        while len(self._unread) > leave:
            step, count, on_device = self._unread.popleft()
            sums = {name: float(value) for name, value in jax.device_get(on_device).items()}
            if broken := [name for name, value in sums.items() if not math.isfinite(value)]:
                raise TrainingError(
                    f"The loss is not finite at step {step} ({', '.join(broken)}). Nothing since "
                    "the last good checkpoint was saved. Try a lower "
                    f"{option('config.optimizer.learning_rate')} in a new {option('workdir')}."
                )
            self._progress.trained(step, count, sums)

    def _validated(self, state: State, step: int) -> State:
        live, best, place = state.live, state.best, self._trainer.place
        params = mesh.to_host(live.averaged)
        verdict = np.zeros(3, np.float32)
        with mesh.together():
            if mesh.is_lead_host():  # one judge, since hosts might round differently
                verdict[:] = self._judge(params, step, float(best.top_score))
        top_score, is_best, balanced = mesh.from_lead_host(verdict).tolist()
        if is_best:
            copy = jax.tree.map(jnp.copy, live.averaged)  # the next step donates the original
            best = Best(place(step, best.step), copy, place(top_score, best.top_score))
        if balanced and int(live.cooling_since) == NOT_COOLING:
            live = live._replace(cooling_since=place(step, live.cooling_since))
        return State(live, best)

    def _judge(self, params: Params, step: int, top_score: float) -> tuple[float, bool, bool]:
        assert self._validate is not None
        validation = self._validate(params)
        top_score = max(validation.score, top_score)
        is_best = validation.score >= top_score - SCORE_TOLERANCE
        if is_best:
            self._keep(step, params)
        self._progress.validated(step, validation, is_best)
        return top_score, is_best, validation.balanced
