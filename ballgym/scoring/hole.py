"""Scoring predictions against people's choices and response times."""

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.people import People
from ballgym.scoring.ceilings import NO_CEILING, split_half_ceiling
from ballgym.scoring.resampling import Bootstrap, correlation, held_out, trajectory_folds
from ballgym.scoring.response import Betas, fit_betas, response_times, varies
from ballgym.scoring.score import Score

_REPORTED_BOUNCES = 3


def score_hole(
    people: People, predictions: pd.DataFrame, seed: int, betas: Betas | None = None
) -> Score:
    """Score `p_in`, and the RTs that follow from `simulations` and `bounces`.

    Without `betas`, each fold's RTs come from coefficients fitted to the other folds. Predictions
    that bring their own `rt_ms` keep it.
    """
    stimuli, p_in, rt_ms = people.stimuli, *people.means[["p_in", "rt_ms"]].to_numpy().T
    simulations, bounces = predictions[["simulations", "bounces"]].to_numpy().T
    folds = trajectory_folds(stimuli, seed)
    shown_betas = np.array(betas or fit_betas(simulations, bounces, rt_ms))
    if betas is None:
        shown_betas[~varies([simulations, simulations, bounces])] = np.nan
    if "rt_ms" not in predictions:
        if betas is None:
            predictions = predictions.assign(
                rt_ms=_held_out_times(simulations, bounces, rt_ms, folds)
            )
        else:
            predictions = predictions.assign(rt_ms=response_times(betas, simulations, bounces))
    model_p, model_rt = predictions[["p_in", "rt_ms"]].to_numpy().T

    true_bounces = stimuli.true_bounces
    by_bounces = _held_out_times(np.zeros(len(stimuli)), true_bounces.astype(float), rt_ms, folds)
    bootstrap = Bootstrap(stimuli, seed)
    statistics = {
        "choice_r": bootstrap.correlation(model_p, p_in),
        "choice_rmse": bootstrap.rmse(model_p, p_in),
        "rt_r": bootstrap.correlation(model_rt, rt_ms),
        "rt_r_bounces_only": bootstrap.correlation(by_bounces, rt_ms),
        "choice_r_cell_means": bootstrap.correlation(_cell_means(people, p_in, folds), p_in),
        "rt_r_cell_means": bootstrap.correlation(_cell_means(people, rt_ms, folds), rt_ms),
    }
    groups = [true_bounces == n for n in range(max(_REPORTED_BOUNCES, true_bounces.max() + 1))]
    figures = {
        "rt_r_by_bounces": [correlation(model_rt[group], rt_ms[group]) for group in groups],
        "beta_ms": shown_betas,
        "choice_ceiling": split_half_ceiling(people, "p_in", seed),
        "rt_ceiling": split_half_ceiling(people, "rt_ms", seed),
    }
    return Score(people, predictions, statistics, figures, _reasons(timed=np.isfinite(rt_ms).any()))


def _held_out_times(simulations: Floats, bounces: Floats, rt_ms: Floats, folds: Ints) -> Floats:
    # With no slope, the predictions would differ by fold alone, and correlate by accident.
    if not any(fit_betas(simulations, bounces, rt_ms)[1:]):
        return np.full(len(rt_ms), np.nan)
    return held_out(
        folds,
        lambda known: response_times(
            fit_betas(simulations[known], bounces[known], rt_ms[known]), simulations, bounces
        ),
    )


def _cell_means(people: People, values: Floats, folds: Ints) -> Floats:
    """The mean, in the other folds, of the same trial type, hole size and bounces."""
    if people.trial_types is None:
        return np.full(len(values), np.nan)
    cells = [people.trial_types, people.stimuli.hole_size, people.stimuli.true_bounces]

    def table(known: Bools) -> Floats:
        seen = pd.Series(values).where(known)
        return seen.groupby(cells).transform("mean").fillna(seen.mean()).to_numpy()

    return held_out(folds, table)


def _reasons(timed: bool) -> dict[str, str]:
    no_design = "the stimuli do not repeat a design of trial types"
    about_times = {
        "rt_r": "the agent's effort explains none of the times, or the trajectories are too few",
        "rt_r_by_bounces": "too few stimuli have that many bounces, or their times do not vary",
        "rt_r_bounces_only": "bounces explain none of the times, or the trajectories are too few",
        "rt_r_cell_means": no_design,
        "rt_ceiling": NO_CEILING,
        "beta_ms": "a term that is the same for every stimulus cannot be told from b0",
    }
    return {
        "choice_r": "the choices do not vary, or there are under three stimuli",
        "choice_r_cell_means": no_design,
        "choice_ceiling": NO_CEILING,
        **(about_times if timed else dict.fromkeys(about_times, "the data have no rt_ms or rt_s")),
    }
