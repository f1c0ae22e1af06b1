"""The look that all figures share, and the scatter plots of a model against people."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ballgym.arrays import Floats, Ints
from ballgym.results import number
from ballgym.scoring.resampling import correlation

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8A8A8A"
MARKERS = "osD^vP*X"
NO_DIFFERENCES = "the model predicts\nno differences"

_BOUNCE_LABELS = ("0 bounces", "1 bounce", "2 bounces", "3+ bounces")
_BOUNCE_MARKERS = "os^D"
_MOST_VECTOR_POINTS = 2000
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # The search for a title's height takes a sixth of a report's time.
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ballgym",
    "text.parse_math": False,  # Users' names are text, dollar signs and all.
}


@contextmanager
def house_style() -> Iterator[None]:
    """Apply the shared look. A figure must be both drawn and saved under it."""
    with matplotlib.rc_context(_STYLE):
        yield


def panels(
    count: int, columns: int = 4, size: tuple[float, float] = (2.6, 2.5), *, share: bool = False
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a grid of `count` panels, each of this width and height in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    width, height = size
    figure = Figure((width * columns, height * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share).ravel()
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return figure, list(grid[:count])


def label_all(figure: Figure, x: str, y: str) -> None:
    """Label the axes that all the panels share."""
    figure.supxlabel(x, fontsize=10)
    figure.supylabel(y, fontsize=10)


def legend_above(figure: Figure, grid: Sequence[Axes]) -> None:
    """Put the first panel's legend above the figure, with each label once."""
    handles, labels = grid[0].get_legend_handles_labels()
    by_label = dict(zip(labels, handles, strict=True))
    figure.legend(
        by_label.values(), by_label, loc="outside upper right", ncols=len(by_label), markerscale=1.6
    )


def short(name: str, length: int = 26) -> str:
    """Return a name that fits over a panel. It keeps the end, where a path says most."""
    if len(name) <= length:
        return name
    return "…" + name[1 - length :]


def say_empty(axes: Axes, reason: str) -> None:
    """Write in a panel why it has nothing to show."""
    axes.text(0.5, 0.5, f"Empty: {reason}.", ha="center", transform=axes.transAxes)


def against_people(
    axes: Axes, model: Floats, people: Floats, bounces: Ints, title: str, counts: Floats | float = 1
) -> None:
    """Plot people's value for each stimulus against the model's, with the line of equality."""
    _scatter_by_bounces(axes, model, people, bounces)
    has_people = np.isfinite(people).any()
    if not has_people:
        say_empty(axes, "the data have none")
    elif not np.isfinite(model + people).any():
        say_empty(axes, NO_DIFFERENCES)
    middle = float(np.nanmean(people)) if has_people else 0
    axes.axline((middle, middle), slope=1, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_title(f"{title}\nr = {number(correlation(model, people, counts), 2)}")


def rt_against_choices(
    axes: Axes, share_of_yes: Floats, rt_ms: Floats, bounces: Ints, title: str
) -> None:
    """Plot each stimulus's RT against its share of yes, with a least-squares parabola."""
    _scatter_by_bounces(axes, share_of_yes, rt_ms, bounces)
    if np.isnan(rt_ms).all():
        say_empty(axes, NO_DIFFERENCES)
    elif len(np.unique(share_of_yes)) > 2 and np.isfinite(rt_ms).all():
        x, y = np.polynomial.Polynomial.fit(share_of_yes, rt_ms, deg=2).linspace()
        axes.plot(x, y, color="black", linewidth=1)
    axes.set_title(title)


def _scatter_by_bounces(axes: Axes, x: Floats, y: Floats, bounces: Ints) -> None:
    """Draw a point for each stimulus, whose colour and shape show its count of bounces."""
    levels = np.minimum(bounces, len(_BOUNCE_LABELS) - 1).astype(int)
    for level in np.unique(levels):
        axes.scatter(
            x[levels == level],
            y[levels == level],
            s=9,
            alpha=0.65,
            linewidths=0,
            color=COLOURS[level],
            marker=_BOUNCE_MARKERS[level],
            label=_BOUNCE_LABELS[level],
            rasterized=len(x) > _MOST_VECTOR_POINTS,
        )
