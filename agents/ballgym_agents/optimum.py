"""The best possible stopping policies for a two-choice task."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.observations import View, read_votes
from ballgym.envs.steps import majority
from ballgym.errors import InputError
from ballgym.tasks.base import ChoiceTask, Task, has_own
from ballgym_agents.rules import Rule, VoteRule
from ballgym_agents.vote_mdp import Payoffs, VoteMDP

_ROUNDING = 1e-11
_GOES_ON = -1

Table = NDArray[np.float16]
"""Indexed [undecided, yes, no]: the chance of answering yes, or `_GOES_ON`."""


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
        self.task, self._kinds, pooled = mdp.task, mdp.kinds, _solve(mdp.payoffs, mdp)[1]
        solved = [_solve(each, mdp) if each else (0, pooled) for each in mdp.payoffs_of_kinds()]
        self.value = sum(value for value, _ in solved)
        self._tables = np.array([table for _, table in solved])
        view = View(mdp.task, self.observation)
        self._size, self._evidence = len(view.names), len(view.evidence)

    def __repr__(self) -> str:
        return "optimal:informed"

    def chances(self, observations: Floats, n: Ints) -> Floats:
        if observations.shape[-1] != self._size:
            raise InputError(f"{self} reads the trajectory; use observation='trajectory'.")
        kinds = self._kinds.of(observations[:, self._evidence :])
        entry = self._tables[kinds, *_state(self._tables[0], *read_votes(observations), n)]
        stop, says_yes = entry != _GOES_ON, entry.astype(float).clip(0)
        return np.array([~stop, stop - says_yes, says_yes]).T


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
