"""Figures 3, 5 and 6 of Smith & Vul, from a table of the trajectories with our predictions."""

import pandas as pd
from matplotlib.figure import Figure

from ballgym.reports import figures
from ballgym.results import FigureBlock


def figure_3(table: pd.DataFrame) -> FigureBlock:
    figure = _by_condition(table, "true_y", "the true end point, px")
    note = "A slope flatter than the dashed line is a shift towards the centre."
    return FigureBlock(
        "figure_3", "Figure 3: the mean paddle against the true end point", figure, note
    )


def figure_5(table: pd.DataFrame) -> FigureBlock:
    figure = _by_condition(table, "full_mean_y", "the full model's mean, px")
    return FigureBlock("figure_5", "Figure 5: the mean paddle against the full model", figure)


def figure_6(table: pd.DataFrame) -> FigureBlock:
    figure, (axes,) = figures.panels(1, size=(4.6, 4))
    model, people, bounces = table[["full_sd_y", "sd_y", "bounces"]].to_numpy().T
    figures.against_people(axes, model, people, bounces, "all trajectories")
    axes.set(xlabel="the full model's SD, px", ylabel="people's SD, px")
    figures.legend_above(figure, [axes])
    return FigureBlock("figure_6", "Figure 6: the SD of responses against the full model", figure)


def _by_condition(table: pd.DataFrame, column: str, label: str) -> Figure:
    conditions = table.groupby(["bounces", "distance"])
    figure, grid = figures.panels(conditions.ngroups, 3, share=True)
    for axes, ((count, distance), rows) in zip(grid, conditions, strict=True):
        model, people, bounces = rows[[column, "mean_y", "bounces"]].to_numpy().T
        figures.against_people(axes, model, people, bounces, f"{distance} px, bounces: {count}")
    figures.label_all(figure, label, "people's mean paddle, px")
    return figure
