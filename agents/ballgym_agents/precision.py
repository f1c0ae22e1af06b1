"""The precision rule: SPRT's counterpart where the answer is a place."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import read_samples
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.envs.steps import ANSWER, SIMULATE
from ballgym.errors import check_count, check_number
from ballgym_agents.baseline import Baseline

FEWEST_SAMPLES = 2
"""One sample has no spread to judge by."""


class Precision(Baseline):
    """Take `minimum` samples, then more until their mean's standard error is under `error_px`."""

    task = "catch"

    def __init__(self, error_px: float, minimum: int = FEWEST_SAMPLES) -> None:
        self.error_px = check_number("the precision in px", error_px, 0)
        self.minimum = check_count("the minimum count", minimum, FEWEST_SAMPLES, SIMULATION_LIMIT)

    def __repr__(self) -> str:
        return f"precision:{self.error_px:g},{self.minimum}"

    def act(self, observations: Floats) -> Ints:
        count, error = read_samples(observations)
        return np.where((count >= self.minimum) & (error < self.error_px), ANSWER, SIMULATE)
