"""The best policy on the votes of two or three scenes, found by backward induction.

A state is an *allocation*, which is each scene's number of votes, together with each scene's number
of votes for yes. The scenes are interchangeable, so only sorted allocations are solved.
All the states of an allocation are solved at once, in an array with an axis for each scene.

A state's value is held as its return times the probability of one particular sequence of its votes.
The value of a simulation is then just the sum of the values of its two outcomes.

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

    def choose(self, by_scene: Floats) -> Ints:
        votes = read_scene_votes(self, by_scene)
        decided = votes.yes + votes.no
        is_solved = decided.sum(axis=1) <= self.depth
        actions = np.zeros(len(by_scene), np.int64)
        actions[is_solved] = self._look_up(decided[is_solved], votes.yes[is_solved])

        # The table knows nothing of undecided simulations, which bring the cap nearer.
        is_at_cap = votes.simulations.sum(axis=1) >= self.cap
        must_pick = (actions < self.scenes) & (is_at_cap | ~is_solved)
        most_probable = self._model.posterior(self._model.locate(votes)).argmax(axis=1)
        return np.where(must_pick, self.action_that_picks(most_probable), actions)

    def _look_up(self, decided: Ints, yes: Ints) -> Ints:
        """Return the table's action for each row of counts, which are indexed [env, scene]."""
        # The table has the scenes ranked by their number of votes, with the most first.
        scene_of_rank = np.argsort(-decided, axis=1, kind="stable")
        allocations = np.take_along_axis(decided, scene_of_rank, axis=1).T
        ranked_yes = np.take_along_axis(yes, scene_of_rank, axis=1).T

        # This is np.ravel_multi_index, but with another shape for each env.
        flat_index = np.zeros(len(decided), np.int64)
        for count, yes_count in zip(allocations, ranked_yes, strict=True):
            flat_index = flat_index * (count + 1) + yes_count
        ranked_actions = self._table[self._starts[*allocations] + flat_index]

        is_a_pick = ranked_actions >= self.scenes
        scene = scene_of_rank[np.arange(len(decided)), ranked_actions % self.scenes]
        return np.where(is_a_pick, self.action_that_picks(scene), scene)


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
            f"this model that could lose {loss:.3f}; use msprt:active, which reads them, or raise "
            "cost."
        )


class _Sequences(NamedTuple):
    """One particular sequence of a scene's votes, with any undecided simulations among them.

    Both arrays are indexed [votes, votes for yes]. The entry [2, 1] is about "yes, no", which also
    covers "yes, undecided, no". It holds for "no, yes" too, since that is just as likely.

    Attributes:
        probability: The probability that a scene's votes begin with that sequence.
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
        # All sequences with a state's counts are equally likely, and cost the same. Those that end
        # undecided are left out, since a state with fewer undecided has counted them already.
        ends_in_a_vote = np.where(simulations > 0, votes / simulations.clip(1), 1)
        has_the_votes_in_sequence = 1 / binom(votes, yes)
        is_tallied = simulations <= depth
        share = ends_in_a_vote * has_the_votes_in_sequence * is_tallied
        probability = (share * payoffs.probability).sum(axis=0)
        total = (share * (cost * simulations * payoffs.probability + payoffs.effort)).sum(axis=0)
        spent = np.divide(total, probability, out=np.zeros_like(total), where=probability > 0)

        # Go from the axes [yes, no] to [votes, yes].
        count, yes_count = np.indices(probability.shape)
        no_count = (count - yes_count).clip(0)
        return cls(probability[yes_count, no_count], spent[yes_count, no_count])


class _Picking:
    """What picking a scene earns in each state."""

    def __init__(self, settings: Settings, model: SceneModel) -> None:
        self.scenes = settings.scenes
        self._if_no = _Sequences.of(model.given_no, settings.single_cost, model.depth)
        self._if_yes = _Sequences.of(model.given_yes, settings.single_cost, model.depth)
        self._wrong_stimulus_count = math.inf  # A design has no end of trials whose answer is no.
        if isinstance(settings.trials, Stimuli):
            self._wrong_stimulus_count = int((~settings.task.answer.is_yes(settings.trials)).sum())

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
        # Two independent draws from N stimuli are the same one with probability 1 / N. So
        # independent = (from_one_stimulus + (N - 1) * joint) / N, which is solved for the joint
        # probability without replacement. The env has checked that N is at least 2.
        from_one_stimulus = probability[first[0] + second[0], first[1] + second[1]]
        correction = (independent - from_one_stimulus) / (self._wrong_stimulus_count - 1)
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
            open_to_simulate = range(scenes) if sum(allocation) < depth else ()
            for scene in open_to_simulate:
                of_simulating = _value_of_simulating(later_values, allocation, scene)
                is_better = of_simulating > best + rounding
                best = np.where(is_better, of_simulating, best)
                action[is_better] = scene
            values[allocation] = best
            actions[allocation] = action
        later_values = values
    return later_values[(0,) * scenes].item(), actions


def _allocations_by_total(scenes: int, depth: int) -> Iterator[list[Allocation]]:
    """Yield the sorted allocations that have each total, from `depth` down to 0."""
    by_total: list[list[Allocation]] = [[] for _ in range(depth + 1)]
    for allocation in combinations_with_replacement(range(depth, -1, -1), scenes):
        if sum(allocation) <= depth:
            by_total[sum(allocation)].append(allocation)
    return reversed(by_total)


def _value_of_simulating(
    later_values: dict[Allocation, Floats], allocation: Allocation, scene: int
) -> Floats:
    """Return the value of one more vote on a scene, in every state of an allocation."""
    # Swapping the scene with the first that has as many votes keeps the next allocation sorted.
    first = allocation.index(allocation[scene])
    later = list(allocation)
    later[first] += 1
    values = later_values[tuple(later)].swapaxes(first, scene)
    yes_counts = np.arange(allocation[scene] + 1)
    after_a_no = values.take(yes_counts, axis=scene)
    after_a_yes = values.take(yes_counts + 1, axis=scene)
    total: Floats = after_a_no + after_a_yes
    return total
