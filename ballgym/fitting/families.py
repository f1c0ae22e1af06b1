"""Families of rules, each of which lists its distinct policies.

A hard threshold makes the loss a step function of its parameters, which defeats any search by small
moves. So a family's ranges are sampled densely, and samples that behave alike become one policy.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, cast

import numpy as np
from scipy.optimize import brentq

from ballgym.arrays import Floats
from ballgym.envs.actions import SIMULATE
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.walk import Walk
from ballgym.fitting.policies import Policy, Values, can_be_undecided, rule_kind, stops_of
from ballgym.parameters import Parameter, build, field_values, parameters_of
from ballgym.scoring.behaviour import walk_of
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.baselines import tuned_rule
from ballgym_agents.built_in import SPRT, FixedN, SymmetricSPRT
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.roster import player_for
from ballgym_agents.rule_names import SHORT_NAMES, rule_class
from ballgym_agents.rules import PlaceRule, Rule, VoteRule
from ballgym_agents.shared_settings import refuse_several_scenes, shared_settings
from ballgym_agents.tuning import Tuning

RuleLike = AgentLike

REFINING_RADII = (0.12, 0.04)
"""How far around its best policy a search looks, in turn, as shares of the parameters' ranges."""

_SAMPLES = 2048
_SAMPLES_OF_A_SMOOTH_RULE = 64
_SAMPLES_NEARBY = 24
_COSTS = (0.002, 0.004, 0.007, 0.01, 0.015, 0.02, 0.03, 0.045)
_COSTS_IN_A_RANGE = 9
_TUNED_FAMILIES = {"optimal": "the optimum", "wald": "wald"}


class Family(ABC):
    """Some policies that differ only in their parameters.

    Attributes:
        parameters: The names of those.
        needs_pilot: Whether its policies depend on the model, as an optimum does. They are then
            made for the model that an earlier, pilot, fit found.
    """

    name: str
    parameters: tuple[str, ...] = ()
    needs_pilot = False

    @abstractmethod
    def policies(self, tuning: Tuning, fixed: Mapping[str, Any]) -> list[Policy]:
        """Return the distinct policies. The tuning's settings have the stimuli that people saw."""

    def near(
        self, policy: Policy, radius: float, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        """Return more policies within `radius` of this one, as a share of each range."""
        return []


class RuleClass(Family):
    """A class of rule, whose declared parameters are fitted."""

    def __init__(self, kind: type[Rule], name: str = "") -> None:
        self.kind = kind
        self.name = name or kind.__name__
        self.parameters = tuple(parameter.name for parameter in parameters_of(kind))

    def policies(self, tuning: Tuning, fixed: Mapping[str, Any]) -> list[Policy]:
        settings = tuning.settings
        free = self._free(fixed)
        if all(parameter.whole for parameter in free):
            sizes = [int(parameter.high - parameter.low) + 1 for parameter in free]
            if math.prod(sizes) <= _SAMPLES:
                grid = product(*((np.arange(size) + 0.5) / size for size in sizes))
                return self._distinct(np.array(list(grid)), settings, fixed)
        few = self._distinct(spread_evenly(_SAMPLES_OF_A_SMOOTH_RULE, len(free)), settings, fixed)
        # Where stopping is a probability, no two samples are alike, and `near` does the rest.
        if not any(_has_hard_threshold(policy) for policy in few):
            return few
        return self._distinct(spread_evenly(_SAMPLES, len(free)), settings, fixed)

    def near(
        self, policy: Policy, radius: float, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        free = self._free(fixed)
        if all(parameter.whole for parameter in free):
            return []
        centre = np.array([parameter.unit(policy.values[parameter.name]) for parameter in free])
        units = centre + radius * (2 * spread_evenly(_SAMPLES_NEARBY, len(free)) - 1)
        nearby = self._distinct(units.clip(0, 1), settings, fixed)
        return [other for other in nearby if other.stops.signature != policy.stops.signature]

    def _free(self, fixed: Mapping[str, Any]) -> list[Parameter]:
        return [parameter for parameter in parameters_of(self.kind) if parameter.name not in fixed]

    def _distinct(
        self, units: Floats, settings: Settings, fixed: Mapping[str, Any]
    ) -> list[Policy]:
        """Return a policy for each way in which the rules at some points behave.

        `units` is [point, free parameter], in shares of the ranges. Of the points that behave
        alike, the one nearest their middle stands for them all.
        """
        held = {name: value for name, value in fixed.items() if name in self.parameters}
        free = self._free(fixed)
        points = [values_at(free, row) for row in units]
        rules = [build(self.kind, held | point) for point in points]
        rules[0].for_task(settings.task)  # This refuses a rule for another kind of answer.
        stops = stops_of(rules, settings)
        alike = defaultdict(list)
        for index, its_stops in enumerate(stops):
            alike[its_stops.signature].append(index)

        policies = []
        for members in alike.values():
            from_middle = units[members] - units[members].mean(axis=0)
            middle = members[int((from_middle**2).sum(axis=1).argmin())]
            ranges = _ranges([points[index] for index in members])
            policies.append(Policy(held | points[middle], rules[middle], stops[middle], ranges))
        return policies


class TunedFamily(Family):
    """The optimum, or Wald's test. Its parameter is the cost that it is tuned for."""

    parameters = ("cost",)
    needs_pilot = True

    def __init__(self, agent: str = "optimal") -> None:
        self._agent = agent
        self.name = _TUNED_FAMILIES[agent]

    def policies(self, tuning: Tuning, fixed: Mapping[str, Any]) -> list[Policy]:
        if not isinstance(tuning.settings.task, ChoiceTask):
            raise InputError(f"fit has {self.name} as a family for two choices only.")
        costs = [fixed["cost"]] if "cost" in fixed else _COSTS
        rules = [cast(Rule, tuned_rule(self._agent, tuning.at_cost(cost))) for cost in costs]
        stops = stops_of(rules, tuning.settings)
        return [
            Policy({"cost": cost}, rule, its_stops)
            for cost, rule, its_stops in zip(costs, rules, stops, strict=True)
        ]


class OneAgent(Family):
    """An agent that is taken as it is. A run on a range of costs has the cost as a parameter."""

    def __init__(self, agent: AgentLike) -> None:
        self._agent = agent
        opened = open_agent(agent)
        refuse_several_scenes([opened], {})
        self.name = opened.title
        self.needs_pilot = opened.is_tuned
        self._cost_range = opened.cost_range
        self.parameters = ("cost",) if self._cost_range else ()

    def policies(self, tuning: Tuning, fixed: Mapping[str, Any]) -> list[Policy]:
        if not self._cost_range:
            return [self._policy(tuning, {})]
        costs = np.geomspace(*self._cost_range, _COSTS_IN_A_RANGE).tolist()
        if "cost" in fixed:
            costs = [fixed["cost"]]
        return [self._policy(tuning, {"cost": cost}) for cost in costs]

    def _policy(self, tuning: Tuning, values: Values) -> Policy:
        settings = tuning.settings
        opened = open_agent(self._agent)
        # A run keeps the other settings that it was trained with, such as its cost.
        given = {"task": settings.task, "model": settings.model, "trials": settings.trials}
        its_settings = shared_settings([opened], given | values)
        player = player_for(opened, Tuning(its_settings, tuning.seed, tuning.design))
        if isinstance(player.agent, VoteRule | PlaceRule):
            (stops,) = stops_of([player.agent], settings)
            return Policy(field_values(player.agent), player.agent, stops)

        is_one_exact_policy = player.is_exact and len(player.policies) == 1
        if not isinstance(settings.task, ChoiceTask) or not is_one_exact_policy:
            raise InputError(
                f"{self.name} cannot be fitted, as it is no one exact policy; give a rule, "
                'or a two-choice policy with no memory that does not see the "scene".'
            )
        assert isinstance(settings.trials, Stimuli)
        undecided = can_be_undecided(settings)
        walk = walk_of(
            player, player.policies[0], its_settings, settings.trials, undecided=undecided
        )
        return Policy(values, player.agent, walk)


def family_of(rule: RuleLike, task: Task[Any]) -> Family:
    """Return the family that a short name or a class stands for, or else that of one agent."""
    if isinstance(rule, str) and rule in _TUNED_FAMILIES:
        return TunedFamily(rule)
    kind = rule_class(rule) if isinstance(rule, str) else rule
    if not (isinstance(kind, type) and issubclass(kind, Rule)):
        return OneAgent(rule)
    if kind is FixedN:
        kind = rule_kind(task).fixed_rule
    elif kind is SPRT and has_own(task, "mirror"):
        kind = SymmetricSPRT
    return RuleClass(kind, rule if isinstance(rule, str) and rule in SHORT_NAMES else "")


def _has_hard_threshold(policy: Policy) -> bool:
    """Return whether a rule for votes is certain to stop wherever it can stop."""
    if not isinstance(policy.stops, Walk):
        return False
    walk = policy.stops
    goes_on = policy.agent.on_votes(walk.yes, walk.no, walk.n)[:, SIMULATE]
    return bool(np.isin(goes_on, (0, 1)).all())


def _ranges(points: Sequence[Values]) -> dict[str, tuple[float, float]]:
    """Return the lowest and the highest value of each parameter that varies among some points."""
    ranges = {}
    for name in points[0]:
        values = [point[name] for point in points]
        if min(values) < max(values):
            ranges[name] = (min(values), max(values))
    return ranges


def spread_evenly(count: int, dimensions: int) -> Floats:
    """Return points that fill the unit box with few gaps, as [point, dimension].

    They are Roberts's additive recurrence, whose step in each dimension is a power of the
    generalised golden ratio. SciPy's sequences take a twentieth of a fit's time just to load.
    """
    ratio = brentq(lambda x: x ** (dimensions + 1) - x - 1, 1, 2) if dimensions else 1
    steps = ratio ** -np.arange(1.0, dimensions + 1)
    points: Floats = (0.5 + np.outer(np.arange(1, count + 1), steps)) % 1
    return points


def values_at(parameters: Sequence[Parameter], units: Floats) -> Values:
    """Return the parameters' values at some places, from 0 to 1, in their ranges."""
    return {
        parameter.name: parameter.value(unit)
        for parameter, unit in zip(parameters, units, strict=True)
    }
