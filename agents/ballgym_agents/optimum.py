"""The best possible stopping policies for the hole task."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import observation_names, read_votes
from ballgym.envs.steps import SIMULATE
from ballgym.errors import InputError
from ballgym_agents.baseline import VoteRule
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


class InformedOptimum:
    """As `Optimum`, but it also reads the hole's size and the bounce count from the trajectory."""

    task, observation = "hole", "trajectory"

    def __init__(self, odds: VoteOdds) -> None:
        self.value, self._policy = odds.solve(_best, informed=True)
        self._kinds = odds.kinds

    def __repr__(self) -> str:
        return "optimal:informed"

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """`state` holds each trial's kind, which is then worked out only as an episode starts."""
        batch = np.atleast_2d(observation)
        if batch.shape[-1] != len(observation_names(self.task, self.observation)):
            raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
        if state is None or episode_start is None:
            kinds = self._kinds.of(batch)
        else:
            kinds, starts = state.copy(), np.flatnonzero(episode_start)
            kinds[starts] = self._kinds.of(batch[starts])
        return self._policy[kinds, *read_votes(batch)].reshape(np.shape(observation)[:-1]), kinds


def _best(_: int, worth: Floats) -> Ints:
    """The best action. A simulation that cannot change the answer is not bought, even if free."""
    handicap = _ROUNDING * (np.arange(len(worth)) == SIMULATE)
    best: Ints = (worth - handicap[:, None, None]).argmax(axis=0)
    return best
