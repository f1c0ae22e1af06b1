"""What an agent sees, and how to read it back.

An observation is the evidence, which `steps` keeps up to date, then the trial's features, and last
the episode's cost if that varies.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from ballgym.arrays import Floats, Ints
from ballgym.catalogue import all_tasks
from ballgym.envs.settings import COST_LIMIT, LOWEST_COST_IN_A_RANGE, SIMULATION_LIMIT, Settings
from ballgym.envs.steps import PX_PER_UNIT, VOTES_PER_UNIT, cost_entry, vote_entries
from ballgym.tasks.base import Bounds, Task
from ballgym.tasks.stimuli import MAX_BOX_PX

_COUNT = (0, SIMULATION_LIMIT / VOTES_PER_UNIT)
_SPREAD = (0, MAX_BOX_PX / PX_PER_UNIT)
_COST = (cost_entry(LOWEST_COST_IN_A_RANGE), cost_entry(COST_LIMIT))


class View(NamedTuple):
    """One of the ways in which an agent can see a task."""

    task: Task[Any]
    observation: str
    shows_cost: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "View":
        return cls(settings.task, settings.observation, isinstance(settings.cost, tuple))

    @property
    def evidence(self) -> Bounds:
        if not (answer := self.task.answer).by_votes:
            place: Bounds = {"paddle_y": (-2, 2)} if self.observation == "scene" else {}
            return {"samples": _COUNT, "spread": _SPREAD, "standard_error": _SPREAD} | place
        no, yes = answer.names
        return {
            f"votes_{yes}": _COUNT,
            f"votes_{no}": _COUNT,
            "net_votes": (-SIMULATION_LIMIT / 2, SIMULATION_LIMIT / 2),
            f"share_{yes}": (-2, 2),
            **({"undecided": _COUNT} if answer.shows_undecided else {}),
        }

    @property
    def features(self) -> Bounds:
        return self.task.observations[self.observation]

    @property
    def bounds(self) -> Bounds:
        return self.evidence | self.features | ({"log_cost": _COST} if self.shows_cost else {})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.bounds)

    @property
    def space(self) -> "Box[Any]":
        low, high = np.array(list(self.bounds.values()), dtype=np.float32).T
        return Box(low, high, dtype=np.float32)

    def of_votes(self, yes: Ints, no: Ints, n: int, features: Floats, cost: float) -> Floats:
        """The observations that an env gives after `n` simulations with these counts of votes."""
        evidence = vote_entries(yes, no, n)[: len(self.evidence)]
        last = [np.full(len(yes), cost_entry(cost))] if self.shows_cost else []
        return np.column_stack([*evidence, features, *last]).astype(np.float32)


def all_views() -> Iterator[View]:
    """Every view of every task that is known."""
    for task in all_tasks():
        for shows_cost in (False, True):
            yield from (View(task, observation, shows_cost) for observation in task.observations)


def read_votes(observations: Floats) -> tuple[Ints, Ints]:
    """The counts of votes for yes ("in", "red") and for no, in any observation of a choice task."""
    return _count(observations[..., 0]), _count(observations[..., 1])


def read_samples(observations: Floats) -> tuple[Ints, Floats]:
    """The count of samples, and their mean's standard error in px, in the catch task."""
    return _count(observations[..., 0]), observations[..., 2] * PX_PER_UNIT


def read_simulations(observations: Floats, task: Task[Any]) -> Ints:
    """How many simulations have been run."""
    if not task.answer.by_votes:
        return read_samples(observations)[0]
    yes, no = read_votes(observations)
    return yes + no + (_count(observations[..., 4]) if task.answer.shows_undecided else 0)


def _count(entries: Floats) -> Ints:
    counts: Ints = np.rint(entries * VOTES_PER_UNIT).astype(np.int64)
    return counts
