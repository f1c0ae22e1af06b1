"""A sweep's results, by named setting or against cost, with intervals over seeds."""

import math

import pandas as pd

from ballgym.results import Block, FigureBlock, TableBlock, number
from ballgym.scoring.measures import COLUMN_LABELS
from ballgym.sweeps import intervals, plots
from ballgym.sweeps.intervals import SeedMean, mean_over_seeds, regret_over_seeds

_RETURN_LABELS = {
    "regret": "regret",
    "return": "return",
    "simulations": "simulations",
    "minus_best_rule": "minus the best rule",
    "minus_baseline": "minus the baseline",
}
_LABELS = _RETURN_LABELS | COLUMN_LABELS
"""The header of each measure that is averaged over seeds, in the order of the table."""

_LIMITS = {
    "return": (-math.inf, 1.0),
    "choice_r": (-1.0, 1.0),
    "rt_r": (-1.0, 1.0),
    "rt_r_within_bounces": (-1.0, 1.0),
    "mean_r": (-1.0, 1.0),
    "sd_r": (-1.0, 1.0),
}
"""The values that a measure can have, beyond which no interval reaches."""

_TERMS_NOTE = (
    "The best rule is the simple rule that earns most. The baseline is the best symmetric SPRT or, "
    "for a place, the best fixed-N. With several scenes it is the best rule. Where an optimum is "
    "known, regret is its lead, with an interval that also allows for the chance in the episodes."
)
_CAVEATS = {
    "in_sample": "Runs trained on a stimulus file are evaluated on it, and may know it by heart.",
    "human_in_sample": "Some fits to people are in-sample; results.csv says which.",
    "overrun": "A run that is over budget took more env steps than its `steps`.",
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
    has_overruns = "overrun" in table and table["overrun"].any()

    records = []
    lines = []
    for keys, runs in groups:
        record = dict(zip([axis, *series_labels], keys, strict=True))
        record["seeds"] = len(runs)
        line = {name: str(value) for name, value in record.items()}
        for measure in measures:
            mean = _mean_of(runs, measure)
            record |= mean.columns(measure)
            if measure == "minus_best_rule":
                record["best_rule"] = runs["best_rule"].iloc[0]
                line["best rule"] = str(record["best_rule"])
            line[_LABELS[measure]] = _format_cell(measure, mean)
        if has_overruns:
            record["overrun"] = runs["overrun"].any()
            line["over budget"] = "yes" if record["overrun"] else ""
        records.append(record)
        lines.append(line)
    means = pd.DataFrame(records)
    text = pd.DataFrame(lines)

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


def _mean_of(runs: pd.DataFrame, measure: str) -> SeedMean:
    """Return a measure's mean over runs that differ only in their seeds."""
    if measure == "regret":
        return regret_over_seeds(runs[measure], runs["minus_target_se"].mean(), has_optimum=True)
    if measure == "simulations":
        cap = float(runs["max_simulations"].max())
        return mean_over_seeds(runs[measure], limits=(0.0, cap))
    return mean_over_seeds(runs[measure], limits=_LIMITS.get(measure, (-math.inf, math.inf)))


def _format_cell(measure: str, mean: SeedMean) -> str:
    """Return a mean with its interval, as the table shows it."""
    if measure == plots.RT_FLOOR:  # It depends on no policy, so it is the same for all seeds.
        return number(mean.mean)
    return mean.text(digits=4 if measure == "regret" else 3)


def _note(table: pd.DataFrame) -> str:
    """Return the note under the table, which says so if any figure is in-sample or over budget."""
    sentences = [intervals.NOTE, _TERMS_NOTE]
    for column, sentence in _CAVEATS.items():
        if column in table and table[column].any():
            sentences.append(sentence)
    return " ".join(sentences)


def _figures(series: plots.Series, axis: str, measures: list[str]) -> list[FigureBlock]:
    """Return the figure of regret in each named setting, or else the figures against cost."""
    if axis == "setting":
        if "regret" not in measures:
            return []
        figure = plots.regret_by_setting(series)
        return [FigureBlock("regret", "Regret in each setting", figure, intervals.NOTE)]

    blocks = []
    for name, title, labels in [
        ("return", "Return against cost", _RETURN_LABELS),
        ("human_fit", "Fit to people against cost", COLUMN_LABELS),
    ]:
        shown = {measure: label for measure, label in labels.items() if measure in measures}
        if shown:
            figure = plots.against_cost(series, axis, shown)
            blocks.append(FigureBlock(name, title, figure, intervals.NOTE))
    return blocks
