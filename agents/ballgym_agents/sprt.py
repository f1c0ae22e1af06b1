"""The sequential probability ratio test, as an agent and in closed form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.errors import InputError, check_count
from ballgym.parameters import parameter
from ballgym_agents.rules import VoteRule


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
