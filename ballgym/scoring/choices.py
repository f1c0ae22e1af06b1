"""Scoring predictions against people's mean choices and response times."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.people import People
from ballgym.physics.samples import VoteChances
from ballgym.scoring.ceilings import NO_CEILING, split_half_ceiling
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds, own_fold
from ballgym.scoring.response import Betas, effort_of, fit_betas, response_times, varies
from ballgym.scoring.score import Score
from ballgym.tasks.choice import ChoiceTask

_REPORTED_BOUNCES = (3, 5)
_FLAT_MS = 1


def score_choices(
    people: People,
    predictions: pd.DataFrame,
    seed: int,
    betas: Betas | None = None,
    *,
    votes: VoteChances | None = None,
    times_by_fold: Floats | None = None,
    effects: Mapping[str, float] | None = None,
) -> Score:
    """Score the share of yes, and the RTs that follow from the simulations.

    Args:
        betas: The RT coefficients. Without them, each fold's are fitted to the other folds.
        votes: What one simulation does, for the baselines that have no stopping rule.
        times_by_fold: RTs that are predicted already: a row for each fold's model, or one for all.
        effects: With `betas`, what each of the task's covariates adds to the log of a time.
    """
    task, stimuli = people.task, people.stimuli
    assert isinstance(task, ChoiceTask)
    counts, shares, rt_ms = people.means[["count", task.share_column, "rt_ms"]].to_numpy(float).T
    folds, bootstrap = group_folds(stimuli, seed), Bootstrap(stimuli, seed, counts)
    effort = effort_of(task, *predictions[["simulations", "bounces", "duration_s"]].to_numpy().T)
    named = task.time_covariates(stimuli)
    covariates = np.reshape(list(named.values()), (-1, len(stimuli)))
    factor = np.exp([(effects or {}).get(name, 0) for name in named] @ covariates)
    terms = np.vstack([effort, covariates])
    shown_betas = np.array(betas or fit_betas(terms, rt_ms, counts)[: len(effort) + 1])
    if betas is None:
        shown_betas[~varies(effort[[0, *range(len(effort))]])] = np.nan
    lines = _HeldOutLines(people, folds)
    if times_by_fold is None:
        times_by_fold = (
            lines(terms) if betas is None else factor * response_times(betas, effort)[None]
        )
    model_shares, model_rt = (
        predictions[task.share_column].to_numpy(),
        own_fold(times_by_fold, folds),
    )

    def rt_r(*own: Any, also: Any = covariates) -> Any:
        times = lines(np.array([*own, *also], float))
        return bootstrap.correlation(own_fold(times, folds), rt_ms)

    cells = task.design_cells(stimuli)
    statistics = {
        "choice_r": bootstrap.correlation(model_shares, shares),
        "choice_rmse": bootstrap.rmse(model_shares, shares),
        "rt_r": bootstrap.correlation(model_rt, rt_ms),
        "rt_r_bounces_only": rt_r(stimuli.true_bounces),
        "choice_r_cell_means": bootstrap.correlation(_cell_means(cells, shares, folds), shares),
        "rt_r_cell_means": bootstrap.correlation(_cell_means(cells, rt_ms, folds), rt_ms),
    }
    if covariates.any():
        statistics["rt_r_effort_only"] = rt_r(*effort, also=())
        statistics["rt_r_covariates_only"] = rt_r()
    if task.timed_by_duration:
        statistics["rt_r_true_path"] = rt_r(stimuli.true_bounces, stimuli.true_duration_s)
    if votes is not None:
        once = votes.yes + task.tie * votes.undecided
        statistics["choice_r_one_simulation"] = bootstrap.correlation(once, shares)
        one = effort_of(task, np.ones(len(once)), votes.bounces, votes.duration_s)
        statistics["rt_r_one_simulation"] = rt_r(*one)
    figures = {
        "rt_r_by_bounces": _within_bounces(people, times_by_fold, folds),
        "beta_ms": shown_betas,
        "choice_ceiling": split_half_ceiling(people, task.share_column, seed),
        "rt_ceiling": split_half_ceiling(people, "rt_ms", seed),
    }
    reasons = _reasons(timed=bool(np.isfinite(rt_ms).any()))
    return Score(people, predictions.assign(rt_ms=model_rt), statistics, figures, reasons)


class _HeldOutLines:
    """Predicts every stimulus's RT from some terms, with each fold held out in turn."""

    def __init__(self, people: People, folds: Ints) -> None:
        self._counts, self._rt_ms = people.means[["count", "rt_ms"]].to_numpy(float).T
        self._known = [people.times_within(folds != fold) for fold in range(folds.max() + 1)]

    def __call__(self, terms: Floats) -> Floats:
        # With no slope, the predictions would differ by fold alone, and correlate by accident.
        if not any(fit_betas(terms, self._rt_ms, self._counts)[1:]):
            return np.full((1, len(self._rt_ms)), np.nan)
        fitted = (fit_betas(terms, times, self._counts) for times in self._known)
        return np.array([response_times(betas, terms) for betas in fitted])


def _within_bounces(people: People, times_by_fold: Floats, folds: Ints) -> list[float]:
    """Each fold's model is centred first, or the folds' intercepts would pass for an effect."""
    bounces, (counts, rt_ms) = (
        people.stimuli.true_bounces,
        people.means[["count", "rt_ms"]].to_numpy(float).T,
    )
    figures = []
    for count in range(np.clip(bounces.max() + 1, *_REPORTED_BOUNCES)):
        own = bounces == count
        times = times_by_fold[:, own]
        centred = own_fold(times - times.sum(axis=1, keepdims=True) / max(own.sum(), 1), folds[own])
        flat = not (abs(centred) > _FLAT_MS).any()
        figures.append(np.nan if flat else correlation(centred, rt_ms[own], counts[own]))
    return figures


def _cell_means(cells: Ints | None, values: Floats, folds: Ints) -> Floats:
    """The mean, in the other folds, of the same cell of the design."""
    if cells is None:
        return np.full(len(values), np.nan)

    def table(known: Bools) -> Floats:
        seen = pd.Series(values).where(known)
        return seen.groupby(cells).transform("mean").fillna(seen.mean()).to_numpy()

    return own_fold(np.array([table(folds != fold) for fold in range(folds.max() + 1)]), folds)


def _reasons(timed: bool) -> dict[str, str]:
    no_design = "the stimuli do not repeat a design of trial types"
    no_choices = "the choices do not vary, or there are under three stimuli"
    too_few = "none of the times, or there are too few groups of stimuli"
    about_times = {
        "rt_r": f"the agent's effort explains {too_few}",
        "rt_r_by_bounces": "too few stimuli have that many bounces, or their times do not vary",
        "rt_r_bounces_only": f"bounces explain {too_few}",
        "rt_r_effort_only": f"the agent's effort explains {too_few}",
        "rt_r_covariates_only": f"the covariates explain {too_few}",
        "rt_r_true_path": f"the true path explains {too_few}",
        "rt_r_one_simulation": f"one simulation explains {too_few}",
        "rt_r_cell_means": no_design,
        "rt_ceiling": NO_CEILING,
        "beta_ms": "a term that is the same for every stimulus cannot be told from b0",
    }
    return {
        "choice_r": no_choices,
        "choice_r_one_simulation": no_choices,
        "choice_r_cell_means": no_design,
        "choice_ceiling": NO_CEILING,
        **(about_times if timed else dict.fromkeys(about_times, "the data have no rt_ms or rt_s")),
    }
