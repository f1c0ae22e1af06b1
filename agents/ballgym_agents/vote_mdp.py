"""A two-choice task as a small, exact decision process whose states are counts of votes."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.pool import make_simulator, trial_features
from ballgym.envs.settings import Settings
from ballgym.envs.steps import effort_cost
from ballgym.errors import InputError
from ballgym.physics.samples import NO, UNDECIDED, YES
from ballgym.physics.streams import Stream, Use
from ballgym.scoring.walk import Walk
from ballgym.tasks.base import ChoiceTask, has_own
from ballgym.tasks.stimuli import Stimuli

_FEWEST_SAMPLES, _FEWEST_TRIALS, _MOST_REPEATS = 64, 1 << 14, 2000
_MOST_LEVELS = 4
_CAP_WITH_UNDECIDED = 100
# A kind of trial falls back on the whole pool in the states that it never reaches.
_WEIGHT_OF_THE_WHOLE = 1e-9


class Payoffs(NamedTuple):
    """Indexed [undecided, yes, no]: the chance of these counts among so many simulations.

    `right` is the chance of that and of no, or of yes, being right, along a last axis. `effort` is
    the chance times what the bounces and seconds would have cost.
    """

    chance: Floats
    right: Floats
    effort: Floats

    def of_answering(self, cost: float, undecided: Ints, yes: Ints, no: Ints) -> Floats:
        """The return from answering no, and yes, in some states, times the chance of the state."""
        state = undecided, yes, no
        spent = cost * (undecided + yes + no) * self.chance[state] + self.effort[state]
        returns: Floats = self.right[state] - spent[:, None]
        return returns


@dataclass(frozen=True)
class TrialKinds:
    """Sorts trials by each measure of their task's `difficulty`, to the nearest of a few levels."""

    task: ChoiceTask[Any]
    levels: list[Floats]

    @classmethod
    def among(cls, task: ChoiceTask[Any], features: Floats) -> "TrialKinds":
        def levels(values: NDArray[Any]) -> Floats:
            distinct, shares = np.unique(values), (np.arange(_MOST_LEVELS) + 0.5) / _MOST_LEVELS
            return distinct if len(distinct) <= _MOST_LEVELS else np.quantile(values, shares)

        return cls(task, [levels(each) for each in task.difficulty(features)])

    def __len__(self) -> int:
        return int(np.prod([len(each) for each in self.levels]))

    def of(self, features: Floats) -> Ints:
        kinds = np.zeros(len(features), np.int64)
        for values, levels in zip(self.task.difficulty(features), self.levels, strict=True):
            kinds = kinds * len(levels) + np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
        return kinds


class VoteMDP:
    """Draws a fixed number of samples for each of many "tune" trials, and tallies the votes.

    An episode's votes are then like draws from its trial's without replacement, which makes every
    value unbiased however few the samples are.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        task, source, stream = settings.task, settings.trials, Stream(seed, "tune")
        assert isinstance(task, ChoiceTask)
        self.settings, self.task, self.cost = settings, task, settings.single_cost
        self._count = count = max(_FEWEST_SAMPLES, settings.max_simulations)
        wanted = max(
            task.physics.tuning_trials * _FEWEST_SAMPLES // count,
            min(task.physics.tuning_trials, _FEWEST_TRIALS),
        )
        trials = source if isinstance(source, Stimuli) else source.episodes(stream, 0, wanted)
        repeats = int(np.clip(wanted // len(trials), 1, _MOST_REPEATS))

        def tally(samples: Records, _: slice) -> Floats:
            samples = samples.reshape(-1, count)
            cast = [samples["vote"] == vote for vote in (YES, NO, UNDECIDED)]
            costs = np.zeros((3, len(samples)))
            if settings.bounce_cost or settings.time_cost:
                each = effort_cost(settings, samples["bounces"], samples["duration_s"])
                costs[:] = [(each * own).sum(axis=1) / own.sum(axis=1).clip(1) for own in cast]
            return np.column_stack([cast[0].sum(axis=1), cast[1].sum(axis=1), *costs])

        keys = stream.keys(Use.SAMPLES, 0, len(trials))
        tallies = make_simulator(settings, trials, stream).reduce(keys, repeats * count, tally)
        truth = np.repeat(task.answer.is_yes(trials), repeats)
        self._votes = tallies[:, :2].astype(np.int64)
        # Columns: no is right, yes is right, and the effort of a yes, a no and an undecided vote.
        self._weights = np.column_stack([~truth, truth, tallies[:, 2:]]) / len(truth)
        self._trials, self._repeats, self._stream = trials, repeats, stream
        self.has_undecided = bool((self._votes.sum(axis=1) < count).any())
        if self.has_undecided and settings.max_simulations > _CAP_WITH_UNDECIDED:
            raise InputError(
                f"max_simulations is {settings.max_simulations}; with undecided simulations, "
                f"rules are tuned and the optimum solved for up to {_CAP_WITH_UNDECIDED}."
            )
        self.payoffs = self._payoffs(np.ones(len(truth)))

    def at_cost(self, cost: float) -> "VoteMDP":
        """The same trials, with another price on a simulation."""
        other = copy(self)
        other.cost = cost
        return other

    def expected_return(self, stops: Walk) -> float:
        """The exact mean return of a policy that stops in these states."""
        states = stops.n - stops.yes - stops.no, stops.yes, stops.no
        return float((stops.share * self.payoffs.of_answering(self.cost, *states)).sum())

    @cached_property
    def _features(self) -> Floats:
        seeing = self.settings.replace(observation="trajectory")
        return trial_features(seeing, self._trials, self._stream)

    @cached_property
    def kinds(self) -> TrialKinds:
        return TrialKinds.among(self.task, self._features)

    def payoffs_of_kinds(self) -> "list[Payoffs | None]":
        """The payoffs within each kind of trial, or None for a kind that there is none of."""
        kinds = np.repeat(self.kinds.of(self._features), self._repeats)
        own = (kinds == kind for kind in range(len(self.kinds)))
        return [self._payoffs(each + _WEIGHT_OF_THE_WHOLE) if each.any() else None for each in own]

    def _payoffs(self, share: Floats) -> Payoffs:
        cap, size = self.settings.max_simulations, self._count + 1
        votes, weights = self._votes, self._weights * share[:, None]
        if has_own(self.task, "mirror"):
            votes = np.vstack([votes, votes[:, ::-1]])
            weights = np.vstack([weights, weights[:, [1, 0, 3, 2, 4]]]) / 2
        sums = np.array([np.bincount(votes @ [size, 1], each) for each in weights.T])
        cells = np.flatnonzero(sums[:2].any(axis=0))
        sums, held = sums[:, cells], np.divmod(cells, size)

        # The ways of drawing so many of each vote from a trial's, over the ways of drawing any.
        counts = np.arange(cap + 1)
        of_yes, of_no, of_undecided = (
            binom(np.c_[each], counts) for each in (*held, self._count - sum(held))
        )
        undecided, yes, no = np.ogrid[: cap + 1 if self.has_undecided else 1, : cap + 1, : cap + 1]
        ways = binom(self._count, np.minimum(undecided + yes + no, cap))

        def total(weight: Floats) -> Floats:
            if not weight.any():
                return np.zeros(ways.shape)
            planes = [(of_yes.T * (weight * of_undecided[:, u])) @ of_no for u in undecided.ravel()]
            return np.array(planes) / ways  # type: ignore[no-any-return]

        no_is_right, yes_is_right, a_yes, a_no, an_undecided = map(total, sums)
        right = np.stack([no_is_right, yes_is_right], axis=-1)
        effort = yes * a_yes + no * a_no + undecided * an_undecided
        return Payoffs(right.sum(axis=-1), right, effort)
