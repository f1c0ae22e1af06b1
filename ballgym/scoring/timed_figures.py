"""Figures of a model against people's timed choices."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ballgym.arrays import Floats
from ballgym.results import FigureBlock
from ballgym.scoring import figures
from ballgym.scoring.timed_predictions import CERTAINTY_LEVELS, QUANTILES, TimedPredictions

_BINS = 40
_FEWEST_FOR_QUANTILES = 10
_HOW_DRAWN = "The model has each person's parameters, fitted to all the trials."


def timed_figures(timed: TimedPredictions, participants: pd.DataFrame) -> list[FigureBlock]:
    """Return all four figures of one model."""
    with figures.house_style():
        return [
            rt_distributions({"": timed}),
            quantile_probability({"": timed}),
            _by_stimulus(timed),
            _each_person(participants),
        ]


def rt_distributions(models: Mapping[str, TimedPredictions]) -> FigureBlock:
    """Return the densities of RT for each answer, with a panel for each model."""
    figure = _panel_for_each(models, _draw_densities)
    figures.label_all(figure, "RT in ms", "density per second")
    title = "The distribution of response times for each answer"
    note = f"One answer is drawn upwards and the other downwards. {_HOW_DRAWN}"
    return FigureBlock("rt_distributions", title, figure, note)


def quantile_probability(models: Mapping[str, TimedPredictions]) -> FigureBlock:
    """Return a quantile-probability plot, with a panel for each model."""
    figure = _panel_for_each(models, _draw_quantiles)
    figures.label_all(figure, "share of answers", "RT in ms: 10, 30, 50, 70, 90%")
    title = "Quantiles of response times against the share of answers"
    note = (
        f"The trials are in {CERTAINTY_LEVELS} levels of the model's certainty. Each level has a "
        "column on the right for the answer that the model favours, and one on the left. "
        f"{_HOW_DRAWN}"
    )
    return FigureBlock("quantile_probability", title, figure, note)


def _panel_for_each(
    models: Mapping[str, TimedPredictions], draw: Callable[[Axes, TimedPredictions], None]
) -> Figure:
    size = (2.9, 2.6) if len(models) > 1 else (4.6, 3.2)
    figure, grid = figures.panels(len(models), size=size, share=True)
    for axes, (name, timed) in zip(grid, models.items(), strict=True):
        draw(axes, timed)
        axes.set_title(figures.short(name))
    figures.legend_above(figure, grid)
    return figure


def _draw_densities(axes: Axes, timed: TimedPredictions) -> None:
    longest_ms = 1.05 * timed.answered["rt_ms"].quantile(0.995)
    edges = np.linspace(0, longest_ms, _BINS + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    for code, choice in enumerate(timed.people.task.answer.choices):
        direction = 1 if code else -1
        people = direction * _density(timed.answered, code, edges)
        model = direction * _density(timed.draws, code, edges)
        colour = np.divide(choice.colour, 255).tolist()
        label = f'people: "{choice.name}"'
        axes.stairs(people, edges, fill=True, color=colour, alpha=0.5, label=label)
        axes.plot(centres, model, color="black", linewidth=1.2, label="model")
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.set_xlim(0, longest_ms)


def _density(trials: pd.DataFrame, response: int, edges_ms: Floats) -> Floats:
    """Return the density per second of one response in each bin of RT."""
    counts, _ = np.histogram(trials["rt_ms"][trials["response"] == response], edges_ms)
    density: Floats = counts / len(trials) / (np.diff(edges_ms) / 1000)
    return density


def _draw_quantiles(axes: Axes, timed: TimedPredictions) -> None:
    people, model = timed.quantiles_by_certainty()
    has_enough = people["count"] >= _FEWEST_FOR_QUANTILES
    shown = people.index[has_enough].intersection(model.index)
    people = people.loc[shown]
    model = model.loc[shown].sort_values("share")
    for quantile in QUANTILES:
        axes.plot(model["share"], model[quantile], "k.-", linewidth=0.9, label="model")
        axes.plot(people["share"], people[quantile], "x", color=figures.COLOURS[0], label="people")
    axes.set_xlim(0, 1)
    if people.empty:
        reason = f"no answer was given\n{_FEWEST_FOR_QUANTILES} times at one level of certainty"
        figures.say_empty(axes, reason)


def _by_stimulus(timed: TimedPredictions) -> FigureBlock:
    people = timed.people
    answer = people.task.answer
    counts = people.means["count"].to_numpy(float)
    titles = {answer.mean_column: answer.mean_label, "rt_ms": "RT in ms"}
    figure, grid = figures.panels(len(titles), size=(2.6, 2.8))
    for axes, (column, title) in zip(grid, titles.items(), strict=True):
        predicted = timed.predictions[column].to_numpy()
        observed = people.means[column].to_numpy()
        figures.against_people(
            axes, predicted, observed, people.stimuli.true_bounces, title, counts
        )
        axes.set(xlabel="model", ylabel="people")
    figures.legend_above(figure, grid)
    note = "A point is a stimulus."
    return FigureBlock("by_stimulus", "Predicted against observed", figure, note)


def _each_person(participants: pd.DataFrame) -> FigureBlock:
    parameters = participants.loc[:, "mean_simulations":].select_dtypes("number")
    conditions = participants.get("condition", pd.Series("", parameters.index))
    figure, grid = figures.panels(parameters.shape[1], columns=2, size=(2.1, 1.9))
    for axes, parameter in zip(grid, parameters, strict=True):
        for condition, rows in parameters.groupby(conditions, sort=False):
            values = rows[parameter].dropna().sort_values()
            axes.plot(values, range(1, len(values) + 1), ".", markersize=3, label=condition)
        axes.set_xlabel(str(parameter))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supylabel("people, in order", fontsize=10)
    if "condition" in participants:
        figures.legend_above(figure, grid)
    note = "A point is a person, whose values are shrunk towards the group's."
    return FigureBlock("each_person", "Each person's parameters", figure, note)
