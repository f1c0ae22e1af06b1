"""Policies that were trained on a range of costs, beside the baselines at each cost."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.ticker import NullLocator

from ballgym.physics.streams import Stream
from ballgym.reports.comparison import Comparison, Row
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym.scoring.evaluation import evaluate_all
from ballgym.scoring.figures import panels, short
from ballgym.scoring.likeness import score_players
from ballgym.scoring.score import LABELS, ranking_measures
from ballgym_agents.loading import AgentSet
from ballgym_agents.tuning import tuned_baselines

FILES = ("by_cost.csv", "against_cost.svg")
_COSTS, _MOST_EPISODES = 5, 50_000


def cost_curves(comparison: Comparison) -> Iterator[Block]:
    """A figure with its table, if any of the agents has a range of costs."""
    rows = [row for row in comparison.rows if row.run and row.player.view.shows_cost]
    if not rows:
        return
    episodes = min(comparison.episodes, _MOST_EPISODES)
    table = _by_cost(comparison, rows, episodes)
    measures = [name for name in table.columns[4:] if table[name].notna().any()]
    figure, grid = panels(len(measures), size=(2.7, 2.8))
    costs = table["cost"].unique()
    for axes, measure in zip(grid, measures, strict=True):
        for name, own in table.groupby("agent", sort=False):
            style = "o-" if own["rule"].iloc[0] == "" else ".--"
            axes.plot(own["cost"], own[measure].astype(float), style, label=short(str(name), 32))
        axes.set(xscale="log", xlabel="cost of a simulation", ylabel=LABELS.get(measure, measure))
        axes.set_xticks(costs[::2], [f"{cost:g}" for cost in costs[::2]])
        axes.xaxis.set_minor_locator(NullLocator())
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    note = (
        f"Each point is {episodes:,} episodes. A trained policy is the same at every cost, and "
        "each baseline is tuned or solved for that cost. Each r is a correlation with people."
    )
    yield FigureBlock("against_cost", "Against the cost of a simulation", figure, note)
    text = table[["cost", "agent", "rule", *measures]].astype({"cost": str}).rename(columns=LABELS)
    yield TableBlock("by_cost", "At each cost", table, text)


def _by_cost(comparison: Comparison, rows: list[Row], episodes: int) -> pd.DataFrame:
    seed, human = comparison.seed, rows[0].human
    ranges = [(row.player, row.run.settings.cost_range) for row in rows if row.run]
    low, high = min(each[0] for _, each in ranges), max(each[1] for _, each in ranges)
    between = (float(f"{cost:.2g}") for cost in np.geomspace(low, high, _COSTS)[1:-1])
    given = comparison.settings.keywords() | {"task": comparison.settings.task}
    del given["observation"]
    agents, records = AgentSet([], seed, given), []
    for cost in sorted({low, *np.clip(list(between), low, high).tolist(), high}):
        agents = agents.at_cost(cost)
        roles, references = tuned_baselines(agents)
        lines = [(p, p.title, "") for p, (least, most) in ranges if least <= cost <= most]
        lines += [(agents.player(rule), roles[rule], str(rule)) for rule in references]
        players = [player for player, _, _ in lines]
        evaluations = evaluate_all(players, agents.settings, episodes, Stream(seed, "evaluate"))
        scores = score_players(players, agents.settings, human.people, seed) if human else []
        for index, ((_, name, rule), evaluation) in enumerate(zip(lines, evaluations, strict=True)):
            mean, se = evaluation.mean_return
            record = {"cost": cost, "agent": name, "rule": rule, "return_se": se, "return": mean}
            likeness = {m: scores[index][m] for m in ranking_measures(agents.task) if scores}
            records.append(record | {"simulations": evaluation.simulations} | likeness)
    return pd.DataFrame(records)
