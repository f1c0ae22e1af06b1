"""Hamrick, Smith, Griffiths & Vul (2015). As in the paper, everything here is in-sample."""

from dataclasses import replace
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.papers import hamrick2015
from ballgym.papers.hamrick2015_figures import figure_2, figure_3
from ballgym.physics.streams import Stream
from ballgym.results import Block, TableBlock, number
from ballgym.scoring.resampling import correlation
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.box.simulation import BELIEF_ROLLOUTS, combine_with_prior, truncated_mass
from ballgym.tasks.box.stimuli import hole_edges
from ballgym.tasks.models import PRESETS
from ballgym_agents.built_in import SPRT

TITLE = "Hamrick, Smith, Griffiths & Vul (2015), redone"
TABLES = ("model_fits", "table_1", "search", "people", "not_redone")
FIGURES = ("figure_2", "figure_3")

_MODEL = PRESETS["hamrick2015"]
_PLOTTED = "plotted points"
_OURS = "ours"
_SEARCHED_THRESHOLDS = range(1, 5)
_SEARCHED_SD_SCALES = np.arange(5, 16) / 10

# The printed values. Those of a model's fit have its threshold, and their field of `_ModelFit`.
_PRINTED_FITS = [
    ("choice r, T = 2", 0.77, 2, "choice_r"),
    ("RT r, T = 2", 0.67, 2, "rt_r"),
    ("b0 (ms)", 684.02, 2, "base_ms"),
    ("b1 (ms)", 46.00, 2, "simulation_ms"),
    ("b2 (ms)", 63.59, 2, "bounce_ms"),
    ("AIC, T = 2", 5012, 2, "aic"),
    ("BIC, T = 2", 5024, 2, "bic"),
    ("without sampling (T = 1): choice r", 0.80, 1, "choice_r"),
    ("without sampling: RT r", 0.66, 1, "rt_r"),
    ("without sampling: AIC", 5032, 1, "aic"),
    ("without sampling: BIC", 5040, 1, "bic"),
    ("without bounces: RT r", 0.32, 2, "simulations_r"),
]
_PRINTED_PADDLE_R = 0.94
_PRINTED_RT_R_BY_BOUNCES: dict[int, dict[int | str, float]] = {
    1: {0: 0.09, 1: -0.05, 2: 0.05, "all": 0.66},
    2: {0: 0.45, 1: 0.19, 2: 0.18, "all": 0.67},
}
_PRINTED_RT_BY_BOUNCES = {0: 799.76, 1: 1027.48, 2: 1251.57}

_EXPLANATION = (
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


class _Simulations(NamedTuple):
    """The end points and bounces of a model's simulations of each condition, before the prior."""

    mean_y: Floats
    sd_y: Floats
    bounces: Floats


class _Criteria(NamedTuple):
    aic: float
    bic: float


class _ModelFit(NamedTuple):
    """The paper's SPRT on one set of simulations, with its RT equation fitted to people.

    `p_in` and `rt_ms` are its predictions. `simulations_r` is the correlation of people's times
    with the number of simulations alone.
    """

    p_in: Floats
    rt_ms: Floats
    base_ms: float
    simulation_ms: float
    bounce_ms: float
    aic: float
    bic: float
    choice_r: float
    rt_r: float
    simulations_r: float


_FitsByThreshold = dict[int, dict[str, _ModelFit]]
"""For each threshold, the fit on the authors' simulations and the fit on ours."""


def redo(data: object, seed: int, progress: bool) -> list[Block]:
    """Return the paper's tables and figures, from its plotted values and from our simulations."""
    if data is not None:
        raise InputError(f"data is {data!r}, but the 2015 values are bundled; leave out --data.")
    people = hamrick2015.HOLE_SOURCE.people()
    table = hamrick2015.conditions()
    simulations = {_PLOTTED: _authors_simulations(table), _OURS: _our_simulations(people, seed)}
    fits = {
        threshold: {
            source: _fit_model(people, simulated, threshold, _MODEL.sd_scale)
            for source, simulated in simulations.items()
        }
        for threshold in (1, 2)
    }
    table["our_p_in"] = fits[2][_OURS].p_in
    table["our_rt_ms"] = fits[2][_OURS].rt_ms
    not_redone = pd.DataFrame(_NEEDS_RAW_TRIALS.items(), columns=["result", "why not"])
    return [
        _model_fits_table(fits, simulations, table["human_paddle_y"].to_numpy()),
        figure_2(table),
        figure_3(table),
        _table_1(people, fits),
        _search_table(people, simulations),
        _people_table(table),
        TableBlock("not_redone", "What cannot be redone without the raw trials", not_redone),
    ]


def _authors_simulations(table: pd.DataFrame) -> _Simulations:
    return _Simulations(
        mean_y=table["paper_sim_mean"].to_numpy(),
        sd_y=table["paper_sim_sd"].to_numpy(),
        bounces=table["paper_mean_bounces"].to_numpy(),
    )


def _our_simulations(people: People, seed: int) -> _Simulations:
    stimuli: Any = people.stimuli
    landings = Landings(stimuli, Stream(seed, "evaluate"), BELIEF_ROLLOUTS)
    mean_y, sd_y = landings.normal(replace(_MODEL, prior_sd=None, sd_scale=1))
    return _Simulations(mean_y, sd_y, landings.vote_chances(_MODEL).bounces)


def _fit_model(
    people: People, simulations: _Simulations, threshold: int, sd_scale: float
) -> _ModelFit:
    """Predict the choices, and fit the RT coefficients by non-negative least squares."""
    height = people.stimuli.height
    prior_sd = _MODEL.prior_sd or np.inf
    mean_y, sd_y = combine_with_prior(simulations.mean_y, simulations.sd_y, height / 2, prior_sd)
    p_vote = truncated_mass(mean_y, sd_y * sd_scale, hole_edges(people.stimuli, 0), height)
    rule = SPRT(threshold)
    p_in = rule.chance_of_in(p_vote)
    count = rule.expected_simulations(p_vote)

    # With a threshold of 1 the count is always 1, so its coefficient is part of the base time.
    count_varies = threshold > 1
    count_term = count if count_varies else np.zeros_like(count)
    terms = np.column_stack([np.ones_like(count), count_term, count * simulations.bounces])
    observed_ms = people.means["rt_ms"].to_numpy()
    coefficients, _ = nnls(terms, observed_ms)
    base_ms, simulation_ms, bounce_ms = coefficients
    rt_ms = terms @ coefficients
    criteria = _information_criteria(rt_ms, observed_ms, parameters=3 if count_varies else 2)
    return _ModelFit(
        p_in=p_in,
        rt_ms=rt_ms,
        base_ms=base_ms,
        simulation_ms=simulation_ms,
        bounce_ms=bounce_ms,
        aic=criteria.aic,
        bic=criteria.bic,
        choice_r=correlation(p_in, people.means["p_in"].to_numpy()),
        rt_r=correlation(rt_ms, observed_ms),
        simulations_r=correlation(count, observed_ms),
    )


def _information_criteria(predicted: Floats, observed: Floats, parameters: int) -> _Criteria:
    """Return the AIC and the BIC of a least-squares fit, under normal errors."""
    count = len(observed)
    variance = np.mean((predicted - observed) ** 2)
    deviance = count * (np.log(2 * np.pi * variance) + 1)
    return _Criteria(aic=deviance + 2 * parameters, bic=deviance + np.log(count) * parameters)


def _model_fits_table(
    fits: _FitsByThreshold, simulations: dict[str, _Simulations], paddle_y: Floats
) -> TableBlock:
    rows = []
    for result, printed, threshold, field in _PRINTED_FITS:
        redone = {source: getattr(fit, field) for source, fit in fits[threshold].items()}
        rows.append({"result": result, "printed": printed} | redone)
    paddle_r = {source: correlation(simulations[source].mean_y, paddle_y) for source in simulations}
    result = "Appendix: r of simulations and paddles"
    rows.append({"result": result, "printed": _PRINTED_PADDLE_R} | paddle_r)
    return _beside_printed("model_fits", "The model against people", rows, _EXPLANATION)


def _table_1(people: People, fits: _FitsByThreshold) -> TableBlock:
    observed_ms = people.means["rt_ms"].to_numpy()
    rows = []
    for threshold, printed_by_bounces in _PRINTED_RT_R_BY_BOUNCES.items():
        for bounces, printed in printed_by_bounces.items():
            chosen = slice(None) if bounces == "all" else people.stimuli.true_bounces == bounces
            row = {"result": f"T = {threshold}, bounces: {bounces}", "printed": printed}
            for source, fit in fits[threshold].items():
                row[source] = correlation(fit.rt_ms[chosen], observed_ms[chosen])
            rows.append(row)
    return _beside_printed("table_1", "Table 1: correlations of model and human RTs", rows)


def _search_table(people: People, simulations: dict[str, _Simulations]) -> TableBlock:
    """Redo the paper's grid search for the threshold and the SD scale that best fit the times."""
    observed_ms = people.means["rt_ms"].to_numpy()
    rows = []
    for source, simulated in simulations.items():
        for threshold in _SEARCHED_THRESHOLDS:
            for sd_scale in _SEARCHED_SD_SCALES:
                fit = _fit_model(people, simulated, threshold, sd_scale)
                error_ms = np.sqrt(np.mean((fit.rt_ms - observed_ms) ** 2))
                rows.append((source, threshold, sd_scale, error_ms))
    errors = pd.DataFrame(rows, columns=["source", "T", "sigma_adj", "rt_rmse_ms"])
    ranked = errors.sort_values("rt_rmse_ms", kind="stable")

    sentences = ["The paper found T = 2 and sigma_adj = 0.9."]
    for best in ranked.drop_duplicates("source").sort_index().to_dict("records"):
        source = best["source"].capitalize()
        sentences.append(f"{source}: T = {best['T']} and sigma_adj = {best['sigma_adj']:g}.")
    sentences.append("With T = 1, sigma_adj does not affect RTs.")
    best_by_threshold = ranked.drop_duplicates(["source", "T"]).sort_index()
    title = "The search over T and sigma_adj: the best for each T"
    return TableBlock("search", title, best_by_threshold, note=" ".join(sentences), digits=1)


def _people_table(table: pd.DataFrame) -> TableBlock:
    """Redo the results that need no model."""
    p_in = table["human_p_in"].to_numpy()
    rt_ms = table["human_rt_ms"].to_numpy()
    bounces = table["bounces"].to_numpy()
    rows = []

    def add(result: str, printed: float, redone: float) -> None:
        rows.append({"result": result, "printed": printed, _PLOTTED: redone})

    add("accuracy", 0.724, np.where(table["goes_in"], p_in, 1 - p_in).mean())
    add('share saying "in"', 0.532, p_in.mean())
    add("mean RT (ms)", 1009.88, geometric_mean(rt_ms))
    for count, printed in _PRINTED_RT_BY_BOUNCES.items():
        add(f"mean RT, bounces: {count}", printed, geometric_mean(rt_ms[bounces == count]))

    line = np.column_stack([np.ones_like(p_in), p_in])
    parabola = np.column_stack([line, p_in**2])
    with_bounces = np.column_stack([parabola, bounces])
    for name, terms, printed_criteria in [
        ("line", line, _Criteria(aic=5326, bic=5334)),
        ("parabola", parabola, _Criteria(aic=5065, bic=5077)),
        ("parabola and bounces", with_bounces, _Criteria(aic=4915, bic=4931)),
    ]:
        coefficients, *_ = np.linalg.lstsq(terms, rt_ms)
        criteria = _information_criteria(terms @ coefficients, rt_ms, len(coefficients))
        add(f"RT on response, {name}: AIC", printed_criteria.aic, criteria.aic)
        add(f"RT on response, {name}: BIC", printed_criteria.bic, criteria.bic)
    bounce_ms = coefficients[-1]  # From the last of the three fits.
    add("RT added by each bounce (ms)", 150.38, bounce_ms)
    title = "People alone, and the polynomial fits of RT on response"
    return _beside_printed("people", title, rows)


def _beside_printed(
    name: str, title: str, rows: list[dict[str, Any]], note: str = ""
) -> TableBlock:
    """Return a table in which the printed values have only the digits that the paper gives."""
    data = pd.DataFrame(rows)
    text = data.map(_format_cell)
    text["printed"] = data["printed"].map("{:,g}".format)
    return TableBlock(name, title, data, text, note)


def _format_cell(cell: Any) -> str:
    """Give correlations and shares three decimals, and larger numbers none."""
    if isinstance(cell, str):
        return cell
    return number(cell, 3 if cell < 2 else 0)
