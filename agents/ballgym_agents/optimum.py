"""The best possible stopping policies for the hole task."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import observation_names, read_votes
from ballgym.envs.rules import SIMULATE
from ballgym.errors import InputError
from ballgym_agents.baseline import Baseline
from ballgym_agents.vote_odds import VoteOdds

_ROUNDING = 1e-12


class Optimum(Baseline):
    """The policy that is exactly best on the pool behind `odds`, for what it sees.

    It sees the votes and, if `informed`, the hole's size and the bounces that the trajectory
    implies. `value` is its solved mean return.
    """

    task = "hole"

    def __init__(self, odds: VoteOdds, *, informed: bool = False) -> None:
        self.informed = informed
        self.observation = "trajectory" if informed else "evidence"
        self.value, self._policy = odds.solve(_best, informed=informed)
        self._kinds = odds.kinds

    def __repr__(self) -> str:
        return "optimal:informed" if self.informed else "optimal"

    def act(self, observations: Floats) -> Ints:
        kind: Ints | int = 0
        if self.informed:
            if observations.shape[-1] != len(observation_names(self.task, self.observation)):
                raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
            kind = self._kinds.of(observations)
        votes_in, votes_miss = read_votes(observations)
        return self._policy[kind, votes_in, votes_miss].astype(np.int64)


def _best(_: int, worth: Floats) -> Ints:
    """The best action. A simulation that cannot change the answer is not bought, even if free."""
    handicap = _ROUNDING * (np.arange(len(worth)) == SIMULATE)
    best: Ints = (worth - handicap[:, None, None]).argmax(axis=0)
    return best
