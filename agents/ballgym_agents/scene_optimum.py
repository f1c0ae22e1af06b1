"""The best policy on the votes of two or three scenes, found by backward induction.

A state is an *allocation*, which is each scene's number of votes, together with each scene's number
of votes for yes. The scenes are interchangeable, so only allocations in falling order are solved.
All the states of an allocation are solved at once, in an array with an axis for each scene.

A state's value is held as its return times the probability of one order of its votes. The value of
a simulation is then just the sum of the values of its two outcomes.

Undecided simulations are paid for, and are taken to tell nothing.
"""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.optimum import loss_from_ignoring_undecided
from ballgym_agents.scene_model import SceneModel
from ballgym_agents.scene_rules import read_scene_votes
from ballgym_agents.view_rules import ViewRule
from ballgym_agents.vote_mdp import Payoffs

Allocation = tuple[int, ...]

_MOST_DEPTH = {2: 100, 3: 60}
"""For each number of scenes, the most votes to which an episode can be followed."""

_MOST_SPENT = 0.5
"""No episode is followed past this cost of its simulations."""

_TOLERATED_LOSS = 0.001
_RELATIVE_ROUNDING = 1e-11


class NoOptimumError(InputError):
    """The optimum cannot be solved for some settings."""


def depth_to_solve(settings: Settings) -> int:
    """Return the most votes that the optimum will take, or refuse settings past its limits."""
    if settings.scenes not in _MOST_DEPTH:
        raise NoOptimumError(
            f"optimal is solved for up to {max(_MOST_DEPTH)} scenes, and scenes is "
            f"{settings.scenes}; use msprt:active, or lower scenes."
        )
    depth = settings.max_simulations
    if settings.single_cost * depth > _MOST_SPENT:
        depth = math.ceil(_MOST_SPENT / settings.single_cost)
    most = _MOST_DEPTH[settings.scenes]
    if depth > most:
        raise NoOptimumError(
            f"optimal follows {settings.scenes} scenes for up to {most} simulations; lower "
            f"max_simulations to {most}, raise cost above {_MOST_SPENT / most:.2g}, or use "
            "msprt:active."
        )
    return depth


class SceneOptimum(ViewRule):
    """The best policy on the votes of a few scenes. `value` is its mean return."""

    def __init__(self, settings: Settings, model: SceneModel) -> None:
        super().__init__(settings)
        self.depth = depth_to_solve(settings)
        _check_undecided(settings, model)
        self._model = model
        self.value, actions = _backward_induction(_Picking(settings, model), self.depth)

        # One flat table holds every allocation's actions, each from its own start.
        self._table = np.concatenate([table.ravel() for table in actions.values()])
        self._starts = np.zeros((self.depth + 1,) * self.scenes, np.int64)
        start = 0
        for allocation, table in actions.items():
            self._starts[allocation] = start
            start += table.size

    def __repr__(self) -> str:
        return "optimal"

    def choose(self, scenes: Floats) -> Ints:
        votes = read_scene_votes(self, scenes)
        decided = votes.yes + votes.no
        is_solved = decided.sum(axis=1) <= self.depth
        actions = np.zeros(len(scenes), np.int64)
        actions[is_solved] = self._look_up(decided[is_solved], votes.yes[is_solved])

        # The table knows nothing of undecided simulations, which bring the cap nearer.
        is_at_cap = votes.simulations.sum(axis=1) >= self.cap
        must_pick = (actions < self.scenes) & (is_at_cap | ~is_solved)
        most_probable = self._model.posterior(self._model.locate(votes)).argmax(axis=1)
        return np.where(must_pick, self.scenes + most_probable, actions)

    def _look_up(self, decided: Ints, yes: Ints) -> Ints:
        """Return the table's action for each row of counts, which are indexed [env, scene]."""
        order = np.argsort(-decided, axis=1, kind="stable")
        allocations = np.take_along_axis(decided, order, axis=1).T
        sorted_yes = np.take_along_axis(yes, order, axis=1).T
        within = np.zeros(len(order), np.int64)
        for count, yes_count in zip(allocations, sorted_yes, strict=True):
            within = within * (count + 1) + yes_count
        picks, rank = np.divmod(self._table[self._starts[*allocations] + within], self.scenes)
        actions: Ints = picks * self.scenes + order[np.arange(len(order)), rank]
        return actions


def _check_undecided(settings: Settings, model: SceneModel) -> None:
    """Refuse a model whose undecided simulations tell too much to be ignored."""
    if not model.mdp.has_undecided:
        return
    # Each scene is taken to lose as much as a single one does whose two answers are equally likely.
    pairs = zip(model.given_no, model.given_yes, strict=True)
    balanced = Payoffs(*((if_no + if_yes) / 2 for if_no, if_yes in pairs))
    mdp = model.mdp.at_cost(settings.single_cost).with_payoffs(balanced)
    loss = settings.scenes * loss_from_ignoring_undecided(mdp)
    if loss > _TOLERATED_LOSS:
        raise NoOptimumError(
            "With several scenes, optimal takes undecided simulations to tell nothing, and with "
            f"this model that could lose {loss:.3f}; use msprt:active, which reads them."
        )


class _Sequences(NamedTuple):
    """One order of a scene's votes, with any undecided simulations among them.

    Both arrays are indexed [votes, votes for yes].

    Attributes:
        probability: The probability that a scene's votes begin with that order.
        spent: The mean cost of the simulations that gave them.
    """

    probability: Floats
    spent: Floats

    @classmethod
    def of(cls, payoffs: Payoffs, cost: float, depth: int) -> "_Sequences":
        """Return the sequences of a scene with these payoffs, which are tallied to `depth`."""
        undecided, yes, no = np.ix_(*(np.arange(size) for size in payoffs.probability.shape))
        votes = yes + no
        simulations = votes + undecided
        # Of all the orders of a state's counts, these have their votes in the given order and end
        # in a vote.
        ends_in_a_vote = np.where(simulations > 0, votes / simulations.clip(1), 1)
        share = ends_in_a_vote / binom(votes, yes) * (simulations <= depth)
        probability = (share * payoffs.probability).sum(axis=0)
        total = (share * (cost * simulations * payoffs.probability + payoffs.effort)).sum(axis=0)
        spent = np.divide(total, probability, out=np.zeros_like(total), where=probability > 0)

        count, yes_count = np.indices(probability.shape)
        no_count = (count - yes_count).clip(0)
        return cls(probability[yes_count, no_count], spent[yes_count, no_count])


class _Picking:
    """What picking a scene earns in each state."""

    def __init__(self, settings: Settings, model: SceneModel) -> None:
        self.scenes = settings.scenes
        self._if_no = _Sequences.of(model.given_no, settings.single_cost, model.depth)
        self._if_yes = _Sequences.of(model.given_yes, settings.single_cost, model.depth)
        self._no_stimuli = math.inf
        if isinstance(settings.trials, Stimuli):
            self._no_stimuli = int((~settings.task.answer.is_yes(settings.trials)).sum())

    def at(self, allocation: Allocation) -> tuple[Floats, Floats]:
        """Return the probability of each state with each scene right, and the cost of each state.

        The first array has the scene as its first axis. The second is weighted by probability.
        """
        yes = np.ix_(*(np.arange(count + 1) for count in allocation))
        states = list(zip(allocation, yes, strict=True))
        joint = []
        spent = np.zeros([count + 1 for count in allocation])
        for scene, state in enumerate(states):
            others = states[:scene] + states[scene + 1 :]
            probability = self._if_yes.probability[state] / self.scenes * self._all_no(others)
            spent_on_others = sum(self._if_no.spent[other] for other in others)
            spent += probability * (self._if_yes.spent[state] + spent_on_others)
            joint.append(probability)
        return np.array(joint), spent

    def _all_no(self, states: list[tuple[int, Ints]]) -> Floats:
        """Return the probability of the votes on one or two scenes, if the answer in each is no."""
        probability = self._if_no.probability
        if len(states) == 1:
            return np.asarray(probability[states[0]])
        first, second = states
        independent = probability[first] * probability[second]
        # A file's stimuli are drawn without replacement, so one stimulus cannot cast both.
        from_one_stimulus = probability[first[0] + second[0], first[1] + second[1]]
        correction = (independent - from_one_stimulus) / (self._no_stimuli - 1)
        joint: Floats = (independent + correction).clip(0)
        return joint


def _backward_induction(
    picking: _Picking, depth: int
) -> tuple[float, dict[Allocation, NDArray[np.int8]]]:
    """Return the optimum's mean return, and its action in every state of every allocation."""
    scenes = picking.scenes
    actions = {}
    later_values: dict[Allocation, Floats] = {}
    for allocations in _allocations_by_total(scenes, depth):
        values = {}
        for allocation in allocations:
            joint, spent = picking.at(allocation)
            best = joint.max(axis=0) - spent
            action = (scenes + joint.argmax(axis=0)).astype(np.int8)
            # A simulation that cannot change the pick is not bought, even if it is free.
            rounding = _RELATIVE_ROUNDING * joint.sum(axis=0)
            for scene in range(scenes if later_values else 0):
                of_simulating = _value_of_simulating(later_values, allocation, scene)
                is_better = of_simulating > best + rounding
                best = np.where(is_better, of_simulating, best)
                action[is_better] = scene
            values[allocation] = best
            actions[allocation] = action
        later_values = values
    return later_values[(0,) * scenes].item(), actions


def _allocations_by_total(scenes: int, depth: int) -> Iterator[list[Allocation]]:
    """Yield the allocations in falling order that have each total, from `depth` down to 0."""
    by_total: list[list[Allocation]] = [[] for _ in range(depth + 1)]
    for allocation in combinations_with_replacement(range(depth, -1, -1), scenes):
        if sum(allocation) <= depth:
            by_total[sum(allocation)].append(allocation)
    return reversed(by_total)


def _value_of_simulating(
    later_values: dict[Allocation, Floats], allocation: Allocation, scene: int
) -> Floats:
    """Return the value of one more vote on a scene, in every state of an allocation."""
    # Swapping the scene with the first that has as many votes keeps the next allocation in order.
    first = allocation.index(allocation[scene])
    later = list(allocation)
    later[first] += 1
    values = later_values[tuple(later)].swapaxes(first, scene)
    by_yes = values.swapaxes(0, scene)
    total: Floats = (by_yes[:-1] + by_yes[1:]).swapaxes(0, scene)
    return total
