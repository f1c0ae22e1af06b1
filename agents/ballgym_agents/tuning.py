"""The "tune" episodes, on which rules are tuned and optima solved, and which no result reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ballgym.envs.settings import Settings
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym.tasks.stimuli import Stimuli, TrialSource, same_trials
from ballgym_agents.built_in import FEWEST_SAMPLES, SPRT, FixedN, FixedSamples, Precision
from ballgym_agents.place_optimum import PlaceEpisodes
from ballgym_agents.rules import Rule, VoteRule
from ballgym_agents.vote_mdp import VoteMDP

_THRESHOLDS = range(1, 13)
_MOST_FIXED = 100
_PRECISION_STEP_PX = 5
_PRECISION_STEPS = range(1, 200)
_FIRST_PRECISION_STEP = 7


def tuning_trials(task: Task[Any], trials: TrialSource, design: str | None = None) -> TrialSource:
    """Return the trials on which every command tunes its rules and solves its optima.

    Stimuli that come with a `design` are only a sample of it, so the design is used. Stimuli that
    all have the same answer give way to the task's default design: an agent that was tuned on
    them would answer without simulating, which nobody could who met them for the first time.
    """
    if design is not None:
        return task.designs[design]
    # A task with a mirror tallies each trial with its mirror image, which has the other answer.
    if have_one_answer(task, trials) and not has_own(task, "mirror"):
        return next(iter(task.designs.values()))
    return trials


def have_one_answer(task: Task[Any], trials: TrialSource) -> bool:
    """Return whether the trials are stimuli of a two-choice task, and all have the same answer."""
    if not isinstance(task, ChoiceTask) or not isinstance(trials, Stimuli):
        return False
    return len(np.unique(task.answer.is_yes(trials))) == 1


@dataclass(frozen=True)
class Tuning:
    """The "tune" episodes of some settings. They are simulated once, when they are first needed.

    Attributes:
        design: The design of the settings' stimuli, if those are a data set's.
        source: A tuning at another cost, whose simulations serve this one too.
    """

    settings: Settings
    seed: int
    design: str | None = None
    source: "Tuning | None" = field(default=None, repr=False)

    @property
    def trials(self) -> TrialSource:
        """The trials that are tuned on."""
        return tuning_trials(self.settings.task, self.settings.trials, self.design)

    @property
    def is_on_played_trials(self) -> bool:
        """Whether those are the trials of the settings."""
        return same_trials(self.trials, self.settings.trials)

    def at_cost(self, cost: float) -> "Tuning":
        """Return the same episodes with another cost of a simulation."""
        return Tuning(self.settings.replace(cost=cost), self.seed, self.design, source=self)

    @cached_property
    def vote_mdp(self) -> VoteMDP:
        """The tallied votes of a two-choice task."""
        if self.source is not None:
            return self.source.vote_mdp.at_cost(self.settings.single_cost)
        return VoteMDP(replace(self.settings, trials=self.trials), self.seed)

    @cached_property
    def place_episodes(self) -> PlaceEpisodes:
        """The episodes of a task whose answer is a place, each run to the cap."""
        if self.source is not None:
            return self.source.place_episodes.at_cost(self.settings.single_cost)
        return PlaceEpisodes(replace(self.settings, trials=self.trials), self.seed)


class Tuned(NamedTuple):
    """A rule, and its mean return on the "tune" episodes."""

    rule: Rule
    value: float


def best_symmetric_sprt(tuning: Tuning) -> Tuned:
    """Return the best SPRT that has one threshold for both answers."""
    return _best_of([SPRT(threshold) for threshold in _THRESHOLDS], tuning.vote_mdp)


def best_asymmetric_sprt(tuning: Tuning) -> Tuned:
    """Return the best SPRT whose two thresholds differ."""
    pairs = product(_THRESHOLDS, repeat=2)
    rules = [SPRT(for_yes, for_no) for for_yes, for_no in pairs if for_yes != for_no]
    return _best_of(rules, tuning.vote_mdp)


def best_fixed_votes(tuning: Tuning) -> Tuned:
    """Return the best fixed number of simulations in a two-choice task."""
    most = min(tuning.settings.max_simulations, _MOST_FIXED)
    return _best_of([FixedN(count) for count in range(most + 1)], tuning.vote_mdp)


def best_fixed_samples(tuning: Tuning) -> Tuned:
    """Return the best fixed number of simulations in a task whose answer is a place."""
    returns = tuning.place_episodes.returns_by_count()
    count = int(returns.argmax())
    return Tuned(FixedSamples(count), float(returns[count]))


def best_precision(tuning: Tuning) -> Tuned:
    """Return the best precision rule, by hill climbing from near the best fixed number."""
    episodes = tuning.place_episodes

    def rule_at(point: tuple[int, ...]) -> Precision:
        steps, minimum = point
        return Precision(steps * _PRECISION_STEP_PX, minimum)

    def value_at(point: tuple[int, ...]) -> float:
        return episodes.mean_return(rule_at(point))

    best_count = int(episodes.returns_by_count().argmax())
    start = (_FIRST_PRECISION_STEP, max(best_count - 1, FEWEST_SAMPLES))
    minimums = range(FEWEST_SAMPLES, max(tuning.settings.max_simulations, FEWEST_SAMPLES) + 1)
    best = _hill_climb(value_at, start, [_PRECISION_STEPS, minimums])
    return Tuned(rule_at(best), value_at(best))


def _best_of(rules: Sequence[VoteRule], mdp: VoteMDP) -> Tuned:
    values = mdp.expected_returns(rules)
    best = int(np.argmax(values))
    return Tuned(rules[best], values[best])


def _hill_climb(
    value_at: Callable[[tuple[int, ...]], float], start: tuple[int, ...], ranges: Sequence[range]
) -> tuple[int, ...]:
    """Move to the best neighbour until none is better. Long strides go first, to cross dips."""
    point = start
    for stride in (4, 2, 1):
        while True:
            best = max(_neighbours(point, stride, ranges), key=value_at)
            if best == point:
                break
            point = best
    return point


def _neighbours(
    point: tuple[int, ...], stride: int, ranges: Sequence[range]
) -> list[tuple[int, ...]]:
    """Return the point itself, and then those within the ranges that are one stride away."""
    options = []
    for value, allowed in zip(point, ranges, strict=True):
        near = (value, value - stride, value + stride)
        options.append([option for option in near if option in allowed])
    return list(product(*options))
