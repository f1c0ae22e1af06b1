"""Fitting candidates to each stimulus's means, by least squares."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.driver import Fitted, Objective, Rollouts, best_of
from ballgym.fitting.families import REFINING_RADII
from ballgym.fitting.intervals import ParameterIntervals
from ballgym.fitting.lattice import Lattice
from ballgym.fitting.least_squares import minimise
from ballgym.fitting.policies import Policy, Values
from ballgym.fitting.residuals import ChoiceResiduals, PlaceResiduals, Residuals, paddle_sd
from ballgym.fitting.result import Fit, Measures
from ballgym.parameters import field_values, parameters_of
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream
from ballgym.response.mean_times import MeanTimeRegression
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour, timed_work
from ballgym.scoring.means import covariates_of
from ballgym.scoring.places import score_places
from ballgym.scoring.resampling import FOLDS, stitch
from ballgym.scoring.score import Score
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.model_file import ModelFile
from ballgym.tasks.simulation import sample_moments

_SCREENING_STRIDE = 7
_POLICIES_SCREENED_IN = 10
_MOST_POLISHED = 4
_CHI_SQUARE = 3.84  # The 95% point, with one degree of freedom.
_T_OF_SIX_FOLDS = 2.571  # The 97.5% point of Student's t, with five degrees of freedom.


@dataclass(frozen=True)
class MeansFit(Fitted):
    """A candidate, fitted to means.

    Attributes:
        bic: The Bayesian information criterion.
        family: All of the family's policies.
    """

    bic: float
    policy: Policy
    response: Response
    family: list[Policy]

    @property
    def merit(self) -> float:
        return -self.bic / 2


class _Point(NamedTuple):
    """A policy, the other parameters' values, and the sum of their squared residuals."""

    policy: Policy
    values: Values
    squares: float


@dataclass(frozen=True)
class _Problem:
    """One candidate's least-squares problem, on some of the stimuli.

    Only a search's last moves are `exact`, and pay for simulations of their own. The others use
    the lattice.
    """

    candidate: Candidate
    residuals: Residuals
    lattice: Lattice
    simulate: Callable[[Model], Any]

    def simulations(self, values: Values, exact: bool = False) -> Floats:
        """Return the summary of the model's simulations, as [measure, stimulus]."""
        model = self.candidate.model_at(values)
        if exact:
            return np.array(self.simulate(model))
        fields = field_values(model)
        axes = [free for free in self.candidate.free if free.name in fields and not free.whole]
        return self.lattice.at(model, axes)

    def squares(self, policies: Sequence[Policy], values: Values) -> Floats:
        """Return each policy's sum of squared residuals at these values."""
        by_policy = self.residuals.of(policies, self.simulations(values), values)
        return np.array([errors @ errors for errors in by_policy])

    def errors(self, policy: Policy, values: Values, exact: bool = False) -> Floats:
        """Return one policy's residuals at these values."""
        return next(self.residuals.of([policy], self.simulations(values, exact), values))

    def polish(self, policy: Policy, start: Values, exact: bool = False) -> _Point:
        """Return the best values for one policy, by a local search from `start`."""
        errors = partial(self.errors, policy, exact=exact)
        of_model = [parameter.name for parameter in parameters_of(self.candidate.model)]
        minimum = minimise(errors, self.candidate.free, start, rough=of_model if exact else [])
        return _Point(policy, minimum.values, minimum.squares)

    def screen(self, policies: Sequence[Policy], starts: Sequence[Values]) -> list[Policy]:
        """Return the policies that do best at a few starts: the last, the pilot's, and some others.

        Trying only these at every start saves about a third of a fit's time.
        """
        a_few = starts[::-_SCREENING_STRIDE]
        least = np.min([self.squares(policies, values) for values in a_few], axis=0)
        return [policies[index] for index in np.argsort(least)[:_POLICIES_SCREENED_IN]]

    def multistart(self, policies: Sequence[Policy], starts: Sequence[Values]) -> _Point:
        """Try every policy at every start, polish the most promising, and return the best."""
        squares = np.array([self.squares(policies, values) for values in starts])  # [start, policy]
        points = []
        for index in np.argsort(squares.min(axis=0), kind="stable")[:_MOST_POLISHED]:
            points.append(self.polish(policies[index], starts[int(squares[:, index].argmin())]))
        if len(policies) == 1 and len(starts) > 1:  # A lone policy gets its second-best start too.
            points.append(self.polish(policies[0], starts[np.argsort(squares[:, 0])[1]]))
        return min(points, key=lambda point: point.squares)

    def try_others(self, best: _Point, policies: Sequence[Policy]) -> _Point:
        """Return `best`, or the one of these policies that beats it at its own values, polished."""
        if not policies:
            return best
        squares = self.squares(policies, best.values)
        if squares.min() < best.squares * (1 - 1e-6):
            return self.polish(policies[int(squares.argmin())], best.values)
        return best


class MeansObjective(Objective[MeansFit]):
    """A subclass says how far predictions are from the means of one kind of answer."""

    method = (
        "Each stimulus's mean responses were fitted by weighted least squares, and the candidate "
        "with the lowest BIC was chosen. Intervals of parameters are from a jackknife over folds."
    )

    def __init__(self, people: People, seed: int) -> None:
        super().__init__(people, seed, self._rollouts(people))
        self._lattice = Lattice(lambda model: np.array(self.searching(model)))

    @abstractmethod
    def _rollouts(self, people: People) -> Rollouts:
        """Return how many simulations each stimulus gets."""

    @abstractmethod
    def _residuals(self, known: Bools) -> Residuals:
        """Return what measures the errors on the `known` stimuli."""

    def _bic(self, squares: Any, errors: int, parameters: int, known: Bools) -> Any:
        """Return the BIC of a sum of `errors` squared normal errors of one unknown variance."""
        deviance = errors * np.log(np.maximum(squares, 1e-12) / errors)
        return deviance + parameters * np.log(errors)

    def _response(self, fit: MeansFit, known: Bools) -> Response:
        """Return the fit's response model, with the parameters that need no search."""
        return fit.response

    def fit(self, candidate: Candidate, known: Bools, pilot: MeansFit | None) -> MeansFit:
        """Try the policies from a few starting points, then move the parameters of the best."""
        known = self._with_responses(known)
        problem = self._problem(candidate, known)
        family = self.policies(candidate, pilot)
        best = self._search(problem, family, pilot)

        of_rule = set(candidate.family.parameters) - set(candidate.fixed)
        parameters = len(candidate.free) + len(of_rule)
        errors = len(problem.errors(best.policy, best.values))
        fit = MeansFit(
            candidate,
            best.values,
            bic=self._bic(best.squares, errors, parameters, known),
            policy=best.policy,
            response=candidate.response_at(best.values),
            family=family,
        )
        return replace(fit, response=self._response(fit, known))

    def _with_responses(self, known: Bools) -> Bools:
        has_responses: Bools = (self.people.means["count"] > 0).to_numpy()
        return known & has_responses

    def _problem(self, candidate: Candidate, known: Bools) -> _Problem:
        return _Problem(candidate, self._residuals(known), self._lattice, self.searching)

    def _plausible(self, fit: MeansFit) -> list[Policy]:
        """Return the policies that a likelihood-ratio test cannot tell from a fit's own."""
        known = self._with_responses(np.ones(len(self.folds), bool))
        problem = self._problem(fit.candidate, known)
        policies = [fit.policy, *fit.family]
        errors = len(problem.errors(fit.policy, fit.values))
        deviances = self._bic(problem.squares(policies, fit.values), errors, 0, known)
        return list(compress(policies, deviances - deviances[0] < _CHI_SQUARE))

    def _search(self, problem: _Problem, family: list[Policy], pilot: MeansFit | None) -> _Point:
        candidate = problem.candidate
        starts = candidate.starts()
        policies = family
        if pilot:
            starts.append(
                {name: pilot.values.get(name, usual) for name, usual in starts[0].items()}
            )
            policies = problem.screen(family, starts)
        first = problem.multistart(policies, starts)

        # Whenever the parameters have moved, another policy may have become better.
        best = problem.try_others(first, family)
        settings = self.settings.replace(model=candidate.model)
        for radius in REFINING_RADII:
            nearby = candidate.family.near(best.policy, radius, settings, candidate.fixed)
            best = problem.try_others(best, nearby)
        if best is not first:
            best = problem.try_others(best, family)
        return problem.polish(best.policy, best.values, exact=True)

    def references(self, held_out: Score) -> dict[str, Measures]:
        references = {
            name: self.score([table]).ranking for name, table in self.people.published.items()
        }
        cell_means = {}
        for name in held_out.ranking:
            statistic = held_out.statistics.get(f"{name}_cell_means")
            if statistic and np.isfinite(statistic.value):
                cell_means[name] = statistic
        if cell_means:
            references["the table of cell means"] = cell_means
        return references

    def result(
        self, fits: Mapping[str, MeansFit], by_fold: Sequence[Mapping[str, MeansFit]]
    ) -> Fit:
        fit = best_of(fits)
        candidate = fit.candidate
        half_widths = []
        for parameter in candidate.free:
            values = [fold[candidate.name].values[parameter.name] for fold in by_fold]
            jackknife_variance = (FOLDS - 1) * np.var([parameter.unit(value) for value in values])
            half_widths.append(_T_OF_SIX_FOLDS * np.sqrt(jackknife_variance))
        found = ParameterIntervals()
        found.add_searched(fit, half_widths)
        found.add_rule(candidate.family.parameters, [fit.policy], self._plausible(fit), fit.family)
        predictions = [self.predict(best_of(fold)) for fold in by_fold]
        return Fit(
            chosen=candidate.name,
            parameters=self.parameters(fit),
            intervals=found.intervals,
            not_identified=found.not_identified,
            at_limits=found.at_limits,
            file=self.file(fit),
            held_out=self.score(predictions, fit.response.beta_ms),
            policy=fit.policy.name,
        )

    def file(self, fit: MeansFit) -> ModelFile:
        """Return a fit as a model file."""
        policy = fit.policy.table(self.settings.replace(model=fit.model))
        return ModelFile(fit.model, policy, fit.response.to_table(), task=self.task.name)

    def parameters(self, fit: MeansFit) -> Values:
        """Return what was fitted or fixed, and a built-in rule's thresholds."""
        parameters = dict(fit.values)
        if fit.response.beta_ms:
            parameters["beta_ms"] = fit.response.beta_ms
        parameters |= fit.response.effects
        for name, value in self.file(fit).policy.items():
            if name.startswith("threshold_"):
                parameters[name] = value
        return parameters | fit.policy.values


class ChoiceMeans(MeansObjective):
    """The misfit is the unexplained share of the choices' variance plus that of the RTs'."""

    def _rollouts(self, people: People) -> Rollouts:
        return Rollouts(60_000, 500_000).shared_out(people, fewest=200, most=20_000)

    def _residuals(self, known: Bools) -> Residuals:
        return ChoiceResiduals(self.people, known)

    def _response(self, fit: MeansFit, known: Bools) -> Response:
        rt_ms = self.people.times_within(known)
        if fit.response.beta_ms or np.isnan(rt_ms).all():
            return fit.response
        votes = self.predicting(fit.model)
        _, by_count = fit.policy.walk.means(votes)
        counts = self.people.means["count"].to_numpy()
        covariates = covariates_of(self.people)
        work = timed_work(self.task, votes)
        times = MeanTimeRegression(work, covariates, rt_ms, counts).fit(by_count)
        named = zip(self.people.stimuli.time_covariates(), times.effects.tolist(), strict=True)
        effects = {name: effect for name, effect in named if effect}
        return replace(fit.response, beta_ms=tuple(times.beta_ms), effects=effects)

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        votes = self.predicting(fit.model)
        chances = [fit.policy.walk.chances(votes)]
        behaviour = ChoiceBehaviour(self.task, self.people.stimuli, chances, votes, fit.response)
        table = behaviour.predictions()
        return table if fit.response.beta_ms else table.assign(rt_ms=np.nan)


class PlaceMeans(MeansObjective):
    """Each stimulus's responses are taken as normal. Of data that are only means, it fits those."""

    def _rollouts(self, people: People) -> Rollouts:
        return Rollouts(searching=500, predicting=10_000)

    def _simulator(self, stream: Stream, rollouts: int) -> Callable[[Model], Any]:
        return sample_moments(self.task, self.people.stimuli, stream, rollouts)

    def _residuals(self, known: Bools) -> Residuals:
        return PlaceResiduals(self.people, known)

    def _bic(self, squares: Any, errors: int, parameters: int, known: Bools) -> Any:
        if self.people.responses is None:
            return super()._bic(squares, errors, parameters, known)
        return squares + parameters * np.log(self.people.means["count"][known].sum())

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        mean, sample_sd = self.predicting(fit.model)
        sd = paddle_sd(sample_sd, fit.policy, fit.values)
        return pd.DataFrame({"stimulus": self.people.stimuli.stimulus, "mean_y": mean, "sd_y": sd})

    def score(
        self, tables: Sequence[pd.DataFrame], beta_ms: Sequence[float] | None = None
    ) -> Score:
        return score_places(self.people, stitch(tables, self.folds), self.seed)


_OBJECTIVES: dict[type, Callable[[People, int], MeansObjective]] = {
    ChoiceAnswer: ChoiceMeans,
    PlaceAnswer: PlaceMeans,
}


def means_objective(people: People, seed: int) -> MeansObjective:
    """Return the objective that fits the means of these people's kind of answer."""
    return _OBJECTIVES[type(people.task.answer)](people, seed)
