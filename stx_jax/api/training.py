"""Starts training: on a user's own text within a budget of minutes, or as a config says."""

import dataclasses
import logging
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
from etils import epath

from stx_jax import mesh
from stx_jax.api.adapting import adapt
from stx_jax.api.budget import Budget, sized
from stx_jax.api.corrections import corrected, has_its_text
from stx_jax.api.describing import Described, train_described
from stx_jax.api.model import Model
from stx_jax.api.preparation import prepared_run, settings_for
from stx_jax.api.retuning import retune
from stx_jax.api.sharing import fetched
from stx_jax.api.stages import run_experiment
from stx_jax.config import Settings
from stx_jax.corpora import splits
from stx_jax.corpora.builtin import load_corpus
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.own_text import Source, gather
from stx_jax.errors import UsageError, option
from stx_jax.methods import METHODS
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
    method: str | None = None,
    minutes: float | None = None,
    seed: int = 0,
    config: Mapping[str, Any] | None = None,
    pairs: epath.PathLike | None = None,
    base: epath.PathLike | None = None,
    start_from: epath.PathLike | None = None,
    describe: Mapping[str, str] | None = None,
    text: epath.PathLike | None = None,
    teacher: epath.PathLike | None = None,
) -> Model:
    """`stx train`. Give one of `styles` (a file for each), `table`, `data` and `tfds`, or `pairs`.

    The method is the editor, or with `pairs`, `base` or `start_from` the pretrained one.
    `describe` says what each style is, in place of a corpus. With `text`, the `teacher` rewrites
    that for a student. `minutes` is 10, or 0 for a description with no text. `config` sets fields
    by their dotted names. Called again, it resumes.
    """
    started = time.monotonic()
    named = {style: [str(value) for value in values] for style, values in (labels or {}).items()}
    source = Source(
        styles,
        table,
        text_column,
        style_column,
        named or None,
        data,
        tfds,
        aligned,
        encoding,
        pairs,
    )
    overrides = {"seed": seed, **(config or {})}
    described = Described(describe or {}, text, teacher)
    plan = method, minutes, overrides, started
    train_on_source(source, workdir, *plan, base, start_from, described)
    return Model(workdir)


def train_on_source(
    source: Source,
    workdir: epath.PathLike,
    method: str | None,
    minutes: float | None,
    overrides: Mapping[str, Any],
    started: float,
    base: epath.PathLike | None = None,
    start_from: epath.PathLike | None = None,
    described: Described | None = None,
) -> None:
    describe, described = option("describe"), described or Described({})
    if minutes is None:
        minutes = 0 if described.descriptions and not (described.text or source.has_styles) else 10
    if not (0 < minutes < math.inf or (minutes == 0 and described.descriptions)):
        raise UsageError(
            f"{option('minutes')} must be more than 0, or 0 with {describe}, not {minutes}."
        )
    if described.descriptions:
        if method or start_from:
            raise UsageError(f"{describe} takes no {option('method')} or {option('start_from')}.")
        train_described(described, source, workdir, minutes, overrides, started, base)
        return
    if described.text or described.teacher:
        raise UsageError(f"{option('text')} and {option('teacher')} need {describe}.")
    if method is None:
        method = "pretrained" if source.pairs or base is not None or start_from else "editor"
    if (base is not None or start_from) and method != "pretrained":
        raise UsageError(
            f"{option('base')} and {option('start_from')} need {option('method', 'pretrained')}, "
            f"not {method}."
        )
    if base is not None:
        overrides = {**overrides, "model.base": str(base)}
    if start_from and any(name.startswith(("model.base", "model.rank")) for name in overrides):
        raise UsageError(
            f"{option('start_from')} keeps its run's base and rank. Leave those options out."
        )
    directory, start_from = RunDirectory(workdir), start_from and fetched(start_from)
    if start_from and not has_its_text(start_from, source, directory):
        if source.pairs:
            retune(start_from, source, directory, started + 60 * minutes, overrides)
        else:
            adapt(start_from, source, directory, minutes, started, overrides)
        return
    seed = resolve({"method": method}, overrides).seed  # refuses a bad field before any reading
    if start_from:
        corpus, skipped, config, inherited = corrected(start_from, source)
    else:
        (corpus, skipped), config, inherited = gather(source, seed), {}, {}
    for reason, count in skipped.items():
        _log.warning("Skipped %s: %s.", f"{count:,}", reason)
    splits.check_trainable(corpus)
    if corpus.pairs and not METHODS[method].learns_pairs:
        _log.warning(
            "The %s method ignores which lines are pairs. The pretrained one learns from them.",
            method,
        )
    notes = {"minutes": minutes, **(directory.manifest() or {}).get("budget", {})}
    if notes.get("sized", {}).get("method") != method:  # so that a refusal names the method
        notes["sized"] = config or sized(corpus, method, minutes)
    budget = Budget(minutes, started, overrides, notes)
    run_experiment(budget.settings, corpus, directory, budget, inherited)


def train_benchmark(settings: Settings, workdir: str) -> Corpus:
    """Only the lead host reads the corpus. The others take their rows from the run directory."""
    corpus = Corpus((), {}, {}, {})
    with mesh.together():
        if mesh.is_lead_host():
            settings, corpus = _load(settings)
    if settings.preset == "full" and jax.default_backend() == "cpu":
        _log.warning(
            "This full-size config found only a CPU and will take many hours. "
            "Put :small after the config's file name for a model that 2 cores can train."
        )
    run_experiment(settings, corpus, RunDirectory(workdir))
    return corpus


def prepare_benchmark(settings: Settings, workdir: str) -> None:
    """All that comes before the first step, which needs no accelerator."""
    directory = RunDirectory(workdir)
    with prepared_run(*_load(settings_for(directory, settings)), directory):
        _log.info("%s is prepared, and ready to be trained.", workdir)


def _load(settings: Settings) -> tuple[Settings, Corpus]:
    corpus = load_corpus(settings.data.name, settings.data.path)
    splits.check_trainable(corpus)
    if settings.data.path and "://" not in settings.data.path:
        # So that evaluate.py finds it from any folder.
        data = dataclasses.replace(settings.data, path=str(Path(settings.data.path).resolve()))
        settings = dataclasses.replace(settings, data=data)
    return settings, corpus
