"""The best policies for a two-choice task, found by backward induction."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.actions import majority
from ballgym.envs.evidence import VoteEvidence
from ballgym.envs.observations import View
from ballgym.errors import InputError
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym_agents.rules import Rule, VoteRule, vote_action_probabilities
from ballgym_agents.vote_mdp import Payoffs, State, VoteMDP

_MOST_LEVELS = 4
# A kind of trial falls back on all the trials in the states that it never reaches.
_WEIGHT_OF_OTHER_KINDS = 1e-9

_RELATIVE_ROUNDING = 1e-11


class _Solution(NamedTuple):
    """An optimal policy and its mean return.

    Both arrays are indexed [undecided, yes, no].

    Attributes:
        stops: Whether it answers in each state.
        says_yes: The probability of answering yes. It is there even where the policy goes on, since
            a lower cap than the one that it was solved for can make it answer there.
    """

    value: float
    stops: Bools
    says_yes: NDArray[np.float16]


class Optimum(VoteRule):
    """The best policy on the votes alone, for the trials behind `mdp`. `value` is its return."""

    def __init__(self, mdp: VoteMDP) -> None:
        self._solution = _backward_induction(mdp.payoffs, mdp)
        self.task = mdp.task
        self.value = self._solution.value

    def __repr__(self) -> str:
        return "optimal"

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        stops: Bools = self._solution.stops[self._state(yes, no, n)]
        return stops

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        return self._solution.says_yes[self._state(yes, no, n)].astype(float)

    def thresholds(self, task: Task[Any]) -> dict[str, list[float]]:
        return {}  # Its table also covers states that it never reaches, which a line would show.

    def _state(self, yes: Ints, no: Ints, n: Ints) -> State:
        return _clipped(State.of(yes, no, n), self._solution.stops.shape)


class _IgnoringUndecided(Optimum):
    """Acts as the optimum would if no simulation had been undecided."""

    def _state(self, yes: Ints, no: Ints, n: Ints) -> State:
        return super()._state(yes, no, yes + no)


def loss_from_ignoring_undecided(mdp: VoteMDP) -> float:
    """Return how much less the optimum earns if it takes undecided simulations to tell nothing."""
    rule = _IgnoringUndecided(mdp)
    (earned,) = mdp.expected_returns([rule])
    return rule.value - earned


@dataclass(frozen=True, eq=False)
class TrialKinds:
    """Sorts trials by how hard they look. A kind is a level of each of the task's `difficulty`.

    `levels` has, for each measure of difficulty, its distinct values or, if those are many, the
    medians of its quartiles. A trial belongs to the nearest level.
    """

    task: ChoiceTask[Any]
    levels: tuple[Floats, ...]

    @classmethod
    def among(cls, task: ChoiceTask[Any], features: Floats) -> "TrialKinds":
        """Return the kinds of the trials with these features of the "trajectory" observation."""
        return cls(task, tuple(_levels_of(measure) for measure in task.difficulty(features)))

    @property
    def edges(self) -> tuple[Floats, ...]:
        """For each measure, the values halfway between its levels."""
        return tuple((levels[1:] + levels[:-1]) / 2 for levels in self.levels)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of levels of each measure."""
        return tuple(len(levels) for levels in self.levels)

    def of(self, features: Floats) -> Ints:
        """Return the kind of each row of features, as a flat index into `shape`."""
        measures = self.task.difficulty(features)
        levels = [
            np.searchsorted(edges, measure)
            for edges, measure in zip(self.edges, measures, strict=True)
        ]
        return np.asarray(np.ravel_multi_index(levels, self.shape))


def _levels_of(values: NDArray[Any]) -> Floats:
    distinct = np.unique(values)
    if len(distinct) <= _MOST_LEVELS:
        return distinct.astype(float)
    middles = (np.arange(_MOST_LEVELS) + 0.5) / _MOST_LEVELS
    return np.asarray(np.quantile(values, middles), float)


class InformedOptimum(Rule):
    """As `Optimum`, but it also reads from the trajectory how hard the trial is.

    It solves each of its `kinds` of trial separately.
    """

    _reads = VoteEvidence
    observation = "trajectory"
    reads_any_observation = False

    def __init__(self, mdp: VoteMDP) -> None:
        if not has_own(mdp.task, "difficulty"):
            raise InputError(f"The {mdp.task} task has no informed optimum; use optimal.")
        self.task = mdp.task
        self.kinds = TrialKinds.among(mdp.task, mdp.features)
        self._view = View(mdp.task, self.observation)

        kind_of_trial = self.kinds.of(mdp.features)
        kinds = range(math.prod(self.kinds.shape))
        solutions = [_solve_for(kind_of_trial == kind, mdp) for kind in kinds]
        self.value = sum(solution.value for solution in solutions)
        self._stops = np.array([solution.stops for solution in solutions])
        self._says_yes = np.array([solution.says_yes for solution in solutions])

    def __repr__(self) -> str:
        return "optimal:informed"

    def chances(self, observations: Floats, n: Ints) -> Floats:
        if observations.shape[-1] != len(self._view.scene_bounds):
            raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
        kinds = self.kinds.of(observations[:, self._view.evidence.size :])
        yes, no = VoteEvidence.read_votes(observations)
        state = _clipped(State.of(yes, no, n), self._stops.shape[1:])
        stops = self._stops[kinds, *state] | (n >= self._cap)
        says_yes = self._says_yes[kinds, *state]
        return vote_action_probabilities(stops.astype(float), says_yes.astype(float))


def _solve_for(chosen: Bools, mdp: VoteMDP) -> _Solution:
    """Return the optimum for some of the trials. Its value is their part of the mean return."""
    if not chosen.any():
        return _backward_induction(mdp.payoffs, mdp)._replace(value=0.0)
    return _backward_induction(mdp.payoffs_of(chosen + _WEIGHT_OF_OTHER_KINDS), mdp)


def _clipped(state: State, shape: tuple[int, ...]) -> State:
    """Return the nearest states that a table holds, for an env that runs longer than its cap."""
    return State(*(np.minimum(counts, size - 1) for counts, size in zip(state, shape, strict=True)))


def _backward_induction(payoffs: Payoffs, mdp: VoteMDP) -> _Solution:
    """Return the optimal policy, by working back from the cap to the first simulation.

    A state's value is held as its return times its probability, so that no step has to divide by
    a probability that may be zero.
    """
    cap = mdp.settings.max_simulations
    undecided_counts = len(payoffs.probability)
    values = np.zeros((undecided_counts + 1, cap + 2, cap + 2))
    stops = np.ones(payoffs.probability.shape, bool)
    answers = np.zeros(payoffs.probability.shape, np.float16)
    for n in range(cap, -1, -1):
        state = _states_after(n, undecided_counts)
        rounding = _RELATIVE_ROUNDING * payoffs.probability[state]

        of_no, of_yes = payoffs.of_answering(mdp.cost, state).T
        of_answering = np.maximum(of_no, of_yes)
        is_level = abs(of_yes - of_no) <= rounding
        says_yes = np.where(is_level, majority(state.yes, state.no, mdp.task.tie), of_yes > of_no)

        # A simulation that cannot change the answer is not bought, even if it is free.
        of_going_on = _value_of_going_on(values, state, n)
        goes_on = (of_going_on > of_answering + rounding) & (n < cap)
        values[state] = np.where(goes_on, of_going_on, of_answering)
        stops[state] = ~goes_on
        answers[state] = says_yes
    return _Solution(float(values[0, 0, 0]), stops, answers)


def _states_after(n: int, undecided_counts: int) -> State:
    """Return every state with `n` simulations, of which under `undecided_counts` are undecided."""
    undecided, yes = np.indices((undecided_counts, n + 1)).reshape(2, -1)
    no = n - undecided - yes
    possible = no >= 0
    return State(undecided[possible], yes[possible], no[possible])


def _value_of_going_on(values: Floats, state: State, n: int) -> Floats:
    """Return the value of one more simulation, from the values of the three states it leads to.

    Every order of a state's votes is equally likely. So of the episodes in a next state with k
    votes of some sort, the share k / (n + 1) came from here by such a vote.
    """
    undecided, yes, no = state
    total: Floats = (
        values[undecided, yes + 1, no] * (yes + 1)
        + values[undecided, yes, no + 1] * (no + 1)
        + values[undecided + 1, yes, no] * (undecided + 1)
    )
    return total / (n + 1)
