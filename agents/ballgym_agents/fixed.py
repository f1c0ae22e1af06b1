"""Agents that always take the same number of samples."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import read_samples
from ballgym.envs.settings import ENV_IDS, SIMULATION_LIMIT
from ballgym.envs.steps import ANSWER, SIMULATE
from ballgym.errors import check_choice, check_count
from ballgym_agents.baseline import VoteRule, majority_answer


class FixedN(VoteRule):
    """Simulate `count` times, then answer: in the hole task, with the majority."""

    def __init__(self, count: int, task: str = "hole") -> None:
        self.count = check_count("a fixed number of simulations", count, 0, SIMULATION_LIMIT)
        self.task = check_choice("task", task, ENV_IDS)

    def __repr__(self) -> str:
        return f"fixed:{self.count}"

    def decide(self, votes_in: Ints, votes_miss: Ints) -> Ints:
        answer = majority_answer(votes_in, votes_miss)
        return np.where(votes_in + votes_miss < self.count, SIMULATE, answer)

    def act(self, observations: Floats) -> Ints:
        if self.task == "hole":
            return super().act(observations)
        return np.where(read_samples(observations)[0] < self.count, SIMULATE, ANSWER)
