"""Soundness against the share of lines kept, when the surest are kept first."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from stx_jax.evaluation.report.canvas import INK, MUTED, add_legend, colour, name_points, new_figure
from stx_jax.evaluation.report.contents import Report, ShownRewrite

_SHARES = np.linspace(0.05, 1, 20)  # fewer lines than that are mostly noise
_THRESHOLDS = (0.5, 0.7, 0.8)


def kept_points(rewrites: Sequence[ShownRewrite]) -> list[dict[str, float]]:
    """At each share: the least confidence kept, and the mean confidence and `sound`, if known.

    Without a critic, the lines are in order of their style scores.
    """
    ordered = sorted(rewrites, key=lambda rewrite: -rewrite.sureness)
    known = {
        name: np.array([getattr(rewrite, name) for rewrite in ordered])
        for name in ("confidence", "sound")
        if ordered and all(getattr(rewrite, name) is not None for rewrite in ordered)
    }
    counts = sorted({max(1, round(share * len(ordered))) for share in _SHARES}) if known else []
    return [
        {"share": 100 * count / len(ordered)}
        | {name: 100 * float(values[:count].mean()) for name, values in known.items()}
        | ({"min_confidence": ordered[count - 1].sureness} if "confidence" in known else {})
        for count in counts
    ]


def kept_curve(report: Report) -> Figure:
    points, figure = kept_points(report.rewrites), new_figure()
    axes = figure.subplots()
    share = f"Share of lines kept, out of {report.lines(len(report.rewrites))}"
    axes.set(xlabel=share, ylabel="Sound", xlim=(0, 104), ylim=(-4, 104))
    columns = {name: [point[name] for point in points] for name in points[0]}
    entries, names = [], []
    for index, (name, title) in enumerate((("sound", "outside judges"), ("confidence", "critic"))):
        if name in columns:
            (line,) = axes.plot(columns["share"], columns[name], color=colour(index))
            entries.append((line, title))
    for threshold in _THRESHOLDS if "confidence" in columns else ():
        if kept := [r.sureness for r in report.rewrites if r.sureness >= threshold]:
            place = 100 * len(kept) / len(report.rewrites), 100 * float(np.mean(kept))
            axes.scatter(*place, s=24, color=colour(1), ec="white", zorder=3)
            names.append((*place, f"at least {threshold}", INK))
    for name, scores in report.table["systems"].items() if report.table else ():
        if name != report.system and scores.get("sound") is not None:
            axes.scatter(100, scores["sound"], s=20, color="#8d97a7", lw=0)
            names.append((100, scores["sound"], name, MUTED))
    add_legend(figure, entries, columns=2)
    name_points(axes, names)
    return figure
