"""Wald's sequential probability ratio test, in which a vote counts by how much it tells."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.actions import majority
from ballgym.errors import check_number
from ballgym.evaluation.walk import walk
from ballgym.tasks.base import has_own
from ballgym_agents.rules import VoteRule, vote_action_probabilities
from ballgym_agents.tuning import Tuned, Tuning
from ballgym_agents.vote_mdp import VoteMDP

_LARGEST = 1e6
_DIGITS = 3
# A vote that never comes with one of the answers would otherwise have an infinite weight.
_SMALLEST_PROBABILITY = 1e-4

_FURTHEST_BOUND = 12
"""In votes of the heaviest kind, as the highest threshold of a tuned SPRT is."""

_COARSE_POINTS = 10
_FINE_POINTS = 7
_REFINEMENTS = 2


@dataclass(frozen=True)
class Wald(VoteRule):
    """Add each vote's log likelihood ratio, and answer once the sum reaches a bound.

    The answer is yes at `upper` and no at `lower`. At the cap it is that of the nearer bound.
    The agent named `wald` is this rule, with weights and bounds that are tuned for the env.
    """

    weight_yes: float
    weight_no: float
    upper: float
    lower: float
    weight_undecided: float = 0.0

    def __post_init__(self) -> None:
        for name in ("weight_yes", "weight_no", "weight_undecided"):
            check_number(name, getattr(self, name), -_LARGEST, _LARGEST)
        check_number("the upper bound", self.upper, 0, _LARGEST)
        check_number("the lower bound", self.lower, -_LARGEST, 0)

    def log_likelihood_ratio(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        """Return the sum of the weights of these votes. It is positive if they favour yes."""
        undecided = n - yes - no
        return self.weight_yes * yes + self.weight_no * no + self.weight_undecided * undecided

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return _reaches_a_bound(self.log_likelihood_ratio(yes, no, n), self.upper, self.lower)

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        ratio = self.log_likelihood_ratio(yes, no, n)
        return _is_nearer_upper(ratio, self.upper, self.lower, majority(yes, no, self._tie))


def _reaches_a_bound(ratio: Floats, upper: Floats | float, lower: Floats | float) -> Bools:
    return (ratio >= upper) | (ratio <= lower)


def _is_nearer_upper(
    ratio: Floats, upper: Floats | float, lower: Floats | float, if_level: Floats
) -> Floats:
    middle = (upper + lower) / 2
    return np.where(np.isclose(ratio, middle), if_level, ratio > middle)


def tune_wald(tuning: Tuning) -> Tuned:
    """Return Wald's test with the votes' own weights and the bounds that earn most.

    The return is a step function of the bounds, so they are found by a grid search, which is
    repeated on finer grids around its best point.
    """
    mdp = tuning.vote_mdp
    test = _weighted_test(mdp)
    weights = np.abs([test.weight_yes, test.weight_no, test.weight_undecided])
    if not weights.any():  # The simulations tell nothing, so the only choice is of an answer.
        return _best_bounds(test, np.array([0.0, 1.0]), np.array([0.0, -1.0]), mdp)
    heaviest = weights.max()
    nearest = max(weights[weights > 0].min(), heaviest / _FURTHEST_BOUND) / 2
    distances = np.geomspace(nearest, _FURTHEST_BOUND * heaviest, _COARSE_POINTS)
    spacing = distances[1] / distances[0]

    # A bound of 0 answers at once, which is best if simulations cost too much.
    coarse = np.append(0.0, distances)
    best = _best_bounds(test, coarse, -coarse, mdp)
    for _ in range(_REFINEMENTS):
        assert isinstance(best.rule, Wald)
        factors = spacing ** np.linspace(-1, 1, _FINE_POINTS)
        best = _best_bounds(test, best.rule.upper * factors, best.rule.lower * factors, mdp)
        spacing = factors[1] / factors[0]
    return best


def _weighted_test(mdp: VoteMDP) -> Wald:
    """Return a test whose weights are log(P(vote | yes) / P(vote | no)), with no bounds yet."""

    return Wald(
        weight_yes=_log_ratio(mdp.likelihoods(yes=1)),
        weight_no=_log_ratio(mdp.likelihoods(no=1)),
        weight_undecided=_log_ratio(mdp.likelihoods(undecided=1)),
        upper=0.0,
        lower=0.0,
    )


def _log_ratio(likelihoods: Floats) -> float:
    given_no, given_yes = likelihoods.clip(_SMALLEST_PROBABILITY)
    return round(float(np.log(given_yes / given_no)), _DIGITS)


def _best_bounds(test: Wald, uppers: Floats, lowers: Floats, mdp: VoteMDP) -> Tuned:
    """Return the test with the best of these bounds. All pairs are followed in one pass."""
    # A task with a mirror swaps its two answers at random between people, as red/green does. Its
    # two bounds must then be equally far from zero, so `lowers` is not searched.
    if has_own(mdp.task, "mirror"):
        pairs = np.column_stack([uppers, -uppers])
    else:
        pairs = np.array(list(product(uppers, lowers)))
    upper, lower = pairs.round(_DIGITS).T
    cap = mdp.settings.max_simulations

    def policy(pair: Ints, yes: Ints, no: Ints, n: int) -> Floats:
        ratio = test.log_likelihood_ratio(yes, no, np.full(len(yes), n))
        stops = _reaches_a_bound(ratio, upper[pair], lower[pair]) | (n == cap)
        if_level = majority(yes, no, mdp.task.tie)
        says_yes = _is_nearer_upper(ratio, upper[pair], lower[pair], if_level)
        return vote_action_probabilities(stops.astype(float), says_yes)

    walks = walk(policy, cap, mdp.task.tie, undecided=mdp.has_undecided, owners=len(pairs))
    values = [mdp.expected_return(of_pair) for of_pair in walks.by_owner()]
    best = int(np.argmax(values))
    tuned = replace(test, upper=float(upper[best]), lower=float(lower[best]))
    return Tuned(tuned, values[best])
