"""From signals to the chance that a rewrite is sound: one logistic regression for each question.

Signals are scaled to about 1, so that one penalty suits all their coefficients.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float

QUESTIONS = ("grammar", "meaning", "style")
BIAS = "bias"
Signals = Mapping[str, Float[np.ndarray, " pairs"]]
Coefficients = Mapping[str, Mapping[str, float]]  # by question, then by signal

SHIPPED = Path(__file__).with_name("coefficients.json")  # `benchmarks/labels.py refit` writes it


@functools.cache
def shipped(name: str) -> Coefficients:
    coefficients: Coefficients = json.loads(SHIPPED.read_bytes())[name]
    return coefficients


def by_name(rows: Sequence[Mapping[str, float]]) -> dict[str, Float[np.ndarray, " pairs"]]:
    """From each pair's signals."""
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def answers(coefficients: Coefficients, signals: Signals) -> Float[np.ndarray, "pairs questions"]:
    """The chance of a yes to each question. Their product is the chance of soundness."""
    odds = [
        _columns(coefficients[question], signals) @ list(coefficients[question].values())
        for question in QUESTIONS
    ]
    return 0.5 + 0.5 * np.tanh(np.stack(odds, axis=1) / 2)


def fit(
    prior: Coefficients, signals: Signals, labels: Float[np.ndarray, "pairs 4"], pull: float
) -> dict[str, dict[str, float]]:
    """Labels answer QUESTIONS and then "sound", with NaN for no answer.

    `pull` holds the coefficients to `prior`, so that a few labels move them only a little.
    """
    from scipy import optimize, special  # slow to import

    matrices = [_columns(prior[question], signals) for question in QUESTIONS]
    start = np.array([value for question in QUESTIONS for value in prior[question].values()])
    cuts = np.cumsum([matrix.shape[1] for matrix in matrices])[:-1]
    known, yes = ~np.isnan(labels), np.nan_to_num(labels)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        odds = [matrix @ part for matrix, part in zip(matrices, np.split(flat, cuts), strict=True)]
        each = special.expit(np.stack(odds, axis=1)).clip(1e-6, 1 - 1e-6)
        chances = np.column_stack([each, each.prod(axis=1)])
        loss = -np.sum(known * np.log(np.where(yes, chances, 1 - chances)))
        by_log = known * (chances - yes) / (1 - chances)
        by_odds = (by_log[:, :-1] + by_log[:, -1:]) * (1 - each)
        slope = np.concatenate([column @ m for column, m in zip(by_odds.T, matrices, strict=True)])
        return loss + pull * np.sum((flat - start) ** 2) / 2, slope + pull * (flat - start)

    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B").x
    return {
        question: dict(zip(prior[question], part.round(3).tolist(), strict=True))
        for question, part in zip(QUESTIONS, np.split(found, cuts), strict=True)
    }


def area_under_curve(
    chances: Float[np.ndarray, " pairs"], yes: Float[np.ndarray, " pairs"]
) -> float:
    """How often a sound rewrite outranks an unsound one."""
    from scipy import stats  # slow to import

    sound, unsound = chances[yes == 1], chances[yes == 0]
    return float(stats.mannwhitneyu(sound, unsound).statistic / (len(sound) * len(unsound)))


def _columns(names: Mapping[str, float], signals: Signals) -> Float[np.ndarray, "pairs signals"]:
    ones = np.ones(len(next(iter(signals.values()))))
    return np.column_stack([ones if name == BIAS else signals[name] for name in names])
