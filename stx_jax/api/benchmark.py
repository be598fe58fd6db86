"""Trains on the corpus that a config names."""

import dataclasses
import logging
from pathlib import Path

import jax

from stx_jax import mesh
from stx_jax.api.preparation import prepared_run, settings_for
from stx_jax.api.stages import run_experiment
from stx_jax.config import Settings
from stx_jax.corpora.builtin import load_corpus
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.splits import check_trainable
from stx_jax.run.directory import RunDirectory

_log = logging.getLogger(__name__)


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
        _log.info("%s is ready. The same command without --prepare-only trains it.", workdir)


def _load(settings: Settings) -> tuple[Settings, Corpus]:
    corpus = load_corpus(settings.data.name, settings.data.path)
    check_trainable(corpus)
    if settings.data.path and "://" not in settings.data.path:
        # So that evaluate.py finds it from any folder.
        data = dataclasses.replace(settings.data, path=str(Path(settings.data.path).resolve()))
        settings = dataclasses.replace(settings, data=data)
    return settings, corpus
