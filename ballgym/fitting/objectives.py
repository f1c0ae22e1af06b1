"""How far a model is from people's means, for each kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.averaging import Averaging
from ballgym.fitting.families import Policy
from ballgym.fitting.search import Values
from ballgym.parameters import remembering
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.scoring.behaviour import choice_predictions
from ballgym.scoring.places import PaddleLikelihood
from ballgym.scoring.response import Response, effort_of, fit_betas, response_times
from ballgym.scoring.walk import Walk
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask

_PURPOSES = ("tune", "evaluate")


class Objective(ABC):
    """It fits with one set of random numbers, and predicts with another that is larger."""

    known: Bools
    _fitting: Callable[[Model], Any]

    def simulate(self, model: Model) -> Floats:
        """All that `residuals` needs to know of a model, with a column for each stimulus."""
        return np.array(self._fitting(model))

    def restrict(self, known: Bools) -> None:
        """From now on, use only the responses to these stimuli."""
        self.known = known

    @abstractmethod
    def residuals(self, policy: Policy, simulated: Floats, response: Response) -> Floats:
        """The errors, whose squares a fit minimises."""

    @abstractmethod
    def bic(self, squares: float, parameters: int) -> float: ...

    @abstractmethod
    def predict(self, policy: Policy, model: Model, response: Response) -> pd.DataFrame:
        """A row for every stimulus."""

    def solved_values(self, policy: Policy, model: Model, response: Response) -> Values:
        """The parameters that need no search."""
        return {}


class ChoiceObjective(Objective):
    """The unexplained share of the choices' variance plus that of the RTs'."""

    _ROLLOUTS_IN_ALL, _ROLLOUTS = (60_000, 500_000), (200, 20_000)

    def __init__(self, people: People, task: ChoiceTask, seed: int) -> None:  # type: ignore[type-arg]
        self._people, self._task, stimuli = people, task, people.stimuli
        self._counts, self._shares = people.means[["count", task.share_column]].to_numpy(float).T
        self._bounces, groups = stimuli.true_bounces, stimuli.group_index.max() + 1
        self._fitting, self._predicting = (
            remembering(task.vote_chances(stimuli, Stream(seed, purpose), int(rollouts)))
            for purpose, total in zip(_PURPOSES, self._ROLLOUTS_IN_ALL, strict=True)
            for rollouts in [np.clip(total // groups, *self._ROLLOUTS)]
        )

    def restrict(self, known: Bools) -> None:
        super().restrict(known)
        counts, self._rt_ms = self._counts[known], self._people.times_within(known)[known]
        self._timed = bool(np.isfinite(self._rt_ms).all() and np.ptp(self._rt_ms) > 0)
        self._theirs = np.array([self._shares[known], self._rt_ms][: 1 + self._timed])
        sds = self._theirs.std(axis=1, keepdims=True)
        self._scale = np.sqrt(counts / counts.mean()) / np.where(sds > 0, sds, 1)

    def residuals(self, policy: Policy, simulated: Floats, response: Response) -> Floats:
        assert isinstance(policy.stops, Walk)
        says_yes, n = policy.stops.means(votes := VoteChances(*simulated))
        ours = [response.chance_of_yes(says_yes, self._bounces)[self.known]]
        if self._timed:
            effort = effort_of(self._task, n, n * votes.bounces, n * votes.duration_s)
            effort = effort.compress(self.known, axis=1)
            ours.append(response_times(self._betas(effort, response), effort))
        errors: Floats = ((ours - self._theirs) * self._scale).ravel()
        return errors

    def bic(self, squares: float, parameters: int) -> float:
        return _least_squares_bic(squares, self._theirs.size, parameters)

    def solved_values(self, policy: Policy, model: Model, response: Response) -> Values:
        if not self._timed:
            return {}
        effort = self._effort(self.predict(policy, model, response))[:, self.known]
        return {"beta_ms": self._betas(effort, response)}

    def predict(self, policy: Policy, model: Model, response: Response) -> pd.DataFrame:
        assert isinstance(policy.stops, Walk)
        means = policy.stops.means(votes := self._predicting(model))
        table = choice_predictions(self._task, self._people.stimuli, *means, votes, response)
        betas = response.betas_in(self._task)
        return table.assign(rt_ms=response_times(betas, self._effort(table)) if betas else np.nan)

    def _effort(self, predictions: pd.DataFrame) -> Floats:
        totals = predictions[["simulations", "bounces", "duration_s"]].to_numpy().T
        return effort_of(self._task, *totals)

    def _betas(self, effort: Floats, response: Response) -> tuple[float, ...]:
        own = response.betas_in(self._task)
        return own or fit_betas(effort, self._rt_ms, self._counts[self.known])


class PlaceObjective(Objective):
    """Takes each stimulus's responses as a Gaussian. Data that are only means fit the means."""

    _ROLLOUTS, _SMALLEST_SD = (500, 10_000), 1.0

    def __init__(self, people: People, task: PlaceTask, seed: int) -> None:  # type: ignore[type-arg]
        self._names, self._likelihood = people.stimuli.stimulus, PaddleLikelihood(people)
        self._has_spread = people.responses is not None
        self._fitting, self._predicting = (
            remembering(task.sample_moments(people.stimuli, Stream(seed, purpose), rollouts))
            for purpose, rollouts in zip(_PURPOSES, self._ROLLOUTS, strict=True)
        )

    def residuals(self, policy: Policy, simulated: Floats, response: Response) -> Floats:
        """Signed roots of the deviance, in a part for the means and one for the SDs.

        Their squares sum to -2 log-likelihood plus a constant, so least squares maximises it.
        """
        people, (mean, sd) = self._likelihood, simulated
        errors: Floats = np.sqrt(people.count) * (mean - people.mean)
        if not self._has_spread:
            return errors[self.known]
        sd = self._paddle_sd(sd, policy, response)
        own_sd = np.maximum(np.sqrt(people.variance), self._SMALLEST_SD)
        deviance = 2 * (people(people.mean, own_sd) - people(people.mean, sd))
        spread = np.sign(sd - own_sd) * np.sqrt(deviance.clip(0))
        return np.concatenate([(errors / sd)[self.known], spread[self.known]])

    def bic(self, squares: float, parameters: int) -> float:
        if self._has_spread:
            return float(squares + parameters * np.log(self._likelihood.count[self.known].sum()))
        return _least_squares_bic(squares, int(self.known.sum()), parameters)

    def predict(self, policy: Policy, model: Model, response: Response) -> pd.DataFrame:
        mean, sd = self._predicting(model)
        sd = self._paddle_sd(sd, policy, response)
        return pd.DataFrame({"stimulus": self._names, "mean_y": mean, "sd_y": sd})

    def _paddle_sd(self, sample_sd: Floats, policy: Policy, response: Response) -> Floats:
        assert isinstance(policy.stops, Averaging)
        return np.maximum(response.paddle_sd(policy.stops.answer_sd(sample_sd)), self._SMALLEST_SD)


def _least_squares_bic(squares: float, count: int, parameters: int) -> float:
    """For `count` normal errors of one unknown variance."""
    return float(count * np.log(max(squares, 1e-12) / count) + parameters * np.log(count))


def objective_for(people: People, seed: int) -> Objective:
    if isinstance(people.task, ChoiceTask):
        return ChoiceObjective(people, people.task, seed)
    assert isinstance(people.task, PlaceTask)
    return PlaceObjective(people, people.task, seed)
