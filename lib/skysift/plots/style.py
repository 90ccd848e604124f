"""The look that every figure shares."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

WIDTH = 8.0
"""Inches: the book's text column, so that a 10-point label is as large as the prose."""

# The papers name their curves by colour. These shades keep the names and suit colour-blind readers.
COLOURS = {
    "blue": "#0072b2",
    "orange": "#e69f00",
    "red": "#c1272d",
    "purple": "#7b3294",
    "green": "#009e73",
    "black": "#1a1a1a",
    "grey": "#8c8c8c",
}
LINES = {"blue": "-", "orange": "-", "red": "--", "purple": "-.", "green": ":", "black": "-"}
MARKERS = {"blue": "o", "orange": "o", "red": "s", "purple": "^", "green": "D", "black": "x"}

_SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=list(COLOURS.values())),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}


def styled[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Run a function that makes a figure under the shared style."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return draw_in_style


def new_figure(height: float, *, simulated: bool = False) -> Figure:
    """Start a figure of the column's width, which says so on its face if its data are simulated."""
    figure = Figure(figsize=(WIDTH, height))
    if simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", fontsize=9, color="#595959")
    return figure


def as_png(figure: Figure) -> bytes:
    """Render a figure with a palette of 256 colours, a third the size of a full-colour image."""
    full_colour, compact = io.BytesIO(), io.BytesIO()
    figure.savefig(full_colour, format="png", dpi=160)
    image = Image.open(full_colour).convert("RGB")
    image = image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2000)  # or greys get a tint
    image.save(compact, format="png", optimize=True)
    return compact.getvalue()
