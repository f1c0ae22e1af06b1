"""The built-in rules whose values a user states: the SPRTs, fixed-N and the precision rule."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.errors import InputError, check_count, check_number
from ballgym.parameters import parameter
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
        if threshold_miss is None:
            threshold_miss = threshold_in
        object.__setattr__(self, "threshold_in", _check_threshold(threshold_in))
        object.__setattr__(self, "threshold_miss", _check_threshold(threshold_miss))

    def __repr__(self) -> str:
        if self.threshold_in == self.threshold_miss:
            return f"sprt:{self.threshold_in}"
        return f"sprt:{self.threshold_in},{self.threshold_miss}"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return (yes - no >= self.threshold_in) | (no - yes >= self.threshold_miss)

    def chance_of_in(self, p: ArrayLike) -> Floats:
        """Return the probability of answering "in", if a vote for "in" has probability `p`.

        This is Equation 1 of Hamrick et al.
        """
        a = self.threshold_in
        b = self.threshold_miss
        ruin = _GamblersRuin.of(p, a + b)
        probability: Floats = ruin.up**a * ruin.sums[b] / ruin.sums[a + b]
        return probability

    def expected_simulations(self, p: ArrayLike) -> Floats:
        """Return the mean number of votes with no cap, if a vote for "in" has probability `p`.

        This is Equation 2 of Hamrick et al., as the sum of the expected visits to each lead.
        """
        a = self.threshold_in
        b = self.threshold_miss
        ruin = _GamblersRuin.of(p, a + b)
        not_behind = sum(ruin.up**lead * ruin.sums[a - lead] for lead in range(a))
        behind = sum(ruin.down**lag * ruin.sums[b - lag] for lag in range(1, b))
        visits = ruin.sums[b] * not_behind + ruin.sums[a] * behind
        simulations: Floats = visits / ruin.sums[a + b] / ruin.scale
        return simulations


class _GamblersRuin(NamedTuple):
    """The terms of the gambler's ruin formulas, for a lead that goes up with probability p.

    The usual forms divide by zero at p = 0, 0.5 and 1. As sums of powers they never do.

    Attributes:
        scale: The larger of p and 1 - p. Dividing by it keeps the powers from underflowing.
        up: p / scale.
        down: (1 - p) / scale.
        sums: (up^n - down^n) / (up - down), for n from 0.
    """

    scale: Floats
    up: Floats
    down: Floats
    sums: list[Floats]

    @classmethod
    def of(cls, p: ArrayLike, highest_power: int) -> "_GamblersRuin":
        p_up = np.asarray(p, float)
        if not np.all((p_up >= 0) & (p_up <= 1)):
            raise InputError(f"p is {p!r}; give probabilities from 0 to 1.")
        scale = np.maximum(p_up, 1 - p_up)
        up = p_up / scale
        down = (1 - p_up) / scale
        sums = [np.zeros_like(up)]
        for n in range(highest_power):
            sums.append(up * sums[-1] + down**n)
        return cls(scale, up, down, sums)


def _check_threshold(threshold: int) -> int:
    return check_count("an SPRT threshold", threshold, 1, SIMULATION_LIMIT)


def _check_fixed_count(count: int) -> None:
    check_count("a fixed number of simulations", count, 0, SIMULATION_LIMIT)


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
        _check_threshold(self.threshold)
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
        # The thresholds are first * remaining / deadline. Multiplying out keeps them whole.
        remaining = self.deadline - n
        scaled_lead = (yes - no) * self.deadline
        reaches_yes = scaled_lead >= self.first_in * remaining
        reaches_no = -scaled_lead >= self.first_miss * remaining
        return reaches_yes | reaches_no


@dataclass(frozen=True, repr=False)
class FixedN(VoteRule):
    """Simulate `count` times, then answer: in a two-choice task, with the majority."""

    count: int = parameter(1, low=1, high=12)
    task: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        _check_fixed_count(self.count)

    def __repr__(self) -> str:
        return f"fixed:{self.count}"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return n >= self.count

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        return {}

    def for_task(self, task: Task[Any]) -> Rule:
        on_places = FixedSamples(self.count)
        if on_places.can_play(task):
            return on_places.for_task(task)
        return super().for_task(task)


@dataclass(frozen=True, repr=False)
class FixedSamples(PlaceRule):
    """`FixedN`, where the answer is a place."""

    samples: int = parameter(1, low=1, high=12)

    def __post_init__(self) -> None:
        _check_fixed_count(self.samples)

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
