"""What rules, networks and model files have in common as agents."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints


class BatchAgent(ABC):
    """Makes SB3's `predict` from `act`. Most read the evidence, which opens every observation."""

    task: Any = None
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
