"""The precision rule: SPRT's counterpart where the answer is a place."""

from dataclasses import dataclass
from typing import Any

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.errors import check_count, check_number
from ballgym.parameters import parameter
from ballgym.tasks.base import Task
from ballgym_agents.rules import PlaceRule

FEWEST_SAMPLES = 2
"""One sample has no spread to judge by."""


@dataclass(frozen=True, repr=False)
class Precision(PlaceRule):
    """Take `minimum` samples, then more until their mean's standard error is under `error_px`."""

    error_px: float = parameter(35, low=10, high=200)
    minimum: int = parameter(FEWEST_SAMPLES, low=FEWEST_SAMPLES, high=8)

    def __post_init__(self) -> None:
        check_number("the precision in px", self.error_px, 0)
        check_count("the minimum count", self.minimum, FEWEST_SAMPLES, SIMULATION_LIMIT)

    def __repr__(self) -> str:
        return f"precision:{self.error_px:g},{self.minimum}"

    def stop(self, n: Ints, standard_error: Floats) -> Bools:
        return (n >= self.minimum) & (standard_error < self.error_px)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        return {"answer": [0] * self.minimum + [self.error_px]}  # No error is small enough sooner.
