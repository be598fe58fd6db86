"""Writes a report's page and pictures."""

import collections
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from etils import epath

from stx_jax import storage
from stx_jax.evaluation.pages import render
from stx_jax.evaluation.report import canvas, curves, kept, pca
from stx_jax.evaluation.report.contents import Report, ShownRewrite
from stx_jax.evaluation.tables import cells

_WORST_FIRST = ("missed_style", "unchanged", "too_long", "empty", "already_in_style", "ok")


def write_report(path: epath.PathLike, report: Report) -> None:
    """One HTML file that needs nothing else."""
    report = _tidied(report)
    statuses = collections.Counter(rewrite.status for rewrite in report.rewrites)
    judges = report.rewrites[0].verdicts if report.rewrites else ()
    misses = {judge: sum(judge in r.missed_by for r in report.rewrites) for judge in judges}
    page = render(
        "report.html",
        report=report,
        cells=cells,
        plots=_plots(report),
        latent_styles=[
            (style, canvas.colour(index))
            for index, style in enumerate(pca.styles_of(report.latents))
        ],
        ranges=_ranges(report.table) if report.table else {},
        statuses=statuses,
        misses=misses,
        pieces=pieces,
    )
    storage.write_text(path, page)


def write_pictures(directory: epath.PathLike, report: Report) -> list[epath.Path]:
    """Writes sound.png, strength.png and pca.png, if the report has them. Returns their paths."""
    report, written = _tidied(report), []
    with canvas.plot_style():
        figures = {
            "sound.png": kept.kept_curve(report) if kept.kept_points(report.rewrites) else None,
            "strength.png": curves.strength_curve(report) if report.strengths else None,
            "pca.png": pca.sheet(report) if report.latents else None,
        }
        for name, figure in figures.items():
            path = epath.Path(directory) / name
            if figure is None:
                path.unlink(missing_ok=True)  # of an earlier evaluation
            else:
                storage.write_bytes(path, canvas.as_png(figure))
                written.append(path)
    return written


def pieces(rewrite: ShownRewrite) -> Iterator[tuple[str, str, str]]:
    """The source as runs of kept text, each with the text removed after it and its replacement."""
    position = 0
    for start, end, replacement in sorted(rewrite.edits, key=lambda edit: edit[:2]):
        yield rewrite.source[position:start], rewrite.source[start:end], replacement
        position = end
    yield rewrite.source[position:], "", ""


def _tidied(report: Report) -> Report:
    def badness(rewrite: ShownRewrite) -> tuple[int, int, float]:
        rank = _WORST_FIRST.index(rewrite.status) if rewrite.status in _WORST_FIRST else -1
        return -len(rewrite.missed_by), rank, rewrite.sureness

    systems = report.table["systems"] if report.table else {}
    first = next((name for name in systems if name not in ("copy", "human")), None)
    return dataclasses.replace(
        report,
        system=report.system if report.system in systems else first,
        curves=[
            dataclasses.replace(curve, points=sorted(curve.points, key=lambda point: point.step))
            for curve in report.curves
            if curve.points
        ],
        latents=sorted((g for g in report.latents if len(g.vectors)), key=lambda g: g.strength),
        rewrites=sorted(report.rewrites, key=badness),
    )


def _plots(report: Report) -> dict[str, Any]:
    plots: dict[str, Any] = {}
    with canvas.plot_style():
        if kept.kept_points(report.rewrites):
            plots["kept"] = canvas.as_svg(kept.kept_curve(report))
        if report.curves:
            plots["trade_off"] = canvas.as_svg(curves.trade_off(report))
            plots["over_steps"] = canvas.as_svg(curves.over_steps(report))
        if report.strengths:
            plots["strength"] = canvas.as_svg(curves.strength_curve(report))
        if report.latents:
            plots["pca"] = [canvas.as_svg(panel) for panel in pca.panels(report.latents)]
    return plots


def _ranges(table: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Each column's lowest value and its span, which scale the bars under the numbers."""
    ranges = {}
    for score in cells.columns(table):
        column = [row.cell(score) for row in cells.rows(table)]
        ends = [end for cell in column for end in cell.interval or ()] or [0.0]
        ranges[score] = (min(ends), max(ends) - min(ends) or 1.0)
    return ranges
