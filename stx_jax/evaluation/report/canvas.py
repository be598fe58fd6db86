"""The look of the plots, labels that avoid each other, and saving."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from stx_jax.text.printable import printable

INK, MUTED, RULE = "#1b2330", "#5d6879", "#e4e7ec"
_COLOURS = ("#2757d6", "#e0731a", "#12917b", "#b23b8f", "#7a5bd6", "#9a8400", "#c9353b", "#2a9bc4")
_LONGEST_LABEL = 28
_POINTS_ALONG_A_LINE = 60
_STYLE: Any = {
    "text.parse_math": False,  # a "$" in a name is a dollar
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "stx",
    "font.size": 9,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
}


@contextlib.contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws a page's labels, with fonts that matplotlib does not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure(width: float = 4.8, height: float = 4.0) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def add_legend(figure: Figure, entries: Sequence[tuple[Any, str]], columns: int = 2) -> None:
    # Labels are set afterwards because matplotlib hides those that start with an underscore.
    handles = [handle for handle, _ in entries]
    legend = figure.legend(handles, ["-"] * len(entries), loc="outside lower center", ncols=columns)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label(name))


def name_points(axes: Axes, points: Sequence[tuple[float, float, str, str]]) -> None:
    """Puts each (x, y, name, colour) where it covers the least. Call it once all is drawn."""
    figure: Any = axes.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    centres = [axes.transData.transform(point[:2]) for point in points]
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in centres]
    for line in axes.lines:
        corners = axes.transData.transform(line.get_xydata())
        along = np.linspace(0, len(corners) - 1, _POINTS_ALONG_A_LINE)
        path = (np.interp(along, np.arange(len(corners)), values) for values in corners.T)
        taken += [Bbox.from_bounds(x - 2, y - 2, 4, 4) for x, y in set(zip(*path, strict=True))]
    for (x, y, name, ink), (across, up) in zip(points, centres, strict=True):
        text = axes.annotate(label(name), (x, y), (0, 0), textcoords="offset points", size=7.5)
        width, height = text.get_window_extent().size
        places = [
            Bbox.from_bounds(across + left, up + bottom, width, height)
            for gap in (6, 16, 28, 42)
            for bottom in (-height / 2, gap - 2, 2 - gap - height)
            for left in (gap, -gap - width, -width / 2)
        ]
        best = min(places, key=lambda place: _cost(place, taken, axes.bbox))
        taken.append(best.padded(1))
        text.remove()
        # Fonts differ in width, so a label is held by the end that is next to its point.
        side, edge = ("right", best.x1) if best.x1 <= across else ("left", best.x0)
        far = not best.padded(10).contains(across, up)
        axes.annotate(
            label(name),
            (x, y),
            ((edge - across) * 72 / figure.dpi, (best.y0 - up) * 72 / figure.dpi),
            textcoords="offset points",
            size=7.5,
            color=ink,
            ha=side,
            va="bottom",
            arrowprops={"arrowstyle": "-", "color": "#b6bdc9", "lw": 0.6} if far else None,
        )


def _cost(place: Bbox, taken: Sequence[Bbox], frame: Bbox) -> float:
    def shared(other: Bbox) -> float:
        both = Bbox.intersection(place, other)
        return both.width * both.height if both else 0.0

    outside = place.width * place.height - shared(frame)
    return round(sum(shared(other) for other in taken if place.overlaps(other)) + 3 * outside)


def as_svg(figure: Figure) -> Markup:
    """For a page. Matplotlib has escaped the text in it."""
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(buffer, format="svg", metadata=no_metadata, dpi=200, transparent=True)
    svg = buffer.getvalue()
    return Markup(svg[svg.index("<svg") :])


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=200)
    return buffer.getvalue()
