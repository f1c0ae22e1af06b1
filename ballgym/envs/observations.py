"""What an agent sees, and how to read it back.

The observation of a scene is its evidence, then the features of its trial, and last the episode's
cost if that varies. With several scenes, their observations stand one after another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from ballgym.arrays import Floats, Ints
from ballgym.envs.actions import Actions, actions_for
from ballgym.envs.evidence import Evidence, SpreadEvidence, VoteEvidence, Votes, evidence_for
from ballgym.envs.settings import COST_LIMIT, LOWEST_COST_IN_A_RANGE, Settings
from ballgym.envs.steps import cost_entry
from ballgym.envs.variants import variants_of
from ballgym.errors import InputError
from ballgym.tasks.base import Bounds, Task
from ballgym.tasks.registry import all_tasks

_COST_BOUNDS = (cost_entry(LOWEST_COST_IN_A_RANGE), cost_entry(COST_LIMIT))


@dataclass(frozen=True)
class View:
    """One way for an agent to see a task and act in it. An agent fits an env if their views agree.

    Attributes:
        observation: The env keyword of that name.
        shows_cost: Whether the agent sees the cost, as it does if the env has a range of costs.
        scenes: The env keyword of that name.
        aim: The env keyword of that name.
    """

    task: Task[Any]
    observation: str
    shows_cost: bool = False
    scenes: int = 1
    aim: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "View":
        """Return the view of an env with these settings."""
        shows_cost = isinstance(settings.cost, tuple)
        return cls(settings.task, settings.observation, shows_cost, settings.scenes, settings.aim)

    @cached_property
    def evidence(self) -> Evidence:
        """What the agent sees of each scene's simulations."""
        return evidence_for(self.task.answer, self.observation)

    @cached_property
    def actions(self) -> Actions:
        """What the agent can do."""
        return actions_for(self.task.answer, self.scenes, self.aim)

    @property
    def features(self) -> Bounds:
        """The entries that describe a scene's trial, with their bounds."""
        return self.task.observations.get(self.observation, {})

    @cached_property
    def scene_bounds(self) -> Bounds:
        """All the entries of one scene, with their bounds."""
        cost: Bounds = {"log_cost": _COST_BOUNDS} if self.shows_cost else {}
        for name in self.features:
            if name in self.evidence.bounds or name in cost:
                raise InputError(
                    f"The {self.task} task observes an entry called {name!r}, which the env "
                    "has already; give it another name."
                )
        return self.evidence.bounds | self.features | cost

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each entry. With several scenes, each name ends in its scene's number."""
        if self.scenes == 1:
            return tuple(self.scene_bounds)
        scenes = range(self.scenes)
        return tuple(f"{name}_{scene}" for scene in scenes for name in self.scene_bounds)

    @property
    def space(self) -> "Box[Any]":
        """One env's observation space."""
        low, high = np.array(list(self.scene_bounds.values()), dtype=np.float32).T
        return Box(np.tile(low, self.scenes), np.tile(high, self.scenes), dtype=np.float32)

    def by_scene(self, observations: Floats) -> Floats:
        """Return the observations with their last axis split into (scenes, entries of a scene)."""
        return observations.reshape(*observations.shape[:-1], self.scenes, -1)

    def count_simulations(self, observations: Floats) -> Ints:
        """Return how many simulations each observation shows, over all its scenes."""
        counts: Ints = self.evidence.count_simulations(self.by_scene(observations)).sum(axis=-1)
        return counts

    def of_votes(self, yes: Ints, no: Ints, n: int, features: Floats, cost: float) -> Floats:
        """Return the observations of a scene after `n` simulations with these counts of votes.

        The votes must be all of this view's evidence. `features` has a row for each observation.
        """
        assert type(self.evidence) is VoteEvidence
        parts = [self.evidence.encode(Votes(yes, no, np.full(len(yes), n))), features]
        if self.shows_cost:
            parts.append(np.full((len(yes), 1), cost_entry(cost)))
        return np.hstack(parts, dtype=np.float32)


def all_views(*, most_scenes: int = 1) -> Iterator[View]:
    """Yield every view of every known task, with up to `most_scenes` scenes."""
    for task in all_tasks():
        for shows_cost in (False, True):
            for variant in variants_of(task, most_scenes):
                yield View(task, variant.observation, shows_cost, variant.scenes, variant.aim)


read_votes = VoteEvidence.read_votes


def read_samples(observations: Floats) -> tuple[Ints, Floats]:
    """Return the count of samples, and their mean's standard error in px, in the catch task."""
    spread = SpreadEvidence.read(observations)
    return spread.simulations, spread.standard_error
