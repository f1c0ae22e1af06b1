"""The report of a comparison, and its figures."""

from collections.abc import Iterator
from itertools import accumulate
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator

from ballgym.arrays import Floats, Ints
from ballgym.data.people import People
from ballgym.envs.core import Episodes
from ballgym.envs.observations import read_samples, read_votes
from ballgym.envs.pool import Pool
from ballgym.evaluation.player import Player, play
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.reports.comparison import Comparison, Row, leaderboard
from ballgym.reports.html import write_page
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym.scoring import figures
from ballgym.scoring.figures import COLOURS, GREY, label_all, panels, short
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import LABELS, Score, ranking_measures
from ballgym_agents.baselines import tuned_baselines
from ballgym_agents.tuning import Tuning

_MEASURES = {
    "share": ("choices", "Choices", 'share saying "{yes}"'),
    "rt_ms": ("response_times", "Response times", "RT in ms"),
    "mean_y": ("paddle_means", "Where the paddle goes", "mean place in px"),
    "sd_y": ("paddle_sds", "How much the paddle varies", "SD in px"),
}
FILES = (
    *("leaderboard.csv", "predictions.csv", "accuracy.svg", "policy_maps.svg"),
    *("learning_curves.svg", "rt_against_choices.svg", "by_cost.csv", "against_cost.svg"),
    *(f"{name}.svg" for name in figures.NAMES[:2]),
    *(f"{name}.svg" for name, _, _ in _MEASURES.values()),
)
TITLE = "When to stop simulating"
_MARKERS = "osD^vP*X"

_MAP_EPISODES, _SLOTS = 20_000, 1000
_VOTE_CELLS, _SAMPLE_CELLS, _PX_PER_CELL = 13, 25, 3
_GOES_ON = "#D9D9D9"

_COSTS, _MOST_EPISODES = 5, 50_000


def write_report(
    comparison: Comparison, folder: str | PathLike[str], command: str = "ballgym.compare"
) -> Path:
    """Write `report.html`, with its tables as CSV and its figures as SVG, and return its path."""
    scores = {row.name: row.human for row in comparison.rows if row.human}
    people = next((each.people for each in scores.values()), None)
    with figures.house_style():
        blocks = [*_of_agents(comparison), *(_of_people(people, scores) if people else ())]
    more = {"predictions": _predictions(people, scores)} if people else {}
    facts = {"seed": comparison.seed, **comparison.settings.to_json()}
    title = f"{TITLE}: the {comparison.settings.task} task"
    return write_page(Path(folder), title, blocks, command, facts, more)


def _of_agents(comparison: Comparison) -> Iterator[Block]:
    rows = comparison.rows
    yield leaderboard(comparison, intervals=True)
    yield _accuracy_against_effort(rows)
    yield _policy_maps(comparison)
    yield from cost_curves(comparison)
    if any(row.run for row in rows):
        yield _learning_curves(comparison)


def _of_people(people: People, scores: dict[str, Score]) -> Iterator[Block]:
    measured = people.means.dropna(axis="columns", how="all")
    yield from (_against_people(people, scores, column) for column in measured.columns[2:])
    if "rt_ms" in measured:
        yield _rt_against_choices(people, scores)
    if any(each.trials is not None for each in scores.values()):
        yield from figures.distribution_figures(scores)


def _accuracy_against_effort(rows: list[Row]) -> FigureBlock:
    figure, (axes,) = panels(1, size=(7, 3.6))
    points = [
        axes.scatter(
            row.evaluation.simulations,
            row.evaluation.accuracy,
            s=45,
            color=COLOURS[index % len(COLOURS)],
            marker=_MARKERS[index % len(_MARKERS)],
        )
        for index, row in enumerate(rows)
    ]
    axes.set(xlabel="mean simulations an episode", ylabel="accuracy", xlim=(0, None))
    figure.legend(points, [short(row.player.title) for row in rows], loc="outside right center")
    return FigureBlock("accuracy", "Accuracy against simulations", figure, "Up and left is better.")


def _learning_curves(comparison: Comparison) -> FigureBlock:
    figure, (left, right) = panels(2, size=(4.6, 3))
    curves = [(row.player.title, row.run.learning_curve()) for row in comparison.rows if row.run]
    lines, names = [], [short(name) + ": no curve was kept" * own.empty for name, own in curves]
    for _, curve in curves:
        lines += left.plot(curve["steps"] / 1e6, curve["return"])
        right.plot(curve["steps"] / 1e6, curve["simulations"])
    for name, style in zip(comparison.references, (":", "--", "-"), strict=False):
        level = comparison[name].evaluation.mean_return.mean
        lines.append(left.axhline(level, color=GREY, linestyle=style, linewidth=1))
        names.append(name)
    left.set(xlabel="million steps", ylabel="return")
    right.set(xlabel="million steps", ylabel="simulations an episode")
    figure.legend(lines, names, loc="outside right center")
    note = "Training episodes, at each run's own cost and with its exploration still on."
    return FigureBlock("learning_curves", "Learning curves", figure, note)


def _against_people(people: People, scores: dict[str, Score], column: str) -> FigureBlock:
    name, title, unit = _MEASURES.get(column, _MEASURES["share"])
    unit, theirs = unit.format(yes=column.removeprefix("p_")), people.means[column].to_numpy()
    figure, grid = panels(len(scores), 5, (2.1, 2.35), share=True)
    for axes, (agent, score) in zip(grid, scores.items(), strict=True):
        model, counts = score.predictions[column].to_numpy(), people.means["count"].to_numpy(float)
        figures.against_people(
            axes, model, theirs, people.stimuli.true_bounces, short(agent, 22), counts
        )
    label_all(figure, f"the agent: {unit}", f"people: {unit}")
    figures.legend_above(figure, grid)
    note = f"A point is a stimulus of {people.name}."
    if column == "rt_ms":
        note += " Each is predicted with coefficients fitted to other stimuli, or a model file's."
    return FigureBlock(name, f"{title}: each agent against people", figure, note)


def _rt_against_choices(people: People, scores: dict[str, Score]) -> FigureBlock:
    task = people.task
    tables = [("people", people.means), *((name, s.predictions) for name, s in scores.items())]
    figure, grid = panels(len(tables), 5, (2.1, 2.2), share=True)
    for axes, (name, table) in zip(grid, tables, strict=True):
        share, rt_ms = table[[task.answer.mean_column, "rt_ms"]].to_numpy().T
        figures.rt_against_choices(axes, share, rt_ms, people.stimuli.true_bounces, short(name, 22))
        if table["rt_ms"].isna().all():
            why = "Empty: the model predicts\nno differences."
            axes.text(0.5, 0.5, why, ha="center", transform=axes.transAxes)
    label_all(figure, saying := task.answer.mean_label, "RT in ms")
    figures.legend_above(figure, grid)
    note = "The curve is a fitted parabola. It arches if the doubtful stimuli take longest."
    return FigureBlock("rt_against_choices", f"RT against the {saying}", figure, note)


def _predictions(people: People, scores: dict[str, Score]) -> pd.DataFrame:
    theirs = people.means.add_prefix("people_").rename(columns={"people_stimulus": "stimulus"})
    theirs["true_bounces"] = people.stimuli.true_bounces
    tables = {
        name: theirs.join(s.predictions.drop(columns="stimulus")) for name, s in scores.items()
    }
    return pd.concat(tables, names=["agent"]).reset_index("agent")


def _tally(player: Player, pool: Pool) -> Floats:
    """How often the player takes each action in each cell of the evidence."""
    task, core = pool.settings.task, Episodes(pool, _SLOTS, player.view)
    by_votes = task.answer.by_votes
    counts = np.zeros(
        (_VOTE_CELLS if by_votes else _SAMPLE_CELLS,) * 2 + (len(task.answer.actions),)
    )

    def count(observations: Floats, actions: Ints) -> None:
        across, level = read_votes(observations) if by_votes else read_samples(observations)
        up = (level / (1 if by_votes else _PX_PER_CELL)).astype(int)
        shown = np.maximum(across, up) < len(counts)
        np.add.at(counts, (up[shown], across[shown], np.asarray(actions)[shown]), 1)

    for episodes in accumulate(map(len, play(player, core, count))):
        if episodes >= _MAP_EPISODES:
            break
    return counts


def _policy_maps(comparison: Comparison) -> FigureBlock:
    settings, task = comparison.settings, comparison.settings.task
    rows = sorted(comparison.rows, key=lambda row: row.name not in comparison.references[1:])
    pools = {
        each: Pool(settings.replace(observation=each), Stream(comparison.seed, "evaluate"))
        for each in {row.player.view.observation for row in rows}
    }
    tallies = [_tally(row.player, pools[row.player.view.observation]) for row in rows]

    figure, grid = panels(len(rows), 5, (2.1, 2.2), share=True)
    edge = len(tallies[0]) - 0.5
    if task.answer.by_votes:
        colours = [_GOES_ON, *("#" + bytes(each.colour).hex() for each in task.answer.choices)]
        low, high = -0.5, edge
        label_all(figure, *(f'votes for "{name}"' for name in task.answer.names[::-1]))
    else:
        colours, low, high = [_GOES_ON, COLOURS[0]], 0, _SAMPLE_CELLS * _PX_PER_CELL
        label_all(figure, "samples", "standard error of their mean (px)")
    palette = np.array([to_rgb(colour) for colour in colours])
    for axes, row, tally in zip(grid, rows, tallies, strict=True):
        visits = tally.sum(axis=2, keepdims=True)
        image = np.where(visits > 0, tally @ palette / np.maximum(visits, 1), 1).clip(0, 1)
        axes.imshow(
            image,
            origin="lower",
            extent=(-0.5, edge, low, high),
            aspect="auto",
            interpolation="none",
        )
        axes.set_title(short(row.name, 22))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
    patches = [Patch(color=colour) for colour in colours]
    figure.legend(patches, task.answer.actions, loc="outside upper right", ncols=len(patches))
    note = (
        f"The actions taken in about {_MAP_EPISODES:,} episodes. A blend means that the action "
        "depends on more than these two numbers. White was never reached."
    )
    return FigureBlock("policy_maps", "Stop or continue", figure, note)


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
    ranges = [
        (Respondent(row.player, row.response), row.run.settings.cost_range)
        for row in rows
        if row.run
    ]
    low, high = min(each[0] for _, each in ranges), max(each[1] for _, each in ranges)
    between = (float(f"{cost:.2g}") for cost in np.geomspace(low, high, _COSTS)[1:-1])
    shared, records = Tuning(comparison.settings, seed), []
    for cost in sorted({low, *np.clip(list(between), low, high).tolist(), high}):
        tuning = shared.at_cost(cost)  # Its samples serve every cost.
        settings, baselines = tuning.settings, tuned_baselines(tuning)
        references = [
            one
            for one in baselines.everyone
            if one in (baselines.reference, baselines.best_rule, *baselines.optima)
        ]
        lines = [(r, r.player.title, "") for r, (least, most) in ranges if least <= cost <= most]
        lines += [(Respondent.of(one.player), one.role, one.name) for one in references]
        respondents = [respondent for respondent, _, _ in lines]
        players = [respondent.player for respondent in respondents]
        evaluations = evaluate_all(players, settings, episodes, Stream(seed, "evaluate"))
        scores = score_players(respondents, settings, human.people, seed) if human else []
        for index, ((_, name, rule), evaluation) in enumerate(zip(lines, evaluations, strict=True)):
            mean, se = evaluation.mean_return
            record = {"cost": cost, "agent": name, "rule": rule, "return_se": se, "return": mean}
            likeness = {m: scores[index][m] for m in ranking_measures(settings.task) if scores}
            records.append(record | {"simulations": evaluation.simulations} | likeness)
    return pd.DataFrame(records)
