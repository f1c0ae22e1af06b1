"""A sweep's results, by named setting or against cost, with intervals over seeds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import Affine2D
from scipy import stats

from ballgym.results import Z_95, Block, FigureBlock, TableBlock, with_span
from ballgym.scoring import figures
from ballgym.scoring.score import LABELS

_NOTE = "Means over seeds, with 95% t intervals where there are two seeds or more."
_TERMS = (
    " The baseline is the best symmetric SPRT or, for a place, the best fixed-N. Regret is the "
    "optimum's lead, and its interval also allows for the chance in the episodes."
)
_COSTS = {"cost": "a simulation", "time_cost": "a simulated second", "bounce_cost": "a bounce"}
_CAVEATS = {
    "in_sample": " Runs trained on a stimulus file are evaluated on it, and may know it by heart.",
    "human_in_sample": " Some fits to people are in-sample; results.csv says which.",
}
_NAMES = {name: name for name in ("regret", "return", "simulations")}
_NAMES |= {"minus_baseline": "minus the baseline", **LABELS}


def summarise(table: pd.DataFrame, labels: list[str]) -> list[Block]:
    """`labels` are the columns of `table` that say which run a row is."""
    named = "setting" in labels
    cost = next((name for name in _COSTS if table[name].nunique() > 1), "cost")
    axis = "setting" if named else cost
    # What follows from the setting and the algorithm, as the steps do, needs no column.
    spread = table.groupby(["algo", axis] if named else "algo")[labels].nunique().max()
    varied = ["algo", *(name for name in labels if name not in ("seed", axis) and spread[name] > 1)]
    measures = [name for name in _NAMES if name in table and table[name].notna().any()]
    table = table.astype(dict.fromkeys([*measures, "minus_target_se"], float))
    groups = table.groupby([axis, *varied], sort=not named, dropna=False)
    data = groups.size().to_frame("seeds")
    text = data.copy()
    for measure in measures:
        mean, digits = groups[measure].mean(), 4 if measure == "regret" else 3
        reach: Any = groups[measure].sem() * stats.t.ppf(0.975, groups[measure].count() - 1)
        if measure == "regret":  # All seeds meet the same episodes, so that error is not averaged.
            reach = np.hypot(reach, Z_95 * groups["minus_target_se"].mean())
        low, high = mean - reach, mean + reach
        data[measure], data[f"{measure}_low"], data[f"{measure}_high"] = mean, low, high
        cells = zip(mean, low, high, strict=True)
        text[_NAMES[measure]] = [with_span(m, span, digits=digits) for m, *span in cells]
    data, text = data.reset_index(), text.reset_index().astype(str)
    caveats = (caveat for name, caveat in _CAVEATS.items() if name in table and table[name].any())
    note = _NOTE + _TERMS + "".join(caveats)
    blocks: list[Block] = [TableBlock("summary", "Each setting over its seeds", data, text, note)]
    series = data.groupby(text[varied].agg(", ".join, axis=1), sort=False)
    plots = {
        ("return", "Return against cost"): [name for name in measures if name not in LABELS],
        ("human_fit", "Fit to people against cost"): [name for name in measures if name in LABELS],
    }
    if named:
        plots = {("regret", "Regret in each setting"): ["regret"] * ("regret" in measures)}
    with figures.house_style():
        return blocks + [_plot(*key, dict(list(series)), axis, m) for key, m in plots.items() if m]


def _plot(
    name: str, title: str, series: dict[str, pd.DataFrame], axis: str, measures: list[str]
) -> FigureBlock:
    """A panel for each measure, and a line for each series. Named settings get points alone."""
    figure, grid = figures.panels(len(measures), size=(3.8, 3) if axis in _COSTS else (10, 4))
    for axes, measure in zip(grid, measures, strict=True):
        for number, (label, rows) in enumerate(series.items()):
            reach = rows[f"{measure}_high"] - rows[measure]
            style: Any = {"fmt": "o-" if axis in _COSTS else "o", "markersize": 4, "capsize": 3}
            if axis not in _COSTS:  # Side by side, so that no interval hides another.
                step = (number + 0.5) / len(series) - 0.5
                style["transform"] = Affine2D().translate(0.6 * step, 0) + axes.transData
            axes.errorbar(rows[axis], rows[measure], reach, label=label, **style)
        axes.set(xlabel=f"cost of {_COSTS[axis]}" if axis in _COSTS else "", ylabel=_NAMES[measure])
    if axis not in _COSTS:
        grid[0].set_yscale("symlog", linthresh=0.001, linscale=0.5)
        grid[0].yaxis.set_major_formatter("{x:g}")
        grid[0].set(xlim=(-0.5, len(grid[0].get_xticks()) - 0.5))
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return FigureBlock(name, title, figure, _NOTE)
