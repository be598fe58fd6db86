"""Trains each paper's method as the README does, and scores it on test."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stx_jax.api.configs import read_config
from stx_jax.api.evaluate import Evaluation, evaluate
from stx_jax.api.model import load_rewriter
from stx_jax.api.training import train_benchmark
from stx_jax.run.directory import RunDirectory
from stx_jax.run.records import METRICS, VALIDATION, read_records

from mechanisms import DRAWS, Dev
from tasks import Figures, Task

_CONFIGS = Path(__file__).parents[1] / "configs"
KIM_CURVE = ((79.8, 17.2), (86.9, 15.2), (91.8, 13.7))  # accuracy and BLEU on Yelp
_DEV_LINES = 250


def tasks(data: Path, workdir: Path, preset: str, recipes: Sequence[str]) -> dict[str, Task]:
    return {
        f"{method} {recipe}": functools.partial(
            _figures, method, recipe, data, workdir / f"{method}_{recipe}", preset
        )
        for recipe in recipes
        for method in ("onetomany", "adaptive")
    }


def _figures(method: str, recipe: str, data: Path, run: Path, preset: str) -> Figures:
    fields = {"recipe": recipe, "data.path": str(data)}
    _, settings = read_config(f"{_CONFIGS}/yelp_{method}.py:{preset}", fields)
    dev = Dev(train_benchmark(settings, str(run)), _DEV_LINES)
    logs = RunDirectory(run).logs
    return {
        "steps": read_records(logs / METRICS)[-1]["step"],
        "validation": [
            {name: record[name] for name in ("step", "on_style", "content_kept")}
            for record in read_records(logs / VALIDATION)
        ],
        "default": _tested(run, n=1),
        "raw": _tested(run, raw=True, n=DRAWS),
        **(_embedding(run, dev) if method == "adaptive" else _code(run, dev)),
    }


def _tested(run: Path, name: str = "", **asked: Any) -> Figures:
    """A row of `evaluate.py`. One with a name leaves the run's usual outputs alone."""
    out = str(run / "eval" / name) if name else None
    table, _ = evaluate(str(run), Evaluation(sample=0, out=out, **asked))
    return [*table["systems"].values()][-1] | {"weight": table.get("level")}


def _code(run: Path, dev: Dev) -> Figures:
    raw, _ = load_rewriter(run, {}, raw=True)
    source, target = dev.corpus.directions[0]
    drawn = dev.rewritten(raw, source, target, n=DRAWS)
    examples = list(zip(dev.scorer.sources[source], drawn, strict=True))
    return {"like": dev.liked_words(raw), "examples": examples[::25]}


def _embedding(run: Path, dev: Dev) -> Figures:
    (raw, _), (rewriter, _) = load_rewriter(run, {}, raw=True), load_rewriter(run, {})
    weights = dev.weights_for(raw, [accuracy for accuracy, _ in KIM_CURVE])
    return {
        "curve": [_tested(run, f"w{w:g}", raw=True, weight=w) for w in dict.fromkeys(weights)],
        "no_style": _tested(run, "w0", raw=True, weight=0.0),
        "strength_1": _tested(run, "strength1", strength=1.0, n=1),
        "intensified": dev.intensified(raw),
        "crossings": dev.crossings(rewriter),
    }
