"""Policies that were trained on a range of costs, beside the baselines at each cost."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ballgym.data.people import People
from ballgym.envs.observations import View
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.reports.comparison import Comparison
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym.scoring.figures import GREY, panels, short
from ballgym.scoring.likeness import score_players
from ballgym.scoring.measures import COLUMN_LABELS, RANKING
from ballgym.scoring.respondent import Respondent
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.tuning import Tuning

_COSTS = 5
_MOST_EPISODES = 50_000
_FLOOR = "rt_r_bounces_only"
_LIKENESS = [name for name in COLUMN_LABELS if name in RANKING or name.startswith("rt_r")]


class _Line(NamedTuple):
    """An agent at one cost. A baseline's `label` is its role, and its `rule` is its name."""

    respondent: Respondent
    label: str
    rule: str = ""


def cost_curves(comparison: Comparison) -> list[Block]:
    """Return a figure and its table, or nothing if no agent was trained on a range of costs."""
    ranges = {}
    for row in comparison.rows:
        if row.run and row.player.view.shows_cost:
            line = _Line(Respondent(row.player, row.response), row.player.title)
            ranges[line] = row.run.settings.cost_range
    if not ranges:
        return []

    episodes = min(comparison.episodes, _MOST_EPISODES)
    tuning = Tuning(comparison.settings, comparison.seed)  # Its simulations serve every cost.
    records = []
    for cost in _costs_across(list(ranges.values())):
        trained = [line for line, (low, high) in ranges.items() if low <= cost <= high]
        records += _records(trained, tuning.at_cost(cost), episodes, comparison.people)
    table = pd.DataFrame(records)

    likeness = [name for name in _LIKENESS if name in table and table[name].notna().any()]
    measures = ["return", "simulations", *likeness]
    note = (
        f"Each point is {episodes:,} episodes. A trained policy is the same at every cost, and "
        "each baseline is tuned or solved for that cost. Each r is a correlation with people."
    )
    if _FLOOR in measures:
        note += " The grey line is the RT r of the true bounces alone."
    figure = _figure(table, measures)
    text = table[["cost", "agent", "rule", *measures]].astype({"cost": str})
    return [
        FigureBlock("against_cost", "Against the cost of a simulation", figure, note),
        TableBlock("by_cost", "At each cost", table, text.rename(columns=COLUMN_LABELS)),
    ]


def _costs_across(ranges: list[tuple[float, float]]) -> list[float]:
    """Return a few round costs that span all the ranges, evenly spaced in their logarithm."""
    lowest = min(low for low, _ in ranges)
    highest = max(high for _, high in ranges)
    inner = [float(f"{cost:.2g}") for cost in np.geomspace(lowest, highest, _COSTS)[1:-1]]
    return sorted({lowest, highest, *(cost for cost in inner if lowest < cost < highest)})


def _records(
    trained: list[_Line], tuning: Tuning, episodes: int, people: People | None
) -> list[dict[str, Any]]:
    """Return the table's rows at one cost: the trained policies', and then the baselines'."""
    settings = tuning.settings
    lines = trained + _baseline_lines(tuning, [line.respondent.player.view for line in trained])
    respondents = [line.respondent for line in lines]
    players = [respondent.player for respondent in respondents]
    evaluations = evaluate_all(players, settings, episodes, Stream(tuning.seed, "evaluate"))
    records: list[dict[str, Any]] = [
        {
            "cost": settings.cost,
            "agent": line.label,
            "rule": line.rule,
            "return": evaluation.mean_return.mean,
            "return_se": evaluation.mean_return.se,
            "simulations": evaluation.simulations,
        }
        for line, evaluation in zip(lines, evaluations, strict=True)
    ]
    if people is not None:
        scores = score_players(respondents, settings, people, tuning.seed)
        for record, score in zip(records, scores, strict=True):
            record.update({name: score[name] for name in _LIKENESS if name in score.statistics})
    return records


def _baseline_lines(tuning: Tuning, views: list[View]) -> list[_Line]:
    baselines = tuned_baselines(tuning, views)
    best = baselines.best_rule
    lines = [_Line(Respondent.of(best.player), "best simple rule", best.name)]
    # With several scenes, the reference is always the best simple rule.
    references = [baselines.reference] if tuning.settings.scenes == 1 else []
    for baseline in (*references, *baselines.optima):
        lines.append(_Line(Respondent.of(baseline.player), baseline.role, baseline.name))
    return lines


def _figure(table: pd.DataFrame, measures: list[str]) -> Figure:
    plotted = [name for name in measures if name != _FLOOR]
    figure, grid = panels(len(plotted), columns=3, size=(2.9, 2.7))
    ticks = table["cost"].unique()[::2]
    for axes, measure in zip(grid, plotted, strict=True):
        for label, rows in table.groupby("agent", sort=False):
            style = ".--" if rows["rule"].iloc[0] else "o-"
            axes.plot(rows["cost"], rows[measure].astype(float), style, label=short(str(label), 32))
        if measure == "rt_r" and _FLOOR in measures:
            axes.axhline(table[_FLOOR].iloc[0], color=GREY, linewidth=1)
        axes.set_xscale("log")
        axes.set(xlabel="cost of a simulation", ylabel=COLUMN_LABELS.get(measure, measure))
        axes.set_xticks(ticks, [f"{cost:g}" for cost in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    handles, labels = grid[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=3)
    return figure
