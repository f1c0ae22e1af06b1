"""Stopping rules: what a researcher subclasses, and what the built-in rules subclass too."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Ints
from ballgym.envs.actions import ANSWER_NO, ANSWER_YES, majority
from ballgym.envs.evidence import Evidence, SpreadEvidence, VoteEvidence, evidence_for
from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.errors import InputError
from ballgym.evaluation.policies import sample_categorical
from ballgym.evaluation.walk import Walk, walk
from ballgym.parameters import check_part
from ballgym.tasks.base import Task
from ballgym.tasks.registry import get_task
from ballgym_agents.spaces import suggest_agents, tasks_that_show

_DRAWN_SIMULATIONS = 50
_PROBED_COUNTS = 12
_PROBED_COPIES = 16
_CHECKSUM_COUNTS = 24


class BatchAgent(ABC):
    """An agent with no state, whose SB3-style `predict` is made from its `act`.

    Attributes:
        task: The task that it was made for, or None if it can play several.
        observation: The observation that it needs.
        reads_any_observation: Whether it finds what it needs in the other observations too.
        scenes: The number of scenes that it was made for.
        aim: Whether its actions place the paddle.
    """

    task: Any = None
    observation = "evidence"
    reads_any_observation = True
    scenes = 1
    aim = False

    @abstractmethod
    def act(self, observations: Floats) -> Ints:
        """Return the action for each row of a batch of observations."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:
        """Return the action for an observation, or the actions for a batch, and no state."""
        batch = np.asarray(observation)
        actions = self.act(np.atleast_2d(batch))
        return actions.reshape(batch.shape[:-1] + actions.shape[1:]), None


class Rule(BatchAgent):
    """An agent with no memory, which states the probability of each action.

    A rule as the user writes it knows nothing of its env. `for_settings` returns a copy that knows
    its task, how that task breaks ties, and the cap on simulations.
    """

    _reads: ClassVar[type[Evidence]]
    _evidence: Evidence | None = None
    _tie = 0.5
    _cap = SIMULATION_LIMIT + 1

    @abstractmethod
    def chances(self, observations: Floats, n: Ints) -> Floats:
        """Return the probability of each action after `n` simulations, as [observation, action]."""

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        """Return, for `watch` to draw, the evidence at which it gives each answer, by count."""
        return {}

    # Learning about the env.

    def can_play(self, task: Task[Any]) -> bool:
        """Return whether the task has the kind of evidence that the rule reads."""
        return self._can_read(View(task, self.observation))

    def for_settings(self, settings: Settings) -> "Rule":
        """Return a copy that knows its task and its cap."""
        return self.for_task(settings.task).up_to(settings.max_simulations)

    def for_task(self, task: Task[Any]) -> "Rule":
        """Return a copy that knows its task."""
        if not self.can_play(task):
            raise InputError(f"{self} cannot play the {task} task; {suggest_agents(task)}.")
        check_part(self, Rule)
        evidence = evidence_for(task.answer, self.observation)
        return self._knowing(task=task, _evidence=evidence, _tie=task.answer.tie)

    def up_to(self, cap: int) -> Self:
        """Return a copy that gives its own answer at the cap, in place of the env's majority."""
        return self._knowing(_cap=cap)

    def _can_read(self, view: View) -> bool:
        return isinstance(view.evidence, self._reads)

    def _knowing(self, **facts: Any) -> Self:
        known = copy(self)
        vars(known).update(facts)  # Subclasses are frozen, so their attributes cannot be set.
        return known

    # Acting on a raw env, where the rule has only the observations to go by.

    def act(self, observations: Floats) -> Ints:
        probabilities = self.action_probabilities(observations)
        return sample_categorical(probabilities, self._generator.random(len(observations)))

    def action_probabilities(self, observations: Floats) -> Floats:
        """Return the probability of each action, as [observation, action]."""
        first, *others = [
            rule.chances(observations, rule.simulations_in(observations))
            for rule in self._in_each_possible_task(observations)
        ]
        if any((other != first).any() for other in others):
            raise InputError(
                f"{self} needs its task; use ballgym_agents.load_agent(rule, task=...)."
            )
        return first

    def simulations_in(self, observations: Floats) -> Ints:
        """Return the number of simulations that each observation shows."""
        evidence = self._in_each_possible_task(observations)[0]._evidence
        assert evidence is not None
        return evidence.count_simulations(observations)

    def _in_each_possible_task(self, observations: Floats) -> list["Rule"]:
        if self._evidence is not None:
            return [self]
        if self.task:
            return [self.for_task(get_task(self.task))]
        tasks = tasks_that_show(observations, self._can_read)
        if not tasks:
            raise InputError(
                f"{self} got observations of {observations.shape[-1]} entries, and no env that it "
                "can play gives those."
            )
        return [self.for_task(task) for task in tasks]

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(0)

    # Examining what a user's class does.

    @property
    def is_built_in(self) -> bool:
        """Whether the rule's class is one of this package's."""
        return type(self).__module__.startswith("ballgym_agents.")

    def tosses_coins(self, times: int = 60) -> bool:
        """Return whether it draws random numbers of its own, so that it can only be simulated.

        It is asked `times` times about many states, each of which comes in several copies. Sound
        draws differ both from call to call and from copy to copy.
        """
        if self.is_built_in:
            return False
        first, second = _pairs_below(_PROBED_COUNTS).repeat(_PROBED_COPIES, axis=1)
        replies = np.array([self._probe(first, second) for _ in range(times)])
        replies = replies.reshape(times, _PROBED_COUNTS**2, _PROBED_COPIES, -1)
        differ_by_call = bool(np.ptp(replies, axis=0).any())
        differ_by_copy = bool(np.ptp(replies, axis=2).any())
        if differ_by_call != differ_by_copy:
            raise InputError(
                f"{type(self).__name__} draws random numbers that repeat, or that many episodes "
                "share; return the probability of stopping instead, and ballgym draws for it."
            )
        return differ_by_call

    @property
    def checksum(self) -> float:
        """A number that changes with what the rule does. Model files store it.

        It is the sum of its probabilities in many states, with weights that have no pattern.
        """
        probabilities = self._probe(*_pairs_below(_CHECKSUM_COUNTS)).ravel()
        weights = 2 + np.sin(np.arange(len(probabilities)) ** 2)
        return float(probabilities @ weights)

    def _probe(self, first: Ints, second: Ints) -> Floats:
        """Return a row of probabilities for each of the states that two small numbers stand for."""
        return np.zeros((len(first), 1))

    def _ask(self, method: str, *arrays: Any) -> Floats:
        """Call a method of the subclass, on copies that it may change, and check its result."""
        where = f"{type(self).__name__}.{method}"
        try:
            returned = getattr(self, method)(*(np.array(array) for array in arrays))
        except ValueError as error:
            if "truth value of an array" not in str(error):
                raise
            raise InputError(
                f"{where} gets arrays; use &, | and np.where in place of and, or and if."
            ) from error
        count = len(arrays[0])
        if not _are_probabilities(np.asarray(returned), count):
            raise InputError(
                f"{where} returned {returned!r:.60}; return True or False, or a probability from "
                "0 to 1, for each entry of the arrays that it is given."
            )
        return np.full(count, returned, float)


def _pairs_below(limit: int) -> Ints:
    """Return every pair of whole numbers under the limit, with shape (2, limit ** 2)."""
    return np.indices((limit, limit)).reshape(2, -1)


def _are_probabilities(values: Any, count: int) -> bool:
    if values.shape not in ((), (count,)):
        return False
    if values.dtype == bool:
        return True
    return values.dtype.kind in "iuf" and bool(((values >= 0) & (values <= 1)).all())


class VoteRule(Rule):
    """A rule for two-choice tasks. Subclass it as a frozen dataclass, and write `stop`.

    Its methods get arrays: the votes for yes ("in", "red") and for no, and the count `n` of
    simulations, which includes the undecided. Fields made by `ballgym.parameter` can be fitted.
    """

    _reads = VoteEvidence

    @abstractmethod
    def stop(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Return whether to answer now: True or False, or a probability."""

    def answer(self, yes: Ints, no: Ints, n: Ints) -> ArrayLike:
        """Return whether to answer yes, or its probability. By default the majority decides."""
        says_yes: Floats = majority(yes, no, self._tie)
        return says_yes

    def on_votes(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        """Return the probability of each action after these votes, as [state, action]."""
        stops = np.maximum(self._ask("stop", yes, no, n), n >= self._cap)
        if type(self).answer is VoteRule.answer:  # Our own method needs no copies and no checks.
            return vote_action_probabilities(stops, np.asarray(self.answer(yes, no, n)))
        return vote_action_probabilities(stops, self._ask("answer", yes, no, n))

    def chances(self, observations: Floats, n: Ints) -> Floats:
        yes, no = VoteEvidence.read_votes(observations)
        return self.on_votes(yes, no, n)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        no_name, yes_name = task.answer.names
        return {
            yes_name: self._lowest_leads(ANSWER_YES),
            no_name: [-lead for lead in self._lowest_leads(ANSWER_NO)],
        }

    def _lowest_leads(self, action: int) -> list[float]:
        """Return, for each count of simulations, the lowest lead at which it gives an answer."""
        lowest = np.full(_DRAWN_SIMULATIONS + 1, np.inf)
        for n in range(_DRAWN_SIMULATIONS + 1):
            leads = np.arange(-n, n + 1)
            # Where the lead and n differ in parity, one simulation was undecided.
            behind = (n - abs(leads)) // 2
            votes_for = behind + np.maximum(leads, 0)
            votes_against = votes_for - leads
            yes = votes_for if action == ANSWER_YES else votes_against
            no = votes_against if action == ANSWER_YES else votes_for
            answers = self.on_votes(yes, no, np.full(len(leads), n))[:, action] >= 0.5
            if answers.any():
                lowest[n] = leads[answers].min()
        # Until a threshold can be reached, draw it where it first is.
        first = int(np.isfinite(lowest).argmax())
        is_first_reachable_here = lowest[first] == first  # A lead of k takes k simulations.
        if is_first_reachable_here:
            lowest[:first] = first
        levels: list[float] = lowest.tolist()
        return levels

    def _probe(self, first: Ints, second: Ints) -> Floats:
        return self.on_votes(first, second, first + second)


def vote_action_probabilities(stops: Floats, says_yes: Floats) -> Floats:
    """Return the probabilities of simulating, of answering no and of answering yes, as columns."""
    return np.array([1 - stops, stops * (1 - says_yes), stops * says_yes]).T


def walk_rules(rules: Sequence[VoteRule], cap: int, tie: float, *, undecided: bool) -> list[Walk]:
    """Return where each rule stops.

    All are followed in one pass, in which a state's `owner` is the index of its rule.
    """
    known = [rule._knowing(_tie=tie, _cap=cap) for rule in rules]

    def policy(owner: Ints, yes: Ints, no: Ints, n: int) -> Floats:
        counts = np.full(len(owner), n)
        starts = np.flatnonzero(np.diff(owner, prepend=-1)).tolist()  # States are sorted by owner.
        parts = []
        for start, end in pairwise([*starts, len(owner)]):
            rule = known[owner[start]]
            parts.append(rule.on_votes(yes[start:end], no[start:end], counts[start:end]))
        return np.vstack(parts)

    return walk(policy, cap, tie, undecided=undecided, owners=len(rules)).by_owner()


class PlaceRule(Rule):
    """A rule for the catch task. Subclass it as a frozen dataclass, and write `stop`.

    Fields made by `ballgym.parameter` can be fitted.
    """

    _reads = SpreadEvidence

    @abstractmethod
    def stop(self, n: Ints, standard_error: Floats) -> ArrayLike:
        """Return whether to answer after `n` samples: True or False, or a probability.

        `standard_error` is that of their mean, in px, and 0 until there are two.
        """

    def on_samples(self, n: Ints, standard_error: Floats) -> Floats:
        """Return the probability of stopping in each of these states."""
        return self._ask("stop", n, standard_error)

    def chances(self, observations: Floats, n: Ints) -> Floats:
        stops = self.on_samples(n, SpreadEvidence.read(observations).standard_error)
        return np.array([1 - stops, stops]).T

    def _probe(self, first: Ints, second: Ints) -> Floats:
        errors_px = 2.0 * second**2  # This spreads small numbers over the usual range of errors.
        return self.on_samples(first, errors_px)[:, np.newaxis]
