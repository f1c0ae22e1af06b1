"""What timed choices say of the parameters, the people and the conditions, as a fit reports it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.envs.settings import Settings
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.components import OVERALL, Component
from ballgym.fitting.confounds import confounds
from ballgym.fitting.intervals import ParameterIntervals
from ballgym.fitting.measures import NOISE, NOTHING, RULE, SIMULATIONS
from ballgym.fitting.mixture import TAIL, Mixture, central_interval
from ballgym.fitting.participants import participant_rows
from ballgym.fitting.policies import Policy, Values
from ballgym.fitting.result import Fit
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.model import Response
from ballgym.results import Z_95
from ballgym.scoring.behaviour import coefficients
from ballgym.scoring.score import Score
from ballgym.scoring.timed import TimedChoices
from ballgym.tasks.model_file import ModelFile

_ALWAYS_LISTED = (NOTHING, RULE, "simulation_ms", "base_ms")
_LEAST_LISTED = 0.002
_LEAST_SHARE_FOLLOWED = 0.05
_LEAST_RELIABILITY = 1 / 3
# The widest interval that still says something: a factor of 20, a share of 0.3, an effect of 1.
_WIDEST_IDENTIFIED = {"log": math.log(20), "logit": 0.3, "linear": 1.0}


class Posterior:
    """The mixture of some components, in tables.

    Attributes:
        best: The likeliest component of the chosen candidate. Single values are its values.
    """

    def __init__(
        self, components: Sequence[Component], timed: TimedChoices, chosen: Candidate | None = None
    ) -> None:
        self._timed = timed
        self._trials = timed.trials
        self._settings = Settings.of(timed.task, trials=timed.people.stimuli)
        self._mixture = Mixture(components, timed.trials, timed.seed)

        weights = self._mixture.weights
        chosen = chosen or components[int(weights.argmax())].fit.candidate
        ranked = [
            index for index in np.argsort(-weights) if components[index].fit.candidate is chosen
        ]
        self.best = components[ranked[0]]
        cumulative = np.cumsum(weights[ranked]) / weights[ranked].sum()
        credible = ranked[: 1 + np.searchsorted(cumulative, 1 - 2 * TAIL)]
        self._credible_centres = [components[index].fit.hypothesis.centre for index in credible]

    def rules(self) -> dict[str, float]:
        """Return the probability of each candidate that has any."""
        probabilities: dict[str, float] = {}
        for component, weight in zip(self._mixture.components, self._mixture.weights, strict=True):
            name = component.fit.candidate.name
            probabilities[name] = probabilities.get(name, 0) + float(weight)
        return probabilities

    def interval(self, name: str) -> tuple[float, float]:
        """Return the 95% interval of one of the group's values, over all conditions."""
        return central_interval(self._draws(name, OVERALL))

    def explanations(self) -> pd.DataFrame:
        """Return the probability of each set of differences, with the likeliest first."""
        probabilities = self._mixture.explanations
        names = probabilities.index[probabilities >= _LEAST_LISTED].union(list(_ALWAYS_LISTED))
        if NOISE in self.best.may_differ:
            names = names.union([NOISE])
        listed = probabilities.reindex(names, fill_value=0).sort_values(ascending=False)
        listed["something else"] = max(1 - listed.sum(), 0)
        return listed.rename_axis("differs").reset_index(name="probability")

    def contrasts(self, reference: str | None = None) -> pd.DataFrame:
        """Return each measure's difference in each pair of conditions, from the reference on."""
        names = self._trials.conditions
        order = sorted(range(len(names)), key=lambda condition: names[condition] != reference)
        rows = []
        for measure in self._measures:
            for first, second in combinations(order, 2):
                in_first = self._draws(measure, first)
                in_second = self._draws(measure, second)
                row = {
                    "measure": measure,
                    "conditions": [names[first], names[second]],
                    "difference": np.median(in_second) - np.median(in_first),
                    "interval": list(central_interval(in_second - in_first)),
                }
                rows.append(row)
        return pd.DataFrame(rows)

    def participants(self) -> pd.DataFrame:
        """Return a row for each person in each of their conditions."""
        rows = participant_rows(self._mixture, self.best, self._trials, self._describe)
        return self._timed.named(rows)

    @cached_property
    def file(self) -> ModelFile:
        """The best component, as a model file."""
        estimate = self.best.fit.estimate
        varying = np.flatnonzero(estimate.between.diagonal())
        between = estimate.between[np.ix_(varying, varying)]
        sds = np.sqrt(between.diagonal())
        names = [estimate.process.names[index] for index in varying]
        conditions = {
            name: self._response(condition)
            for condition, name in enumerate(self._trials.conditions)
        }
        response = replace(
            self._response(None),
            sd=dict(zip(names, sds.tolist(), strict=True)),
            correlations=(between / np.outer(sds, sds)).round(9).tolist() or (),
            centres=self._timed.template.centres,
            condition=self._timed.template.condition,
            conditions=conditions,
        )
        model = self.best.fit.model
        tables = [policy.table(self._settings.replace(model=model)) for policy in self._policies]
        commonest = tables[self._shares.mean(axis=0).argmax()]
        several = tables if len(tables) > 1 else []
        return ModelFile(model, commonest, response.to_table(), policies=several)

    def result(self, held_out: Score, family: Sequence[Policy], reference: str | None) -> Fit:
        """Return the fit, given its held-out score and all the chosen family's policies."""
        overall_shares = self._shares.mean(axis=0)
        commonest = self._policies[overall_shares.argmax()]
        found = self._intervals(commonest, family)
        policies = pd.DataFrame(
            [{"policy": policy.name} | self._describe(policy) for policy in self._policies]
        )
        fit = Fit(
            chosen=self.best.fit.candidate.name,
            parameters=self._parameters(commonest),
            intervals=found.intervals,
            not_identified=found.not_identified,
            at_limits=found.at_limits,
            file=self.file,
            held_out=held_out,
            policy=commonest.name,
            rules=self.rules(),
            between_people=_between_people(self.best.fit.estimate),
            participants=self.participants(),
            policies=policies.assign(share=overall_shares),
        )
        if not self._trials.conditions:
            return fit
        return replace(
            fit,
            conditions=self._conditions(policies),
            reference=reference or self._trials.conditions[0],
            within_people=self._trials.are_within_people,
            confounded_with=confounds(self._timed.table),
            explanations=self.explanations(),
            causes={
                name: self._mixture.probability_of(name) for name in (RULE, *self.best.may_differ)
            },
            contrasts=self.contrasts(reference),
        )

    def _draws(self, measure: str, condition: int) -> Floats:
        return self._mixture.draws.loc[condition][measure].to_numpy()

    def _parameters(self, commonest: Policy) -> Values:
        """Return the values of the model, the commonest policy, and the response model."""
        fit = self.best.fit
        parameters: Values = fit.values | self._describe(commonest)
        values = fit.estimate.process.natural(fit.estimate.group)
        for term in fit.estimate.process.terms:
            if term.free and not term.contrast_of:
                parameters[term.name] = float(values[term.name])
            elif term.name in fit.candidate.fixed:
                parameters[term.name] = term.value
        parameters[SIMULATIONS] = float(np.median(self._draws(SIMULATIONS, OVERALL)))
        parameters["beta_ms"] = self.file.response["beta_ms"]
        return parameters

    def _intervals(self, commonest: Policy, family: Sequence[Policy]) -> ParameterIntervals:
        fit = self.best.fit
        found = ParameterIntervals()
        # The model's free parameters are the first of the terms that move it.
        variances = self.best.joint.covariance.diagonal()[self.best.model_terms]
        found.add_searched(fit, (Z_95 * np.sqrt(variances[: len(fit.candidate.free)])).tolist())

        followed = [commonest]
        for policy, share in zip(self._policies, self._shares.max(axis=0), strict=True):
            if share > _LEAST_SHARE_FOLLOWED:
                followed.append(policy)
        followed += [policy for centre in self._credible_centres for policy in centre]
        # One condition stands for all, or a real difference between them would look like doubt.
        plausible = [centre[0] for centre in self._credible_centres]
        found.add_rule(fit.candidate.family.parameters, followed, plausible, family)

        for term in fit.estimate.process.terms:
            if term.free and not term.contrast_of:
                low, high = self.interval(term.name)
                width = math.log(high / low) if term.scale == "log" else high - low
                found.add(term.name, low, high, vague=width > _WIDEST_IDENTIFIED[term.scale])
        found.add(SIMULATIONS, *self.interval(SIMULATIONS))
        return found

    def _conditions(self, policies: pd.DataFrame) -> pd.DataFrame:
        """Return a row for each condition, with its commonest policy and its measures."""
        table = policies.take(self._shares.argmax(axis=1)).reset_index(drop=True)
        table.insert(0, "condition", self._trials.conditions)
        for measure in self._measures:
            by_condition = self._mixture.draws[measure].drop(OVERALL).groupby(level=0)
            table[measure] = by_condition.median()
            table[f"{measure}_low"] = by_condition.quantile(TAIL)
            table[f"{measure}_high"] = by_condition.quantile(1 - TAIL)
        return table

    def _response(self, condition: int | None) -> Response:
        """Return the group's response model in a condition, or with none over all of them."""
        estimate = self.best.fit.estimate
        values = estimate.process.natural(estimate.group, condition)
        response = Response.from_values(values, coefficients(self._timed.task))
        if len(self._policies) == 1:
            return response
        shares = self._shares.mean(axis=0) if condition is None else self._shares[condition]
        return replace(response, shares=shares.tolist())

    def _describe(self, policy: Policy) -> Values:
        """Return a policy's parameters, and a built-in rule's thresholds if they do not move."""
        thresholds = {
            name: value
            for name, value in policy.table(self._settings).items()
            if name.startswith("threshold_") and isinstance(value, int)
        }
        return thresholds | policy.values

    @property
    def _measures(self) -> list[str]:
        """The measures that are compared between conditions."""
        return [SIMULATIONS, *self.best.may_differ]

    @cached_property
    def _policies(self) -> list[Policy]:
        """The policies that anyone follows in the best component."""
        strategies = self.best.fit.strategies
        return list(dict.fromkeys(policy for strategy in strategies for policy in strategy))

    @cached_property
    def _shares(self) -> Floats:
        """The share of people who follow each of those, as [condition, policy]."""
        fit = self.best.fit
        shares = np.zeros((self._trials.condition_count, len(self._policies)))
        for strategy, share in zip(fit.strategies, fit.estimate.shares, strict=True):
            for condition, policy in enumerate(strategy):
                shares[condition, self._policies.index(policy)] += share
        return shares


def _between_people(estimate: PeopleEstimate) -> dict[str, float]:
    """Return the SDs of those parameters in which the data can tell people apart."""
    variances = estimate.between.diagonal()
    seen = (estimate.mean_offsets**2).mean(axis=0)
    return {
        name: math.sqrt(variances[index])
        for index, name in enumerate(estimate.process.names)
        if seen[index] > _LEAST_RELIABILITY * variances[index]
    }
