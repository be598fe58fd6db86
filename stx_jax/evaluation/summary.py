"""Turns one system's measures, from one run or several, into the numbers that are reported."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from stx_jax.corpora.corpus import Direction
from stx_jax.evaluation import bootstrap
from stx_jax.evaluation.bootstrap import Measure, Resampled

Scores = dict[str, Any]
_ALWAYS_PRESENT = ("accuracy", "bleu", "self_bleu", "perplexity", "content", "joint")


class Measured(NamedTuple):
    """One run of one system."""

    measures: Mapping[str, Measure]
    spans: Mapping[Direction, slice]  # the lines of each direction
    empty: int


def summarise(runs: Sequence[Measured]) -> Scores:
    """Scores with intervals and a row per direction; of several runs, the mean and deviation."""
    names = _shared_scores(runs)
    scores: Scores = dict.fromkeys(_ALWAYS_PRESENT) | {name: _mean(runs, name) for name in names}
    scores["intervals"] = {name: bootstrap.interval(_resampled(runs, name)) for name in names}
    scores["directions"] = {
        f"{source}->{target}": {"source": source, "target": target}
        | dict.fromkeys(_ALWAYS_PRESENT)
        | {name: _mean(runs, name, span) for name in names}
        for (source, target), span in runs[0].spans.items()
    }
    scores["lines"] = sum(span.stop - span.start for span in runs[0].spans.values())
    scores["empty"] = sum(run.empty for run in runs)
    if len(runs) > 1:
        values: dict[str, Any] = {
            name: [run.measures[name].value() for run in runs] for name in names
        }
        scores["runs"] = len(runs)
        scores["by_run"] = values
        scores["deviations"] = {name: float(np.std(values[name], ddof=1)) for name in names}
    return scores


def paired_test(first: Sequence[Measured], second: Sequence[Measured]) -> dict[str, Scores]:
    """For each score, `first` less `second` on the same resampled lines."""
    results = {}
    for name in _shared_scores([*first, *second]):
        difference = (_mean(first, name) or 0.0) - (_mean(second, name) or 0.0)
        resampled = _resampled(first, name) - _resampled(second, name)
        results[name] = {
            "difference": difference,
            "interval": bootstrap.interval(resampled),
            "p_value": bootstrap.paired_p_value(difference, resampled),
        }
    return results


def _shared_scores(runs: Sequence[Measured]) -> list[str]:
    return [
        name
        for name in runs[0].measures
        if all(name in run.measures and run.measures[name].value() is not None for run in runs)
    ]


def _mean(runs: Sequence[Measured], name: str, lines: slice = slice(None)) -> float | None:
    values = [value for run in runs if (value := run.measures[name].value(lines)) is not None]
    return float(np.mean(values)) if values else None


def _resampled(runs: Sequence[Measured], name: str) -> Resampled:
    """Over the lines and over the seeds."""
    measures = [run.measures[name] for run in runs]
    mean = np.mean([measure.resampled for measure in measures], axis=0)
    error = bootstrap.seed_error([measure.value() or 0.0 for measure in measures])
    return np.clip(mean + error, 0, np.inf if name.endswith("perplexity") else 100)
