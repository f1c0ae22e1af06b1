"""Fitting candidates to each stimulus's means, by least squares."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.candidates import REACHES, Averaging, Candidate, Policy, Values
from ballgym.fitting.driver import Fitted, Objective, Precision, best_of, shared_out
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import Lattice, minimise
from ballgym.parameters import field_values, parameters_of
from ballgym.physics.model import ModelFile
from ballgym.physics.samples import VoteChances
from ballgym.response.density import fit_mean_times, kept_share
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.scoring.means import PaddleLikelihood, covariates_of
from ballgym.scoring.resampling import FOLDS
from ballgym.scoring.score import Score

_SKIPPED, _LIKELY, _POLISHED, _FEWEST_POLISHED = 7, 10, 4, 2
_STEPS_IN_A_SEARCH, _SMALLEST_SD = 2, 1.0
_ROLLOUTS_IN_ALL, _ROLLOUTS, _PLACE_ROLLOUTS = (60_000, 500_000), (200, 20_000), (500, 10_000)
_HALF_CHI_SQUARE, _T_OF_SIX_FOLDS = 1.92, 2.571

Residuals = Callable[[Policy, Floats, Values], Floats]
"""A policy's errors, from a model's simulations and the values of the response model."""


@dataclass(frozen=True)
class MeansFit(Fitted):
    """`merit` is minus half the BIC. The `plausible` policies fit about as well."""

    policy: Policy
    response: Response
    plausible: list[Policy]
    family: list[Policy]


class MeansObjective(Objective[MeansFit]):
    """A subclass says how far predictions are from the means of one kind of answer."""

    method = (
        "Each stimulus's mean responses were fitted by weighted least squares, and the candidate "
        "with the lowest BIC was chosen. Intervals of parameters are from a jackknife over folds."
    )

    def __init__(self, people: People, seed: int, rollouts: Sequence[int]) -> None:
        super().__init__(people, seed, rollouts)
        self._lattice = Lattice(lambda model: np.array(self.searching(model)))

    @abstractmethod
    def _residuals(self, known: Bools) -> Residuals: ...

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
        plausible = [policy, *compress(every, np.greater(merits, own - _HALF_CHI_SQUARE))]
        response = candidate.response_at(values)
        fit = MeansFit(candidate, values, merit(least), policy, response, plausible, every)
        return replace(fit, response=self._response(fit, known))

    def references(self, held_out: Score) -> dict[str, Measures]:
        others = {name: self.score([each]).ranking for name, each in self.people.published.items()}
        cell_means = {n: held_out.statistics.get(f"{n}_cell_means") for n in held_out.ranking}
        found = {name: x for name, x in cell_means.items() if x and np.isfinite(x.value)}
        return others | ({"the table of cell means": found} if found else {})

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
            *Precision.of(fit, reaches, [fit.policy], fit.plausible, fit.family),
            self.file(fit),
            self.score([self.predict(best_of(each)) for each in by_fold], fit.response.beta_ms),
            fit.policy.name,
        )

    def file(self, fit: MeansFit) -> ModelFile:
        policy = fit.policy.table(self.settings.replace(model=fit.model))
        return ModelFile(fit.model, policy, fit.response.to_table(), task=self.task.name)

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
            return np.array(self.searching(model))
        own = field_values(model)
        return self._lattice.at(model, [p for p in candidate.free if p.name in own and not p.whole])


class ChoiceMeans(MeansObjective):
    """The misfit is the unexplained share of the choices' variance plus that of the RTs'."""

    def _residuals(self, known: Bools) -> Residuals:
        columns = ["count", self.task.answer.mean_column]
        counts, shares = self.people.means[columns].to_numpy(float)[known].T
        rt_ms = self.people.times_within(known)[known]
        timed = bool(np.isfinite(rt_ms).all() and np.ptp(rt_ms) > 0)
        theirs = np.array([shares, rt_ms][: 1 + timed])
        sds = theirs.std(axis=1, keepdims=True)
        scale = np.sqrt(counts / counts.mean()) / np.where(sds > 0, sds, 1)
        rows, covariates = np.flatnonzero(known), covariates_of(self.people)[known]
        bounces = self.people.stimuli.true_bounces[known]

        def residuals(policy: Policy, simulated: Floats, values: Values) -> Floats:
            votes = VoteChances(*simulated)
            says_yes, by_count = policy.walk.means(votes, rows)
            kept = kept_share(values.get("lapse", 0), values.get("lapse_per_bounce", 0), bounces)
            ours = [0.5 + kept * (says_yes - 0.5)]
            if timed:
                work = [getattr(votes, name)[known] for name in self.task.timed_by]
                terms = by_count, np.transpose(work), covariates
                held = values.get("beta_ms")
                ours.append(fit_mean_times(*terms, rt_ms, counts, _STEPS_IN_A_SEARCH, held)[2])
            return np.ravel((ours - theirs) * scale)

        return residuals

    def _response(self, fit: MeansFit, known: Bools) -> Response:
        rt_ms, votes = self.people.times_within(known), self.predicting(fit.model)
        if fit.response.beta_ms or np.isnan(rt_ms).all():
            return fit.response
        work = np.transpose([getattr(votes, name) for name in self.task.timed_by])
        terms = fit.policy.walk.means(votes)[1], work, covariates_of(self.people)
        betas, effects, _ = fit_mean_times(*terms, rt_ms, self.people.means["count"].to_numpy())
        named = zip(self.people.stimuli.time_covariates(), effects.tolist(), strict=True)
        return replace(fit.response, beta_ms=tuple(betas), effects={n: x for n, x in named if x})

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        votes = self.predicting(fit.model)
        own = [fit.policy.walk.chances(votes)], votes, fit.response
        table = ChoiceBehaviour(self.task, self.people.stimuli, *own).predictions()
        return table if fit.response.beta_ms else table.assign(rt_ms=np.nan)


class PlaceMeans(MeansObjective):
    """Takes each stimulus's responses as a Gaussian. Data that are only means fit the means."""

    def _residuals(self, known: Bools) -> Residuals:
        """Signed roots of the deviance, in a part for the means and one for the SDs.

        Their squares sum to -2 log-likelihood plus a constant, so least squares maximises it.
        """
        people = PaddleLikelihood(self.people)
        own_sd = np.maximum(np.sqrt(people.variance), _SMALLEST_SD)

        def residuals(policy: Policy, simulated: Floats, values: Values) -> Floats:
            errors: Floats = np.sqrt(people.count) * (simulated[0] - people.mean)
            if self.people.responses is None:
                return errors[known]
            sd = _paddle_sd(simulated[1], policy, values)
            deviance = 2 * (people(people.mean, own_sd) - people(people.mean, sd))
            spread = np.sign(sd - own_sd) * np.sqrt(deviance.clip(0))
            return np.concatenate([(errors / sd)[known], spread[known]])

        return residuals

    def _merit(self, squares: Any, errors: int, parameters: int, known: Bools) -> Any:
        if self.people.responses is None:
            return super()._merit(squares, errors, parameters, known)
        return -(squares + parameters * np.log(self.people.means["count"][known].sum())) / 2

    def predict(self, fit: MeansFit) -> pd.DataFrame:
        mean, sd = self.predicting(fit.model)
        sd = _paddle_sd(sd, fit.policy, fit.values)
        return pd.DataFrame({"stimulus": self.people.stimuli.stimulus, "mean_y": mean, "sd_y": sd})


def _paddle_sd(sample_sd: Floats, policy: Policy, values: Values) -> Floats:
    assert isinstance(policy.stops, Averaging)
    sd = np.hypot(policy.stops.answer_sd(sample_sd), values.get("motor_sd", 0))
    return np.maximum(sd, _SMALLEST_SD)


def means_objective(people: People, seed: int) -> MeansObjective:
    if people.task.answer.by_votes:
        return ChoiceMeans(people, seed, shared_out(people, _ROLLOUTS_IN_ALL, *_ROLLOUTS))
    return PlaceMeans(people, seed, _PLACE_ROLLOUTS)
