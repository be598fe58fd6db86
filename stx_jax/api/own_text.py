"""Trains on a user's own text, within a budget of minutes."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

from etils import epath

from stx_jax.api import budget
from stx_jax.api.experiment import Experiment, run_experiment
from stx_jax.api.model import Model
from stx_jax.config import Settings
from stx_jax.corpora.corpus import Corpus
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
    train_on_corpus(corpus, RunDirectory(workdir), method, minutes, overrides, started)


def train_on_corpus(
    corpus: Corpus,
    directory: RunDirectory,
    method: str,
    minutes: float,
    overrides: Mapping[str, Any],
    started: float,
) -> None:
    """The budget becomes a step count once. A resumed run keeps it, or scales it to new minutes."""
    held = (directory.manifest() or {}).get("budget", {})
    notes = {"minutes": minutes, "sized": budget.sized(corpus, method, minutes)} | held
    if notes["sized"]["method"] != method:  # so that the refusal names the method
        notes["sized"] = budget.sized(corpus, method, minutes)
    planned = dict(notes.get("planned", {}))
    if planned:
        planned["train.steps"] = max(1, round(planned["train.steps"] * minutes / notes["minutes"]))
    settings = resolve(notes["sized"], planned | dict(overrides))

    def plan(experiment: Experiment) -> Settings:
        notes["planned"] = budget.plan(experiment, started + 60 * minutes)
        notes["minutes"] = minutes
        settled = resolve(notes["sized"], notes["planned"] | dict(overrides))
        manifest = {"config": settled.to_dict(), "corpus": corpus.fingerprint, "budget": notes}
        directory.write_manifest(manifest)
        return settled

    is_settled = planned or "train.steps" in overrides
    run_experiment(
        settings,
        corpus,
        directory,
        None if is_settled else plan,
        {"budget": notes},
        keep_corpus=True,
    )
