"""The figures of a sweep's report."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter
from matplotlib.transforms import Affine2D, ScaledTranslation

from ballgym.scoring import figures

Series = Mapping[str, pd.DataFrame]
"""The rows of the summary that belong to each line of a plot, by the line's name."""

COST_LABELS = {
    "cost": "cost of a simulation",
    "time_cost": "cost of a simulated second",
    "bounce_cost": "cost of a bounce",
}
RT_FLOOR = "rt_r_bounces_only"
"""The RT r that the true counts of bounces give with no agent at all."""

_LINEAR_REGRET = 0.01
"""The regret up to which the scale of the suite's plot is linear."""
_LEARNER_GAP_INCHES = 0.05
_RULE_STYLE: dict[str, Any] = {"color": figures.GREY, "linestyle": "--", "linewidth": 1}
_OVERRUN_STYLE: dict[str, Any] = {"color": "black", "marker": "x", "markersize": 9, "ls": ""}

_SETTING_WIDTH = 0.6
"""The share of the space between two settings over which one setting's points are spread."""


def against_cost(series: Series, cost: str, labels: Mapping[str, str]) -> Figure:
    """Return a figure with a panel for each measure in `labels`, against the column `cost`."""
    measures = [measure for measure in labels if measure != RT_FLOOR]
    with figures.house_style():
        figure, panels = figures.panels(len(measures), columns=3, size=(3.8, 3))
        for axes, measure in zip(panels, measures, strict=True):
            for name, rows in series.items():
                _draw_intervals(axes, rows, cost, measure, label=name, fmt="o-")
            axes.set(xlabel=COST_LABELS[cost], ylabel=labels[measure])
            if measure == "rt_r" and RT_FLOOR in labels:
                _draw_rt_floor(axes, series)
        _add_legend(figure, panels[0])
    return figure


def regret_by_setting(series: Series) -> Figure:
    """Return a figure of each series' regret in each named setting."""
    with figures.house_style():
        figure, (axes,) = figures.panels(1, size=(10, 4))
        for index, (name, rows) in enumerate(series.items()):
            # The series stand side by side, so that no interval hides another.
            offset = _SETTING_WIDTH * ((index + 0.5) / len(series) - 0.5)
            shifted = Affine2D().translate(offset, 0) + axes.transData
            _draw_intervals(axes, rows, "setting", "regret", label=name, fmt="o", transform=shifted)
        axes.set_yscale("symlog", linthresh=0.001, linscale=0.5)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlim=(-0.5, len(axes.get_xticks()) - 0.5), ylabel="regret")
        _add_legend(figure, axes)
    return figure


def regret_against_steps(panels: Mapping[str, pd.DataFrame], learners: Sequence[str]) -> Figure:
    """Return a figure of each learner's regret against the env steps that it took.

    Args:
        panels: A row for each learner and budget, by the title of their panel.
    """
    entries = pd.concat(panels.values())
    steps = entries["steps_taken"][entries["steps_taken"] > 0]
    step_limits = (1, 10) if steps.empty else (steps.min() / 2, steps.max() * 2)
    regret_limits = (
        2 * min(entries["regret"].min(), -_LINEAR_REGRET / 2),
        2 * max(entries["regret"].max(), _LINEAR_REGRET),
    )
    styles = {learner: _learner_style(index) for index, learner in enumerate(learners)}
    with figures.house_style():
        figure, grid = figures.panels(len(panels), size=(3, 2.6), share=True)
        for axes, (title, rows) in zip(grid, panels.items(), strict=True):
            axes.set(title=title, xscale="log", xlim=step_limits)
            axes.set_yscale("symlog", linthresh=_LINEAR_REGRET)
            axes.set_ylim(regret_limits)
            _draw_learners(axes, rows[rows["steps_taken"] > 0], styles)
            axes.axhline(0, color="black", linewidth=0.5)
            axes.axhline(rows["best_rule_regret"].mean(), **_RULE_STYLE)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.yaxis.set_major_formatter("{x:g}")
        figures.label_all(figure, "env steps", "regret")

        handles = [Line2D([], [], label=name, **style) for name, style in styles.items()]
        handles.append(Line2D([], [], label="best simple rule", **_RULE_STYLE))
        if entries["overrun"].any():
            handles.append(Line2D([], [], label="over budget", **_OVERRUN_STYLE))
        figure.legend(handles=handles, loc="outside upper center", ncols=2 * min(len(grid), 4))
    return figure


def _learner_style(index: int) -> dict[str, Any]:
    return {
        "color": figures.COLOURS[index % len(figures.COLOURS)],
        "marker": figures.MARKERS[index % len(figures.MARKERS)],
    }


def _draw_learners(axes: Axes, rows: pd.DataFrame, styles: Mapping[str, dict[str, Any]]) -> None:
    """Draw a line through each learner's budgets, and cross out the points that are over budget."""
    for index, (learner, style) in enumerate(styles.items()):
        points = rows[rows["learner"] == learner].sort_values("steps_taken")
        if points.empty:
            continue
        # The learners stand side by side, so that no interval hides another.
        offset = _LEARNER_GAP_INCHES * (index - (len(styles) - 1) / 2)
        shifted = axes.transData + ScaledTranslation(offset, 0, axes.figure.dpi_scale_trans)
        _draw_intervals(axes, points, "steps_taken", "regret", transform=shifted, **style)
        overruns = points[points["overrun"]]
        axes.plot(overruns["steps_taken"], overruns["regret"], transform=shifted, **_OVERRUN_STYLE)


def _draw_intervals(axes: Axes, rows: pd.DataFrame, x: str, measure: str, **style: Any) -> None:
    """Draw a measure's means against the column `x`, each with its interval."""
    below = rows[measure] - rows[f"{measure}_low"]
    above = rows[f"{measure}_high"] - rows[measure]
    axes.errorbar(rows[x], rows[measure], [below, above], markersize=4, capsize=3, **style)


def _draw_rt_floor(axes: Axes, series: Series) -> None:
    """Draw a dashed line at the RT r of the bounces alone, for each data set in the sweep."""
    floors = pd.concat([rows[RT_FLOOR] for rows in series.values()]).dropna().round(3).unique()
    for floor in floors:
        axes.axhline(floor, color="grey", linestyle="--", linewidth=1)
        axes.text(0.02, floor, "bounces alone", va="bottom", transform=axes.get_yaxis_transform())


def _add_legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper right", ncols=4)
