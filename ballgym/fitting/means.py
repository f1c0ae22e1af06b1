"""Fitting candidates to people's means, by least squares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.families import REACHES, Family, Policy
from ballgym.fitting.lattice import Lattice
from ballgym.fitting.objectives import objective_for
from ballgym.fitting.search import Values, minimise
from ballgym.parameters import field_values, parameters_of
from ballgym.physics.model import Model
from ballgym.physics.model_file import ModelFile

_SKIPPED, _LIKELY, _POLISHED, _FEWEST_POLISHED = 7, 10, 4, 2
_CHI_SQUARED_95 = 3.84


@dataclass(frozen=True)
class Fitted:
    """One candidate, fitted. `bic` is on the stimuli that it was fitted to.

    `rule_ranges` has, for each parameter of the rule, the lowest and highest values that fit about
    as well, and the share of its whole range that they span.
    """

    candidate: Candidate
    values: Values
    policy: Policy
    settings: Settings
    bic: float
    rule_ranges: dict[str, tuple[float, float, float]]

    @property
    def parameters(self) -> Values:
        """What was fitted or fixed, and a built-in rule's thresholds."""
        table = self.file.policy
        thresholds = {name: table[name] for name in table if name.startswith("threshold_")}
        return self.values | thresholds | self.policy.values

    @property
    def file(self) -> ModelFile:
        response = self.candidate.response_at(self.values).to_table()
        policy, task = self.policy.table(self.settings), self.settings.task.name
        return ModelFile(self.settings.model, policy, response, task=task)


class MeansFitter:
    def __init__(self, people: People, seed: int) -> None:
        self._settings = Settings.of(people.task, trials=people.stimuli)
        self._objective, self._seed = objective_for(people, seed), seed
        self._lattice = Lattice(self._objective.simulate)
        self._policies: dict[tuple[Family, object], list[Policy]] = {}

    def fit_all(
        self,
        candidates: Iterable[Candidate],
        known: Bools,
        advance: Callable[[float], None] = lambda _: None,
    ) -> dict[str, Fitted]:
        """Fit each candidate to the `known` stimuli. A model's first fit is its pilot."""
        self._objective.restrict(known)
        fits: dict[str, Fitted] = {}
        pilots: dict[type[Model], Fitted] = {}
        for candidate in candidates:
            fits[candidate.name] = self._fit(candidate, pilots.get(type(candidate.model)))
            pilots.setdefault(type(candidate.model), fits[candidate.name])
            advance(1)
        return fits

    def predict(self, fit: Fitted) -> pd.DataFrame:
        """A fit's predictions for every stimulus, from rollouts that the fitting never used."""
        response = fit.candidate.response_at(fit.values)
        return self._objective.predict(fit.policy, fit.settings.model, response)

    def _fit(self, candidate: Candidate, pilot: Fitted | None) -> Fitted:
        """Try every policy from a few starting points, then move the parameters of the best."""
        settings, starts = self._settings.replace(model=candidate.model), candidate.starts()
        if pilot:
            starts.append({name: pilot.values.get(name, own) for name, own in starts[0].items()})
        policies = every = self._policies_of(candidate, settings, pilot)
        if pilot:  # Its values and a few others show which policies stand no chance.
            tried = [self._misfits(candidate, every, values) for values in starts[::-_SKIPPED]]
            policies = [every[each] for each in np.argsort(np.min(tried, axis=0))[:_LIKELY]]
        misfits = np.array([self._misfits(candidate, policies, values) for values in starts])
        # A lone policy is polished from several starts.
        order = np.argsort(misfits.min(axis=0), kind="stable")[:_POLISHED]
        tries = [(policies[each], starts[misfits[:, each].argmin()]) for each in order]
        tries += [(tries[0][0], starts[each]) for each in np.argsort(misfits[:, order[0]])[1:]]
        polished = [
            self._polish(candidate, *each) for each in tries[: max(len(order), _FEWEST_POLISHED)]
        ]
        least, policy, values = min(polished, key=lambda each: each[0])

        # The parameters have moved, so another policy may now be better.
        for reach in (0, *REACHES, 0):
            others = (
                candidate.family.near(policy, reach, settings, candidate.fixed) if reach else every
            )
            if others and (now := self._misfits(candidate, others, values)).min() < least * (
                1 - 1e-6
            ):
                least, policy, values = self._polish(candidate, others[now.argmin()], values)
        least, policy, values = self._polish(candidate, policy, values, exact=True)

        model = candidate.model_at(values)
        values |= self._objective.solved_values(policy, model, candidate.response_at(values))
        count = len(candidate.free) + len(set(candidate.family.parameters) - set(candidate.fixed))
        bic = self._objective.bic(least, count)
        ranges = self._rule_ranges(candidate, every, policy, values)
        return Fitted(candidate, values, policy, settings.replace(model=model), bic, ranges)

    def _rule_ranges(
        self, candidate: Candidate, policies: list[Policy], best: Policy, values: Values
    ) -> dict[str, tuple[float, float, float]]:
        policies = [best, *policies]
        bics = [self._objective.bic(each, 0) for each in self._misfits(candidate, policies, values)]
        close, ranges = np.array(bics) < bics[0] + _CHI_SQUARED_95, {}
        for name in candidate.family.parameters:
            ends = np.array([p.same_within.get(name, [p.values[name]] * 2) for p in policies])
            if whole := np.ptp(ends):
                ranges[name] = ends[close].min(), ends[close].max(), np.ptp(ends[close]) / whole
        return ranges

    def _policies_of(
        self, candidate: Candidate, settings: Settings, pilot: Fitted | None
    ) -> list[Policy]:
        family, under = candidate.family, pilot if candidate.family.needs_pilot else None
        key = family, repr(under.settings.model) if under else type(candidate.model)
        if key not in self._policies:
            own = under.settings if under else settings
            self._policies[key] = family.policies(own, self._seed, candidate.fixed)
        return self._policies[key]

    def _misfits(self, candidate: Candidate, policies: Sequence[Policy], values: Values) -> Floats:
        parts = self._simulate(candidate, values), candidate.response_at(values)
        errors = (self._objective.residuals(policy, *parts) for policy in policies)
        return np.array([each @ each for each in errors])

    def _polish(
        self, candidate: Candidate, policy: Policy, start: Values, *, exact: bool = False
    ) -> tuple[float, Policy, Values]:
        def residuals(values: Values) -> Floats:
            parts = self._simulate(candidate, values, exact=exact), candidate.response_at(values)
            return self._objective.residuals(policy, *parts)

        rough = [each.name for each in parameters_of(candidate.model) if exact]
        values, least = minimise(residuals, candidate.free, start, rough)
        return least, policy, values

    def _simulate(self, candidate: Candidate, values: Values, *, exact: bool = False) -> Floats:
        """Only a fit's last moves pay for simulations of their own."""
        model = candidate.model_at(values)
        if exact:
            return self._objective.simulate(model)
        own = field_values(model)
        return self._lattice.at(model, [p for p in candidate.free if p.name in own and not p.whole])


def best_of(fits: dict[str, Fitted]) -> Fitted:
    """The eligible candidate with the lowest BIC."""
    return min((each for each in fits.values() if each.candidate.eligible), key=lambda fit: fit.bic)
