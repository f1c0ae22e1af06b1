"""A two-choice task as a small, exact decision process on the votes, and its best policies."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs.observations import View, read_votes
from ballgym.envs.pool import make_simulator, trial_features
from ballgym.envs.settings import Settings
from ballgym.envs.steps import effort_cost, majority
from ballgym.errors import InputError
from ballgym.evaluation.walk import Walk
from ballgym.physics.samples import NO, UNDECIDED, YES
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.rules import Rule, VoteRule, walk_rules

_FEWEST_SAMPLES, _FEWEST_TRIALS, _MOST_REPEATS = 64, 1 << 14, 2000
_MOST_LEVELS = 4
_CAP_WITH_UNDECIDED = 100
# A kind of trial falls back on the whole pool in the states that it never reaches.
_WEIGHT_OF_THE_WHOLE = 1e-9

_ROUNDING = 1e-11
_GOES_ON = -1

Table = NDArray[np.float16]
"""Indexed [undecided, yes, no]: the chance of answering yes, or `_GOES_ON`."""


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
        self.payoffs = self.payoffs_of(np.ones(len(trials)))

    def at_cost(self, cost: float) -> "VoteMDP":
        """The same trials, with another price on a simulation."""
        other = copy(self)
        other.cost = cost
        return other

    def expected_return(self, stops: Walk) -> float:
        """The exact mean return of a policy that stops in these states."""
        states = stops.n - stops.yes - stops.no, stops.yes, stops.no
        return float((stops.share * self.payoffs.of_answering(self.cost, *states)).sum())

    def expected_returns(self, rules: Sequence[VoteRule]) -> list[float]:
        """Return each rule's exact mean return on these trials."""
        cap = self.settings.max_simulations
        walks = walk_rules(rules, cap, self.task.tie, undecided=self.has_undecided)
        return [self.expected_return(stops) for stops in walks]

    def likelihoods(self, outcome: str) -> Floats:
        """Return P(outcome | no) and P(outcome | yes), for "yes", "no" or "undecided"."""
        if outcome == "undecided" and not self.has_undecided:
            return np.zeros(2)
        state = {"undecided": (1, 0, 0), "yes": (0, 1, 0), "no": (0, 0, 1)}[outcome]
        prior = self.payoffs.right[0, 0, 0]
        return np.divide(self.payoffs.right[state], prior, out=np.zeros(2), where=prior > 0)

    @cached_property
    def features(self) -> Floats:
        """What the "trajectory" observation shows of each trial."""
        seeing = self.settings.replace(observation="trajectory")
        return trial_features(seeing, self._trials, self._stream)

    def payoffs_of(self, share: Floats) -> Payoffs:
        """The payoffs if each trial counts by its `share`."""
        cap, size = self.settings.max_simulations, self._count + 1
        votes, weights = self._votes, self._weights * share.repeat(self._repeats)[:, None]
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


class Optimum(VoteRule):
    """The best policy on the votes alone, for the trials behind `mdp`. `value` is its return."""

    def __init__(self, mdp: VoteMDP) -> None:
        self.task = mdp.task
        self.value, self._table = _solve(mdp.payoffs, mdp)

    def __repr__(self) -> str:
        return "optimal"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        stops: Bools = self._table[_state(self._table, yes, no, n)] != _GOES_ON
        return stops

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        return self._table[_state(self._table, yes, no, n)].astype(float).clip(0)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        return {}  # It may answer yes while no leads, which no line from above shows.


class InformedOptimum(Rule):
    """As `Optimum`, but it also reads how hard the trial is from the trajectory."""

    _plays, observation, reads_any_observation = ChoiceTask, "trajectory", False

    def __init__(self, mdp: VoteMDP) -> None:
        if not has_own(mdp.task, "difficulty"):
            raise InputError(f"The {mdp.task} task has no informed optimum; use optimal.")
        self.task, pooled = mdp.task, _solve(mdp.payoffs, mdp)[1]
        self._edges = [_level_edges(each) for each in mdp.task.difficulty(mdp.features)]
        self._shape = [len(each) + 1 for each in self._edges]
        solved = [
            _solve(mdp.payoffs_of(own + _WEIGHT_OF_THE_WHOLE), mdp) if own.any() else (0, pooled)
            for own in self._kinds(mdp.features) == np.c_[: np.prod(self._shape)]
        ]
        self.value = sum(value for value, _ in solved)
        self._tables = np.array([table for _, table in solved])
        view = View(mdp.task, self.observation)
        self._size, self._evidence = len(view.names), len(view.evidence)

    def __repr__(self) -> str:
        return "optimal:informed"

    def chances(self, observations: Floats, n: Ints) -> Floats:
        if observations.shape[-1] != self._size:
            raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
        kinds = self._kinds(observations[:, self._evidence :])
        entry = self._tables[kinds, *_state(self._tables[0], *read_votes(observations), n)]
        stop, says_yes = entry != _GOES_ON, entry.astype(float).clip(0)
        return np.array([~stop, stop - says_yes, says_yes]).T

    def _kinds(self, features: Floats) -> Ints:
        """A kind of trial is a level of each measure of its task's `difficulty`."""
        levels = map(np.searchsorted, self._edges, self.task.difficulty(features))
        return np.asarray(np.ravel_multi_index(tuple(levels), self._shape))


def _level_edges(values: NDArray[Any]) -> NDArray[Any]:
    """Halfway between the distinct values or, if those are many, between a few quantiles."""
    distinct, shares = np.unique(values), (np.arange(_MOST_LEVELS) + 0.5) / _MOST_LEVELS
    levels = distinct if len(distinct) <= _MOST_LEVELS else np.quantile(values, shares)
    return np.asarray((levels[1:] + levels[:-1]) / 2)


def _state(table: Table, yes: Ints, no: Ints, n: Ints) -> tuple[Ints, ...]:
    counts = n - yes - no, yes, no
    return tuple(np.minimum(each, size - 1) for each, size in zip(counts, table.shape, strict=True))


def _solve(payoffs: Payoffs, mdp: VoteMDP) -> tuple[float, Table]:
    """Backward induction. A state's value is its return times its chance, so that values add."""
    depth, cap = len(payoffs.chance), mdp.settings.max_simulations
    value, table = (
        np.zeros((depth + 1, cap + 2, cap + 2)),
        np.zeros(payoffs.chance.shape, np.float16),
    )
    for n in range(cap, -1, -1):
        undecided, yes = np.nonzero(np.add.outer(np.arange(depth), np.arange(cap + 1)) <= n)
        state = undecided, yes, no = undecided, yes, n - undecided - yes
        answers, noise = payoffs.of_answering(mdp.cost, *state), _ROUNDING * payoffs.chance[state]
        lead, best = answers[:, 1] - answers[:, 0], answers.max(axis=1)
        says_yes = np.where(abs(lead) > noise, lead > 0, majority(yes, no, mdp.task.tie))
        onwards = (
            value[undecided, yes + 1, no] * (yes + 1)
            + value[undecided, yes, no + 1] * (no + 1)
            + value[undecided + 1, yes, no] * (undecided + 1)
        ) / (n + 1)
        # A simulation that cannot change the answer is not bought, even if it is free.
        goes_on = (onwards > best + noise) & (n < cap)
        value[state], table[state] = np.where(
            goes_on, [onwards, 0 * best + _GOES_ON], [best, says_yes]
        )
    return float(value[0, 0, 0]), table
