"""The sequential probability ratio test, as an agent and in closed form."""

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.envs.steps import ANSWER_IN, ANSWER_MISS
from ballgym.errors import InputError, check_count
from ballgym_agents.baseline import VoteRule


class SPRT(VoteRule):
    """Simulate until "in" leads by `threshold_in` votes, or "miss" by `threshold_miss`."""

    def __init__(self, threshold_in: int, threshold_miss: int | None = None) -> None:
        thresholds = threshold_in, threshold_in if threshold_miss is None else threshold_miss
        self.threshold_in, self.threshold_miss = (
            check_count("an SPRT threshold", each, 1, SIMULATION_LIMIT) for each in thresholds
        )

    def __repr__(self) -> str:
        return "sprt:" + ",".join(map(str, dict.fromkeys(self.thresholds)))

    @property
    def thresholds(self) -> tuple[int, int]:
        return self.threshold_in, self.threshold_miss

    def decide(self, votes_in: Ints, votes_miss: Ints) -> Ints:
        net = votes_in - votes_miss
        return ANSWER_IN * (net >= self.threshold_in) + ANSWER_MISS * (net <= -self.threshold_miss)

    def chance_of_in(self, p: ArrayLike) -> Floats:
        """Equation 1 of Hamrick et al.: the chance of answering "in", if a vote has chance `p`."""
        up, _, _, series = self._walk(p)
        a, b = self.thresholds
        chance: Floats = up**a * series[b] / series[a + b]
        return chance

    def expected_simulations(self, p: ArrayLike) -> Floats:
        """Equation 2: the mean number of votes, with no cap. It sums the visits to each lead."""
        up, down, scale, series = self._walk(p)
        a, b = self.thresholds
        visits = series[b] * sum(up**lead * series[a - lead] for lead in range(a))
        visits += series[a] * sum(down**lead * series[b - lead] for lead in range(1, b))
        count: Floats = visits / series[a + b] / scale
        return count

    def _walk(self, p: ArrayLike) -> tuple[Floats, Floats, Floats, list[Floats]]:
        """The steps' chances over the larger of them, and (up^n - down^n) / (up - down) for each n.

        The paper's forms divide by zero at p = 0, 0.5 and 1. As sums of powers they never do.
        """
        chance = np.asarray(p, float)
        if not np.all((chance >= 0) & (chance <= 1)):
            raise InputError(f"p is {p!r}; give chances from 0 to 1.")
        scale = np.maximum(chance, 1 - chance)
        up, down = chance / scale, (1 - chance) / scale
        series = [np.zeros_like(up)]
        for n in range(sum(self.thresholds)):
            series.append(up * series[-1] + down**n)
        return up, down, scale, series
