"""Fitting models of the hole task to choices and response times together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.fitting import hole_rules
from ballgym.fitting.hole_rules import CountingRule, Rule
from ballgym.fitting.landings import Landings
from ballgym.fitting.parameters import (
    EDGE_TOLERANCE,
    LAPSE,
    LAPSE_PER_BOUNCE,
    NOISE,
    PRIOR_SD,
    SD_SCALE,
    STARTING_VALUES,
    Parameter,
    Values,
    minimise,
    model_of,
    response_of,
    scaled_noise,
)
from ballgym.physics.model_file import ModelFile
from ballgym.physics.streams import Stream
from ballgym.scoring.response import fit_betas, response_times
from ballgym_agents.fitted import rule_to_table

PAPER = "the paper's model, refitted"
_WITH_LAPSES = "SPRT with lapses"
_CLEAR_MARGIN = Parameter("clear_margin", 2, 150)
_ROLLOUTS_TO_FIT, _ROLLOUTS_TO_PREDICT = 60_000, 1_000_000
_FEWEST_ROLLOUTS = 200
_NOISE_FACTORS, _TOLERANCES = (0.5, 0.75, 1, 1.5), (0, 12, 25)
_RULES_POLISHED = 5


@dataclass(frozen=True)
class Candidate:
    """A model: its free parameters, and the rules among which `choices` further numbers choose."""

    name: str
    free: tuple[Parameter, ...]
    rules: Callable[[], Sequence[Rule]]
    choices: int
    origin: str = "occlusion"


@dataclass(frozen=True)
class HoleFit:
    """One candidate, fitted. `bic` is on the stimuli that it was fitted to."""

    values: Values
    rule: Rule
    bic: float

    @property
    def parameters(self) -> Values:
        if isinstance(self.rule, CountingRule):
            return self.values | rule_to_table(self.rule.agent) | self.rule.fitted
        return self.values | vars(self.rule)

    @property
    def file(self) -> ModelFile | None:
        """The model file that holds this fit, if an env can run its rule."""
        if not isinstance(self.rule, CountingRule):
            return None
        policy = rule_to_table(self.rule.agent)
        return ModelFile(model_of(self.values), policy, response_of(self.values).to_table())


class HoleFitter:
    """Minimises the unexplained share of the choices' variance plus that of the RTs'."""

    def __init__(self, people: People, seed: int) -> None:
        self._people, self._seed = people, seed
        self._p_in, self._rt_ms, count = people.means[["p_in", "rt_ms", "count"]].to_numpy().T
        self._timed = bool(np.isfinite(self._rt_ms).all() and np.ptp(self._rt_ms) > 0)
        self._weights = np.sqrt(count / count.mean())
        self._true_bounces = people.stimuli.true_bounces
        trajectories = people.stimuli.trajectory.max() + 1
        self._fitting, self._predicting = (
            Landings(
                people.stimuli, Stream(seed, purpose), max(total // trajectories, _FEWEST_ROLLOUTS)
            )
            for purpose, total in (("tune", _ROLLOUTS_TO_FIT), ("evaluate", _ROLLOUTS_TO_PREDICT))
        )
        self._fits: dict[str, HoleFit] = {}
        self._optima: list[Rule] = []
        sprt, symmetric = hole_rules.sprt_rules, partial(hole_rules.sprt_rules, symmetric=True)
        plain = (*NOISE, EDGE_TOLERANCE)
        lapsing, growing = (*plain, LAPSE), (*plain, LAPSE, LAPSE_PER_BOUNCE)
        weighing = (*lapsing, _CLEAR_MARGIN)
        self.candidates = [
            Candidate(PAPER, (*NOISE, PRIOR_SD, SD_SCALE), symmetric, 1, "launch"),
            Candidate("SPRT", plain, sprt, 2),
            Candidate(_WITH_LAPSES, lapsing, sprt, 2),
            Candidate("SPRT with growing lapses", growing, sprt, 2),
            Candidate("SPRT with lapses and a prior", (*lapsing, PRIOR_SD, SD_SCALE), sprt, 2),
            Candidate("falling thresholds with lapses", lapsing, hole_rules.falling_rules, 3),
            Candidate("weighted votes with lapses", weighing, hole_rules.weighted_rules, 2),
            Candidate("the optimum with lapses", lapsing, self._optimal_rules, 1),
            Candidate("the optimum with growing lapses", growing, self._optimal_rules, 1),
        ]

    def fit_all(self, known: Bools, advance: Callable[[float], None]) -> dict[str, HoleFit]:
        """Fit every candidate to the `known` stimuli."""
        self._fits, self._optima = {}, []
        for candidate in self.candidates:
            self._fits[candidate.name] = self._fit(candidate, known)
            advance(1)
        return self._fits

    @staticmethod
    def choose(fits: dict[str, HoleFit]) -> str:
        """The candidate with the lowest BIC, among those that a model file can hold."""
        return min((name for name in fits if fits[name].file), key=lambda name: fits[name].bic)

    def predict(self, fit: HoleFit) -> pd.DataFrame:
        """A fit's predictions for every stimulus, from rollouts that the fitting never used."""
        p_in, simulations, bounces = self._behaviour(self._predicting, fit.rule, fit.values)
        betas = fit.values.get("beta_ms", (np.nan,) * 3)
        rt_ms = response_times(betas, simulations, bounces)
        return pd.DataFrame(
            {"p_in": p_in, "simulations": simulations, "bounces": bounces, "rt_ms": rt_ms}
        )

    def _optimal_rules(self) -> list[Rule]:
        """The optimum at each cost, under the noise that SPRT found in the same stimuli."""
        if not self._optima:
            model = model_of(self._fits[_WITH_LAPSES].values)
            settings = Settings.of(model=model, trials=self._people.stimuli)
            self._optima = hole_rules.optimal_rules(settings, self._seed)
        return self._optima

    def _fit(self, candidate: Candidate, known: Bools) -> HoleFit:
        """Try every rule from a few starting points, then move the parameters of the best rules."""
        defaults = STARTING_VALUES | {_CLEAR_MARGIN.name: 40.0}
        start = {each.name: defaults[each.name] for each in candidate.free}
        start["origin"] = candidate.origin
        tolerances = [{EDGE_TOLERANCE.name: px} for px in _TOLERANCES]
        shifts = tolerances if EDGE_TOLERANCE in candidate.free else [{}]
        starts = [scaled_noise(start, f) | shift for f, shift in product(_NOISE_FACTORS, shifts)]
        if candidate.origin == "occlusion" and _WITH_LAPSES in self._fits:
            simpler = self._fits[_WITH_LAPSES].values
            starts.append({name: simpler.get(name, value) for name, value in start.items()})

        def misfit(rule: Rule, values: Values) -> float:
            return float((self._residuals(rule, values, known) ** 2).sum())

        def polish(rule: Rule, values: Values) -> tuple[float, Rule, Values]:
            values, least = minimise(
                lambda each: self._residuals(rule, each, known).ravel(), candidate.free, values
            )
            return least, rule, values

        rules = candidate.rules()
        misfits = np.array([[misfit(rule, values) for values in starts] for rule in rules])
        promising = np.argsort(misfits.min(axis=1), kind="stable")[:_RULES_POLISHED]
        polished = [polish(rules[index], starts[misfits[index].argmin()]) for index in promising]
        least, rule, values = min(polished, key=lambda each: each[0])

        count, free = known.sum() * (1 + self._timed), len(candidate.free) + candidate.choices
        bic = count * np.log(max(least, 1e-12) / count) + free * np.log(count)
        if self._timed:
            _, simulations, bounces = self._behaviour(self._predicting, rule, values)
            values["beta_ms"] = fit_betas(simulations[known], bounces[known], self._rt_ms[known])
        return HoleFit(values, rule, float(bic))

    def _behaviour(self, landings: Landings, rule: Rule, values: Values) -> tuple[Floats, ...]:
        model = model_of(values)
        says_in, simulations = rule(landings, model, values)
        p_in = response_of(values).chance_of_in(says_in, self._true_bounces)
        return p_in, simulations, simulations * landings.bounces(model)  # Wald's identity.

    def _residuals(self, rule: Rule, values: Values, known: Bools) -> Floats:
        """A row for the choices, and one for any RTs, in units of their SDs over the stimuli."""
        p_in, simulations, bounces = (
            a[known] for a in self._behaviour(self._fitting, rule, values)
        )
        pairs = [(p_in, self._p_in[known])]
        if self._timed:
            betas = fit_betas(simulations, bounces, self._rt_ms[known])
            pairs.append((response_times(betas, simulations, bounces), self._rt_ms[known]))
        errors = np.array([(ours - theirs) / (theirs.std() or 1) for ours, theirs in pairs])
        weighted: Floats = errors * self._weights[known]
        return weighted
