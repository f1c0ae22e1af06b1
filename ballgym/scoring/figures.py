"""Figures that more than one report draws, and the look that they all share."""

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
_MARKERS = "os^D"
_MOST_VECTOR_POINTS = 2000
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ballgym",
    "text.parse_math": False,  # Users' names are text, dollar signs and all.
}


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are both drawn and saved under this."""
    with matplotlib.rc_context(_STYLE):
        yield


def panels(
    count: int, columns: int = 4, size: tuple[float, float] = (2.6, 2.5), *, share: bool = False
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share).ravel()
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return figure, list(grid[:count])


def label_all(figure: Figure, x: str, y: str) -> None:
    figure.supxlabel(x, fontsize=10)
    figure.supylabel(y, fontsize=10)


def short(name: str, length: int = 26) -> str:
    """A name that fits over a panel. A path says most at its end."""
    return name if len(name) <= length else "…" + name[1 - length :]


def by_bounces(axes: Axes, x: Floats, y: Floats, bounces: Ints) -> None:
    """A point a stimulus, with its bounces as colour and shape."""
    for count in range(len(_MARKERS)):
        last = count == len(_MARKERS) - 1
        if (group := bounces >= count if last else bounces == count).any():
            axes.scatter(
                x[group],
                y[group],
                s=9,
                alpha=0.65,
                linewidths=0,
                color=COLOURS[count],
                marker=_MARKERS[count],
                label=f"{count}{'+' * last} bounce{'s' * (count != 1)}",
                rasterized=len(x) > _MOST_VECTOR_POINTS,
            )


def against_people(
    axes: Axes,
    model: Floats,
    people: Floats,
    bounces: Ints,
    title: str,
    counts: Floats | None = None,
) -> None:
    by_bounces(axes, model, people, bounces)
    if not np.isfinite(model + people).any():
        why = (
            "the data have none" if np.isnan(people).all() else "the model predicts\nno differences"
        )
        axes.text(0.5, 0.5, f"Empty: {why}.", ha="center", transform=axes.transAxes)
    middle = float(np.nanmean(people)) if np.isfinite(people).any() else 0
    axes.axline((middle, middle), slope=1, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_title(f"{title}\nr = {number(correlation(model, people, counts), 2)}")


def legend_above(figure: Figure, axes: Sequence[Axes]) -> None:
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=len(labels), markerscale=1.6)


def rt_against_choices(axes: Axes, p_in: Floats, rt_ms: Floats, bounces: Ints, title: str) -> None:
    """With a parabola, which opens downwards if doubt takes time."""
    by_bounces(axes, p_in, rt_ms, bounces)
    if len(np.unique(p_in)) > 2 and np.isfinite(rt_ms).all():
        axes.plot(
            *np.polynomial.Polynomial.fit(p_in, rt_ms, 2).linspace(), color="black", linewidth=1
        )
    axes.set_title(title)
