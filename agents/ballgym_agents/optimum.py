"""The best possible stopping policies for the hole task."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import observation_names, read_votes
from ballgym.envs.rules import SIMULATE
from ballgym.errors import InputError
from ballgym_agents.baseline import Baseline, VoteRule
from ballgym_agents.vote_odds import VoteOdds

_ROUNDING = 1e-12


class Optimum(VoteRule):
    """The best policy on the votes alone, for the pool behind `odds`. `value` is its return."""

    def __init__(self, odds: VoteOdds) -> None:
        self.value, (self._policy,) = odds.solve(_best)

    def __repr__(self) -> str:
        return "optimal"

    def decide(self, votes_in: Ints, votes_miss: Ints) -> Ints:
        actions: Ints = self._policy[votes_in, votes_miss]
        return actions


class InformedOptimum(Baseline):
    """As `Optimum`, but it also reads the hole's size and the bounce count from the trajectory."""

    task, observation, reads_any_observation = "hole", "trajectory", False

    def __init__(self, odds: VoteOdds) -> None:
        self.value, self._policy = odds.solve(_best, informed=True)
        self._kinds = odds.kinds

    def __repr__(self) -> str:
        return "optimal:informed"

    def act(self, observations: Floats) -> Ints:
        if observations.shape[-1] != len(observation_names(self.task, self.observation)):
            raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
        return self._policy[self._kinds.of(observations), *read_votes(observations)]


def _best(_: int, worth: Floats) -> Ints:
    """The best action. A simulation that cannot change the answer is not bought, even if free."""
    handicap = _ROUNDING * (np.arange(len(worth)) == SIMULATE)
    best: Ints = (worth - handicap[:, None, None]).argmax(axis=0)
    return best
