"""One method's training and rewriting speed. Each runs in a new process, with nothing compiled."""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax

import stx_jax
from stx_jax.api.configs import read_config
from stx_jax.api.experiment import Experiment
from stx_jax.api.preparation import prepared_run
from stx_jax.cli.console import keep_freed_memory
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import load_model

from timing.clock import matmul_flops, rate
from timing.ours import representative_steps

_CONFIGS = Path(__file__).parents[2] / "configs"
_DISPATCHES = 10
_BRIEF_STEPS = 200  # for a model to rewrite with, when no run is given
_REWRITTEN = 100  # dev sentences in each of two directions


def measure(method: str, data: str, run: str | None) -> dict[str, Any]:
    keep_freed_memory()
    begun = time.perf_counter()
    corpus, preset = read_folder(data), "small" if jax.default_backend() == "cpu" else "full"
    brief = {"steps": _BRIEF_STEPS, "validation_sentences": 2, "calibration_sentences": 2}
    fields = {f"train.{name}": value for name, value in brief.items()}
    _, settings = read_config(f"{_CONFIGS}/yelp_{method}.py:{preset}", fields)
    with (
        tempfile.TemporaryDirectory() as folder,
        prepared_run(settings, corpus, directory := RunDirectory(folder)),
    ):
        experiment = Experiment(settings, corpus, directory)
        found = {"preset": preset, **_training(experiment, begun)}
        if run is None:
            experiment.train(settings.train)
        return found | _rewriting(run or folder, corpus) | {"peak_gigabytes": _peak_bytes() / 1e9}


def _training(experiment: Experiment, begun: float) -> dict[str, float]:
    trainer, config = experiment.trainer, experiment.settings.train
    sampler, group = trainer.sampler, config.steps_per_dispatch
    live, steps = trainer.initial_state().live, representative_steps(sampler, group, _DISPATCHES)
    start = time.perf_counter()
    live = jax.block_until_ready(trainer.advance(live, 0, 1)[0])
    first_step_seconds = time.perf_counter() - begun
    one_each = {sampler.bucket(step)[0]: step for step in steps}
    programs: dict[int, Any] = {
        bucket: trainer.compiled(live, step) for bucket, step in one_each.items()
    }
    compile_seconds = time.perf_counter() - start
    # XLA counts a loop's body once, so this is for one step.
    flops = sum(programs[sampler.bucket(step)[0]].cost_analysis()["flops"] for step in steps)

    def lap() -> float:
        nonlocal live
        for step in steps:
            live, _ = trainer.advance(live, step, group)
        jax.block_until_ready(live)
        return len(steps) * group

    steps_per_second = sorted(rate(lap) for _ in range(3))[1]
    peak = matmul_flops()
    return {
        "train_sentences_per_second": steps_per_second * config.batch_size,
        "matmul_gigaflops": peak / 1e9,
        "matmul_share": steps_per_second * flops / len(steps) / peak,
        "first_step_seconds": first_step_seconds,
        "compile_seconds": compile_seconds,
    }


def _rewriting(run: str, corpus: Corpus) -> dict[str, float]:
    model = stx_jax.load(Path(run))

    def lap() -> float:
        count = 0
        for source, target in (corpus.styles[:2], corpus.styles[1::-1]):
            lines = corpus.dev[source][:: max(1, len(corpus.dev[source]) // _REWRITTEN)]
            count += len(model.transfer(lines[:_REWRITTEN], target, source=source))
        return count

    start = time.perf_counter()
    count = lap()
    first, per_second = time.perf_counter() - start, rate(lap)
    return {
        "rewrites_per_second": per_second,
        "rewrite_compile_seconds": first - count / per_second,
        "trained_steps": load_model(run)[1].step,
    }


def _peak_bytes() -> int:
    if stats := jax.local_devices()[0].memory_stats():
        return int(stats["peak_bytes_in_use"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
