"""Rules that always take the same number of samples."""

from dataclasses import dataclass, field
from typing import Any

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.errors import check_count
from ballgym.parameters import parameter
from ballgym.tasks.base import Task
from ballgym_agents.rules import PlaceRule, Rule, VoteRule


@dataclass(frozen=True, repr=False)
class FixedN(VoteRule):
    """Simulate `count` times, then answer: in a two-choice task, with the majority."""

    count: int = parameter(1, low=1, high=12)
    task: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        check_count("a fixed number of simulations", self.count, 0, SIMULATION_LIMIT)

    def __repr__(self) -> str:
        return f"fixed:{self.count}"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return n >= self.count

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        return {}

    def for_task(self, task: Task[Any]) -> Rule:
        if not task.answer.by_votes:
            return FixedSamples(self.count).for_task(task)
        return super().for_task(task)


@dataclass(frozen=True, repr=False)
class FixedSamples(PlaceRule):
    """`FixedN`, where the answer is a place."""

    samples: int = parameter(1, low=1, high=12)

    def __post_init__(self) -> None:
        FixedN(self.samples)

    def __repr__(self) -> str:
        return f"fixed:{self.samples}"

    def stop(self, n: Ints, standard_error: Floats) -> Bools:
        return n >= self.samples
