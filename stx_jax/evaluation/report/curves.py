"""Plots of style against content: over training (Lin et al., Figures 4 to 7) and along the dial."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from stx_jax.evaluation.report.canvas import (
    INK,
    MUTED,
    add_legend,
    colour,
    label,
    name_points,
    new_figure,
)
from stx_jax.evaluation.report.contents import Report, TrainingCurve, lines_of
from stx_jax.evaluation.tables.cells import TITLES

_RATE_FELL = "learning rate fell"


def trade_off(report: Report, score: str = "content") -> Figure:
    """Each run's path through training, among the table's systems."""
    figure = new_figure()
    axes = _accuracy_against(figure, score)
    entries: list[tuple[Any, str]] = []
    falls = None
    for index, curve in enumerate(report.curves):
        steps, kept, accuracy = map(curve.column, ("step", score, "accuracy"))
        (line,) = axes.plot(kept, accuracy, "o-", color=colour(index), lw=1.6, ms=2.5)
        axes.plot(kept[-1], accuracy[-1], "o", color=colour(index), ms=7, mec="white")
        entries.append((line, _named(curve)))
        if curve.rate_falls:
            place = (np.interp(curve.rate_falls, steps, values) for values in (kept, accuracy))
            (falls,) = axes.plot(*place, "D", mfc="none", mec=INK, ms=6)
    entries += [(falls, _RATE_FELL)] if falls else []
    names, others = _other_systems(axes, report, score)
    add_legend(figure, entries + others)
    name_points(axes, names)
    return figure


def over_steps(report: Report) -> Figure:
    """Each score by step, with a vertical line wherever the learning rate fell."""
    figure = new_figure()
    scores = ("accuracy", "content", "self_bleu")
    panels = figure.subplots(len(scores), sharex=True)
    entries: dict[int, tuple[Any, str]] = {}
    falls = None
    for axes, score in zip(panels, scores, strict=True):
        for index, curve in enumerate(report.curves):
            steps, values = curve.column("step"), curve.column(score)
            (line,) = axes.plot(steps, values, "o-", color=colour(index), lw=1.6, ms=2.5)
            entries[index] = (line, _named(curve))
            for step in curve.rate_falls:
                falls = axes.axvline(step, color=colour(index), lw=1, ls=(0, (3, 3)))
        axes.set_ylabel(TITLES[score])
        axes.yaxis.set_major_locator(MaxNLocator(3))
    panels[-1].set_xlabel("Step")
    panels[-1].xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.align_ylabels()
    add_legend(figure, [*entries.values(), *([(falls, _RATE_FELL)] if falls else [])])
    return figure


def strength_curve(report: Report) -> Figure:
    """Accuracy against BLEU (without references, self-BLEU) as strength rises."""
    points = sorted(report.strengths, key=lambda point: point.strength)
    score = "bleu" if all(point.bleu is not None for point in points) else "self_bleu"
    figure = new_figure()
    axes = _accuracy_against(figure, score)
    strengths: dict[tuple[float, float], list[str]] = {}
    for point in points:
        place = (round(getattr(point, score) or 0.0, 1), round(point.accuracy, 1))
        strengths.setdefault(place, []).append(f"{point.strength:g}")
    path = np.array([(getattr(point, score) or 0.0, point.accuracy) for point in points])
    (line,) = axes.plot(*path.T, "o-", color=colour(0), lw=1.8, ms=6, mec="white", zorder=3)
    names = [(*place, ", ".join(values), colour(0)) for place, values in strengths.items()]
    systems, others = _other_systems(axes, report, score)
    add_legend(figure, [(line, f"by strength, on {report.lines(points[0].lines)}"), *others])
    name_points(axes, names + systems)
    return figure


def _named(curve: TrainingCurve) -> str:
    return f"{label(curve.name)}, on {lines_of('dev', curve.lines)}"


def _accuracy_against(figure: Figure, score: str) -> Axes:
    axes = figure.subplots()
    axes.set(xlabel=TITLES[score], ylabel="Accuracy", ylim=(-4, 106), xmargin=0.08)
    return axes


def _other_systems(
    axes: Axes, report: Report, score: str
) -> tuple[list[tuple[float, float, str, str]], list[tuple[Any, str]]]:
    """Draws the table's systems, and gives their labels and their entry in the legend."""
    names, entries = [], []
    for name, scores in report.table["systems"].items() if report.table else ():
        left_out = name == report.system or (score == "bleu" and scores.get("bleu_against_itself"))
        if not left_out and scores.get(score) is not None:
            place = scores[score], scores["accuracy"]
            dot = axes.scatter(*place, s=20, color="#8d97a7", lw=0, zorder=2)
            names.append((*place, name, MUTED))
            entries = [(dot, f"other systems, on {report.lines()}")]
    return names, entries
