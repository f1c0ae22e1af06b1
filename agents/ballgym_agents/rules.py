"""Stopping rules: what a researcher subclasses, and what the built-in ones subclass too."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import all_views, read_samples, read_simulations, read_votes
from ballgym.envs.settings import SIMULATION_LIMIT, Settings
from ballgym.envs.steps import ANSWER_NO, ANSWER_YES, VOTES_PER_UNIT, majority
from ballgym.errors import InputError
from ballgym.evaluation.policies import sample_categorical
from ballgym.evaluation.walk import Walk, walk
from ballgym.parameters import check_part
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task, get_task

_DRAWN_SIMULATIONS = 50
_PROBED_COUNTS, _PROBED_COPIES = 12, 16


class BatchAgent(ABC):
    """Makes SB3's `predict` from `act`. Most read the evidence, which opens every observation."""

    task: Any = None
    observation = "evidence"
    reads_any_observation = True

    @abstractmethod
    def act(self, observations: Floats) -> Ints:
        """The action for each row of a batch of observations."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:
        batch = np.asarray(observation)
        return self.act(np.atleast_2d(batch)).reshape(batch.shape[:-1]), None


class Rule(BatchAgent):
    """An agent with no memory. Most read the evidence, which opens every observation."""

    _plays: type[Task[Any]]
    _tie, _cap = 0.5, SIMULATION_LIMIT + 1

    @abstractmethod
    def chances(self, observations: Floats, n: Ints) -> Floats:
        """Each action's chance, a row an observation, after `n` simulations."""

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        """For `watch` to draw: the evidence at which it gives each answer, by count."""
        return {}

    def can_play(self, task: Task[Any]) -> bool:
        """Return whether the task has the kind of answer that the rule gives."""
        return isinstance(task, self._plays)

    def for_settings(self, settings: Settings) -> "Rule":
        """Return a copy that knows its task and its cap."""
        return self.for_task(settings.task).up_to(settings.max_simulations)

    def for_task(self, task: Task[Any]) -> "Rule":
        """A copy that knows its task."""
        if not isinstance(task, self._plays):
            raise InputError(f"{self} cannot play the {task} task; change the agent or --task.")
        check_part(self, Rule)
        return self._knowing(task=task, _tie=task.answer.tie)

    def up_to(self, cap: int) -> Self:
        """A copy that gives its own answer at the cap, where the env would give the majority's."""
        return self._knowing(_cap=cap)

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith("ballgym_agents.")

    def tosses_coins(self, times: int = 60) -> bool:
        """Whether it draws random numbers of its own, so that it can only be simulated."""
        if self.is_built_in:
            return False
        first, second = np.indices((_PROBED_COUNTS,) * 2).reshape(2, -1).repeat(_PROBED_COPIES, 1)
        asked = np.array([self._probe(first, second) for _ in range(times)])
        asked = asked.reshape(times, -1, _PROBED_COPIES, asked.shape[-1])
        between_calls, within_a_call = (bool(np.ptp(asked, axis).any()) for axis in (0, 2))
        if between_calls != within_a_call:
            raise InputError(
                f"{type(self).__name__} draws random numbers that repeat, or that many episodes "
                "share; return the chance of stopping instead, and ballgym draws for it."
            )
        return between_calls

    @property
    def checksum(self) -> float:
        """Its chances in many states, summed with weights that have no pattern."""
        chances = self._probe(*np.indices((2 * _PROBED_COUNTS,) * 2).reshape(2, -1)).ravel()
        return float(chances @ (2 + np.sin(np.arange(len(chances)) ** 2)))

    def _probe(self, first: Ints, second: Ints) -> Floats:
        """Its chances, a row for each of the states that two small numbers stand for."""
        return np.zeros((len(first), 1))

    def act(self, observations: Floats) -> Ints:
        probabilities = self.action_probabilities(observations)
        return sample_categorical(probabilities, self._generator.random(len(observations)))

    def simulations_in(self, observations: Floats) -> Ints:
        tasks = [get_task(self.task)] if self.task else self._tasks_that_show(observations)
        return read_simulations(observations, tasks[0])

    def action_probabilities(self, observations: Floats) -> Floats:
        tasks = [get_task(self.task)] if self.task else self._tasks_that_show(observations)
        first, *others = (
            self.for_task(task).chances(observations, read_simulations(observations, task))
            for task in tasks
        )
        if any((each != first).any() for each in others):
            raise InputError(
                f"{self} needs its task; use ballgym_agents.load_agent(rule, task=...)."
            )
        return first

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _knowing(self, **facts: Any) -> Self:
        known = copy(self)
        vars(known).update(facts)  # Subclasses are frozen.
        return known

    def _tasks_that_show(self, observations: Floats) -> list[Task[Any]]:
        size = observations.shape[1]
        views = [v for v in all_views() if isinstance(v.task, self._plays) and len(v.names) == size]
        # The fifth entry is a count of undecided simulations only if it is whole.
        counts = observations[:, 4:5] * VOTES_PER_UNIT
        if not np.allclose(counts, abs(counts).round(), atol=1e-3):
            views = [view for view in views if "undecided" not in view.names]
        views = [view for view in views if not view.shows_cost] or views
        if not views:
            raise InputError(
                f"{self} got observations of {size} entries, which no env of its gives."
            )
        return list({view.task: None for view in views})

    def _ask(self, method: str, *arrays: Any) -> Floats:
        """Call a method of the subclass, on copies that it may change, and check its result."""
        try:
            returned = getattr(self, method)(*(np.array(each) for each in arrays))
        except ValueError as error:
            if "truth value of an array" not in str(error):
                raise
            raise InputError(
                f"{type(self).__name__}.{method} gets arrays; use &, | and np.where in place of "
                "and, or and if."
            ) from error
        chances, count = np.asarray(returned), len(arrays[0])
        fits = chances.shape in ((), (count,)) and chances.dtype.kind in "biuf"
        if not fits or (chances.dtype != bool and not ((chances >= 0) & (chances <= 1)).all()):
            raise InputError(
                f"{type(self).__name__}.{method} returned {returned!r:.60}; return True or False, "
                "or a chance from 0 to 1, for each entry of the arrays that it is given."
            )
        return np.full(count, chances, float)


def vote_action_probabilities(stops: Floats, says_yes: Floats) -> Floats:
    """Return the probabilities of simulating, of answering no and of answering yes, as columns."""
    return np.array([1 - stops, stops * (1 - says_yes), stops * says_yes]).T


class VoteRule(Rule):
    """A rule for two-choice tasks. Subclass it as a frozen dataclass, and write `stop`.

    Its methods get arrays: the votes for yes ("in", "red") and for no, and the count `n` of
    simulations, which includes the undecided. Fields made by `ballgym.parameter` can be fitted.
    """

    _plays = ChoiceTask

    @abstractmethod
    def stop(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Whether to answer now: True or False, or a chance."""

    def answer(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Whether to answer yes: True or False, or a chance. By default the majority decides."""
        return majority(yes, no, self._tie)  # type: ignore[no-any-return]

    def on_votes(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        """Each action's chance."""
        stop = np.maximum(self._ask("stop", yes, no, n), n >= self._cap)
        says_yes = self._ask("answer", yes, no, n)
        return vote_action_probabilities(stop, says_yes)

    def chances(self, observations: Floats, n: Ints) -> Floats:
        return self.on_votes(*read_votes(observations), n)

    def _probe(self, first: Ints, second: Ints) -> Floats:
        return self.on_votes(first, second, first + second)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        no, yes = task.answer.names
        n, lead = np.tril_indices(_DRAWN_SIMULATIONS + 1)
        behind = (n - lead) // 2  # With one undecided, where the lead is not n's parity.
        sides = {
            yes: (1, self.on_votes(behind + lead, behind, n)[:, ANSWER_YES]),
            no: (-1, self.on_votes(behind, behind + lead, n)[:, ANSWER_NO]),
        }
        levels = {}
        for name, (sign, chances) in sides.items():
            lowest = np.full(_DRAWN_SIMULATIONS + 1, np.inf)
            np.minimum.at(lowest, n[chances >= 0.5], lead[chances >= 0.5])
            # Until a threshold can be reached, draw it where it first is.
            if (first := int(np.isfinite(lowest).argmax())) == lowest[first]:
                lowest[:first] = first
            levels[name] = (sign * lowest).tolist()
        return levels


class PlaceRule(Rule):
    """A rule for the catch task. Subclass it as a frozen dataclass, and write `stop`.

    Fields made by `ballgym.parameter` can be fitted.
    """

    _plays = PlaceTask

    @abstractmethod
    def stop(self, n: Ints, standard_error: Floats) -> ArrayLike:
        """Whether to answer after `n` samples: True or False, or a chance.

        `standard_error` is that of their mean, in px, and 0 until there are two.
        """

    def on_samples(self, n: Ints, standard_error: Floats) -> Floats:
        """The chance of stopping."""
        return self._ask("stop", n, standard_error)

    def chances(self, observations: Floats, n: Ints) -> Floats:
        stop = self.on_samples(n, read_samples(observations)[1])
        return np.array([1 - stop, stop]).T

    def _probe(self, first: Ints, second: Ints) -> Floats:
        return self.on_samples(first, 2.0 * second**2)[:, None]


def walk_rules(rules: Sequence[VoteRule], cap: int, tie: float, *, undecided: bool) -> list[Walk]:
    """Where each rule stops, all in one pass."""
    known = [rule._knowing(_tie=tie, _cap=cap) for rule in rules]

    def policy(owner: Ints, yes: Ints, no: Ints, n: int) -> Floats:
        starts = np.flatnonzero(np.diff(owner, prepend=-1)).tolist()
        counts = np.full(len(owner), n)
        parts = map(slice, starts, [*starts[1:], None])
        return np.vstack([known[owner[p.start]].on_votes(yes[p], no[p], counts[p]) for p in parts])

    return walk(policy, cap, tie, undecided=undecided, owners=len(rules)).by_owner()
