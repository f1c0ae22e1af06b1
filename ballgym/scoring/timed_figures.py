"""Figures of a model against people's timed choices."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ballgym.arrays import Bools, Ints
from ballgym.errors import InputError
from ballgym.results import FigureBlock
from ballgym.scoring import figures
from ballgym.scoring.behaviour import QUANTILES
from ballgym.scoring.figures import COLOURS, GREY, house_style, label_all, panels, short

Score: TypeAlias = Any
"""A `Score`, which is not imported, since its `plots` calls on this module."""
NAMES = ("rt_distributions", "quantile_probability", "by_stimulus", "each_person")
_BINS, _LEVELS, _FEWEST_FOR_QUANTILES = 40, 3, 10
_SIZE = (2.9, 2.6)


def score_figures(score: Score, participants: pd.DataFrame | None = None) -> list[FigureBlock]:
    """All four, for one model. `participants` replaces the score's own table of them."""
    if score.trials is None:
        raise InputError("These figures need timed single trials with two choices.")
    own = score.tables["participants"] if participants is None else participants
    with house_style():
        return [*distribution_figures({"": score}), _by_stimulus(score), _each_person(own)]


def distribution_figures(scores: Mapping[str, Score]) -> Iterator[FigureBlock]:
    """Two figures, with a panel for each model."""
    size = _SIZE if len(scores) > 1 else (4.6, 3.2)
    for name, title, draw, labels, note in _DISTRIBUTIONS:
        figure, grid = panels(len(scores), 4, size, share=True)
        for axes, (agent, score) in zip(grid, scores.items(), strict=True):
            draw(axes, score)
            axes.set_title(short(agent))
        label_all(figure, *labels)
        handles, names = grid[0].get_legend_handles_labels()
        figure.legend(handles, names, loc="outside upper center", ncols=len(names))
        yield FigureBlock(name, title, figure, note)


def _answered(score: Score) -> tuple[pd.DataFrame, pd.DataFrame]:
    assert score.trials is not None
    assert score.draws is not None
    return score.trials.dropna(subset="rt_ms"), score.draws


def _densities(axes: Axes, score: Score) -> None:
    task, (theirs, drawn) = score.people.task, _answered(score)
    edges = np.linspace(0, 1.05 * theirs["rt_ms"].quantile(0.995), _BINS + 1)
    for code, (answer, sign) in enumerate(zip(task.answer.choices, (-1, 1), strict=True)):
        people, model = (
            sign
            * np.histogram(each["rt_ms"][each["response"] == code], edges)[0]
            / len(each)
            / edges[1]
            * 1000
            for each in (theirs, drawn)
        )
        colour = np.divide(answer.colour, 255).tolist()
        axes.stairs(
            people, edges, fill=True, color=colour, alpha=0.5, label=f'people: "{answer.name}"'
        )
        axes.plot(
            edges[1:] - edges[1] / 2, model, color="black", linewidth=1.2, label="model" * code
        )
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.set_xlim(0, edges[-1])


def _quantile_probability(axes: Axes, score: Score) -> None:
    """Stimuli are binned by the model's certainty, so that people's own noise sorts nothing."""
    task, tables = score.people.task, _answered(score)
    share = score.predictions[task.answer.mean_column].to_numpy()
    certainty = abs(share - 0.5)
    cuts = np.quantile(certainty[tables[0]["stimulus_index"]], np.arange(1, _LEVELS) / _LEVELS)
    people, model = (_cells(each, np.searchsorted(cuts, certainty), share > 0.5) for each in tables)
    shown = people[people["count"] >= _FEWEST_FOR_QUANTILES].index.intersection(model.index)
    people, model = people.loc[shown], model.loc[shown].sort_values("share")
    for index, quantile in enumerate(QUANTILES):
        first = index == 0
        axes.plot(
            model["share"],
            model[quantile],
            ".-",
            color="black",
            linewidth=0.9,
            label="model" * first,
        )
        axes.plot(people["share"], people[quantile], "x", color=COLOURS[0], label="people" * first)
    axes.set_xlim(0, 1)
    if people.empty:
        why = (
            f"Empty: no answer was given\n{_FEWEST_FOR_QUANTILES} times at one level of certainty."
        )
        axes.text(0.5, 0.5, why, ha="center", transform=axes.transAxes)


def _cells(trials: pd.DataFrame, level: Ints, favours_yes: Bools) -> pd.DataFrame:
    """The share and quantiles of the favoured answer, and of the other, at each level."""
    stimulus = trials["stimulus_index"].to_numpy()
    favoured = trials["response"].to_numpy() == favours_yes[stimulus]
    times = trials["rt_ms"].groupby([level[stimulus], favoured])
    counts = times.size()
    share = counts / counts.groupby(level=0).transform("sum")
    return times.quantile(np.array(QUANTILES)).unstack().assign(count=counts, share=share)


_DRAWN = "The model has each person's parameters, fitted to all the trials."
_DISTRIBUTIONS = (
    (
        NAMES[0],
        "The distribution of response times for each answer",
        _densities,
        ("RT in ms", "density per second"),
        f"One answer is drawn upwards and the other downwards. {_DRAWN}",
    ),
    (
        NAMES[1],
        "Quantiles of response times against the share of answers",
        _quantile_probability,
        ("share of answers", "RT in ms: 10, 30, 50, 70, 90%"),
        f"The trials are in {_LEVELS} levels of the model's certainty. Each level has a column on "
        f"the right for the answer that the model favours, and one on the left. {_DRAWN}",
    ),
)


def _by_stimulus(score: Score) -> FigureBlock:
    people, task = score.people, score.people.task
    figure, grid = panels(2, size=(2.6, 2.8))
    titles = {task.answer.mean_column: task.answer.mean_label, "rt_ms": "RT in ms"}
    for axes, (column, title) in zip(grid, titles.items(), strict=True):
        model, theirs = score.predictions[column].to_numpy(), people.means[column].to_numpy()
        counts = people.means["count"].to_numpy(float)
        figures.against_people(axes, model, theirs, people.stimuli.true_bounces, title, counts)
        axes.set(xlabel="model", ylabel="people")
    figures.legend_above(figure, grid)
    return FigureBlock(NAMES[2], "Predicted against observed", figure, "A point is a stimulus.")


def _each_person(participants: pd.DataFrame) -> FigureBlock:
    own = participants.loc[:, "mean_simulations":].select_dtypes("number")
    figure, grid = panels(own.shape[1], 2, (2.1, 1.9))
    groups = own.groupby(participants.get("condition", pd.Series("", own.index)))
    for axes, column in zip(grid, own, strict=True):
        for name, rows in groups:
            values = rows[column].dropna().sort_values()
            colour = None if name else GREY
            axes.plot(
                values, np.arange(1, len(values) + 1), ".", markersize=3, color=colour, label=name
            )
        axes.set_xlabel(str(column))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supylabel("people, in order", fontsize=10)
    if "condition" in participants:
        figures.legend_above(figure, grid)
    note = "A point is a person, whose values are shrunk towards the group's."
    return FigureBlock(NAMES[3], "Each person's parameters", figure, note)
