"""The errors of predicted means, whose sum of squares a fit to means minimises."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.policies import Averaging, Policy, Values
from ballgym.physics.samples import VoteChances
from ballgym.response.density import kept_share
from ballgym.response.mean_times import MeanTimeRegression
from ballgym.scoring.behaviour import timed_work
from ballgym.scoring.means import covariates_of
from ballgym.scoring.places import PaddleLikelihood
from ballgym.tasks.base import ChoiceTask

_GAUSS_NEWTON_STEPS_IN_A_SEARCH = 2
_SMALLEST_SD = 1.0


class Residuals(Protocol):
    """Measures how far predictions are from people's means, on some of the stimuli."""

    def of(self, policies: Sequence[Policy], simulated: Floats, values: Values) -> Iterator[Floats]:
        """Yield each policy's errors, given a model's simulations and the parameters' values."""


class ChoiceResiduals:
    """The errors of the shares of yes and of the times, each in units of its SD over stimuli."""

    def __init__(self, people: People, known: Bools) -> None:
        assert isinstance(people.task, ChoiceTask)
        self._task = people.task
        self._rows = np.flatnonzero(known)
        self._counts = people.means["count"].to_numpy(float)[known]
        self._shares = people.means[people.task.answer.mean_column].to_numpy(float)[known]
        self._rt_ms = people.times_within(known)[known]
        self._covariates = covariates_of(people)[known]
        self._true_bounces = people.stimuli.true_bounces[known]

        self._has_time = np.isfinite(self._rt_ms)
        times = self._rt_ms[self._has_time]
        self._is_timed = len(np.unique(times)) > 1
        weights = np.sqrt(self._counts / self._counts.mean())
        self._choice_weights = weights / (self._shares.std() or 1)
        self._time_weights = weights / times.std() if self._is_timed else weights

    def of(self, policies: Sequence[Policy], simulated: Floats, values: Values) -> Iterator[Floats]:
        """Yield each policy's errors: those of the choices, and then those of any times."""
        votes = VoteChances(*simulated)
        lapse = values.get("lapse", 0)
        kept = kept_share(lapse, values.get("lapse_per_bounce", 0), self._true_bounces)
        work = timed_work(self._task, votes)[self._rows]
        regression = MeanTimeRegression(work, self._covariates, self._rt_ms, self._counts)

        for policy in policies:
            says_yes, by_count = policy.walk.means(votes, self._rows)
            shares = 0.5 + kept * (says_yes - 0.5)
            errors = (shares - self._shares) * self._choice_weights
            if self._is_timed:
                errors = np.concatenate([errors, self._time_errors(regression, by_count, values)])
            yield errors

    def _time_errors(
        self, regression: MeanTimeRegression, by_count: Floats, values: Values
    ) -> Floats:
        if "beta_ms" in values:
            rt_ms = regression.predict(by_count, values["beta_ms"])
        else:  # The RT coefficients are profiled out: they are fitted anew at every point.
            rt_ms = regression.fit(by_count, _GAUSS_NEWTON_STEPS_IN_A_SEARCH).rt_ms
        errors: Floats = (rt_ms - self._rt_ms) * self._time_weights
        return errors[self._has_time]


class PlaceResiduals:
    """Deviance residuals of the paddle's places.

    Their squares sum to -2 log-likelihood plus a constant, so least squares maximises it.
    """

    def __init__(self, people: People, known: Bools) -> None:
        self._known = known
        self._has_only_means = people.responses is None
        self._likelihood = PaddleLikelihood(people)
        self._people_sd = np.maximum(np.sqrt(self._likelihood.variance), _SMALLEST_SD)
        self._highest_log_likelihood = self._likelihood(self._likelihood.mean, self._people_sd)

    def of(self, policies: Sequence[Policy], simulated: Floats, values: Values) -> Iterator[Floats]:
        """Yield each policy's errors: those of the means, and then those of any SDs."""
        sample_mean, sample_sd = simulated
        mean_errors = np.sqrt(self._likelihood.count) * (sample_mean - self._likelihood.mean)
        for policy in policies:
            if self._has_only_means:
                yield mean_errors[self._known]
            else:
                sd = paddle_sd(sample_sd, policy, values)
                errors = np.array([mean_errors / sd, self._sd_errors(sd)])
                yield errors[:, self._known].ravel()

    def _sd_errors(self, sd: Floats) -> Floats:
        likelihood = self._likelihood
        deviance = 2 * (self._highest_log_likelihood - likelihood(likelihood.mean, sd))
        errors: Floats = np.sign(sd - self._people_sd) * np.sqrt(deviance.clip(0))
        return errors


def paddle_sd(sample_sd: Floats, policy: Policy, values: Values) -> Floats:
    """Return the SD of the paddle's place: that of the rule's answer, and the hand's error."""
    assert isinstance(policy.stops, Averaging)
    sd = np.hypot(policy.stops.answer_sd(sample_sd), values.get("motor_sd", 0))
    return np.maximum(sd, _SMALLEST_SD)
