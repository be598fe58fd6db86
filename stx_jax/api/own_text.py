"""Trains on a user's own text, within a budget of minutes."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

from etils import epath

from stx_jax.api.budget import Budget, sized
from stx_jax.api.model import Model
from stx_jax.api.stages import run_experiment
from stx_jax.corpora.own_text import Source, check_trainable, gather
from stx_jax.errors import UsageError
from stx_jax.methods.settings import resolve
from stx_jax.run.directory import RunDirectory

_log = logging.getLogger(__name__)


def train(
    styles: Mapping[str, epath.PathLike] | None = None,
    *,
    workdir: epath.PathLike,
    table: epath.PathLike | None = None,
    text_column: str | None = None,
    style_column: str | None = None,
    labels: Mapping[str, Sequence[Any]] | None = None,
    data: epath.PathLike | None = None,
    tfds: str | None = None,
    aligned: bool = False,
    encoding: str = "utf-8",
    method: str = "editor",
    minutes: float = 10.0,
    seed: int = 0,
    config: Mapping[str, Any] | None = None,
) -> Model:
    """`stx train`. Give one of `styles` (a file for each), `table`, `data` and `tfds`.

    `config` sets fields by their dotted names. Called again, it resumes.
    """
    started = time.monotonic()
    named = {style: [str(value) for value in values] for style, values in (labels or {}).items()}
    source = Source(
        styles, table, text_column, style_column, named or None, data, tfds, aligned, encoding
    )
    train_on_source(source, workdir, method, minutes, {"seed": seed, **(config or {})}, started)
    return Model(workdir)


def train_on_source(
    source: Source,
    workdir: epath.PathLike,
    method: str,
    minutes: float,
    overrides: Mapping[str, Any],
    started: float,
) -> None:
    if not 0 < minutes < math.inf:
        raise UsageError(f"--minutes must be more than 0, not {minutes}.")
    seed = resolve({"method": method}, overrides).seed  # refuses a bad field before any reading
    corpus, skipped = gather(source, seed)
    for reason, count in skipped.items():
        _log.warning("Skipped %s: %s.", f"{count:,}", reason)
    check_trainable(corpus)
    directory = RunDirectory(workdir)
    notes = {"minutes": minutes, **(directory.manifest() or {}).get("budget", {})}
    if notes.get("sized", {}).get("method") != method:  # so that a refusal names the method
        notes["sized"] = sized(corpus, method, minutes)
    budget = Budget(minutes, started, overrides, notes)
    run_experiment(budget.settings, corpus, directory, budget)
