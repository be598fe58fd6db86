"""How z moves with strength, in its first two principal components (Kim and Sohn, Figure 3)."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stx_jax.evaluation.report.canvas import add_legend, colour, label, new_figure
from stx_jax.evaluation.report.contents import Latents, Report

_PANELS_PER_ROW = 5


def project(latents: Sequence[Latents]) -> list[Float[np.ndarray, "sentences 2"]]:
    """One projection for all strengths, so that movement between panels is real."""
    groups = [np.asarray(group.vectors, np.float64) for group in latents]
    stacked = np.concatenate(groups)
    centre = stacked.mean(axis=0)
    _, directions = np.linalg.eigh((stacked - centre).T @ (stacked - centre))
    basis = np.pad(directions[:, ::-1], ((0, 0), (0, 1)))[:, :2]  # padded for a single feature
    return [(group - centre) @ basis for group in groups]


def styles_of(latents: Sequence[Latents]) -> list[str]:
    """The source styles, in the order of their colours."""
    return list(dict.fromkeys(style for group in latents for style in group.styles))


def panels(latents: Sequence[Latents]) -> list[Figure]:
    """A figure for each strength, so that a page can reflow them."""
    figures = [new_figure(2.2, 2.0) for _ in latents]
    _draw([figure.subplots() for figure in figures], latents)
    return figures


def sheet(report: Report) -> Figure:
    """All strengths in one figure."""
    latents = report.latents
    across, down = min(len(latents), _PANELS_PER_ROW), -(-len(latents) // _PANELS_PER_ROW)
    figure = new_figure(max(2.2 * across, 4), 2.1 * down + 0.4)
    axes = [figure.add_subplot(down, across, index + 1) for index in range(len(latents))]
    _draw(axes, latents)
    figure.suptitle(f"The vectors of {report.lines(len(latents[0].vectors))}", size=9)
    names = [f"from {label(style)}" for style in styles_of(latents)]
    add_legend(figure, list(zip(axes[0].collections, names, strict=True)), max(across, 2))
    return figure


def _draw(every_axes: Sequence[Axes], latents: Sequence[Latents]) -> None:
    projected, styles = project(latents), styles_of(latents)
    low, high = np.concatenate(projected).min(axis=0), np.concatenate(projected).max(axis=0)
    margin = 0.05 * (high - low) + 1e-9
    across, up = zip(low - margin, high + margin, strict=True)
    for axes, group, points in zip(every_axes, latents, projected, strict=True):
        for index, style in enumerate(styles):
            x, y = points[[name == style for name in group.styles]].T
            axes.scatter(x, y, s=9, color=colour(index), alpha=0.55, lw=0, rasterized=True)
        axes.set(title=f"Strength {group.strength:g}", xlim=across, ylim=up, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
