"""Stopping rules: what a researcher subclasses, and what the built-in ones subclass too."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Ints
from ballgym.envs.observations import all_views, read_samples, read_simulations, read_votes
from ballgym.envs.steps import ANSWER_NO, ANSWER_YES, VOTES_PER_UNIT, majority
from ballgym.errors import InputError
from ballgym.scoring.players import choose
from ballgym.scoring.walk import Walk, walk
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.registry import get_task
from ballgym_agents.baseline import Baseline

_DRAWN_SIMULATIONS = 50


class Rule(Baseline):
    """An agent with no memory. Most read the evidence, which opens every observation."""

    kind: type[Task[Any]]
    """The tasks that it can play."""

    @abstractmethod
    def chances(self, task: Task[Any], observations: Floats, n: Ints) -> Floats:
        """Each action's chance, a row an observation, after `n` simulations."""

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        """For `watch` to draw: the evidence at which it gives each answer, by count."""
        return {}

    def for_task(self, task: Task[Any]) -> "Rule":
        """A copy that knows its task."""
        if not isinstance(task, self.kind):
            raise InputError(f"{self} cannot play the {task} task; change the agent or --task.")
        own = copy(self)
        object.__setattr__(own, "task", task)
        return own

    def act(self, observations: Floats) -> Ints:
        tasks = [get_task(self.task)] if self.task else self._tasks_that_show(observations)
        first, *others = (
            self.for_task(task).chances(task, observations, read_simulations(observations, task))
            for task in tasks
        )
        if any((each != first).any() for each in others):
            raise InputError(
                f"{self} needs its task; use ballgym_agents.load_agent(rule, task=...)."
            )
        return choose(first, np.random.default_rng().random(len(first)))

    def _tasks_that_show(self, observations: Floats) -> list[Task[Any]]:
        size = observations.shape[1]
        views = [v for v in all_views() if isinstance(v.task, self.kind) and len(v.names) == size]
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

    def _checked(self, method: str, returned: ArrayLike, count: int) -> Floats:
        chances = np.asarray(returned)
        fits = chances.shape in ((), (count,)) and chances.dtype.kind in "biuf"
        if not fits or (chances.dtype != bool and not ((chances >= 0) & (chances <= 1)).all()):
            raise InputError(
                f"{type(self).__name__}.{method} returned {returned!r:.60}; return True or False, "
                "or a chance from 0 to 1, for each entry of the arrays that it is given."
            )
        return np.full(count, chances, float)


class VoteRule(Rule):
    """A rule for two-choice tasks. Subclass it as a frozen dataclass, and write `stop`.

    Its methods get arrays: the votes for yes ("in", "red") and for no, and the count `n` of
    simulations, which includes the undecided. Fields made by `ballgym.parameter` can be fitted.
    """

    kind = ChoiceTask

    @abstractmethod
    def stop(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Whether to answer now: True or False, or a chance."""

    def answer(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Whether to answer yes: True or False, or a chance. By default the majority decides."""
        return majority(yes, no, 0.5)  # type: ignore[no-any-return]

    def on_votes(self, yes: Ints, no: Ints, n: Ints, tie: float) -> Floats:
        """Each action's chance, in a task where a level majority says yes with chance `tie`."""
        stop = self._checked("stop", self.stop(yes, no, n), len(yes))
        if type(self).answer is VoteRule.answer:
            says_yes = majority(yes, no, tie)
        else:
            says_yes = self._checked("answer", self.answer(yes, no, n), len(yes))
        return np.array([1 - stop, stop * (1 - says_yes), stop * says_yes]).T

    def chances(self, task: Task[Any], observations: Floats, n: Ints) -> Floats:
        assert isinstance(task, ChoiceTask)
        return self.on_votes(*read_votes(observations), n, task.tie)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        assert isinstance(task, ChoiceTask)
        n, lead = np.tril_indices(_DRAWN_SIMULATIONS + 1)
        behind = (n - lead) // 2  # With one undecided, where the lead is not n's parity.
        sides = {
            task.yes: (1, self.on_votes(behind + lead, behind, n, task.tie)[:, ANSWER_YES]),
            task.no: (-1, self.on_votes(behind, behind + lead, n, task.tie)[:, ANSWER_NO]),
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

    kind = PlaceTask

    @abstractmethod
    def stop(self, n: Ints, standard_error: Floats) -> ArrayLike:
        """Whether to answer after `n` samples: True or False, or a chance.

        `standard_error` is that of their mean, in px, and 0 until there are two.
        """

    def on_samples(self, n: Ints, standard_error: Floats) -> Floats:
        """The chance of stopping."""
        return self._checked("stop", self.stop(n, standard_error), len(n))

    def chances(self, task: Task[Any], observations: Floats, n: Ints) -> Floats:
        stop = self.on_samples(n, read_samples(observations)[1])
        return np.array([1 - stop, stop]).T


def walk_rules(rules: Sequence[VoteRule], cap: int, tie: float, *, undecided: bool) -> list[Walk]:
    """Where each rule stops, all in one pass."""

    def policy(owner: Ints, yes: Ints, no: Ints, n: int) -> Floats:
        starts = np.flatnonzero(np.diff(owner, prepend=-1)).tolist()
        counts = np.full(len(owner), n)
        parts = map(slice, starts, [*starts[1:], None])
        return np.vstack(
            [rules[owner[p.start]].on_votes(yes[p], no[p], counts[p], tie) for p in parts]
        )

    return walk(policy, cap, tie, undecided=undecided, owners=len(rules)).by_owner()
