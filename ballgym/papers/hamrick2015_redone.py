"""Hamrick, Smith, Griffiths & Vul (2015). As in the paper, everything here is in-sample."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.optimize import nnls

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym.papers import hamrick2015
from ballgym.physics.model import PRESETS
from ballgym.physics.streams import Stream
from ballgym.results import Block, FigureBlock, TableBlock, number
from ballgym.scoring import figures
from ballgym.scoring.resampling import correlation
from ballgym.tasks.box.simulation import (
    BELIEF_ROLLOUTS,
    Landings,
    combine_with_prior,
    truncated_mass,
)
from ballgym.tasks.box.stimuli import hole_edges
from ballgym_agents.built_in import SPRT

TITLE = "Hamrick, Smith, Griffiths & Vul (2015), redone"
TABLES = "model_fits", "table_1", "search", "people", "not_redone"
FIGURES = "figure_2", "figure_3"

_MODEL, _PEOPLE = PRESETS["hamrick2015"], hamrick2015.SOURCES[0].people()
_STIMULI: Any = _PEOPLE.stimuli
_P_IN, _RT_MS = _PEOPLE.means[["p_in", "rt_ms"]].to_numpy().T
_TRIAL_TYPES = ["far_in", "close_in", "close_miss", "far_miss"]
_PLOTTED = {"human": "people", "paper": "the authors' model", "our": "our model"}
_SHARE = 'share saying "in"'
_THRESHOLDS, _SD_SCALES = range(1, 5), np.arange(5, 16) / 10
_SOURCES = "printed", "plotted points", "ours"
_WHO_IS_WHO = (
    '"Plotted points" redoes the analysis on the values in the figures of the paper, and on the '
    'simulations that they imply. "Ours" uses our simulations of the reconstructed trajectories, '
    "which were matched to the authors' simulations: agreement checks the implementation, and is "
    "no new evidence for the model."
)
_NEEDS_RAW_TRIALS = {
    "The chi-squared tests of trial type and hole size": "they count single trials",
    "The printed correlations and their intervals": (
        "they probably resample participants, which lowers them"
    ),
    "The intervals of Figure 2 and of the mean RTs": "they resample single trials",
    "The effects of practice": "they need each trial's place in its sitting",
    "The exclusion of eight participants": "it needs the control trials",
    "The Appendix's fit of the five noise parameters": "it needs each paddle position",
}


Simulations = Sequence[Floats]
"""The mean, the SD and the bounces of someone's simulations of each condition, before the prior."""


class Analysis:
    """The paper's SPRT on one set of simulations, with its RT equation fitted to people."""

    def __init__(self, simulations: Simulations, threshold: int, sd_scale: float) -> None:
        (mean, sd, bounces), height, rule = simulations, _STIMULI.height, SPRT(threshold)
        mean, sd = combine_with_prior(mean, sd, height / 2, _MODEL.prior_sd or np.inf)
        p = truncated_mass(mean, sd * sd_scale, hole_edges(_STIMULI, 0), height)
        self.p_in, samples = rule.chance_of_in(p), rule.expected_simulations(p)
        # The paper's equation is of mean effort. With T = 1 the count is constant, and joins b0.
        terms = np.column_stack([np.ones(len(p)), samples * (threshold > 1), samples * bounces])
        self.b0, self.b1, self.b2 = betas = nnls(terms, _RT_MS)[0]
        self.rt_ms = terms @ betas
        self.aic, self.bic = _criteria(self.rt_ms, 2 if threshold == 1 else 3)
        self.choice_r, self.rt_r = correlation(self.p_in, _P_IN), correlation(self.rt_ms, _RT_MS)
        self.samples_r = correlation(samples, _RT_MS)


def redo(data: object, seed: int, progress: bool) -> list[Block]:
    if data is not None:
        raise InputError(f"data is {data!r}, but the 2015 values are bundled; leave out --data.")
    table = hamrick2015.conditions()
    theirs = list(table[["paper_sim_mean", "paper_sim_sd", "paper_mean_bounces"]].to_numpy().T)
    landings = Landings(_STIMULI, Stream(seed, "evaluate"), BELIEF_ROLLOUTS)
    unscaled = replace(_MODEL, prior_sd=None, sd_scale=1)
    ours = [*landings.normal(unscaled), landings.vote_chances(_MODEL).bounces]
    one, two = ([Analysis(each, t, _MODEL.sd_scale) for each in (theirs, ours)] for t in (1, 2))
    table = table.assign(our_p_in=two[1].p_in, our_rt_ms=two[1].rt_ms)
    paddle = table["human_paddle_y"].to_numpy()
    unreachable = pd.DataFrame(_NEEDS_RAW_TRIALS.items(), columns=["result", "why not"])
    return [
        _fits(one, two, [correlation(x[0], paddle) for x in (theirs, ours)]),
        _figure_2(table),
        _figure_3(table),
        _table_1(one, two),
        _search(theirs, ours),
        _people_alone(table),
        TableBlock("not_redone", "What cannot be redone without the raw trials", unreachable),
    ]


def _fits(one: list[Analysis], two: list[Analysis], paddle_r: list[float]) -> TableBlock:
    results = [
        ("choice r, T = 2", 0.77, two, "choice_r"),
        ("RT r, T = 2", 0.67, two, "rt_r"),
        ("b0 (ms)", 684.02, two, "b0"),
        ("b1 (ms)", 46.00, two, "b1"),
        ("b2 (ms)", 63.59, two, "b2"),
        ("AIC, T = 2", 5012, two, "aic"),
        ("BIC, T = 2", 5024, two, "bic"),
        ("without sampling (T = 1): choice r", 0.80, one, "choice_r"),
        ("without sampling: RT r", 0.66, one, "rt_r"),
        ("without sampling: AIC", 5032, one, "aic"),
        ("without sampling: BIC", 5040, one, "bic"),
        ("without bounces: RT r", 0.32, two, "samples_r"),
    ]
    rows = [(name, x, *(getattr(each, key) for each in pair)) for name, x, pair, key in results]
    rows.append(("Appendix: r of simulations and paddles", 0.94, *paddle_r))
    return _beside("model_fits", "The model against people", rows, _WHO_IS_WHO)


def _table_1(one: list[Analysis], two: list[Analysis]) -> TableBlock:
    printed = {1: (0.09, -0.05, 0.05, 0.66), 2: (0.45, 0.19, 0.18, 0.67)}
    parts = {n: _STIMULI.true_bounces == n for n in (0, 1, 2)} | {"all": slice(None)}
    rows = [
        (f"T = {t}, bounces: {n}", value, *(correlation(x.rt_ms[own], _RT_MS[own]) for x in pair))
        for t, pair in ((1, one), (2, two))
        for (n, own), value in zip(parts.items(), printed[t], strict=True)
    ]
    return _beside("table_1", "Table 1: correlations of model and human RTs", rows)


def _search(theirs: Simulations, ours: Simulations) -> TableBlock:
    grid = product(zip(_SOURCES[1:], (theirs, ours), strict=True), _THRESHOLDS, _SD_SCALES)
    rows = [
        (source, t, scale, np.sqrt(np.mean((Analysis(each, t, scale).rt_ms - _RT_MS) ** 2)))
        for (source, each), t, scale in grid
    ]
    errors = pd.DataFrame(rows, columns=["source", "T", "sigma_adj", "rt_rmse_ms"])
    ranked = errors.sort_values("rt_rmse_ms", kind="stable")
    winners = ranked.drop_duplicates("source").sort_index()
    best = ranked.drop_duplicates(["source", "T"]).sort_index()
    note = "The paper found T = 2 and sigma_adj = 0.9. " + " ".join(
        f"{source.capitalize()}: T = {threshold} and sigma_adj = {scale:g}."
        for source, threshold, scale, _ in winners.to_numpy()
    )
    note += " With T = 1, sigma_adj does not affect RTs."
    return TableBlock(
        "search", "The search over T and sigma_adj: the best for each T", best, note=note, digits=1
    )


def _people_alone(table: pd.DataFrame) -> TableBlock:
    bounces = table["bounces"].to_numpy()
    powers = np.vander(_P_IN, 3, increasing=True)
    polynomials = {
        "line": (powers[:, :2], 5326, 5334),
        "parabola": (powers, 5065, 5077),
        "parabola and bounces": (np.column_stack([powers, bounces]), 4915, 4931),
    }
    rows: list[tuple[Any, ...]] = [
        ("accuracy", 0.724, np.where(table["goes_in"], _P_IN, 1 - _P_IN).mean()),
        ('share saying "in"', 0.532, _P_IN.mean()),
        ("mean RT (ms)", 1009.88, geometric_mean(_RT_MS)),
        *(
            (f"mean RT, bounces: {count}", printed, geometric_mean(_RT_MS[bounces == count]))
            for count, printed in enumerate((799.76, 1027.48, 1251.57))
        ),
    ]
    for name, (terms, *printed) in polynomials.items():
        weights, _, size, _ = np.linalg.lstsq(terms, _RT_MS)
        criteria = zip(("AIC", "BIC"), printed, _criteria(terms @ weights, size), strict=True)
        rows += [(f"RT on response, {name}: {label}", *pair) for label, *pair in criteria]
    rows.append(("RT added by each bounce (ms)", 150.38, weights[-1]))
    return _beside("people", "People alone, and the polynomial fits of RT on response", rows)


def _criteria(predicted_ms: Floats, terms: Any) -> tuple[float, float]:
    """The AIC and BIC of a least-squares fit to people's RTs."""
    count = len(_RT_MS)
    deviance = count * (np.log(2 * np.pi * np.mean((predicted_ms - _RT_MS) ** 2)) + 1)
    return deviance + 2 * terms, deviance + np.log(count) * terms


def _beside(name: str, title: str, rows: list[tuple[Any, ...]], note: str = "") -> TableBlock:
    data = pd.DataFrame(rows, columns=["result", *_SOURCES][: len(rows[0])])
    text = data.map(
        lambda cell: cell if isinstance(cell, str) else number(cell, 3 if cell < 2 else 0)
    )
    text["printed"] = data["printed"].map("{:,g}".format)
    return TableBlock(name, title, data, text, note)


def _figure_2(table: pd.DataFrame) -> FigureBlock:
    figure, grid = figures.panels(9, 3, (3.5, 2.6))
    for row, (prefix, name) in enumerate(_PLOTTED.items()):
        choices, times, both = grid[3 * row : 3 * row + 3]
        p_in, rt_ms = table[f"{prefix}_p_in"], table[f"{prefix}_rt_ms"]
        cells = [table["trial_type"], table["hole_size"]]
        _bars(choices, p_in.groupby(cells).mean().unstack())
        _bars(times, rt_ms.groupby(cells).agg(geometric_mean).unstack())
        choices.set(title=f"A: {name}", ylabel=_SHARE, ylim=(0, 1))
        times.set(title=f"B: {name}", ylabel="RT in ms", ylim=(0, 1200))
        figures.rt_against_choices(
            both, p_in.to_numpy(), rt_ms.to_numpy(), table["bounces"].to_numpy(), f"C: {name}"
        )
        both.set(xlabel=_SHARE, ylabel="RT in ms", ylim=(400, 1900))
    grid[0].legend()
    figures.legend_above(figure, grid[2:])
    note = "The top row is the paper's figure. Below it are the same panels for the two models."
    return FigureBlock("figure_2", "Figure 2: responses by trial type", figure, note)


def _figure_3(table: pd.DataFrame) -> FigureBlock:
    figure, grid = figures.panels(4, 4, (2.9, 3))
    panels = product([("A", "p_in", _SHARE), ("B", "rt_ms", "RT in ms")], ["paper", "our"])
    for axes, ((letter, measure, unit), prefix) in zip(grid, panels, strict=True):
        points = table[[f"{prefix}_{measure}", f"human_{measure}", "bounces"]]
        model, people, bounces = points.to_numpy().T
        figures.against_people(axes, model, people, bounces, f"{letter}: {_PLOTTED[prefix]}")
        axes.set(xlabel=f"model: {unit}", ylabel=f"people: {unit}")
    figures.legend_above(figure, grid)
    return FigureBlock("figure_3", "Figure 3: the model against people", figure)


def _bars(axes: Axes, means: pd.DataFrame) -> None:
    places = np.arange(len(_TRIAL_TYPES))
    for size, shift, colour in zip(means.columns, (-0.2, 0.2), ("#BBBBBB", "#555555"), strict=True):
        heights = means[size][_TRIAL_TYPES]
        axes.bar(places + shift, heights, 0.4, color=colour, label=f"{size} px hole")
    axes.set_xticks(places, [name.replace("_", " ") for name in _TRIAL_TYPES])
