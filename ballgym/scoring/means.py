"""Scoring predictions against each stimulus's share of yes and its mean response time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.response.density import stack_chances
from ballgym.response.mean_times import MeanTimeRegression
from ballgym.scoring.behaviour import ChoiceBehaviour, coefficients
from ballgym.scoring.ceilings import choice_ceilings
from ballgym.scoring.resampling import (
    Bootstrap,
    Statistic,
    correlation,
    group_folds,
    held_out_values,
    stitch,
)
from ballgym.scoring.score import Score
from ballgym.tasks.base import ChoiceTask

_FEWEST_BOUNCE_COUNTS = 3
_MOST_BOUNCE_COUNTS = 5
_LEAST_EFFECT_MS = 1
_LEAST_RANGE_MS = 1e-3
_LEAST_RANGE_OF_A_REGRESSOR = 0.01


class ChoiceScorer:
    """Scores any number of predictions against the same people, on the same folds and resamples.

    An RT is regressed on two arrays. `count_probabilities`, [stimulus, simulations], has the
    probability of each count of simulations. `work`, [stimulus, measure], has what the time of one
    simulation follows, such as its bounces.
    """

    def __init__(self, people: People, task: ChoiceTask[Any], seed: int) -> None:
        self._people = people
        self._task = task
        self._counts = people.means["count"].to_numpy(float)
        self._shares = people.means[task.answer.mean_column].to_numpy(float)
        self._rt_ms = people.means["rt_ms"].to_numpy(float)
        self._covariates = covariates_of(people)
        self._bootstrap = Bootstrap(people.stimuli, seed, self._counts)
        self._folds = group_folds(people.stimuli, seed)
        self._training_sets = [self._folds != fold for fold in range(self._folds.max() + 1)]
        self._training_times = [people.times_within(known) for known in self._training_sets]
        self._one_simulation = np.tile([0.0, 1.0], (len(people.stimuli), 1))
        self._ceilings = choice_ceilings(people, seed)
        self._baselines = self._baseline_statistics()

    def of_behaviour(self, behaviour: ChoiceBehaviour, trials: pd.DataFrame | None) -> Score:
        """Return an agent's score. RT coefficients that it lacks are cross-validated."""
        stopping, shares = behaviour.strategies()
        by_strategy = stack_chances([chances.mean(axis=0) for chances in stopping.chances])
        count_probabilities = np.tensordot(shares, by_strategy.sum(axis=3), axes=1)
        work = stopping.work[:, : len(self._task.timed_by)]

        predictions = behaviour.predictions(trials)
        if behaviour.response.beta_ms is None:
            times_by_fold = self._times_by_fold(count_probabilities, work, self._covariates)
            tables = [predictions.assign(rt_ms=times) for times in times_by_fold]
            score = self.of_folds(tables, self._coefficients(count_probabilities, work))
        else:
            score = self.of_folds([predictions], behaviour.response.beta_ms)

        statistics = score.statistics
        says_yes = behaviour.votes.yes + self._task.tie * behaviour.votes.undecided
        statistics["choice_r_one_simulation"] = self._bootstrap.correlation(says_yes, self._shares)
        statistics["rt_r_one_simulation"] = self._rt_r(self._one_simulation, work, self._covariates)
        if self._covariates.any():
            no_covariates = self._covariates[:, :0]
            statistics["rt_r_effort_only"] = self._rt_r(count_probabilities, work, no_covariates)
        return score

    def of_folds(self, tables: Sequence[pd.DataFrame], beta_ms: ArrayLike | None = None) -> Score:
        """Return the score of the predictions of each fold's model, or of one model for all."""
        predictions = stitch(tables, self._folds)
        shares = predictions[self._task.answer.mean_column].to_numpy(float)
        rt_ms = predictions["rt_ms"].to_numpy(float)
        times_by_fold = np.array([table["rt_ms"] for table in tables], float)
        model_residuals, people_residuals = self._residuals_within_bounces(times_by_fold)
        statistics = {
            "choice_r": self._bootstrap.correlation(shares, self._shares),
            "choice_rmse": self._bootstrap.rmse(shares, self._shares),
            "rt_r": self._bootstrap.correlation(rt_ms, self._rt_ms),
            "rt_r_within_bounces": self._bootstrap.correlation(model_residuals, people_residuals),
            **self._baselines,
        }
        figures = {
            "rt_r_by_bounces": self._rt_r_by_bounces(model_residuals),
            "beta_ms": np.full(coefficients(self._task), np.nan if beta_ms is None else beta_ms),
            **self._ceilings,
        }
        return Score(self._people, predictions, statistics, figures)

    def _baseline_statistics(self) -> dict[str, Statistic]:
        """Return the correlations that need no agent."""
        stimuli = self._people.stimuli
        true_path = np.column_stack([stimuli.true_bounces, stimuli.true_duration_s])
        once = self._one_simulation
        baselines = {
            "rt_r_bounces_only": self._rt_r(once, true_path[:, :1], self._covariates),
            "choice_r_cell_means": self._cell_means_r(self._shares),
            "rt_r_cell_means": self._cell_means_r(self._rt_ms),
        }
        if self._covariates.any():
            no_work = true_path[:, :0]
            baselines["rt_r_covariates_only"] = self._rt_r(once, no_work, self._covariates)
        if "duration_s" in self._task.timed_by:
            baselines["rt_r_true_path"] = self._rt_r(once, true_path, self._covariates)
        return baselines

    def _rt_r(self, count_probabilities: Floats, work: Floats, covariates: Floats) -> Statistic:
        """Return the correlation of a regression's held-out RTs with people's."""
        times_by_fold = self._times_by_fold(count_probabilities, work, covariates)
        held_out = held_out_values(times_by_fold, self._folds)
        return self._bootstrap.correlation(held_out, self._rt_ms)

    def _times_by_fold(
        self, count_probabilities: Floats, work: Floats, covariates: Floats
    ) -> Floats:
        """Return the RTs of the regression that leaves out each fold, as [fold, stimulus]."""

        def predicted(rt_ms: Floats) -> Floats:
            regression = MeanTimeRegression(work, covariates, rt_ms, self._counts)
            return regression.fit(count_probabilities).rt_ms

        if not np.ptp(predicted(self._rt_ms)) > _LEAST_RANGE_MS:
            # With no slope, the predictions would differ by fold alone, and correlate by accident.
            return np.full((1, len(self._rt_ms)), np.nan)
        return np.array([predicted(rt_ms) for rt_ms in self._training_times])

    def _coefficients(self, count_probabilities: Floats, work: Floats) -> Floats:
        """Return `beta_ms` as fitted to all the stimuli, with NaN for what cannot be identified."""
        regression = MeanTimeRegression(work, self._covariates, self._rt_ms, self._counts)
        beta_ms = regression.fit(count_probabilities).beta_ms
        mean_count = count_probabilities @ np.arange(count_probabilities.shape[1])
        # The count stands twice: if it is constant, neither b0 nor b1 can be told from the other.
        regressors = np.column_stack([mean_count, mean_count, work])
        varies = np.ptp(regressors, axis=0) > _LEAST_RANGE_OF_A_REGRESSOR
        return np.where(varies, beta_ms, np.nan)

    def _residuals_within_bounces(self, times_by_fold: Floats) -> tuple[Floats, Floats]:
        """Return the model's RTs and people's, less the mean at the same count of true bounces.

        The model's are NaN if they differ only between the counts.
        """
        bounces = self._people.stimuli.true_bounces
        model = np.full(times_by_fold.shape, np.nan)
        people = np.full(len(bounces), np.nan)
        is_timed = np.isfinite(self._rt_ms)
        for count in np.unique(bounces[is_timed]):
            alike = is_timed & (bounces == count)
            weights = self._counts[alike] / self._counts[alike].sum()
            people[alike] = self._rt_ms[alike] - self._rt_ms[alike] @ weights
            # Each fold's model is centred, or the folds' intercepts would pass for an effect.
            times = times_by_fold[:, alike]
            model[:, alike] = times - (times @ weights)[:, None]
        held_out = held_out_values(model, self._folds)
        if not _has_an_effect(held_out):
            held_out[:] = np.nan
        return held_out, people

    def _rt_r_by_bounces(self, residuals: Floats) -> list[float]:
        """Return the RT r among the stimuli of each count of true bounces, from 0 up."""
        bounces = self._people.stimuli.true_bounces
        reported = np.clip(bounces.max() + 1, _FEWEST_BOUNCE_COUNTS, _MOST_BOUNCE_COUNTS)
        correlations = []
        for count in range(reported):
            alike = bounces == count
            r = correlation(residuals[alike], self._rt_ms[alike], self._counts[alike])
            correlations.append(r if _has_an_effect(residuals[alike]) else np.nan)
        return correlations

    def _cell_means_r(self, means: Floats) -> Statistic:
        """Return the r of predicting a mean by that of its cell of the design in other folds."""
        cells = self._people.stimuli.design_cells()
        if cells is None:
            return self._bootstrap.correlation(np.full(len(means), np.nan), means)

        def cell_means(known: Bools) -> Floats:
            seen = pd.Series(means).where(known)
            return seen.groupby(cells).transform("mean").fillna(seen.mean()).to_numpy()

        by_fold = np.array([cell_means(known) for known in self._training_sets])
        return self._bootstrap.correlation(held_out_values(by_fold, self._folds), means)


def covariates_of(people: People) -> Floats:
    """Return the task's covariates of RT, as [stimulus, covariate]."""
    by_name = people.stimuli.time_covariates()
    return np.reshape(list(by_name.values()), (-1, len(people.stimuli))).T


def _has_an_effect(residuals_ms: Floats) -> bool:
    return bool((abs(residuals_ms) > _LEAST_EFFECT_MS).any())
