"""What the agents that follow a rule have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import read_votes
from ballgym.envs.steps import ANSWER_IN, ANSWER_MISS, majority_says_in


class Baseline(ABC):
    """A rule with SB3's `predict`. Most read the evidence, which opens every observation."""

    task: str
    observation = "evidence"
    reads_any_observation = True

    @abstractmethod
    def act(self, observations: Floats) -> Ints:
        """The action for each row of a batch of observations."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:
        batch = np.asarray(observation)
        return self.act(np.atleast_2d(batch)).reshape(batch.shape[:-1]), None


class VoteRule(Baseline):
    """A rule for the hole task that needs only the counts of votes."""

    task = "hole"

    @abstractmethod
    def decide(self, votes_in: Ints, votes_miss: Ints) -> Ints:
        """The action for each pair of counts."""

    def act(self, observations: Floats) -> Ints:
        return self.decide(*read_votes(observations))


def majority_answer(votes_in: Ints, votes_miss: Ints) -> Ints:
    """The action that answers as the cap would force."""
    return np.where(majority_says_in(votes_in, votes_miss), ANSWER_IN, ANSWER_MISS)
