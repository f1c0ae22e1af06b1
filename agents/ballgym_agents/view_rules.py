"""Rules that are made for one view of an env, and that leave nothing to chance.

A `Rule` decides only when to stop, and serves any env whose evidence it can read. The rules here
also choose a scene or aim a paddle, or read more than the evidence. They are tuned for an env, or
built for it, and so they know it from the start.
"""

from abc import abstractmethod
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.envs.variants import variants_of
from ballgym.errors import InputError
from ballgym_agents.rules import BatchAgent


class ViewRule(BatchAgent):
    """A rule for one task and one number of scenes. A subclass writes `choose`.

    Attributes:
        view: What it needs to see, and how it acts.
        cap: The number of simulations at which it gives its own answer, before the env forces one.
    """

    def __init__(self, settings: Settings) -> None:
        self.task = settings.task
        self.scenes = settings.scenes
        self.cap = settings.max_simulations
        self.view = View(settings.task, self.observation, scenes=settings.scenes, aim=self.aim)
        self.reads_any_observation = self.observation == "evidence"

    @abstractmethod
    def choose(self, by_scene: Floats) -> Any:
        """Return the action for each observation. `by_scene` is indexed [env, scene, entry]."""

    def act(self, observations: Floats) -> Any:
        if observations.shape[-1] not in self._readable_widths:
            raise InputError(
                f"{self} was made for the {self.task} task with scenes={self.scenes} and "
                f"observation={self.observation!r}, and got {observations.shape[-1]} entries; "
                "give load_agent the keywords of your env."
            )
        return self.choose(self.view.by_scene(observations))

    def action_that_picks(self, scene: Ints) -> Ints:
        """Return the actions that pick these scenes. They follow those that simulate one."""
        return self.scenes + scene

    def up_to(self, cap: int) -> Self:
        """Return a copy that answers at another cap."""
        other = copy(self)
        other.cap = cap
        return other

    @cached_property
    def _readable_widths(self) -> set[int]:
        """The widths of the task's observations that open with this rule's evidence."""
        widths = set()
        for variant in variants_of(self.task, self.scenes):
            for shows_cost in (False, True):
                view = View(self.task, variant.observation, shows_cost, variant.scenes, variant.aim)
                is_readable = isinstance(view.evidence, type(self.view.evidence))
                if is_readable and view.scenes == self.scenes:
                    widths.add(len(view.names))
        return widths


class Assessment(NamedTuple):
    """What a rule makes of each of a batch of observations.

    Attributes:
        simulations: The number of simulations so far.
        confidence: How strong the evidence for its answer is. It is never negative.
        answer: The action that it takes if it stops now.
        next_simulation: The action that it takes if it goes on.
    """

    simulations: Ints
    confidence: Floats
    answer: Ints
    next_simulation: Ints


class ConfidenceRule(ViewRule):
    """Simulates until its confidence reaches a threshold. A subclass writes `assess`.

    Attributes:
        threshold: The threshold before the first simulation.
        deadline: The number of simulations at which the threshold has fallen to zero, in a straight
            line. If it is infinite, the threshold stays level.
    """

    threshold = 0.0
    deadline = np.inf

    @abstractmethod
    def assess(self, by_scene: Floats) -> Assessment:
        """Return its view of each observation. `by_scene` is indexed [env, scene, entry]."""

    def choose(self, by_scene: Floats) -> Ints:
        seen = self.assess(by_scene)
        thresholds = self.threshold * (1 - seen.simulations / self.deadline)
        stops = (seen.confidence >= thresholds) | (seen.simulations >= self.cap)
        return np.where(stops, seen.answer, seen.next_simulation)

    def with_threshold(self, threshold: float, deadline: float = np.inf) -> Self:
        """Return a copy that stops at another threshold."""
        other = copy(self)
        other.threshold = threshold
        other.deadline = deadline
        return other
