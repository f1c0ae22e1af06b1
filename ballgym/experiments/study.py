"""A study says who sees what, in which blocks."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Floats, Ints
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli


class Block(NamedTuple):
    """`condition` is None in a study that has no blocks of its own."""

    condition: str | None
    instructions: str
    trials: int
    deadline_s: float | None
    feedback: bool


class ScoredTrials(NamedTuple):
    """One person's trials in order. `block` counts from 1, and no deadline is an infinite one."""

    stimulus: Ints
    block: Ints
    condition: NDArray[Any]
    deadline_s: Floats


@dataclass(frozen=True)
class Study:
    """`paths` holds the rows of the stimuli that show each motion, of which a person gets one.

    `extras` has the stimulus file's own further columns, with a row for each stimulus.
    """

    task: Task[Any]
    stimuli: Stimuli
    extras: pd.DataFrame
    paths: list[Ints]
    blocks: list[Block]
    order: str
    practice: int
    consent: list[str]
    seed: int

    @cached_property
    def orders(self) -> list[list[int]]:
        """The sequences of blocks, which people get in turn."""
        size = len(self.blocks)
        if self.order == "between":
            return [[each] for each in range(size)]
        if self.order == "fixed" or size == 1:
            return [list(range(size))]
        # Williams's Latin square, in which each block also follows every other equally often.
        first = [(each + 1) // 2 if each % 2 else -each // 2 for each in range(size)]
        square = [[(each + turn) % size for each in first] for turn in range(size)]
        return square + [row[::-1] for row in square if size % 2]

    @property
    def most_trials(self) -> int:
        """The most scored trials that one person gets."""
        return max(sum(self.blocks[each].trials for each in order) for order in self.orders)

    def blocks_of(self, person: int) -> list[Block]:
        return [self.blocks[each] for each in self.orders[person % len(self.orders)]]

    def scored_trials(self, person: int) -> ScoredTrials:
        """The trials of the person with this number, from 0 up.

        The blocks take neighbouring stretches of a ring of the paths. From one person to the next,
        the stretches move along the ring, and each path shows its next stimulus.
        """
        order, (stimuli, firsts, versions) = self.orders[person % len(self.orders)], self._ring
        # Between people, each block goes through the same stimuli.
        between = self.order == "between"
        turn, orders = (person // len(self.orders), 1) if between else (person, len(self.orders))
        sizes, paths = [self.blocks[each].trials for each in sorted(order)], len(self.paths)
        grain, cycle = math.gcd(paths, *sizes), int(np.lcm.reduce(versions))
        step = next(each for each in count(min(sizes)) if math.gcd(each, paths) == grain)
        start = step * _crossed(turn, paths // grain, orders * cycle)
        places = (start + np.arange(sum(sizes))) % paths
        rows = stimuli[firsts[places] + _crossed(turn, cycle, orders) % versions[places]]
        stretches = dict(zip(sorted(order), np.split(rows, np.cumsum(sizes)), strict=False))

        generator, blocks = np.random.default_rng([self.seed, person]), self.blocks_of(person)
        block = np.repeat(np.arange(len(blocks)), [each.trials for each in blocks])
        return ScoredTrials(
            np.concatenate([generator.permutation(stretches[each]) for each in order]),
            block + 1,
            np.array([each.condition for each in blocks], object)[block],
            np.array([each.deadline_s or math.inf for each in blocks])[block],
        )

    @cached_property
    def _ring(self) -> tuple[Ints, Ints, Ints]:
        """All paths' stimuli and, around the ring, where each path's start and how many they are.

        The right answers alternate among a path's stimuli, and from one path to the next.
        """
        yes = self.task.answer.target(self.stimuli)[0] == 1
        paths = [np.roll(own[_in_turn(yes[own])], -turn) for turn, own in enumerate(self.paths)]
        stimuli, versions = np.concatenate(paths), np.array([len(own) for own in paths])
        firsts = np.cumsum(versions) - versions
        kinds = 2 * yes[stimuli[firsts]] + yes[stimuli[firsts + 1 % versions]]
        ring = np.random.default_rng(self.seed).permutation(len(paths))
        ring = ring[_in_turn(kinds[ring])]
        return stimuli, firsts[ring], versions[ring]


def _in_turn(kinds: NDArray[Any]) -> Ints:
    """An order in which each kind is spread evenly among the others."""
    places = np.empty(len(kinds))
    for kind in np.unique(kinds):
        own = kinds == kind
        places[own] = (np.arange(own.sum()) + 0.5) / own.sum()
    return np.lexsort([kinds, places])


def _crossed(person: int, levels: int, others: int) -> int:
    """A level that changes with each person, and meets each of `others` that do so too."""
    return (person + person % (levels * others) // math.lcm(levels, others)) % levels
