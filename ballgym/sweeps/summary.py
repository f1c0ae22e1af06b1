"""A sweep's results, by named setting or against cost, with intervals over seeds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ballgym.results import Z_95, Block, FigureBlock, TableBlock, number, with_span
from ballgym.scoring.measures import COLUMN_LABELS
from ballgym.sweeps import plots

_RETURN_LABELS = {
    "regret": "regret",
    "return": "return",
    "simulations": "simulations",
    "minus_best_rule": "minus the best rule",
    "minus_baseline": "minus the baseline",
}
_LABELS = _RETURN_LABELS | COLUMN_LABELS
"""The header of each measure that is averaged over seeds, in the order of the table."""

_INTERVAL_NOTE = "Means over seeds, with 95% t intervals where there are two seeds or more."
_TERMS_NOTE = (
    "The best rule is the simple rule that earns most. The baseline is the best symmetric SPRT or, "
    "for a place, the best fixed-N. Regret is the optimum's lead, and its interval also allows for "
    "the chance in the episodes."
)
_IN_SAMPLE_NOTES = {
    "in_sample": "Runs trained on a stimulus file are evaluated on it, and may know it by heart.",
    "human_in_sample": "Some fits to people are in-sample; results.csv says which.",
}


def summarise(table: pd.DataFrame, labels: list[str]) -> list[Block]:
    """Return a table of the means over seeds, and the figures that plot them.

    Args:
        table: A row for each run.
        labels: The columns of `table` that say which run a row is.
    """
    axis = _choose_axis(table, labels)
    series_labels = _series_labels(table, labels, axis)
    measures = [name for name in _LABELS if name in table and table[name].notna().any()]
    if "rt_r" not in measures and plots.RT_FLOOR in measures:
        measures.remove(plots.RT_FLOOR)
    table = table.astype(dict.fromkeys([*measures, "minus_target_se"], float))
    # Named settings keep the config's order, and costs rise.
    groups = table.groupby([axis, *series_labels], sort=axis != "setting", dropna=False)

    means = groups.size().to_frame("seeds")
    text = means.copy()
    for measure in measures:
        mean = groups[measure].mean()
        half_width = _half_width(groups, measure)
        means[measure] = mean
        means[f"{measure}_low"] = mean - half_width
        means[f"{measure}_high"] = mean + half_width
        if measure == "minus_best_rule":
            means["best_rule"] = text["best rule"] = groups["best_rule"].first()
        text[_LABELS[measure]] = _format_cells(measure, mean, half_width)
    means = means.reset_index()
    text = text.reset_index().astype(str)

    summary = TableBlock("summary", "Each setting over its seeds", means, text, _note(table))
    series_names = text[series_labels].agg(", ".join, axis=1)
    series = {str(name): rows for name, rows in means.groupby(series_names, sort=False)}
    return [summary, *_figures(series, axis, measures)]


def _choose_axis(table: pd.DataFrame, labels: list[str]) -> str:
    """Return the column to plot against: the named settings, or the first cost that varies."""
    if "setting" in labels:
        return "setting"
    for cost in plots.COST_LABELS:
        if table[cost].nunique() > 1:
            return cost
    return "cost"


def _series_labels(table: pd.DataFrame, labels: list[str], axis: str) -> list[str]:
    """Return the columns that tell one series of the plots from another.

    What follows from the algorithm and the named setting, as the default steps do, is left out.
    """
    keys = ["algo", "setting"] if axis == "setting" else ["algo"]
    value_counts = table.groupby(keys)[labels].nunique().max()
    varying = [label for label in labels if value_counts[label] > 1]
    return ["algo", *(label for label in varying if label not in ("seed", axis))]


def _half_width(groups: Any, measure: str) -> Any:
    """Return half the width of each group's 95% Student's t interval over its seeds."""
    values = groups[measure]
    half_width = values.sem() * stats.t.ppf(0.975, values.count() - 1)
    if measure == "regret":
        # All seeds meet the same episodes, so more seeds do not shrink the episodes' error.
        return np.hypot(half_width, Z_95 * groups["minus_target_se"].mean())
    return half_width


def _format_cells(measure: str, means: Any, half_widths: Any) -> list[str]:
    """Return each mean with its interval, as the table shows it."""
    if measure == plots.RT_FLOOR:  # It depends on no policy, so it is the same for all seeds.
        return [number(mean) for mean in means]
    digits = 4 if measure == "regret" else 3
    return [
        with_span(mean, (mean - half_width, mean + half_width), digits=digits)
        for mean, half_width in zip(means, half_widths, strict=True)
    ]


def _note(table: pd.DataFrame) -> str:
    """Return the note under the table, which says so if any figure is in-sample."""
    sentences = [_INTERVAL_NOTE, _TERMS_NOTE]
    for column, sentence in _IN_SAMPLE_NOTES.items():
        if column in table and table[column].any():
            sentences.append(sentence)
    return " ".join(sentences)


def _figures(series: plots.Series, axis: str, measures: list[str]) -> list[FigureBlock]:
    """Return the figure of regret in each named setting, or else the figures against cost."""
    if axis == "setting":
        if "regret" not in measures:
            return []
        figure = plots.regret_by_setting(series)
        return [FigureBlock("regret", "Regret in each setting", figure, _INTERVAL_NOTE)]

    blocks = []
    for name, title, labels in [
        ("return", "Return against cost", _RETURN_LABELS),
        ("human_fit", "Fit to people against cost", COLUMN_LABELS),
    ]:
        shown = {measure: label for measure, label in labels.items() if measure in measures}
        if shown:
            figure = plots.against_cost(series, axis, shown)
            blocks.append(FigureBlock(name, title, figure, _INTERVAL_NOTE))
    return blocks
