"""A sweep's results against cost, with intervals over seeds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ballgym.results import Block, FigureBlock, TableBlock, with_span
from ballgym.scoring import figures
from ballgym.scoring.score import LABELS

_NOTE = "Means over seeds, with 95% t intervals where there are two seeds or more."
_COSTS = {"cost": "a simulation", "time_cost": "a simulated second", "bounce_cost": "a bounce"}
_CAVEATS = {
    "in_sample": " Runs trained on a stimulus file are evaluated on it, and may know it by heart.",
    "human_in_sample": " Some fits to people are in-sample; results.csv says which.",
}
_RETURNS = {
    "return": "return",
    "minus_baseline": "minus the baseline",
    "simulations": "simulations",
}


def summarise(table: pd.DataFrame, labels: list[str]) -> list[Block]:
    """`labels` are the columns of `table` that say which run a row is."""
    varied = [name for name in labels if name != "seed" and table[name].nunique() > 1]
    cost = next((name for name in _COSTS if name in varied), "cost")
    varied = [name for name in varied if name != cost]
    human = [m for m in LABELS if m in table and table[m].notna().any()]
    names = _RETURNS | {measure: LABELS[measure] for measure in human}
    groups = table.astype(dict.fromkeys(names, float)).groupby([*varied, cost])
    data = groups.size().to_frame("seeds")
    text = data.copy()
    for measure, name in names.items():
        mean, count = groups[measure].mean(), groups[measure].count()
        reach = groups[measure].sem() * stats.t.ppf(0.975, count - 1)
        data[measure] = mean
        data[f"{measure}_low"], data[f"{measure}_high"] = mean - reach, mean + reach
        text[name] = [with_span(m, (m - r, m + r)) for m, r in zip(mean, reach, strict=True)]
    data, text = data.reset_index(), text.reset_index()
    text[[*varied, cost]] = text[[*varied, cost]].astype(str)
    note = f"{_NOTE} The baseline is the best symmetric SPRT or, for a place, the best fixed-N."
    note += "".join(
        caveat for name, caveat in _CAVEATS.items() if name in table and table[name].any()
    )
    blocks: list[Block] = [TableBlock("summary", "Each setting over its seeds", data, text, note)]
    with figures.house_style():
        blocks.append(_against_cost("return", "Return against cost", data, cost, varied, _RETURNS))
        if fits := {measure: names[measure] for measure in human}:
            blocks.append(
                _against_cost("human_fit", "Fit to people against cost", data, cost, varied, fits)
            )
    return blocks


def _against_cost(
    name: str,
    title: str,
    data: pd.DataFrame,
    cost: str,
    varied: list[str],
    measures: dict[str, str],
) -> FigureBlock:
    figure, grid = figures.panels(len(measures), size=(3.8, 3))
    series = (
        data[varied].astype(str).agg(", ".join, axis=1)
        if varied
        else pd.Series("all runs", data.index)
    )
    for axes, (measure, label) in zip(grid, measures.items(), strict=True):
        lines: list[Any] = []
        for _, rows in data.groupby(series):
            reach = np.nan_to_num(rows[f"{measure}_high"] - rows[measure])
            lines.append(
                axes.errorbar(rows[cost], rows[measure], reach, marker="o", markersize=4, capsize=3)
            )
        axes.set(xlabel=f"cost of {_COSTS[cost]}", ylabel=label)
        if axes is grid[0]:
            figure.legend(
                lines, sorted(set(series)), loc="outside upper right", ncols=min(len(lines), 4)
            )
    return FigureBlock(name, title, figure, _NOTE)
