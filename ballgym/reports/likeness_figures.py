"""Figures of several agents against the same people, and the table of their points."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from ballgym.data.people import People
from ballgym.results import FigureBlock
from ballgym.scoring import figures
from ballgym.scoring.score import Score
from ballgym.scoring.timed_figures import quantile_probability, rt_distributions

_COLUMNS = 4
_NAME_LENGTH = 22


class _Scatter(NamedTuple):
    """How one column of people's means is plotted against the agents' predictions."""

    name: str
    title: str
    axis: str
    note: str = ""


_SCATTERS = {
    "rt_ms": _Scatter(
        "response_times",
        "Response times",
        "RT in ms",
        "Each is predicted with coefficients fitted to other stimuli, or with a model file's.",
    ),
    "mean_y": _Scatter("paddle_means", "Where the paddle goes", "mean place in px"),
    "sd_y": _Scatter("paddle_sds", "How much the paddle varies", "SD in px"),
}


def likeness_figures(scores: Mapping[str, Score]) -> list[FigureBlock]:
    """Return every figure that the data allow, each with a panel for each agent."""
    first = next(iter(scores.values()))
    people = first.people
    measured = people.means.drop(columns=["stimulus", "count"]).dropna(axis="columns", how="all")
    blocks = [_against_people(people, scores, column) for column in measured.columns]
    if "rt_ms" in measured:
        blocks.append(_rt_against_choices(people, scores))
    if first.trials is not None:
        models = {name: score.timed_predictions() for name, score in scores.items()}
        blocks += [rt_distributions(models), quantile_probability(models)]
    return blocks


def predictions_table(scores: Mapping[str, Score]) -> pd.DataFrame:
    """Return a row for each agent and stimulus, with people's means and the agent's predictions."""
    people = next(iter(scores.values())).people
    observed = people.means.add_prefix("people_").rename(columns={"people_stimulus": "stimulus"})
    observed["true_bounces"] = people.stimuli.true_bounces
    by_agent = {
        name: observed.join(score.predictions.drop(columns="stimulus"))
        for name, score in scores.items()
    }
    return pd.concat(by_agent, names=["agent"]).reset_index("agent")


def _against_people(people: People, scores: Mapping[str, Score], column: str) -> FigureBlock:
    choices = _Scatter("choices", "Choices", people.task.answer.mean_label)
    scatter = _SCATTERS.get(column, choices)
    observed = people.means[column].to_numpy()
    counts = people.means["count"].to_numpy(float)
    bounces = people.stimuli.true_bounces
    figure, grid = figures.panels(len(scores), _COLUMNS, (2.1, 2.35), share=True)
    for axes, (name, score) in zip(grid, scores.items(), strict=True):
        predicted = score.predictions[column].to_numpy()
        title = figures.short(name, _NAME_LENGTH)
        figures.against_people(axes, predicted, observed, bounces, title, counts)
    figures.label_all(figure, f"the agent: {scatter.axis}", f"people: {scatter.axis}")
    figures.legend_above(figure, grid)
    note = f"A point is a stimulus of {people.name}. {scatter.note}".strip()
    return FigureBlock(scatter.name, f"{scatter.title}: each agent against people", figure, note)


def _rt_against_choices(people: People, scores: Mapping[str, Score]) -> FigureBlock:
    answer = people.task.answer
    tables = [("people", people.means)]
    tables += [(name, score.predictions) for name, score in scores.items()]
    figure, grid = figures.panels(len(tables), _COLUMNS, (2.1, 2.2), share=True)
    for axes, (name, table) in zip(grid, tables, strict=True):
        share_of_yes = table[answer.mean_column].to_numpy()
        rt_ms = table["rt_ms"].to_numpy()
        title = figures.short(name, _NAME_LENGTH)
        figures.rt_against_choices(axes, share_of_yes, rt_ms, people.stimuli.true_bounces, title)
    figures.label_all(figure, answer.mean_label, "RT in ms")
    figures.legend_above(figure, grid)
    note = "The curve is a fitted parabola. It arches if the most uncertain stimuli take longest."
    return FigureBlock("rt_against_choices", f"RT against the {answer.mean_label}", figure, note)
