"""Fitting candidates to each stimulus's means, by least squares."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.candidates import REACHES, Averaging, Candidate, Policy, Values
from ballgym.fitting.driver import Fitted, Objective, Precision, best_of, stitch
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import Lattice, minimise
from ballgym.parameters import field_values, parameters_of, remembering
from ballgym.physics.model import Model, ModelFile
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.response.density import fit_mean_times, kept_share
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour, coefficients, work_of
from ballgym.scoring.means import ChoiceScorer, PaddleLikelihood, covariates_of, score_places
from ballgym.scoring.resampling import FOLDS
from ballgym.scoring.score import Score, ranking_measures
from ballgym.tasks.base import ChoiceTask, PlaceTask
from ballgym.tasks.simulation import sample_moments, vote_chances

_PURPOSES = ("tune", "evaluate")
_SKIPPED, _LIKELY, _POLISHED, _FEWEST_POLISHED = 7, 10, 4, 2
_HALF_CHI_SQUARE, _T_OF_SIX_FOLDS = 1.92, 2.571

Residuals = Callable[[Policy, Floats, Values], Floats]
"""A policy's errors, from a model's simulations and the values of the response model."""


@dataclass(frozen=True)
class MeansFit(Fitted):
    """`merit` is minus half the BIC. The `close` ones of the `family` fit about as well."""

    policy: Policy
    response: Response
    close: list[Policy]
    family: list[Policy]


class MeansObjective(Objective[MeansFit]):
    """A subclass says how far predictions are from the means of one kind of answer."""

    method = (
        "Each stimulus's mean responses were fitted by weighted least squares, and the candidate "
        "with the lowest BIC was chosen. Intervals of parameters are from a jackknife over folds."
    )
    _fitting: Callable[[Model], Any]

    def __init__(self, people: People, seed: int) -> None:
        super().__init__(people, seed)
        self._lattice = Lattice(lambda model: np.array(self._fitting(model)))

    @abstractmethod
    def _residuals(self, known: Bools) -> Residuals: ...

    @abstractmethod
    def predict(self, fit: MeansFit) -> pd.DataFrame:
        """A row for every stimulus, from rollouts that the search never used."""

    @abstractmethod
    def _score(self, tables: Sequence[pd.DataFrame], response: Response) -> Score: ...

    def _merit(self, squares: Any, errors: int, parameters: int, known: Bools) -> Any:
        """For normal errors of one unknown variance."""
        deviance = errors * np.log(np.maximum(squares, 1e-12) / errors)
        return -(deviance + parameters * np.log(errors)) / 2

    def _response(self, fit: MeansFit, known: Bools) -> Response:
        """With the parameters that need no search."""
        return fit.response

    def fit(self, candidate: Candidate, known: Bools, pilot: MeansFit | None) -> MeansFit:
        """Try every policy from a few starting points, then move the parameters of the best."""
        known = known & (self.people.means["count"] > 0).to_numpy()
        residuals, starts = self._residuals(known), candidate.starts()
        misfits = partial(self._misfits, residuals, candidate)
        polish = partial(self._polish, residuals, candidate)
        policies = every = self.policies(candidate, pilot)
        if pilot:  # Its values and a few others show which policies stand no chance.
            starts.append({name: pilot.values.get(name, own) for name, own in starts[0].items()})
            tried = np.min([misfits(every, values) for values in starts[::-_SKIPPED]], axis=0)
            policies = [every[each] for each in np.argsort(tried)[:_LIKELY]]
        table = np.array([misfits(policies, values) for values in starts])
        order = np.argsort(table.min(axis=0), kind="stable")[:_POLISHED]
        tries = [(policies[each], starts[table[:, each].argmin()]) for each in order]
        # A lone policy is polished from several starts.
        tries += [(tries[0][0], starts[each]) for each in np.argsort(table[:, order[0]])[1:]]
        polished = (polish(*each) for each in tries[: max(len(order), _FEWEST_POLISHED)])
        least, policy, values = min(polished, key=lambda each: each[0])

        # The parameters have moved, so another policy may now be better.
        near = partial(candidate.family.near, settings=self.settings.replace(model=candidate.model))
        for reach in (0, *REACHES, 0):
            others = near(policy, reach, fixed=candidate.fixed) if reach else every
            if others and (now := misfits(others, values)).min() < least * (1 - 1e-6):
                least, policy, values = polish(others[now.argmin()], values)
        least, policy, values = polish(policy, values, exact=True)

        count = len(candidate.free) + len(set(candidate.family.parameters) - set(candidate.fixed))
        errors = len(residuals(policy, self._simulate(candidate, values), values))
        merit = partial(self._merit, errors=errors, parameters=count, known=known)
        own, *merits = merit(misfits([policy, *every], values))
        close = [p for p, each in zip(every, merits, strict=True) if each > own - _HALF_CHI_SQUARE]
        response = candidate.response_at(values)
        fit = MeansFit(candidate, values, merit(least), policy, response, [policy, *close], every)
        return replace(fit, response=self._response(fit, known))

    def measures(self, by_fold: Sequence[MeansFit]) -> Measures:
        statistics = self._score([*map(self.predict, by_fold)], Response()).statistics
        return {name: statistics[name] for name in ranking_measures(self.people.task)}

    def references(self, held_out: Score) -> dict[str, Measures]:
        names, references = ranking_measures(self.people.task), {}
        for source, table in self.people.published.items():
            statistics = self._score([table] * FOLDS, Response()).statistics
            references[source] = {name: statistics[name] for name in names}
        cell_means = {name: held_out.statistics.get(f"{name}_cell_means") for name in names}
        found = {name: x for name, x in cell_means.items() if x and np.isfinite(x.value)}
        return references | ({"the table of cell means": found} if found else {})

    def result(
        self, fits: Mapping[str, MeansFit], by_fold: Sequence[Mapping[str, MeansFit]]
    ) -> Fit:
        fit, reaches = best_of(fits), []
        for each in fit.candidate.free:  # A jackknife over the folds.
            units = [each.unit(own[fit.candidate.name].values[each.name]) for own in by_fold]
            reaches.append(_T_OF_SIX_FOLDS * np.sqrt((FOLDS - 1) * np.var(units)))
        return Fit(
            fit.candidate.name,
            self.parameters(fit),
            *Precision.of(fit, reaches, [fit.policy], fit.close, fit.family),
            self.file(fit),
            self._score([self.predict(best_of(each)) for each in by_fold], fit.response),
            fit.policy.name,
        )

    def file(self, fit: MeansFit) -> ModelFile:
        policy = fit.policy.table(self.settings.replace(model=fit.model))
        return ModelFile(fit.model, policy, fit.response.to_table(), task=self.people.task.name)

    def parameters(self, fit: MeansFit) -> Values:
        """What was fitted or fixed, and a built-in rule's thresholds."""
        thresholds = {n: x for n, x in self.file(fit).policy.items() if n.startswith("threshold_")}
        betas = {"beta_ms": fit.response.beta_ms} if fit.response.beta_ms else {}
        return fit.values | betas | dict(fit.response.effects) | thresholds | fit.policy.values

    def _misfits(
        self, residuals: Residuals, candidate: Candidate, policies: Sequence[Policy], values: Values
    ) -> Floats:
        simulated = self._simulate(candidate, values)
        return np.array([(residuals(each, simulated, values) ** 2).sum() for each in policies])

    def _polish(
        self,
        residuals: Residuals,
        candidate: Candidate,
        policy: Policy,
        start: Values,
        exact: bool = False,
    ) -> tuple[float, Policy, Values]:
        def errors(values: Values) -> Floats:
            return residuals(policy, self._simulate(candidate, values, exact), values)

        rough = [each.name for each in parameters_of(candidate.model) if exact]
        values, least = minimise(errors, candidate.free, start, rough)
        return least, policy, values

    def _simulate(self, candidate: Candidate, values: Values, exact: bool = False) -> Floats:
        """A column for each stimulus. Only a fit's last moves pay for simulations of their own."""
        model = candidate.model_at(values)
        if exact:
            return np.array(self._fitting(model))
        own = field_values(model)
        return self._lattice.at(model, [p for p in candidate.free if p.name in own and not p.whole])


class ChoiceMeans(MeansObjective):
    """The misfit is the unexplained share of the choices' variance plus that of the RTs'."""

    _ROLLOUTS_IN_ALL, _ROLLOUTS = (60_000, 500_000), (200, 20_000)
    _STEPS_IN_A_SEARCH = 2

    def __init__(self, people: People, task: ChoiceTask[Any], seed: int) -> None:
        super().__init__(people, seed)
        self._task, stimuli, groups = task, people.stimuli, people.stimuli.group_index.max() + 1
        self._counts, self._shares = (
            people.means[["count", task.answer.mean_column]].to_numpy(float).T
        )
        self._scorer, self._covariates = (
            ChoiceScorer(people, task, seed),
            covariates_of(people, task),
        )
        self._fitting, self._predicting = (
            remembering(vote_chances(task, stimuli, Stream(seed, purpose), int(rollouts)))
            for purpose, total in zip(_PURPOSES, self._ROLLOUTS_IN_ALL, strict=True)
            for rollouts in [np.clip(total // groups, *self._ROLLOUTS)]
        )

    def _residuals(self, known: Bools) -> Residuals:
        rt_ms, counts = self.people.times_within(known)[known], self._counts[known]
        timed = bool(np.isfinite(rt_ms).all() and np.ptp(rt_ms) > 0)
        theirs = np.array([self._shares[known], rt_ms][: 1 + timed])
        sds = theirs.std(axis=1, keepdims=True)
        scale = np.sqrt(counts / counts.mean()) / np.where(sds > 0, sds, 1)
        bounces, covariates = self.people.stimuli.true_bounces[known], self._covariates[known]

        rows = np.flatnonzero(known)

        def residuals(policy: Policy, simulated: Floats, values: Values) -> Floats:
            votes = VoteChances(*simulated)
            says_yes, by_count = policy.walk.means(votes, rows)
            kept = kept_share(values.get("lapse", 0), values.get("lapse_per_bounce", 0), bounces)
            ours = [0.5 + kept * (says_yes - 0.5)]
            if timed:
                work = [getattr(votes, name)[known] for name in self._task.timed_by]
                terms = by_count, np.transpose(work), covariates
                held = values.get("beta_ms")
                ours.append(fit_mean_times(*terms, rt_ms, counts, self._STEPS_IN_A_SEARCH, held)[2])
            errors: Floats = ((ours - theirs) * scale).ravel()
            return errors

        return residuals

    def _response(self, fit: MeansFit, known: Bools) -> Response:
        rt_ms, votes = self.people.times_within(known), self._predicting(fit.model)
        if fit.response.beta_ms or np.isnan(rt_ms).all():
            return fit.response
        work = work_of(self._task, self.people.stimuli, votes)[:, : coefficients(self._task) - 2]
        terms = fit.policy.walk.means(votes)[1], work, self._covariates
        betas, effects, _ = fit_mean_times(*terms, rt_ms, self._counts)
        named = zip(self.people.stimuli.time_covariates(), effects.tolist(), strict=True)
        return replace(fit.response, beta_ms=tuple(betas), effects={n: x for n, x in named if x})

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        votes = self._predicting(fit.model)
        own = [fit.policy.walk.chances(votes)], votes, fit.response
        table = ChoiceBehaviour(self._task, self.people.stimuli, *own).predictions()
        return table if fit.response.beta_ms else table.assign(rt_ms=np.nan)

    def _score(self, tables: Sequence[pd.DataFrame], response: Response) -> Score:
        times = np.array([table["rt_ms"] for table in tables])
        return self._scorer.of_predictions(stitch(tables, self.folds), times, response.beta_ms)


class PlaceMeans(MeansObjective):
    """Takes each stimulus's responses as a Gaussian. Data that are only means fit the means."""

    _ROLLOUTS, _SMALLEST_SD = (500, 10_000), 1.0

    def __init__(self, people: People, task: PlaceTask[Any], seed: int) -> None:
        super().__init__(people, seed)
        self._likelihood = PaddleLikelihood(people)
        self._fitting, self._predicting = (
            remembering(sample_moments(task, people.stimuli, Stream(seed, purpose), rollouts))
            for purpose, rollouts in zip(_PURPOSES, self._ROLLOUTS, strict=True)
        )

    def _residuals(self, known: Bools) -> Residuals:
        """Signed roots of the deviance, in a part for the means and one for the SDs.

        Their squares sum to -2 log-likelihood plus a constant, so least squares maximises it.
        """
        people = self._likelihood
        own_sd = np.maximum(np.sqrt(people.variance), self._SMALLEST_SD)

        def residuals(policy: Policy, simulated: Floats, values: Values) -> Floats:
            errors: Floats = np.sqrt(people.count) * (simulated[0] - people.mean)
            if self.people.responses is None:
                return errors[known]
            sd = self._paddle_sd(simulated[1], policy, Response(motor_sd=values.get("motor_sd", 0)))
            deviance = 2 * (people(people.mean, own_sd) - people(people.mean, sd))
            spread = np.sign(sd - own_sd) * np.sqrt(deviance.clip(0))
            return np.concatenate([(errors / sd)[known], spread[known]])

        return residuals

    def _merit(self, squares: Any, errors: int, parameters: int, known: Bools) -> Any:
        if self.people.responses is None:
            return super()._merit(squares, errors, parameters, known)
        return -(squares + parameters * np.log(self._likelihood.count[known].sum())) / 2

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        mean, sd = self._predicting(fit.model)
        sd = self._paddle_sd(sd, fit.policy, fit.response)
        return pd.DataFrame({"stimulus": self.people.stimuli.stimulus, "mean_y": mean, "sd_y": sd})

    def _score(self, tables: Sequence[pd.DataFrame], response: Response) -> Score:
        return score_places(self.people, stitch(tables, self.folds), self.seed)

    def _paddle_sd(self, sample_sd: Floats, policy: Policy, response: Response) -> Floats:
        assert isinstance(policy.stops, Averaging)
        return np.maximum(response.paddle_sd(policy.stops.answer_sd(sample_sd)), self._SMALLEST_SD)


def means_objective(people: People, seed: int) -> MeansObjective:
    task: Any = people.task
    return (ChoiceMeans if task.answer.by_votes else PlaceMeans)(people, task, seed)
