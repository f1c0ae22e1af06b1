"""Rules whose thresholds move as the votes come in, and rules that are just a list of states."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT
from ballgym.errors import InputError, check_count
from ballgym.parameters import parameter
from ballgym.scoring.walk import Walk
from ballgym_agents.rules import VoteRule


@dataclass(frozen=True)
class MovingThresholds(VoteRule):
    """SPRT with a threshold for each count of simulations. The last of a list holds from then on.

    If both thresholds are met, the answer is yes ("in").
    """

    threshold_in: Sequence[int]
    threshold_miss: Sequence[int]

    def __post_init__(self) -> None:
        for levels in (self.threshold_in, self.threshold_miss):
            if not isinstance(levels, list | tuple) or not levels:
                raise InputError(f"A moving threshold is {levels!r}; give a list of whole numbers.")
            for each in levels:
                check_count("a threshold", each, -SIMULATION_LIMIT - 1, SIMULATION_LIMIT + 1)

    @classmethod
    def like(cls, stops: Walk) -> "MovingThresholds":
        """The lowest leads at which another rule gives each answer. The two may yet differ."""
        lowest = np.tile(np.arange(1, stops.n[-1] + 2), (2, 1))
        for answer, lead in enumerate([stops.no - stops.yes, stops.yes - stops.no]):
            given = stops.share[:, answer] > 0
            np.minimum.at(lowest[answer], stops.n[given], lead[given])
        return cls(lowest[1].tolist(), lowest[0].tolist())

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        met: Bools = np.logical_or(*self._met(yes, no, n))
        return met

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        return np.select(self._met(yes, no, n), [1, 0], np.asarray(super().answer(yes, no, n)))

    def _met(self, yes: Ints, no: Ints, n: Ints) -> list[Bools]:
        leads = (yes - no, self.threshold_in), (no - yes, self.threshold_miss)
        return [lead >= np.take(levels, n, mode="clip") for lead, levels in leads]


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
class ListedStops(VoteRule):
    """Stops in the states of a text. Each is four numbers: yes, no, n and the chance of yes."""

    stops: str

    @classmethod
    def like(cls, stops: Walk) -> "ListedStops":
        rows = zip(
            stops.yes, stops.no, stops.n, stops.share[:, 1] / stops.share.sum(1), strict=True
        )
        return cls("; ".join(f"{yes} {no} {n} {chance:g}" for yes, no, n, chance in rows))

    def __post_init__(self) -> None:
        try:
            len(self._table)
        except (ValueError, AttributeError):
            raise InputError(
                "stops must hold four numbers a state, with ; between states."
            ) from None

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        codes, _ = self._table
        past_the_list: Bools = _code(0 * n, 0 * n, n) > codes[-1]
        return np.isin(_code(yes, no, n), codes) | past_the_list

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        codes, chances = self._table
        places = np.searchsorted(codes, _code(yes, no, n)).clip(max=len(codes) - 1)
        listed = codes[places] == _code(yes, no, n)
        return np.where(listed, chances[places], np.asarray(super().answer(yes, no, n)))

    @cached_property
    def _table(self) -> tuple[Ints, Floats]:
        yes, no, n, chances = np.array([each.split() for each in self.stops.split(";")], float).T
        codes = _code(*np.array([yes, no, n], np.int64))
        return np.sort(codes), chances[np.argsort(codes)]


def _code(yes: Ints, no: Ints, n: Ints) -> Ints:
    return (n * (SIMULATION_LIMIT + 1) + yes) * (SIMULATION_LIMIT + 1) + no
