"""Thresholds that move as the votes come in, and what any rule on votes does on average."""

import math
from collections.abc import Sequence

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.envs.steps import ANSWER_IN, ANSWER_MISS, SIMULATE
from ballgym.errors import InputError, check_count
from ballgym_agents.baseline import VoteRule, majority_answer


class MovingThresholds(VoteRule):
    """SPRT with a threshold for each count of votes so far. The last of a list holds from then on.

    If both thresholds are met, the answer is "in".
    """

    def __init__(self, threshold_in: Sequence[int], threshold_miss: Sequence[int]) -> None:
        self.threshold_in, self.threshold_miss = _checked(threshold_in), _checked(threshold_miss)

    @classmethod
    def falling(cls, first_in: int, first_miss: int, deadline: int) -> "MovingThresholds":
        """Thresholds that fall in a straight line, to zero at `deadline` votes."""
        return cls(
            *(
                [math.ceil(first * (deadline - count) / deadline) for count in range(deadline + 1)]
                for first in (first_in, first_miss)
            )
        )

    @classmethod
    def like(cls, rule: VoteRule, cap: int) -> "MovingThresholds":
        """The thresholds at which another rule answers, up to the count by which it always has."""
        for_in, for_miss = [], []
        reached = np.ones(1, bool)
        for count in range(cap + 1):
            votes_in = np.arange(count + 1)
            lead, actions = 2 * votes_in - count, rule.decide(votes_in, count - votes_in)
            for_in.append(int(lead[actions == ANSWER_IN].min(initial=count + 1)))
            for_miss.append(int((-lead[actions == ANSWER_MISS]).min(initial=count + 1)))
            going_on = reached & (actions == SIMULATE)
            if not going_on.any():
                break
            reached = np.append(going_on, False) | np.append(False, going_on)
        return cls(for_in, for_miss)

    def __repr__(self) -> str:
        return f"thresholds {self.threshold_in} for in, {self.threshold_miss} for miss"

    def decide(self, votes_in: Ints, votes_miss: Ints) -> Ints:
        count, lead = votes_in + votes_miss, votes_in - votes_miss
        says_in = lead >= np.take(self.threshold_in, count, mode="clip")
        says_miss = -lead >= np.take(self.threshold_miss, count, mode="clip")
        return np.select([says_in, says_miss], [ANSWER_IN, ANSWER_MISS], SIMULATE)


def outcomes(rule: VoteRule, p: Floats, cap: int) -> tuple[Floats, Floats]:
    """A rule's exact chance of answering "in" and mean count of votes, if a vote has chance `p`."""
    says_in, simulations = np.zeros(len(p)), np.zeros(len(p))
    reach = np.ones((1, len(p)))
    for count in range(cap + 1):
        votes_in = np.arange(count + 1)
        actions = rule.decide(votes_in, count - votes_in)
        if count == cap:
            forced = majority_answer(votes_in, count - votes_in)
            actions = np.where(actions == SIMULATE, forced, actions)
        says_in += (actions == ANSWER_IN) @ reach
        going_on = reach * (actions == SIMULATE)[:, None]
        if not going_on.any():
            break
        simulations += going_on.sum(axis=0)
        reach = np.pad(going_on * p, [(1, 0), (0, 0)]) + np.pad(
            going_on * (1 - p), [(0, 1), (0, 0)]
        )
    return says_in, simulations


def _checked(thresholds: Sequence[int]) -> list[int]:
    if not isinstance(thresholds, list | tuple) or not thresholds:
        raise InputError(f"A moving threshold is {thresholds!r}; give a list of whole numbers.")
    limit = SIMULATION_LIMIT + 1
    return [check_count("a threshold", each, -limit, limit) for each in thresholds]
