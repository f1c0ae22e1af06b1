"""Scoring predictions against each stimulus's mean choice and time, or mean place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.people import People
from ballgym.response.density import fit_mean_times, stack_chances
from ballgym.scoring.behaviour import ChoiceBehaviour, coefficients
from ballgym.scoring.resampling import (
    Bootstrap,
    correlation,
    group_folds,
    own_fold,
    split_half_ceiling,
    stitch,
)
from ballgym.scoring.score import Score
from ballgym.tasks.base import ChoiceTask

_REPORTED_BOUNCES = (3, 5)
_FLAT_MS = 1

_RESPONSES_FOR_AN_ORACLE = 3


class ChoiceScorer:
    """Scores any number of predictions against the same people, on the same folds and resamples."""

    def __init__(self, people: People, task: ChoiceTask[Any], seed: int) -> None:
        self._people, self._task, stimuli = people, task, people.stimuli
        means = people.means[["count", task.answer.mean_column, "rt_ms"]].to_numpy(float)
        self._counts, self._shares, self._rt_ms = means.T
        self._folds = folds = group_folds(stimuli, seed)
        self._bootstrap = Bootstrap(stimuli, seed, self._counts)
        self._known = [people.times_within(folds != fold) for fold in range(folds.max() + 1)]
        self._covariates = covariates_of(people)
        self._once = np.tile([0.0, 1.0], (len(stimuli), 1))
        self._ceilings = {
            "choice_ceiling": split_half_ceiling(people, task.answer.mean_column, seed),
            "rt_ceiling": split_half_ceiling(people, "rt_ms", seed),
        }
        cells = stimuli.design_cells()
        true_path = np.column_stack([stimuli.true_bounces, stimuli.true_duration_s])
        self._baselines = {
            "rt_r_bounces_only": self._rt_r(self._once, true_path[:, :1]),
            **{
                f"{name}_cell_means": self._bootstrap.correlation(_cell_means(cells, x, folds), x)
                for name, x in (("choice_r", self._shares), ("rt_r", self._rt_ms))
            },
        }
        if self._covariates.any():
            self._baselines["rt_r_covariates_only"] = self._rt_r(self._once, self._once[:, :0])
        if "duration_s" in task.timed_by:
            self._baselines["rt_r_true_path"] = self._rt_r(self._once, true_path)

    def of_behaviour(self, behaviour: ChoiceBehaviour, trials: pd.DataFrame | None) -> Score:
        """An agent's score. If it has no RT coefficients, each fold's are fitted to the others."""
        tables, betas = [behaviour.predictions(trials)], behaviour.response.beta_ms
        task, votes, (stopping, shares) = self._task, behaviour.votes, behaviour.strategies()
        chances = stack_chances([each.mean(axis=0) for each in stopping.chances])
        by_count = np.tensordot(shares, chances.sum(axis=3), 1)
        work = stopping.work[:, : len(task.timed_by)]
        if betas is None:
            tables = [tables[0].assign(rt_ms=each) for each in self._held_out(by_count, work)]
        score = self.of_folds(tables, betas or self._coefficients(by_count, work))
        once = self._bootstrap.correlation(votes.yes + task.tie * votes.undecided, self._shares)
        score.statistics["choice_r_one_simulation"] = once
        score.statistics["rt_r_one_simulation"] = self._rt_r(self._once, work)
        if self._covariates.any():
            score.statistics["rt_r_effort_only"] = self._rt_r(by_count, work, covariates=False)
        return score

    def of_folds(self, tables: Sequence[pd.DataFrame], betas: Any = None) -> Score:
        """From the predictions of each fold's model, or of one model for all."""
        predictions = stitch(tables, self._folds)
        shares, rt_ms = predictions[[self._task.answer.mean_column, "rt_ms"]].to_numpy(float).T
        times = np.array([each["rt_ms"] for each in tables])
        statistics = {
            "choice_r": self._bootstrap.correlation(shares, self._shares),
            "choice_rmse": self._bootstrap.rmse(shares, self._shares),
            "rt_r": self._bootstrap.correlation(rt_ms, self._rt_ms),
            **self._baselines,
        }
        figures = {
            "rt_r_by_bounces": _within_bounces(self._people, times, self._folds),
            "beta_ms": np.full(coefficients(self._task), np.nan if betas is None else betas),
            **self._ceilings,
        }
        return Score(self._people, predictions, statistics, figures)

    def _rt_r(self, by_count: Floats, work: Any, *, covariates: bool = True) -> Any:
        times = own_fold(self._held_out(by_count, work, covariates), self._folds)
        return self._bootstrap.correlation(times, self._rt_ms)

    def _held_out(self, by_count: Floats, work: Floats, covariates: bool = True) -> Floats:
        """Every stimulus's RT, with each fold held out in turn."""
        terms = by_count, work, self._covariates[:, : None if covariates else 0]
        times = [fit_mean_times(*terms, x, self._counts)[2] for x in (self._rt_ms, *self._known)]
        # With no slope, the predictions would differ by fold alone, and correlate by accident.
        return np.array(times[1:] if np.ptp(times[0]) > 1e-3 else [times[0] * np.nan])

    def _coefficients(self, by_count: Floats, work: Floats) -> Floats:
        """Fitted to all the stimuli. With a constant count, b0 and b1 cannot be told apart."""
        betas = fit_mean_times(by_count, work, self._covariates, self._rt_ms, self._counts)[0]
        count = by_count @ np.arange(by_count.shape[1])
        varies = np.ptp(np.column_stack([count, count, work]), axis=0) > 0.01
        return np.where(varies, betas, np.nan)


def covariates_of(people: People) -> Floats:
    """[stimulus, covariate]: the task's covariates of RT."""
    named = people.stimuli.time_covariates()
    return np.reshape(list(named.values()), (-1, len(people.stimuli))).T


def _within_bounces(people: People, times_by_fold: Floats, folds: Ints) -> list[float]:
    """Each fold's model is centred first, or the folds' intercepts would pass for an effect."""
    bounces = people.stimuli.true_bounces
    counts, rt_ms = people.means[["count", "rt_ms"]].to_numpy(float).T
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


class PaddleLikelihood:
    """The log-likelihood of each trajectory's responses under a Gaussian, from their moments."""

    def __init__(self, people: People) -> None:
        self.count, self.mean, sd = people.means[["count", "mean_y", "sd_y"]].to_numpy(float).T
        self.variance = sd**2 * (self.count - 1) / self.count
        if people.responses is not None:
            self.variance[self.count == 1] = 0

    @np.errstate(divide="ignore", invalid="ignore")
    def __call__(self, mean: Floats | float, sd: Floats | float) -> Floats:
        squares = (self.variance + (self.mean - mean) ** 2) / sd**2
        log_likelihood: Floats = -self.count * (np.log(2 * np.pi * sd**2) + squares) / 2
        return log_likelihood

    def gain(self, mean: Floats, sd: Floats) -> Floats:
        """The gain over one Gaussian for all responses."""
        centre = np.average(self.mean, weights=self.count)
        variance = np.average(self.variance + (self.mean - centre) ** 2, weights=self.count)
        return self(mean, sd) - self(float(centre), float(np.sqrt(variance)))

    def oracle_gain(self) -> Floats:
        """The gain of each trajectory's own mean and SD."""
        usable = (self.count >= _RESPONSES_FOR_AN_ORACLE) & (self.variance > 0)
        return self.gain(self.mean, np.sqrt(np.where(usable, self.variance, np.nan)))


def score_places(people: People, predictions: pd.DataFrame, seed: int) -> Score:
    """Score `mean_y` and `sd_y`, taken as a Gaussian for each trajectory."""
    mean, sd = predictions[["mean_y", "sd_y"]].to_numpy(float).T
    if np.isnan(mean).any():  # The stimuli that are left would be a hidden selection.
        mean = sd = np.full(len(mean), np.nan)
    human_mean, human_sd = people.means[["mean_y", "sd_y"]].to_numpy(float).T
    likelihood = PaddleLikelihood(people)
    gain = likelihood.gain(mean, sd)
    if not np.isfinite(gain).all():  # To leave out what it cannot explain would flatter.
        gain = np.full(len(gain), np.nan)
    bootstrap = Bootstrap(people.stimuli, seed, likelihood.count)
    true_end = np.mean(people.task.answer.target(people.stimuli), axis=0)
    statistics = {
        "mean_r": bootstrap.correlation(mean, human_mean),
        "sd_r": bootstrap.correlation(sd, human_sd),
        "log_likelihood_share": bootstrap.ratio(gain, likelihood.oracle_gain()),
        "mean_r_true_path": bootstrap.correlation(true_end, human_mean),
    }
    figures = {
        "mean_ceiling": split_half_ceiling(people, "mean_y", seed),
        "sd_ceiling": split_half_ceiling(people, "sd_y", seed),
    }
    return Score(people, predictions, statistics, figures)
