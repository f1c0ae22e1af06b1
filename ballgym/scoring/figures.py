"""Figures of a model against people, and the look that all figures share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import matplotlib
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError
from ballgym.results import FigureBlock, number
from ballgym.scoring.resampling import QUANTILES, correlation

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8A8A8A"
_MARKERS = "os^D"
_MOST_VECTOR_POINTS = 2000
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ballgym",
    "text.parse_math": False,  # Users' names are text, dollar signs and all.
}

Score: TypeAlias = Any
"""A `Score`, which is not imported, since its `plots` calls on this module."""
NAMES = ("rt_distributions", "quantile_probability", "by_stimulus", "each_person")
_BINS, _LEVELS, _FEWEST_FOR_QUANTILES = 40, 3, 10
_SIZE = (2.9, 2.6)


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are both drawn and saved under this."""
    with matplotlib.rc_context(_STYLE):
        yield


def panels(
    count: int, columns: int = 4, size: tuple[float, float] = (2.6, 2.5), *, share: bool = False
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share).ravel()
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return figure, list(grid[:count])


def label_all(figure: Figure, x: str, y: str) -> None:
    figure.supxlabel(x, fontsize=10)
    figure.supylabel(y, fontsize=10)


def short(name: str, length: int = 26) -> str:
    """A name that fits over a panel. A path says most at its end."""
    return name if len(name) <= length else "…" + name[1 - length :]


def by_bounces(axes: Axes, x: Floats, y: Floats, bounces: Ints) -> None:
    """A point a stimulus, with its bounces as colour and shape."""
    for count in range(len(_MARKERS)):
        last = count == len(_MARKERS) - 1
        if (group := bounces >= count if last else bounces == count).any():
            axes.scatter(
                x[group],
                y[group],
                s=9,
                alpha=0.65,
                linewidths=0,
                color=COLOURS[count],
                marker=_MARKERS[count],
                label=f"{count}{'+' * last} bounce{'s' * (count != 1)}",
                rasterized=len(x) > _MOST_VECTOR_POINTS,
            )


def against_people(
    axes: Axes, model: Floats, people: Floats, bounces: Ints, title: str, counts: Floats | float = 1
) -> None:
    by_bounces(axes, model, people, bounces)
    if not np.isfinite(model + people).any():
        why = (
            "the data have none" if np.isnan(people).all() else "the model predicts\nno differences"
        )
        axes.text(0.5, 0.5, f"Empty: {why}.", ha="center", transform=axes.transAxes)
    middle = float(np.nanmean(people)) if np.isfinite(people).any() else 0
    axes.axline((middle, middle), slope=1, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_title(f"{title}\nr = {number(correlation(model, people, counts), 2)}")


def legend_above(figure: Figure, axes: Sequence[Axes]) -> None:
    """Of the first panel, with each label once."""
    own = {label: each for each, label in zip(*axes[0].get_legend_handles_labels(), strict=True)}
    figure.legend(own.values(), own, loc="outside upper right", ncols=len(own), markerscale=1.6)


def rt_against_choices(axes: Axes, p_in: Floats, rt_ms: Floats, bounces: Ints, title: str) -> None:
    """With a parabola, which opens downwards if doubt takes time."""
    by_bounces(axes, p_in, rt_ms, bounces)
    if len(np.unique(p_in)) > 2 and np.isfinite(rt_ms).all():
        axes.plot(
            *np.polynomial.Polynomial.fit(p_in, rt_ms, 2).linspace(), color="black", linewidth=1
        )
    axes.set_title(title)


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
        legend_above(figure, grid)
        yield FigureBlock(name, title, figure, note)


def _densities(axes: Axes, score: Score) -> None:
    task, theirs = score.people.task, score.trials.dropna(subset="rt_ms")
    edges = np.linspace(0, 1.05 * theirs["rt_ms"].quantile(0.995), _BINS + 1)
    for code, answer in enumerate(task.answer.choices):
        height = (1000 if code else -1000) / edges[1]
        people, model = (
            np.histogram(each["rt_ms"][each["response"] == code], edges)[0] / len(each) * height
            for each in (theirs, score.draws)
        )
        colour = np.divide(answer.colour, 255).tolist()
        axes.stairs(
            people, edges, fill=True, color=colour, alpha=0.5, label=f'people: "{answer.name}"'
        )
        axes.plot(edges[1:] - edges[1] / 2, model, color="black", linewidth=1.2, label="model")
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.set_xlim(0, edges[-1])


def _quantile_probability(axes: Axes, score: Score) -> None:
    """Stimuli are binned by the model's certainty, so that people's own noise sorts nothing."""
    tables = score.trials.dropna(subset="rt_ms"), score.draws
    share = score.predictions[score.people.task.answer.mean_column].to_numpy()
    certainty = abs(share - 0.5)
    cuts = np.quantile(certainty[tables[0]["stimulus_index"]], np.arange(1, _LEVELS) / _LEVELS)
    people, model = (_cells(each, np.searchsorted(cuts, certainty), share > 0.5) for each in tables)
    shown = people[people["count"] >= _FEWEST_FOR_QUANTILES].index.intersection(model.index)
    people, model = people.loc[shown], model.loc[shown].sort_values("share")
    for quantile in QUANTILES:
        axes.plot(model["share"], model[quantile], "k.-", linewidth=0.9, label="model")
        axes.plot(people["share"], people[quantile], "x", color=COLOURS[0], label="people")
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
        against_people(axes, model, theirs, people.stimuli.true_bounces, title, counts)
        axes.set(xlabel="model", ylabel="people")
    legend_above(figure, grid)
    return FigureBlock(NAMES[2], "Predicted against observed", figure, "A point is a stimulus.")


def _each_person(participants: pd.DataFrame) -> FigureBlock:
    own = participants.loc[:, "mean_simulations":].select_dtypes("number")
    figure, grid = panels(own.shape[1], 2, (2.1, 1.9))
    groups = own.groupby(participants.get("condition", pd.Series("", own.index)))
    for axes, column in zip(grid, own, strict=True):
        for name, rows in groups:
            values = rows[column].dropna().sort_values()
            axes.plot(values, range(1, len(values) + 1), ".", markersize=3, label=name)
        axes.set_xlabel(str(column))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supylabel("people, in order", fontsize=10)
    if "condition" in participants:
        legend_above(figure, grid)
    note = "A point is a person, whose values are shrunk towards the group's."
    return FigureBlock(NAMES[3], "Each person's parameters", figure, note)
