"""Trains on the corpus that a config names."""

import dataclasses
import logging
from pathlib import Path

import jax

from stx_jax.api.experiment import run_experiment
from stx_jax.config import Settings
from stx_jax.data.builtin import load_corpus
from stx_jax.data.corpus import Corpus
from stx_jax.data.splits import check_trainable
from stx_jax.run.directory import RunDirectory

_log = logging.getLogger(__name__)


def train_benchmark(settings: Settings, workdir: str) -> Corpus:
    corpus = load_corpus(settings.data.name, settings.data.path)
    check_trainable(corpus)
    if settings.data.path and "://" not in settings.data.path:
        # So that evaluate.py finds it from any folder.
        data = dataclasses.replace(settings.data, path=str(Path(settings.data.path).resolve()))
        settings = dataclasses.replace(settings, data=data)
    if settings.preset == "full" and jax.default_backend() == "cpu":
        _log.warning(
            "This full-size config found only a CPU and will take many hours. "
            "Put :small after the config's file name for a model that 2 cores can train."
        )
    run_experiment(settings, corpus, RunDirectory(workdir))
    return corpus
