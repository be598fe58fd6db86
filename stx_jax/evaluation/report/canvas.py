"""The look of the plots, labels that avoid each other, and saving."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from adjustText import adjust_text
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from stx_jax.text.printable import printable

INK, MUTED, RULE = "#1b2330", "#5d6879", "#e4e7ec"
_COLOURS = ("#2757d6", "#e0731a", "#12917b", "#b23b8f", "#7a5bd6", "#9a8400", "#c9353b", "#2a9bc4")
_LONGEST_LABEL = 28
_POINTS_ON_A_SEGMENT = 6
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


def add_legend(figure: Figure, entries: Sequence[tuple[Any, str]], columns: int = 1) -> None:
    # Labels are set afterwards because matplotlib hides those that start with an underscore.
    handles = [handle for handle, _ in entries]
    legend = figure.legend(handles, ["-"] * len(entries), loc="outside lower center", ncols=columns)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(name)


def name_points(axes: Axes, points: Sequence[tuple[float, float, str, str]]) -> None:
    """Labels each (x, y, name, colour), clear of the lines. Call it once all is drawn."""
    figure: Any = axes.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    texts = [axes.text(x, y, label(name), color=ink, size=7.5) for x, y, name, ink in points]
    drawn = [line.get_path().interpolated(_POINTS_ON_A_SEGMENT).vertices for line in axes.lines]
    x, y = np.vstack([np.empty((0, 2)), *drawn]).T
    if texts:
        leader = {"arrowstyle": "-", "color": "#b6bdc9", "lw": 0.6}
        spacing = {"expand": (1.3, 1.6), "force_static": 0.4, "force_text": 0.6}
        adjust_text(texts, x, y, ax=axes, iter_lim=300, arrowprops=leader, **spacing)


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
