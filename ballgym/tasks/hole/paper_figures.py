"""Figures 2 and 3 of Hamrick et al., from a table of the conditions with our predictions added."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ballgym.reports import figures
from ballgym.results import FigureBlock

_TRIAL_TYPES = ["far_in", "close_in", "close_miss", "far_miss"]
_SOURCES = {"human": "people", "paper": "the authors' model", "our": "our model"}
_SHARE = 'share saying "in"'


def figure_2(table: pd.DataFrame) -> FigureBlock:
    figure, grid = figures.panels(9, 3, (3.5, 2.6))
    for row, (prefix, name) in enumerate(_SOURCES.items()):
        choices, times, both = grid[3 * row : 3 * row + 3]
        p_in, rt_ms = table[f"{prefix}_p_in"], table[f"{prefix}_rt_ms"]
        cells = [table["trial_type"], table["hole_size"]]
        _bars(choices, p_in.groupby(cells).mean().unstack())
        _bars(times, rt_ms.apply(np.log).groupby(cells).mean().unstack().apply(np.exp))
        choices.set(title=f"A: {name}", ylabel=_SHARE, ylim=(0, 1))
        times.set(title=f"B: {name}", ylabel="RT in ms", ylim=(0, 1200))
        figures.rt_against_choices(
            both, p_in.to_numpy(), rt_ms.to_numpy(), table["bounces"].to_numpy(), f"C: {name}"
        )
        both.set(xlabel=_SHARE, ylabel="RT in ms", ylim=(400, 1900))
    grid[0].legend()
    figures.legend_above(figure, grid[2:])
    note = "The top row is the paper's figure. Below it are the same panels for the two models."
    return FigureBlock("figure_2", "Figure 2: responses by trial type", figure, note)


def figure_3(table: pd.DataFrame) -> FigureBlock:
    figure, grid = figures.panels(4, 4, (2.9, 3))
    places = iter(grid)
    for letter, measure, unit in (("A", "p_in", _SHARE), ("B", "rt_ms", "RT in ms")):
        for prefix in ("paper", "our"):
            axes = next(places)
            model, people, bounces = (
                table[[f"{prefix}_{measure}", f"human_{measure}", "bounces"]].to_numpy().T
            )
            figures.against_people(axes, model, people, bounces, f"{letter}: {_SOURCES[prefix]}")
            axes.set(xlabel=f"model: {unit}", ylabel=f"people: {unit}")
    figures.legend_above(figure, grid)
    return FigureBlock("figure_3", "Figure 3: the model against people", figure)


def _bars(axes: Axes, means: pd.DataFrame) -> None:
    places = np.arange(len(_TRIAL_TYPES))
    for size, shift, colour in zip(means.columns, (-0.2, 0.2), ("#BBBBBB", "#555555"), strict=True):
        axes.bar(
            places + shift, means[size][_TRIAL_TYPES], 0.4, color=colour, label=f"{size} px hole"
        )
    axes.set_xticks(places, [name.replace("_", " ") for name in _TRIAL_TYPES])
