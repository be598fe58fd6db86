"""The progress bar, TensorBoard and the JSON-lines logs. Only the lead host writes."""

import collections
import contextlib
import datetime
import logging
import time

import rich.progress
from etils import epath
from rich.console import Console

from stx_jax import mesh
from stx_jax.config import TrainConfig
from stx_jax.contracts import Validation
from stx_jax.run.records import METRICS, VALIDATION, RecordFile
from stx_jax.training.board import Board

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30  # with no terminal to draw a bar on
_SECONDS_BETWEEN_WRITES = 3  # a bucket refuses to rewrite one object more than once a second


class Progress(contextlib.ExitStack):
    def __init__(self, folder: epath.Path, step: int, config: TrainConfig) -> None:
        super().__init__()
        self._config, self._silent = config, not mesh.is_lead_host()
        if self._silent:
            return
        self._metrics = RecordFile(folder / METRICS, step)
        self._validations = RecordFile(folder / VALIDATION, step)
        self._board = self.enter_context(contextlib.closing(Board(folder / "tensorboard", step)))
        self._flushed = time.monotonic()
        self.push(self._flush_unless_failed)
        console = Console(stderr=True)
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeRemainingColumn(),
            rich.progress.TextColumn("left  {task.description}"),
            console=console,
            disable=not console.is_terminal,
            refresh_per_second=2,
            speed_estimate_period=120,
        )
        self._task = self._bar.add_task("compiling", total=config.steps, completed=step)
        self.enter_context(self._bar)
        self._sums: dict[str, float] = collections.defaultdict(float)
        self._logged = (step, time.monotonic())
        self._printed: tuple[int, float] | None = None

    def trained(self, step: int, count: int, sums: dict[str, float]) -> None:
        if self._silent:
            return
        self._bar.update(self._task, completed=step)
        if self._printed is None:  # the first dispatch was mostly compilation
            self._printed = (step, time.monotonic())
        for name, value in sums.items():
            self._sums[name] += value
        if step % self._config.log_every < count or step >= self._config.steps:
            self._record(step)
        is_due = time.monotonic() - self._flushed > _SECONDS_BETWEEN_WRITES
        if is_due or step % self._config.checkpoint_every == 0:
            self._flush()

    def _record(self, step: int) -> None:
        assert self._printed is not None
        now, steps = time.monotonic(), step - self._logged[0]
        means = {name: total / steps for name, total in self._sums.items()}
        means["sentences_per_second"] = steps * self._config.batch_size / (now - self._logged[1])
        self._sums.clear()
        self._logged = (step, now)
        self._metrics.append({"step": step, **means}, flush=False)
        self._board.add("train", step, means)
        losses = ", ".join(
            f"{name.replace('_', ' ')} {value:.3f}"
            for name, value in means.items()
            if name.endswith("_loss")
        )
        self._bar.update(self._task, description=losses)
        if self._bar.disable and now - self._printed[1] > _SECONDS_BETWEEN_LINES:
            pace = (now - self._printed[1]) / (step - self._printed[0])
            left = datetime.timedelta(seconds=round(pace * (self._config.steps - step)))
            _log.info("Step %d of %d, %s left: %s", step, self._config.steps, left, losses)
            self._printed = (step, now)

    def _flush(self) -> None:
        self._metrics.flush()
        self._board.flush()
        self._flushed = time.monotonic()

    def _flush_unless_failed(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind in (None, SystemExit):  # on a full disk, a second error would hide the first
            self._flush()

    def validated(self, step: int, validation: Validation, is_best: bool) -> None:
        if self._silent:
            return
        scores = validation.scores
        self._validations.append(
            {"step": step, **scores, "best": is_best, "rewrites": validation.rewrites}
        )
        self._board.add("dev", step, scores)
        self._flush()
        shown = ", ".join(f"{name.replace('_', ' ')} {score:.1f}" for name, score in scores.items())
        _log.info("Step %d on dev: %s%s", step, shown, " (kept)" if is_best else "")
        if validation.warning:
            _log.warning(validation.warning)
