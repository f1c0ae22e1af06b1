"""Figures 3, 5 and 6 of Smith & Vul (2013).

Each takes a table with a row for each trajectory, which has people's means and the full model's.
"""

import pandas as pd
from matplotlib.figure import Figure

from ballgym.results import FigureBlock
from ballgym.scoring import figures


def figure_3(table: pd.DataFrame) -> FigureBlock:
    """Plot people's mean paddle against the ball's true end point."""
    figure = _plot_by_condition(table, "true_y", "the true end point, px")
    note = "A slope flatter than the dashed line is a shift towards the centre."
    title = "Figure 3: the mean paddle against the true end point"
    return FigureBlock("figure_3", title, figure, note)


def figure_5(table: pd.DataFrame) -> FigureBlock:
    """Plot people's mean paddle against the full model's."""
    figure = _plot_by_condition(table, "full_mean_y", "the full model's mean, px")
    return FigureBlock("figure_5", "Figure 5: the mean paddle against the full model", figure)


def figure_6(table: pd.DataFrame) -> FigureBlock:
    """Plot the SD of people's paddles against the full model's."""
    figure, (axes,) = figures.panels(1, size=(4.6, 4))
    model, people, bounces = table[["full_sd_y", "sd_y", "bounces"]].to_numpy().T
    figures.against_people(axes, model, people, bounces, "all trajectories")
    axes.set(xlabel="the full model's SD, px", ylabel="people's SD, px")
    figures.legend_above(figure, [axes])
    return FigureBlock("figure_6", "Figure 6: the SD of responses against the full model", figure)


def _plot_by_condition(table: pd.DataFrame, x_column: str, x_label: str) -> Figure:
    conditions = table.groupby(["bounces", "distance"])
    figure, grid = figures.panels(conditions.ngroups, 3, share=True)
    for axes, ((count, distance), rows) in zip(grid, conditions, strict=True):
        x, people, bounces = rows[[x_column, "mean_y", "bounces"]].to_numpy().T
        figures.against_people(axes, x, people, bounces, f"{distance} px, bounces: {count}")
    figures.label_all(figure, x_label, "people's mean paddle, px")
    return figure
