"""Figures 2 and 3 of Hamrick, Smith, Griffiths & Vul (2015), with our model beside theirs.

Each takes the paper's conditions, with `our_p_in` and `our_rt_ms` added.
"""

from statistics import geometric_mean

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ballgym.results import FigureBlock
from ballgym.scoring import figures

_TRIAL_TYPES = ["far_in", "close_in", "close_miss", "far_miss"]
_NAME_OF_PREFIX = {"human": "people", "paper": "the authors' model", "our": "our model"}
_CHOICE_LABEL = 'share saying "in"'
_RT_LABEL = "RT in ms"
_BAR_WIDTH = 0.4


def figure_2(table: pd.DataFrame) -> FigureBlock:
    """Plot choices and times by trial type, with a row for people and for each model."""
    figure, grid = figures.panels(9, 3, (3.5, 2.6))
    cells = [table["trial_type"], table["hole_size"]]
    bounces = table["bounces"].to_numpy()
    for row, (prefix, name) in enumerate(_NAME_OF_PREFIX.items()):
        choices, times, both = grid[3 * row : 3 * row + 3]
        p_in = table[f"{prefix}_p_in"]
        rt_ms = table[f"{prefix}_rt_ms"]

        _draw_bars(choices, p_in.groupby(cells).mean().unstack())
        choices.set(title=f"A: {name}", ylabel=_CHOICE_LABEL, ylim=(0, 1))
        _draw_bars(times, rt_ms.groupby(cells).agg(geometric_mean).unstack())
        times.set(title=f"B: {name}", ylabel=_RT_LABEL, ylim=(0, 1200))
        figures.rt_against_choices(both, p_in.to_numpy(), rt_ms.to_numpy(), bounces, f"C: {name}")
        both.set(xlabel=_CHOICE_LABEL, ylabel=_RT_LABEL, ylim=(400, 1900))
    grid[0].legend()
    figures.legend_above(figure, grid[2:])
    note = "The top row is the paper's figure. Below it are the same panels for the two models."
    return FigureBlock("figure_2", "Figure 2: responses by trial type", figure, note)


def figure_3(table: pd.DataFrame) -> FigureBlock:
    """Plot people's choices and times against each model's."""
    figure, grid = figures.panels(4, 4, (2.9, 3))
    panels = iter(grid)
    bounces = table["bounces"].to_numpy()
    for letter, measure, unit in [("A", "p_in", _CHOICE_LABEL), ("B", "rt_ms", _RT_LABEL)]:
        people = table[f"human_{measure}"].to_numpy()
        for prefix in ("paper", "our"):
            axes = next(panels)
            model = table[f"{prefix}_{measure}"].to_numpy()
            title = f"{letter}: {_NAME_OF_PREFIX[prefix]}"
            figures.against_people(axes, model, people, bounces, title)
            axes.set(xlabel=f"model: {unit}", ylabel=f"people: {unit}")
    figures.legend_above(figure, grid)
    return FigureBlock("figure_3", "Figure 3: the model against people", figure)


def _draw_bars(axes: Axes, means: pd.DataFrame) -> None:
    """Draw `means`, which has a row for each trial type and a column for each size of hole."""
    places = np.arange(len(_TRIAL_TYPES))
    small, large = means.columns
    for size, side, colour in [(small, -1, "#BBBBBB"), (large, 1, "#555555")]:
        centres = places + side * _BAR_WIDTH / 2
        heights = means[size][_TRIAL_TYPES]
        axes.bar(centres, heights, _BAR_WIDTH, color=colour, label=f"{size} px hole")
    axes.set_xticks(places, [name.replace("_", " ") for name in _TRIAL_TYPES])
