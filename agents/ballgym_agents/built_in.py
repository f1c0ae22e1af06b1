"""The built-in rules, and rules by name: "sprt:1,3", or a user's "Collapsing:4,slope=0.2"."""

import math
from dataclasses import dataclass, field
from inspect import isabstract, signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.errors import InputError, check_count, check_number
from ballgym.parameters import build, parameter, read_named, read_value, subclasses
from ballgym.tasks.base import Task
from ballgym_agents.rules import PlaceRule, Rule, VoteRule

FEWEST_SAMPLES = 2
"""One sample has no spread to judge by."""


@dataclass(frozen=True, init=False, repr=False)
class SPRT(VoteRule):
    """Simulate until yes ("in") leads by `threshold_in` votes, or no by `threshold_miss`."""

    threshold_in: int = parameter(2, low=1, high=5)
    threshold_miss: int = parameter(2, low=1, high=5)

    def __init__(self, threshold_in: int, threshold_miss: int | None = None) -> None:
        other = threshold_in if threshold_miss is None else threshold_miss
        for name, each in (("threshold_in", threshold_in), ("threshold_miss", other)):
            object.__setattr__(
                self, name, check_count("an SPRT threshold", each, 1, SIMULATION_LIMIT)
            )

    def __repr__(self) -> str:
        return "sprt:" + ",".join(map(str, dict.fromkeys([self.threshold_in, self.threshold_miss])))

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return (yes - no >= self.threshold_in) | (no - yes >= self.threshold_miss)

    def chance_of_in(self, p: ArrayLike) -> Floats:
        """Equation 1 of Hamrick et al.: the chance of answering "in", if a vote has chance `p`."""
        up, _, _, series = self._series(p)
        a, b = self.threshold_in, self.threshold_miss
        chance: Floats = up**a * series[b] / series[a + b]
        return chance

    def expected_simulations(self, p: ArrayLike) -> Floats:
        """Equation 2: the mean number of votes, with no cap. It sums the visits to each lead."""
        up, down, scale, series = self._series(p)
        a, b = self.threshold_in, self.threshold_miss
        visits = series[b] * sum(up**lead * series[a - lead] for lead in range(a))
        visits += series[a] * sum(down**lead * series[b - lead] for lead in range(1, b))
        count: Floats = visits / series[a + b] / scale
        return count

    def _series(self, p: ArrayLike) -> tuple[Floats, Floats, Floats, list[Floats]]:
        """The steps' chances over the larger of them, and (up^n - down^n) / (up - down) for each n.

        The paper's forms divide by zero at p = 0, 0.5 and 1. As sums of powers they never do.
        """
        chance = np.asarray(p, float)
        if not np.all((chance >= 0) & (chance <= 1)):
            raise InputError(f"p is {p!r}; give chances from 0 to 1.")
        scale = np.maximum(chance, 1 - chance)
        up, down = chance / scale, (1 - chance) / scale
        series = [np.zeros_like(up)]
        for n in range(self.threshold_in + self.threshold_miss):
            series.append(up * series[-1] + down**n)
        return up, down, scale, series


@dataclass(frozen=True, repr=False)
class SymmetricSPRT(VoteRule):
    """SPRT with one threshold for both answers, as a family to fit."""

    threshold: int = parameter(2, low=1, high=5)

    def __repr__(self) -> str:
        return f"sprt:{self.threshold}"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return abs(yes - no) >= self.threshold


@dataclass(frozen=True, repr=False)
class CappedSPRT(VoteRule):
    """SPRT that gives up after `cap` simulations, and answers with the majority."""

    threshold: int = parameter(2, low=1, high=5)
    cap: int = parameter(4, low=2, high=12)

    def __post_init__(self) -> None:
        check_count("an SPRT threshold", self.threshold, 1, SIMULATION_LIMIT)
        check_count("a cap", self.cap, 1, SIMULATION_LIMIT)

    def __repr__(self) -> str:
        return f"capped:{self.threshold},{self.cap}"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return (abs(yes - no) >= self.threshold) | (n >= self.cap)


@dataclass(frozen=True)
class FallingThresholds(VoteRule):
    """Thresholds that fall in a straight line, to zero at `deadline` simulations."""

    first_in: int = parameter(3, low=2, high=5)
    first_miss: int = parameter(3, low=2, high=5)
    deadline: int = parameter(8, low=3, high=20)

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        left, lead = self.deadline - n, (yes - no) * self.deadline
        return (lead >= self.first_in * left) | (-lead >= self.first_miss * left)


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


SHORT_NAMES: dict[str, type[Rule]] = {
    "sprt": SPRT,
    "capped": CappedSPRT,
    "fixed": FixedN,
    "precision": Precision,
}


def rule_class(name: str) -> type[Rule] | None:
    """The built-in rule with this short name, or the class of this name that is defined by now."""
    kind = SHORT_NAMES.get(name) or subclasses(Rule).get(name)
    return None if kind is None or isabstract(kind) else kind


def named_rule(text: str) -> Rule | None:
    name, colon, arguments = (part.strip() for part in text.partition(":"))
    kind = rule_class(name)
    if kind is None or (name in SHORT_NAMES and not colon):
        return None
    return build(kind, read_arguments(kind, arguments, text) if colon else {})


def read_arguments(kind: type[Any], arguments: str, text: str) -> dict[str, Any]:
    """The numbers of "4,slope=0.2", by the names of a class's fields."""
    names = [each for each in signature(kind).parameters if each != "task"]
    parts = arguments.split(",")
    numbers = [read_value(each.rpartition("=")[2]) for each in parts]
    if len(parts) > len(names) or not all(map(_is_number, numbers)):
        raise InputError(
            f"{text!r} is unknown; after the colon give numbers for the first of "
            f"{', '.join(names)}, with commas between them."
        )
    return read_named(repr(text), parts, names)


def _is_number(value: Any) -> bool:
    """A larger whole number would overflow a count."""
    return type(value) in (int, float) and abs(value) < (1e9 if type(value) is int else math.inf)
