"""The one forward pass over counts of votes, which gives any memoryless policy's behaviour exactly.

Every order of the same votes is equally likely. So the pass needs no probabilities of votes. For
each count of votes it finds the share of those orders in which the policy stops there, and the
multinomial distribution then gives the probability of that count for any stimulus.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.actions import ANSWER_NO, SIMULATE, majority
from ballgym.errors import InputError
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import VoteChances

VotePolicy = Callable[[Ints, Ints, Ints, int], Floats]
"""Takes each state's owner, its votes for yes and for no, and the count of simulations.

It returns the probability of each action, as [state, action].
"""

_NEGLIGIBLE = 1e-12
_MOST_STATES = 30_000_000
_CELLS_AT_ONCE = 1 << 21  # This bounds the memory of an array of stimuli by states.
_P_YES_GRID = np.linspace(0, 1, 801)


@dataclass(frozen=True, eq=False)
class Walk:
    """The states in which a policy stops, in order of their count `n` of simulations.

    Attributes:
        owner: The stimulus that each state belongs to, or None if the states hold for all.
        share: Of the orders of a state's votes, the share that end there with each answer, as
            [state, answer] with no before yes.
    """

    owner: Ints | None
    yes: Ints
    no: Ints
    n: Ints
    share: Floats

    def chances(self, votes: VoteChances) -> Floats:
        """Return the probability of each ending, as [stimulus, simulations, answer]."""
        log_p = _log_probabilities(votes)
        endings = np.zeros((len(log_p), int(self.n[-1]) + 1, 2))
        if self.owner is not None:
            log_p_of_one_order = (log_p[self.owner] * self._counts).sum(axis=1)
            p_counts = np.exp(self._log_orders + log_p_of_one_order)
            for answer, share in enumerate(self.share.T):
                np.add.at(endings[:, :, answer], (self.owner, self.n), p_counts * share)
            return endings

        counts, first_states = np.unique(self.n, return_index=True)
        stimuli_at_once = max(1, _CELLS_AT_ONCE // len(self.n))
        for first in range(0, len(log_p), stimuli_at_once):
            rows = slice(first, first + stimuli_at_once)
            p_counts = np.exp(self._log_orders + log_p[rows] @ self._counts.T)
            for answer, share in enumerate(self.share.T):
                by_count = np.add.reduceat(p_counts * share, first_states, axis=1)
                endings[rows, counts, answer] = by_count
        return endings

    def means(self, votes: VoteChances, stimuli: Any = slice(None)) -> tuple[Floats, Floats]:
        """Return some stimuli's probabilities of answering yes, and of each count of simulations.

        Their shapes are (stimuli,) and (stimuli, counts).
        """
        if self.owner is None and not votes.undecided.any():
            # A fit asks thousands of times, so this case is interpolated in a table of P(yes).
            positions = votes.yes[stimuli] * (len(_P_YES_GRID) - 1)
            marginals = _interpolate_rows(self._marginals_on_the_grid, positions)
        else:
            marginals = _marginals(self.chances(votes))[stimuli]
        return marginals[:, 0], marginals[:, 1:]

    def blind(self, mirrored: Self) -> "Walk":
        """Return the even mixture of this walk, and of `mirrored` with its two answers swapped.

        That is the behaviour of a policy that is shown a stimulus or its mirror image at random.
        """
        yes = np.append(self.yes, mirrored.no)
        no = np.append(self.no, mirrored.yes)
        n = np.append(self.n, mirrored.n)
        share = np.vstack([self.share, mirrored.share[:, ::-1]]) / 2
        owner = None
        if self.owner is not None and mirrored.owner is not None:
            owner = np.append(self.owner, mirrored.owner)

        # A state that is in both walks becomes one.
        keys = [n, yes, no] if owner is None else [n, yes, no, owner]
        codes = np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys])
        _, kept, merged_into = np.unique(codes, return_index=True, return_inverse=True)
        merged = np.column_stack([_sum_by(merged_into, column) for column in share.T])
        return Walk(None if owner is None else owner[kept], yes[kept], no[kept], n[kept], merged)

    def by_owner(self) -> list["Walk"]:
        """Return a separate walk for each owner, where the owners are rules and not stimuli."""
        assert self.owner is not None
        order = np.argsort(self.owner, kind="stable")
        boundaries = np.flatnonzero(np.diff(self.owner[order])) + 1
        return [self._select(states) for states in np.split(order, boundaries)]

    @cached_property
    def signature(self) -> bytes:
        """Bytes that are the same for policies that behave the same."""
        return self._counts.tobytes() + self.share.round(9).tobytes()

    def _select(self, states: Ints | Bools) -> "Walk":
        return Walk(None, self.yes[states], self.no[states], self.n[states], self.share[states])

    @cached_property
    def _counts(self) -> Floats:
        return _vote_counts(self.yes, self.no, self.n)

    @cached_property
    def _log_orders(self) -> Floats:
        return _log_multinomial_coefficients(self._counts)

    @cached_property
    def _marginals_on_the_grid(self) -> Floats:
        decided = self._select(self.yes + self.no == self.n)
        no_work = np.zeros(len(_P_YES_GRID))
        votes = VoteChances(_P_YES_GRID, 1 - _P_YES_GRID, no_work, no_work, no_work)
        return _marginals(decided.chances(votes))


def _marginals(endings: Floats) -> Floats:
    """Return a row for each stimulus: the probability of yes, and then that of each count."""
    says_no = endings[..., 0]
    says_yes = endings[..., 1]
    return np.column_stack([says_yes.sum(axis=1), says_no + says_yes])


@compiled
def _interpolate_rows(table: Floats, positions: Floats) -> Floats:
    """Return the rows of a table at fractional positions, by linear interpolation."""
    rows = np.empty((len(positions), table.shape[1]))
    for index, position in enumerate(positions):
        below = min(int(position), len(table) - 2)
        fraction = position - below
        low = table[below]
        high = table[below + 1]
        row = rows[index]
        for column in range(len(row)):
            row[column] = low[column] + fraction * (high[column] - low[column])
    return rows


class _Level(NamedTuple):
    """The states that a policy reaches after some count of simulations, sorted by owner.

    `share` is the share of the orders of a state's votes in which the policy gets that far.
    """

    owner: Ints
    yes: Ints
    no: Ints
    share: Floats


def walk(
    policy: VotePolicy,
    cap: int,
    tie: float,
    *,
    undecided: bool,
    owners: int = 1,
    likely: VoteChances | None = None,
) -> Walk:
    """Follow a policy through every count of votes, for several owners at once.

    Args:
        cap: The count of simulations at which the majority answers.
        tie: The probability that the majority's answer is yes, if the votes are level.
        undecided: Whether a simulation can end without a vote.
        likely: Each owner's probabilities of votes, if they are known. States that those all but
            rule out are then dropped.
    """
    no_votes = np.zeros(owners, np.int64)
    level = _Level(np.arange(owners), no_votes, no_votes, np.ones(owners))
    log_p = None if likely is None else _log_probabilities(likely)
    stops = []
    visited = 0
    for n in range(cap + 1):
        owner, yes, no, share = level
        actions = share[:, np.newaxis] * policy(owner, yes, no, n)
        going_on = actions[:, SIMULATE]
        answers = actions[:, ANSWER_NO:]
        if n == cap:
            says_yes = majority(yes, no, tie)
            answers = answers + going_on[:, np.newaxis] * np.column_stack([1 - says_yes, says_yes])
        ends = answers.any(axis=1)
        stops.append((owner[ends], yes[ends], no[ends], np.full(ends.sum(), n), answers[ends]))

        importance = going_on
        if log_p is not None:
            importance = going_on * _multinomial(_vote_counts(yes, no, n), log_p[owner])
        kept = importance > _NEGLIGIBLE
        if n == cap or not kept.any():
            break
        visited += kept.sum()
        if visited > _MOST_STATES:
            raise InputError(f"max_simulations is {cap}, too many to follow exactly; lower it.")
        level = _next_level(_Level(owner[kept], yes[kept], no[kept], going_on[kept]), n, undecided)
    return Walk(*(np.concatenate(field) for field in zip(*stops, strict=True)))


def _next_level(level: _Level, n: int, undecided: bool) -> _Level:
    """Return the states that one more simulation leads to, from states with `n` simulations.

    If k of n + 1 votes are of some sort, the share k / (n + 1) of their orders end in that sort.
    """
    base = n + 2
    codes = (level.owner * base + level.yes) * base + level.no
    next_codes = [codes + base, codes + 1]
    counts = [level.yes + 1, level.no + 1]
    if undecided:
        next_codes.append(codes)
        counts.append(n - level.yes - level.no + 1)
    shares = np.concatenate([level.share * count / (n + 1) for count in counts])
    states, merged_into = np.unique(np.concatenate(next_codes), return_inverse=True)
    owner, votes = np.divmod(states, base**2)
    yes, no = np.divmod(votes, base)
    return _Level(owner, yes, no, _sum_by(merged_into, shares))


def _sum_by(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float, copy=False)


def _vote_counts(yes: Ints, no: Ints, n: Ints | int) -> Floats:
    """Return the counts of yes, no and undecided, as [state, outcome]."""
    return np.column_stack([yes, no, n - yes - no]).astype(float)


def _log_probabilities(votes: VoteChances) -> Floats:
    """Return the log probabilities of yes, no and undecided, as [stimulus, outcome]."""
    probabilities = np.column_stack([votes.yes, votes.no, votes.undecided])
    log_p: Floats = np.log(probabilities.clip(1e-300))
    return log_p


def _log_multinomial_coefficients(counts: Floats) -> Floats:
    """Return the log of the number of orders of each row's counts."""
    log_orders: Floats = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
    return log_orders


def _multinomial(counts: Floats, log_p: Floats) -> Floats:
    """Return the probability of each row's counts, under that row's log probabilities."""
    log_p_of_one_order = (log_p * counts).sum(axis=1)
    probabilities: Floats = np.exp(_log_multinomial_coefficients(counts) + log_p_of_one_order)
    return probabilities
