"""The stopping rules that `fit` chooses among, as functions of where samples land."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.settings import Settings
from ballgym.fitting.landings import Landings
from ballgym.fitting.parameters import Values
from ballgym.physics.model import InternalModel
from ballgym_agents.optimum import Optimum
from ballgym_agents.sprt import SPRT
from ballgym_agents.thresholds import MovingThresholds, outcomes
from ballgym_agents.vote_odds import VoteOdds

_CAP = Settings.of().max_simulations
_CHANCES = np.linspace(0, 1, 401)
_THRESHOLDS = range(1, 6)
_DEADLINES = (3, 4, 6, 8, 12, 20)
_COSTS = (0.002, 0.004, 0.007, 0.01, 0.015, 0.02, 0.03, 0.045)


class CountingRule:
    """A rule on counts of votes, which an env can run. `fitted` names what picked it out."""

    def __init__(self, agent: SPRT | MovingThresholds, fitted: Values | None = None) -> None:
        self.agent, self.fitted = agent, fitted or {}
        self._curves = outcomes(agent, _CHANCES, _CAP)

    def __call__(
        self, landings: Landings, model: InternalModel, _: Values
    ) -> tuple[Floats, Floats]:
        """Each stimulus's chance of the answer "in", and its mean count of simulations."""
        p = landings.chance_of_in(model)
        return np.interp(p, _CHANCES, self._curves[0]), np.interp(p, _CHANCES, self._curves[1])


@dataclass(frozen=True)
class WeightedRule:
    """SPRT in which a sample further than `clear_margin` px from the hole's edge counts twice.

    No env can run it, since no observation shows where a sample landed.
    """

    threshold_in: int
    threshold_miss: int

    def __call__(
        self, landings: Landings, model: InternalModel, values: Values
    ) -> tuple[Floats, Floats]:
        margin = values["clear_margin"]
        inside = [landings.chance_of_in(model, widen) for widen in (-margin, 0, margin)]
        chances = np.diff(inside, axis=0, prepend=0, append=1).T
        leads = np.arange(1 - self.threshold_miss, self.threshold_in)
        after = leads + np.array([[2], [1], [-1], [-2]])
        stay = np.tensordot(chances, after[:, :, None] == leads, 1)
        ends = np.stack([chances @ (after >= self.threshold_in), np.ones(stay.shape[:2])], axis=2)
        from_zero = np.linalg.solve(np.eye(len(leads)) - stay, ends)[:, self.threshold_miss - 1]
        return from_zero[:, 0], from_zero[:, 1]


Rule = CountingRule | WeightedRule


@cache
def sprt_rules(*, symmetric: bool = False) -> list[Rule]:
    pairs = product(_THRESHOLDS, repeat=2)
    return [CountingRule(SPRT(a, b)) for a, b in pairs if a == b or not symmetric]


@cache
def falling_rules() -> list[Rule]:
    return [
        CountingRule(MovingThresholds.falling(a, b, deadline), {"deadline": deadline})
        for a, b, deadline in product(_THRESHOLDS[1:], _THRESHOLDS[1:], _DEADLINES)
    ]


def weighted_rules() -> list[Rule]:
    return [WeightedRule(a, b) for a, b in product(_THRESHOLDS[1:], repeat=2)]


def optimal_rules(settings: Settings, seed: int) -> list[Rule]:
    """The optimum on the evidence at each of a range of costs."""
    odds = VoteOdds(settings, seed)
    return [
        CountingRule(MovingThresholds.like(Optimum(odds.at_cost(cost)), _CAP), {"cost": cost})
        for cost in _COSTS
    ]
