"""The "tune" episodes, on which rules are tuned and optima solved, and which no result reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.physics.streams import Stream
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym.tasks.stimuli import Stimuli, TrialSource, same_trials
from ballgym_agents.built_in import FEWEST_SAMPLES, SPRT, FixedN, FixedSamples, Precision
from ballgym_agents.place_optimum import PlaceEpisodes
from ballgym_agents.rules import BatchAgent, VoteRule
from ballgym_agents.scene_model import SceneModel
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
    _pools: dict[str, Pool] = field(default_factory=dict, init=False, repr=False)
    _found: dict[object, "Tuned"] = field(default_factory=dict, init=False, repr=False)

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

    def best(self, tune: Callable[["Tuning"], "Tuned"]) -> "Tuned":
        """Return what a tuning function finds here. It is run once, however often it is wanted."""
        if tune not in self._found:
            self._found[tune] = tune(self)
        return self._found[tune]

    def pool(self, observation: str) -> Pool:
        """Return the episodes themselves, for a rule with this observation to play."""
        if observation not in self._pools:
            settings = replace(self.settings.seeing(observation), trials=self.trials)
            self._pools[observation] = Pool(settings, Stream(self.seed, "tune"))
        return self._pools[observation]

    @cached_property
    def scene_model(self) -> SceneModel:
        """The tallied votes of one scene among several. They hold at any cost."""
        if self.source is not None:
            return self.source.scene_model
        return SceneModel(replace(self.settings, trials=self.trials), self.seed)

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

    rule: BatchAgent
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
    """Return the best precision rule."""
    return Tuned(*best_precision_in(tuning.place_episodes))


def best_precision_in(episodes: PlaceEpisodes) -> tuple[Precision, float]:
    """Return the best precision rule and its return, by hill climbing from the best fixed-N."""

    def rule_at(point: tuple[int, ...]) -> Precision:
        steps, minimum = point
        return Precision(steps * _PRECISION_STEP_PX, minimum)

    @cache
    def value_at(point: tuple[int, ...]) -> float:
        return episodes.mean_return(rule_at(point))

    best_count = int(episodes.returns_by_count().argmax())
    start = (_FIRST_PRECISION_STEP, max(best_count - 1, FEWEST_SAMPLES))
    minimums = range(FEWEST_SAMPLES, max(len(episodes.earned) - 1, FEWEST_SAMPLES) + 1)
    best = hill_climb(value_at, start, [_PRECISION_STEPS, minimums])
    return rule_at(best), value_at(best)


def _best_of(rules: Sequence[VoteRule], mdp: VoteMDP) -> Tuned:
    values = mdp.expected_returns(rules)
    best = int(np.argmax(values))
    return Tuned(rules[best], values[best])


def hill_climb(
    value_at: Callable[[tuple[int, ...]], float],
    start: tuple[int, ...],
    ranges: Sequence[range],
    strides: Sequence[int] = (4, 2, 1),
) -> tuple[int, ...]:
    """Move to the best neighbour until none is better. Long strides go first, to cross dips."""
    point = start
    for stride in strides:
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
