"""The models of people that a fit chooses among: a model of simulation, and a family of rules.

A hard threshold makes the loss a step function of its parameters, which defeats any search by small
moves. So a family's ranges are sampled densely, and samples that behave alike become one policy.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, count, product
from math import prod
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_choice
from ballgym.evaluation.walk import Walk
from ballgym.parameters import Parameter, build, field_values, parameters_of
from ballgym.physics.model import InternalModel, Model
from ballgym.response.density import PARAMETERS, PRACTICE
from ballgym.response.model import Response
from ballgym.scoring.behaviour import walk_of
from ballgym.tasks.base import Task, has_own
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.built_in import (
    SHORT_NAMES,
    SPRT,
    CappedSPRT,
    FixedN,
    FixedSamples,
    SymmetricSPRT,
    rule_class,
)
from ballgym_agents.fitted import ListedStops, MovingThresholds, rule_to_table
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.optimum import Optimum
from ballgym_agents.rules import PlaceRule, Rule, VoteRule, walk_rules
from ballgym_agents.vote_mdp import VoteMDP

RuleLike = AgentLike
Values = dict[str, Any]

_SAMPLES, _SAMPLES_OF_A_SMOOTH_RULE, _SAMPLES_NEARBY = 2048, 64, 24
REACHES = (0.12, 0.04)
"""How far around its best policy a search looks, in turn, as shares of the ranges."""

_COSTS = (0.002, 0.004, 0.007, 0.01, 0.015, 0.02, 0.03, 0.045)
_COSTS_IN_A_RANGE = 9
_SDS, _SEQUENCES = np.geomspace(2, 600, 24), 200

NOISE = parameters_of(InternalModel)
LAPSE = Parameter("lapse", 0, 0.8)
LAPSE_PER_BOUNCE = Parameter("lapse_per_bounce", 0, 0.6)
MOTOR_SD = Parameter("motor_sd", 0, 150)

_RESPONSE_FIELDS = ("beta_ms", "lapse", "lapse_per_bounce", "motor_sd")
_TIMED_FAMILIES = ("sprt", "capped", "fixed", "optimal")
_RESPONSE_STARTS = {"lapse": 0.1, "lapse_per_bounce": 0.05, "motor_sd": 30.0}
_NOISE_FACTORS = (0.5, 0.75, 1, 1.5, 3)
_STARTS_A_PARAMETER = 8


@dataclass(frozen=True, eq=False)
class Averaging:
    """How a rule for a place narrows its answer: the mean of 1 / n, for each of a range of SDs.

    The mean of normal samples is independent of their spread. So whenever a rule stops, the answer
    has the samples' mean, and their variance over n.
    """

    mean_inverse: Floats

    @classmethod
    def of(cls, rule: PlaceRule, cap: int) -> "Averaging":
        errors = np.multiply.outer(_SDS, _standard_errors(cap))
        n = np.broadcast_to(np.arange(cap + 1), errors.shape)
        stop = rule.on_samples(n.ravel(), errors.ravel()).reshape(errors.shape)
        if stop[..., 0].any():
            raise InputError(f"{rule} can stop with no sample, and so with no place to fit.")
        stop[..., -1] = 1
        ends = -np.diff(np.cumprod(1 - stop, axis=2), axis=2)
        return cls((ends / n[..., 1:]).sum(axis=2).mean(axis=1))

    @property
    def signature(self) -> bytes:
        return self.mean_inverse.round(6).tobytes()

    def answer_sd(self, sample_sd: Floats) -> Floats:
        return sample_sd * np.sqrt(np.interp(sample_sd, _SDS, self.mean_inverse))


@cache
def _standard_errors(cap: int) -> Floats:
    """After each count from 0 to `cap`, in some sequences of standard normal samples."""
    samples, n = np.random.default_rng(0).standard_normal((_SEQUENCES, cap)), np.arange(1, cap + 1)
    squares = np.cumsum(samples**2, axis=1) - np.cumsum(samples, axis=1) ** 2 / n
    return np.pad(np.sqrt(squares.clip(0) / (n - 1).clip(1) / n), [(0, 0), (1, 0)])


@dataclass(frozen=True, eq=False)
class Policy:
    """One way of stopping.

    Attributes:
        values: The parameters that give it.
        stops: Where it stops, or for a task whose answer is a place, how much it averages.
        same_within: For each parameter, the lowest and highest values found to give it too.
    """

    values: Values
    agent: Any
    stops: Walk | Averaging
    same_within: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def walk(self) -> Walk:
        assert isinstance(self.stops, Walk)
        return self.stops

    @property
    def name(self) -> str:
        text = re.sub(r"\d+\.\d{4,}", lambda number: f"{float(number[0]):.3g}", str(self.agent))
        return text + "".join(f" at cost {x:g}" for n, x in self.values.items() if n == "cost")

    def table(self, settings: Settings) -> dict[str, Any]:
        """Its [policy] in a model file. A trained network has none."""
        rule, stops = self.agent, self.stops
        if isinstance(rule, SymmetricSPRT):
            rule = SPRT(rule.threshold)
        if isinstance(rule, SPRT | CappedSPRT | FixedN | PlaceRule):
            return rule_to_table(rule)
        if not isinstance(rule, VoteRule) or not isinstance(stops, Walk):
            return {}
        ours = rule.is_built_in
        # A stand-in for a user's class must also agree with it under models that are undecided.
        walked = partial(_walks, settings=settings, undecided=not ours or _undecided(settings))
        (stops,) = walked([rule])
        stand_ins: list[VoteRule] = [MovingThresholds.like(stops), ListedStops.like(stops)]
        pairs = zip(stand_ins, walked(stand_ins), strict=True)
        same = next((each for each, its in pairs if its.signature == stops.signature), None)
        return rule_to_table(same) if ours and same else rule_to_table(rule, same)


class Family(ABC):
    """`parameters` names what picks out a policy. `needs_pilot` says that the model matters."""

    name: str
    parameters: tuple[str, ...] = ()
    needs_pilot = False

    @abstractmethod
    def policies(self, settings: Settings, seed: int, fixed: Mapping[str, Any]) -> list[Policy]:
        """The distinct policies, where the settings' trials are the stimuli that people saw."""

    def near(
        self, policy: Policy, reach: float, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        """More policies, within `reach` of this one, as a share of each parameter's range."""
        return []


class RuleClass(Family):
    """A rule whose declared parameters are fitted."""

    def __init__(self, kind: type[Rule], name: str = "") -> None:
        self.kind, self.name = kind, name or kind.__name__
        self.parameters = tuple(each.name for each in parameters_of(kind))

    def policies(self, settings: Settings, seed: int, fixed: Mapping[str, Any]) -> list[Policy]:
        free = self._free(fixed)
        sizes = [int(each.high - each.low) + 1 if each.whole else _SAMPLES + 1 for each in free]
        if prod(sizes) <= _SAMPLES:
            units = np.array(list(product(*((np.arange(size) + 0.5) / size for size in sizes))))
            return self._distinct(units, settings, fixed)
        few = self._distinct(spread_evenly(_SAMPLES_OF_A_SMOOTH_RULE, len(free)), settings, fixed)
        # Where stopping is a chance, no two samples are alike, and looking nearby does the rest.
        if not any(isinstance(each.stops, Walk) and _is_hard(each) for each in few):
            return few
        return self._distinct(spread_evenly(_SAMPLES, len(free)), settings, fixed)

    def near(
        self, policy: Policy, reach: float, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        free = self._free(fixed)
        if all(each.whole for each in free):
            return []
        centre = np.array([each.unit(policy.values[each.name]) for each in free])
        units = centre + reach * (2 * spread_evenly(_SAMPLES_NEARBY, len(free)) - 1)
        nearby = self._distinct(units.clip(0, 1), settings, fixed)
        return [each for each in nearby if each.stops.signature != policy.stops.signature]

    def _free(self, fixed: Mapping[str, Any]) -> list[Parameter]:
        return [each for each in parameters_of(self.kind) if each.name not in fixed]

    def _distinct(
        self, units: Floats, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        free = self._free(fixed)
        held = {name: value for name, value in fixed.items() if name in self.parameters}
        points = [values_at(free, row) for row in units]
        rules = [build(self.kind, held | point) for point in points]
        rules[0].for_task(settings.task)
        alike: dict[bytes, list[int]] = {}
        for index, stops in enumerate(all_stops := _stops(rules, settings)):
            alike.setdefault(stops.signature, []).append(index)
        policies = []
        for members in alike.values():
            offsets = units[members] - units[members].mean(axis=0)
            middle = members[int((offsets**2).sum(axis=1).argmin())]
            spans = {p.name: [points[each][p.name] for each in members] for p in free}
            spans = {name: each for name, each in spans.items() if len(set(each)) > 1}
            same = {name: (min(each), max(each)) for name, each in spans.items()}
            policies.append(Policy(held | points[middle], rules[middle], all_stops[middle], same))
        return policies


class Optima(Family):
    """The optimum on the evidence, whose parameter is the cost of a simulation."""

    name, parameters, needs_pilot = "the optimum", ("cost",), True

    def policies(self, settings: Settings, seed: int, fixed: Mapping[str, Any]) -> list[Policy]:
        if not settings.task.answer.by_votes:
            raise InputError("fit has the optimum as a family for two choices only.")
        mdp, costs = VoteMDP(settings, seed), [fixed["cost"]] if "cost" in fixed else _COSTS
        rules = [Optimum(mdp.at_cost(settings.replace(cost=cost).single_cost)) for cost in costs]
        each = zip(costs, rules, _walks(rules, settings), strict=True)
        return [Policy({"cost": cost}, rule, stops) for cost, rule, stops in each]


class OneAgent(Family):
    """An agent that is taken as it is. A run on a range of costs has the cost as a parameter."""

    def __init__(self, agent: AgentLike) -> None:
        self._agent, opened = agent, open_agent(agent)
        self.name, self.needs_pilot = opened.title, opened.is_tuned
        self._cost_range = opened.cost_range
        self.parameters = ("cost",) if self._cost_range else ()

    def policies(self, settings: Settings, seed: int, fixed: Mapping[str, Any]) -> list[Policy]:
        if not self._cost_range:
            return [self._policy(settings, seed, {})]
        costs = np.geomspace(*self._cost_range, _COSTS_IN_A_RANGE).tolist()
        costs = [fixed["cost"]] if "cost" in fixed else costs
        return [self._policy(settings, seed, {"cost": cost}) for cost in costs]

    def _policy(self, settings: Settings, seed: int, values: Values) -> Policy:
        given = {"task": settings.task, "model": settings.model, "trials": settings.trials}
        lineup = line_up([open_agent(self._agent)], given | values, seed)
        (player,) = lineup.players
        if isinstance(rule := player.agent, VoteRule | PlaceRule):
            return Policy(field_values(rule), rule, _stops([rule], settings)[0])
        if not settings.task.answer.by_votes or not player.is_exact or player.policies[1:]:
            raise InputError(
                f"{self.name} cannot be fitted, as it is no one exact policy; give a rule, "
                'or a two-choice policy with no memory that does not see the "scene".'
            )
        assert isinstance(settings.trials, Stimuli)
        own = player.policies[0], lineup.settings, settings.trials
        stops = walk_of(player, *own, undecided=_undecided(settings))
        return Policy(values, player.agent, stops)


def family_of(rule: RuleLike, task: Task[Any]) -> Family:
    """The family that a short name or a class stands for, or else that of one agent."""
    if rule == "optimal":
        return Optima()
    kind = rule_class(rule) if isinstance(rule, str) else rule
    if not (isinstance(kind, type) and issubclass(kind, Rule)):
        return OneAgent(rule)
    name = rule if isinstance(rule, str) and rule in SHORT_NAMES else ""
    if kind is FixedN and not task.answer.by_votes:
        kind = FixedSamples
    elif kind is SPRT and has_own(task, "mirror"):
        kind = SymmetricSPRT
    return RuleClass(kind, name)


def _stops(rules: list[Any], settings: Settings) -> Sequence[Walk | Averaging]:
    if any(each.tosses_coins(times=20) for each in rules[:: len(rules) // 4 + 1]):
        raise InputError(
            f"{type(rules[0]).__name__} draws random numbers, so it cannot be fitted; return the "
            "chance of stopping instead, and ballgym draws for it."
        )
    if settings.task.answer.by_votes:
        return _walks(rules, settings)
    return [Averaging.of(rule, settings.max_simulations) for rule in rules]


def _walks(rules: list[Any], settings: Settings, undecided: bool | None = None) -> list[Walk]:
    task = settings.task
    undecided = _undecided(settings) if undecided is None else undecided
    walks = walk_rules(rules, settings.max_simulations, task.answer.tie, undecided=undecided)
    return [each.blind(each) for each in walks] if has_own(task, "mirror") else walks


def _undecided(settings: Settings) -> bool:
    """Whether some values of the model's parameters could leave a simulation without a vote."""
    return settings.task.answer.shows_undecided or type(settings.model) is not InternalModel


def _is_hard(policy: Policy) -> bool:
    stops = policy.walk
    return bool(np.isin(policy.agent.on_votes(stops.yes, stops.no, stops.n)[:, 0], (0, 1)).all())


def spread_evenly(count: int, dimensions: int) -> Floats:
    """Points that fill the unit box with few gaps, and are always the same."""
    from scipy.stats import qmc  # Slow to load, and only users' own classes need it.

    return qmc.Halton(dimensions, rng=0).random(count) if dimensions else np.zeros((count, 0))


def values_at(free: Sequence[Parameter], units: Floats) -> Values:
    return {each.name: each.value(unit) for each, unit in zip(free, units, strict=True)}


@dataclass(frozen=True)
class Candidate:
    """A model, a family of rules and a response model, with some of their parameters free.

    Attributes:
        model: Where the search starts, and the values of what is not free.
        free: Fields of the model, or of the response model. The family knows its own.
        shifts: Values that are each tried at every starting point.
        eligible: Whether it can be chosen, or is there only as a rival.
        fixed: The values that the user holds, by name.
        terms: The response model's further parameters, where it is fitted to timed choices.
    """

    name: str
    model: Model
    free: tuple[Parameter, ...]
    family: Family
    shifts: tuple[Values, ...] = ({},)
    eligible: bool = True
    fixed: Values = field(default_factory=dict)
    terms: tuple[str, ...] = ()

    def model_at(self, values: Values) -> Model:
        own = {name: values[name] for name in field_values(self.model) if name in values}
        return replace(self.model, **own) if own else self.model  # type: ignore[type-var]

    def response_at(self, values: Values) -> Response:
        return Response(**{name: values[name] for name in _RESPONSE_FIELDS if name in values})

    def starts(self) -> list[Values]:
        """The points from which a search begins. Each also holds what is fixed."""
        usual = _RESPONSE_STARTS | field_values(self.model)
        start = self.fixed | {each.name: usual[each.name] for each in self.free}
        own = [each for each in self.free if each in parameters_of(self.model)]
        if isinstance(self.model, InternalModel):  # Its noises' SDs go up and down together.
            scaled = (
                {p.name: start[p.name] * f ** (1 / p.power) for p in own} for f in _NOISE_FACTORS
            )
            points = list(scaled) if own else [{}]
        else:
            units = spread_evenly(_STARTS_A_PARAMETER * len(own), len(own))
            points = [{}, *(values_at(own, row) for row in units)]
        free = {each.name for each in self.free}
        shifts = [each for each in self.shifts if each.keys() <= free] or [{}]
        return [start | point | shift for point in points for shift in shifts]

    def with_model(self, model: Model) -> "Candidate":
        """The same, starting from another model. Noisy physics keeps its further parameters."""
        if type(model) is type(self.model):
            values = field_values(model)
            names = _RESPONSE_STARTS.keys() | {k for k, v in values.items() if v is not None}
            names -= {"sd_scale"} if values.get("prior_sd", 0) is None else set()
            return replace(self, model=model, free=tuple(p for p in self.free if p.name in names))
        of_response = [each for each in self.free if each.name in _RESPONSE_FIELDS]
        return replace(self, model=model, free=(*parameters_of(model), *of_response))

    @property
    def names(self) -> list[str]:
        """Of all that could be fixed."""
        return [*field_values(self.model), *self.family.parameters, *_RESPONSE_FIELDS, *self.terms]


def choose_candidates(
    candidates: list[Candidate],
    people: People,
    rules: Sequence[RuleLike],
    model: Model | None,
    fixed: Mapping[str, Any],
) -> list[Candidate]:
    """The default `candidates`, or those that the user names, with the usual ones as rivals."""
    if people.has_timed_choices:
        candidates = _timed_candidates(candidates[0], people)
    if rules or model is not None:
        candidates = _named_candidates(candidates[0], people, rules, model)
    # A rival's rule is not the user's to hold, or it would pass for the rule that they named.
    lists = (each.names if each.eligible else field_values(each.model) for each in candidates)
    known = dict.fromkeys(name for names in lists for name in names)
    for name in fixed:
        check_choice("a fixed parameter", name, known)
    for each in candidates:
        if twice := [name for name in each.names if each.names.count(name) > 1]:
            raise InputError(f"{each.name} has two parameters named {twice[0]}; rename one.")
    return [
        replace(
            each,
            free=tuple(own for own in each.free if own.name not in fixed),
            fixed={name: value for name, value in fixed.items() if name in each.names},
        )
        for each in candidates
    ]


def usual_candidates(task: Task[Any], model: Model, *more: Parameter) -> list[Candidate]:
    """The built-in families, with the model's declared parameters and any `more` free."""
    by_votes = task.answer.by_votes
    free = *parameters_of(model), *more, LAPSE if by_votes else MOTOR_SD
    families = [
        family_of(each, task)
        for each in (["sprt", "fixed", "optimal"] if by_votes else ["fixed:1"])
    ]
    return [Candidate(each.name, model, free, each) for each in families]


def _timed_candidates(usual: Candidate, people: People) -> list[Candidate]:
    """The usual model with each family. The likelihood has a response model of its own."""
    task = people.task
    free = tuple(each for each in usual.free if each.name not in _RESPONSE_FIELDS)
    names = [*PARAMETERS, PRACTICE, *people.stimuli.time_covariates()]
    terms = tuple(name for name in names if name not in _RESPONSE_FIELDS)
    families = (family_of(name, task) for name in _TIMED_FAMILIES)
    return [replace(usual, name=f.name, family=f, free=free, terms=terms) for f in families]


def _named_candidates(
    usual: Candidate, people: People, rules: Sequence[RuleLike], model: Model | None
) -> list[Candidate]:
    named: dict[str, Family] = {}
    for rule in [each for index, each in enumerate(rules) if each not in rules[:index]]:
        family = family_of(rule, people.task)
        names = chain([family.name], (f"{family.name} ({number})" for number in count(2)))
        named[next(name for name in names if name not in named)] = family
    # The usual family goes first, since an optimum is solved under the noise that it finds.
    families = {usual.family.name: usual.family} | named
    bases = [usual if model is None else usual.with_model(model)]
    if type(bases[0].model) is not type(usual.model):
        bases.append(usual)
    return [
        replace(
            base,
            name=f"{name} with {_model_name(base.model)}" if len(bases) > 1 else name,
            family=family,
            eligible=base is bases[0] and (name in named or not named),
        )
        for base in bases
        for name, family in families.items()
    ]


def _model_name(model: Model) -> str:
    return "noisy physics" if type(model) is InternalModel else type(model).__name__
