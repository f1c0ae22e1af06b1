"""The report of a comparison."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import pandas as pd

from ballgym.data.people import People
from ballgym.reports.comparison import Comparison, Row, leaderboard
from ballgym.reports.html import write_page
from ballgym.reports.policy_figures import cost_curves, policy_maps
from ballgym.results import Block, FigureBlock
from ballgym.scoring import figures, timed_figures
from ballgym.scoring.figures import COLOURS, GREY, label_all, panels, short
from ballgym.scoring.score import Score

_MEASURES = {
    "share": ("choices", "Choices", 'share saying "{yes}"'),
    "rt_ms": ("response_times", "Response times", "RT in ms"),
    "mean_y": ("paddle_means", "Where the paddle goes", "mean place in px"),
    "sd_y": ("paddle_sds", "How much the paddle varies", "SD in px"),
}
FILES = (
    *("leaderboard.csv", "predictions.csv", "accuracy.svg", "policy_maps.svg"),
    *("learning_curves.svg", "rt_against_choices.svg", "by_cost.csv", "against_cost.svg"),
    *(f"{name}.svg" for name in timed_figures.NAMES[:2]),
    *(f"{name}.svg" for name, _, _ in _MEASURES.values()),
)
TITLE = "When to stop simulating"
_MARKERS = "osD^vP*X"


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
    yield policy_maps(comparison)
    yield from cost_curves(comparison)
    if any(row.run for row in rows):
        yield _learning_curves(comparison)


def _of_people(people: People, scores: dict[str, Score]) -> Iterator[Block]:
    measured = people.means.dropna(axis="columns", how="all")
    yield from (_against_people(people, scores, column) for column in measured.columns[2:])
    if "rt_ms" in measured:
        yield _rt_against_choices(people, scores)
    if any(each.trials is not None for each in scores.values()):
        yield from timed_figures.distribution_figures(scores)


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
