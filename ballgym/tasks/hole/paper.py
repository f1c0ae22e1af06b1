"""Hamrick, Smith, Griffiths & Vul (2015). As in the paper, everything here is in-sample."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym.physics.model import PRESETS
from ballgym.physics.prior import combine_with_prior, truncated_mass
from ballgym.physics.streams import Stream
from ballgym.results import Block, TableBlock, number
from ballgym.scoring.resampling import correlation
from ballgym.tasks.base import Paper
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.box.simulation import BELIEF_ROLLOUTS
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole import hamrick2015
from ballgym.tasks.hole import paper_figures as hamrick2015_figures
from ballgym_agents.sprt import SPRT

_MODEL = PRESETS["hamrick2015"]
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


@dataclass(frozen=True)
class Simulations:
    """The moments of someone's simulations of each condition, before the prior."""

    mean: Floats
    sd: Floats
    bounces: Floats


class Analysis:
    """The paper's SPRT on one set of simulations, with its RT equation fitted to people."""

    def __init__(self, simulations: Simulations, threshold: int, sd_scale: float) -> None:
        stimuli = _STIMULI
        assert _MODEL.prior_sd is not None
        mean, sd = combine_with_prior(
            simulations.mean, simulations.sd, stimuli.height / 2, _MODEL.prior_sd
        )
        p = truncated_mass(mean, sd * sd_scale, stimuli.hole_edges(), stimuli.height)
        self.p_in, self.samples = (
            SPRT(threshold).chance_of_in(p),
            SPRT(threshold).expected_simulations(p),
        )
        # The paper's equation is of mean effort. With T = 1 the count is constant, and joins b0.
        count = self.samples * (threshold > 1)
        terms = np.column_stack([np.ones(len(p)), count, self.samples * simulations.bounces])
        self.betas = nnls(terms, _RT_MS)[0]
        self.rt_ms = terms @ self.betas
        self.terms = 2 if threshold == 1 else 3

    def rt_r(self, bounces: int | None = None) -> float:
        rows = slice(None) if bounces is None else _PEOPLE.stimuli.true_bounces == bounces
        return correlation(self.rt_ms[rows], _RT_MS[rows])


_PEOPLE = hamrick2015.people()
_STIMULI = cast(TrialSet, _PEOPLE.stimuli)
_P_IN, _RT_MS = _PEOPLE.means[["p_in", "rt_ms"]].to_numpy().T


def paper() -> Paper:
    tables = "model_fits", "table_1", "search", "people", "not_redone"
    files = *(f"{name}.csv" for name in tables), "figure_2.svg", "figure_3.svg"
    return Paper("Hamrick, Smith, Griffiths & Vul (2015), redone", _redo, files)


def _redo(data: object, seed: int, progress: bool) -> list[Block]:
    if data is not None:
        raise InputError(f"data is {data!r}, but the 2015 values are bundled; leave out --data.")
    table = hamrick2015.conditions()
    theirs = Simulations(
        *table[["paper_sim_mean", "paper_sim_sd", "paper_mean_bounces"]].to_numpy().T
    )
    landings = Landings(_STIMULI, Stream(seed, "evaluate"), BELIEF_ROLLOUTS)
    ours = Simulations(
        *landings.normal(replace(_MODEL, prior_sd=None, sd_scale=1)),
        landings.vote_chances(_MODEL).bounces,
    )
    one, two = ([Analysis(each, t, _MODEL.sd_scale) for each in (theirs, ours)] for t in (1, 2))
    table = table.assign(our_p_in=two[1].p_in, our_rt_ms=two[1].rt_ms)
    unreachable = pd.DataFrame(_NEEDS_RAW_TRIALS.items(), columns=["result", "why not"])
    return [
        _fits(one, two, table, ours),
        hamrick2015_figures.figure_2(table),
        hamrick2015_figures.figure_3(table),
        _table_1(one, two),
        _search(theirs, ours),
        _people_alone(table),
        TableBlock("not_redone", "What cannot be redone without the raw trials", unreachable),
    ]


def _fits(
    one: list[Analysis], two: list[Analysis], table: pd.DataFrame, ours: Simulations
) -> TableBlock:
    paddle = table["human_paddle_y"].to_numpy()
    rows = [
        ("choice r, T = 2", 0.77, *(correlation(each.p_in, _P_IN) for each in two)),
        ("RT r, T = 2", 0.67, *(each.rt_r() for each in two)),
        ("b0 (ms)", 684.02, *(each.betas[0] for each in two)),
        ("b1 (ms)", 46.00, *(each.betas[1] for each in two)),
        ("b2 (ms)", 63.59, *(each.betas[2] for each in two)),
        ("AIC, T = 2", 5012, *(_criteria(each.rt_ms, each.terms)[0] for each in two)),
        ("BIC, T = 2", 5024, *(_criteria(each.rt_ms, each.terms)[1] for each in two)),
        (
            "without sampling (T = 1): choice r",
            0.80,
            *(correlation(each.p_in, _P_IN) for each in one),
        ),
        ("without sampling: RT r", 0.66, *(each.rt_r() for each in one)),
        ("without sampling: AIC", 5032, *(_criteria(each.rt_ms, each.terms)[0] for each in one)),
        ("without sampling: BIC", 5040, *(_criteria(each.rt_ms, each.terms)[1] for each in one)),
        ("without bounces: RT r", 0.32, *(correlation(each.samples, _RT_MS) for each in two)),
        (
            "Appendix: r of simulations and paddles",
            0.94,
            *(
                correlation(mean, paddle)
                for mean in (table["paper_sim_mean"].to_numpy(), ours.mean)
            ),
        ),
    ]
    return _beside("model_fits", "The model against people", rows, _WHO_IS_WHO)


def _table_1(one: list[Analysis], two: list[Analysis]) -> TableBlock:
    printed = {1: (0.09, -0.05, 0.05, 0.66), 2: (0.45, 0.19, 0.18, 0.67)}
    rows = [
        (
            f"T = {threshold}, bounces: {'all' if bounces is None else bounces}",
            value,
            *(each.rt_r(bounces) for each in pair),
        )
        for threshold, pair in ((1, one), (2, two))
        for bounces, value in zip((0, 1, 2, None), printed[threshold], strict=True)
    ]
    return _beside("table_1", "Table 1: correlations of model and human RTs", rows)


def _search(theirs: Simulations, ours: Simulations) -> TableBlock:
    errors = pd.DataFrame(
        (
            source,
            threshold,
            scale,
            np.sqrt(np.mean((Analysis(each, threshold, scale).rt_ms - _RT_MS) ** 2)),
        )
        for (source, each), threshold, scale in product(
            zip(_SOURCES[1:], (theirs, ours), strict=True), _THRESHOLDS, _SD_SCALES
        )
    ).set_axis(["source", "T", "sigma_adj", "rt_rmse_ms"], axis="columns")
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
        ("accuracy", hamrick2015.ACCURACY, np.where(table["goes_in"], _P_IN, 1 - _P_IN).mean()),
        ('share saying "in"', 0.532, _P_IN.mean()),
        ("mean RT (ms)", hamrick2015.GRAND_MEAN_RT_MS, np.exp(np.log(_RT_MS).mean())),
    ]
    for count, printed in enumerate((799.76, 1027.48, 1251.57)):
        rows.append(
            (f"mean RT, bounces: {count}", printed, np.exp(np.log(_RT_MS[bounces == count]).mean()))
        )
    for name, (terms, *printed_pair) in polynomials.items():
        weights = np.linalg.lstsq(terms, _RT_MS)[0]
        criteria = zip(
            ("AIC", "BIC"), printed_pair, _criteria(terms @ weights, len(weights)), strict=True
        )
        rows += [(f"RT on response, {name}: {label}", *pair) for label, *pair in criteria]
    rows.append(("RT added by each bounce (ms)", 150.38, weights[-1]))
    return _beside("people", "People alone, and the polynomial fits of RT on response", rows)


def _criteria(predicted_ms: Floats, terms: int) -> tuple[float, float]:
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
