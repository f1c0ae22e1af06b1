"""The one forward pass over counts of votes, which gives any memoryless policy's behaviour exactly.

Every order of the same votes is equally likely. So the pass needs no chances of votes: it finds,
for each count, the share of those orders in which the policy stops there, and a multinomial does
the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import gammaln

from ballgym.arrays import Floats, Ints
from ballgym.envs.steps import ANSWER_NO, SIMULATE, majority
from ballgym.errors import InputError
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import VoteChances

VotePolicy = Callable[[Ints, Ints, Ints, int], Floats]
"""From each state's owner and counts of yes and no, and from n, to each action's chance there."""

_NEGLIGIBLE = 1e-12
_MOST_STATES = 30_000_000
_CELLS_AT_ONCE = 1 << 21
_GRID = np.linspace(0, 1, 801)


@dataclass(frozen=True, eq=False)
class Walk:
    """The states in which a policy stops, in order of `n`.

    Attributes:
        owner: The stimulus that each state belongs to, or None if the states hold for all.
        share: Of a state's orders of votes, the share that ends there with no, and yes.
    """

    owner: Ints | None
    yes: Ints
    no: Ints
    n: Ints
    share: Floats

    def chances(self, votes: VoteChances) -> Floats:
        """Each ending's chance, indexed [stimulus, simulations, answer], with no before yes."""
        logs, size = _log_chances(votes), int(self.n[-1]) + 1
        if self.owner is not None:
            cells = self.owner * size + self.n
            reach = np.exp(self._log_orders + (logs[self.owner] * self._counts).sum(axis=1))
            sums = [_sums(cells, reach * each, len(logs) * size) for each in self.share.T]
            return np.stack(sums, axis=1).reshape(len(logs), size, 2)
        chances = np.zeros((len(logs), size, 2))
        levels, starts = np.unique(self.n, return_index=True)
        stride = max(1, _CELLS_AT_ONCE // len(self.n))
        for first in range(0, len(logs), stride):
            rows = slice(first, first + stride)
            reach = np.exp(self._log_orders + logs[rows] @ self._counts.T)
            for answer, share in enumerate(self.share.T):
                chances[rows, levels, answer] = np.add.reduceat(reach * share, starts, axis=1)
        return chances

    def means(self, votes: VoteChances, stimuli: Any = slice(None)) -> tuple[Floats, Floats]:
        """These stimuli's chances of the answer yes, and of each count of simulations."""
        if self.owner is None and not votes.undecided.any():  # A fit asks thousands of times.
            table = _interpolated(self._on_the_grid, votes.yes[stimuli] * (len(_GRID) - 1))
        else:
            table = _summed(self.chances(votes))[stimuli]
        return table[:, 0], table[:, 1:]

    def blind(self, mirrored: Self) -> "Walk":
        """Half the time this, and half the time the walk that has the two answers swapped."""
        owner = None if self.owner is None else np.append(self.owner, mirrored.owner)  # type: ignore[arg-type]
        yes, no = np.append(self.yes, mirrored.no), np.append(self.no, mirrored.yes)
        n, share = np.append(self.n, mirrored.n), np.vstack([self.share, mirrored.share[:, ::-1]])
        keys = [n, yes, no] if owner is None else [n, yes, no, owner]
        codes = np.ravel_multi_index(keys, [int(each.max()) + 1 for each in keys])
        _, first, same = np.unique(codes, return_index=True, return_inverse=True)
        halves = np.column_stack([_sums(same, each / 2) for each in share.T])
        return Walk(
            None if owner is None else owner[first], yes[first], no[first], n[first], halves
        )

    def by_owner(self) -> list["Walk"]:
        """Each owner's states as a walk of its own, for owners that are rules and not stimuli."""
        assert self.owner is not None
        order = np.argsort(self.owner, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(self.owner[order])) + 1)
        return [Walk(None, self.yes[p], self.no[p], self.n[p], self.share[p]) for p in parts]

    @cached_property
    def signature(self) -> bytes:
        """The same for policies that behave the same."""
        return b"".join(each.tobytes() for each in (self._counts, self.share.round(9)))

    @cached_property
    def _counts(self) -> Floats:
        return np.column_stack([self.yes, self.no, self.n - self.yes - self.no]).astype(float)

    @cached_property
    def _log_orders(self) -> Floats:
        return _log_orders(self._counts)

    @cached_property
    def _on_the_grid(self) -> Floats:
        """What `means` gives at each of some chances of a vote."""
        own = self.yes + self.no == self.n
        decided = Walk(None, self.yes[own], self.no[own], self.n[own], self.share[own])
        return _summed(decided.chances(VoteChances(_GRID, 1 - _GRID, _GRID, _GRID, _GRID)))


@compiled
def _interpolated(table: Floats, places: Floats) -> Floats:
    rows = np.empty((len(places), table.shape[1]))
    for index, place in enumerate(places):
        below = min(int(place), len(table) - 2)
        for column in range(table.shape[1]):
            low, high = table[below, column], table[below + 1, column]
            rows[index, column] = low + (place - below) * (high - low)
    return rows


def _summed(chances: Floats) -> Floats:
    return np.column_stack([chances[..., 1].sum(axis=1), chances[..., 0] + chances[..., 1]])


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
        cap: The count of simulations at which the majority answers, with chance `tie` of yes.
        undecided: Whether a simulation can end without a vote.
        likely: Each owner's chances of votes, if they are known: states that they all but rule out
            are then dropped.
    """
    owner, (yes, no) = np.arange(owners), np.zeros((2, owners), np.int64)
    reach: Floats = np.ones(owners)
    stops, visited = [], 0
    logs = None if likely is None else _log_chances(likely)
    for n in range(cap + 1):
        actions = reach[:, None] * policy(owner, yes, no, n)
        going_on, answers = actions[:, SIMULATE], actions[:, ANSWER_NO:]
        if n == cap:
            forced = majority(yes, no, tie)
            answers = answers + going_on[:, None] * np.column_stack([1 - forced, forced])
        ends = answers.any(axis=1)
        stops.append((owner[ends], yes[ends], no[ends], np.full(ends.sum(), n), answers[ends]))

        weight = going_on
        if logs is not None:
            counts = np.column_stack([yes, no, n - yes - no])
            weight = weight * np.exp(_log_orders(counts) + (logs[owner] * counts).sum(axis=1))
        on = weight > _NEGLIGIBLE
        if n == cap or not on.any():
            break
        if (visited := visited + on.sum()) > _MOST_STATES:
            raise InputError(f"max_simulations is {cap}, too many to follow exactly; lower it.")
        owner, yes, no, reach = _next_level(owner[on], yes[on], no[on], n, going_on[on], undecided)
    return Walk(*(np.concatenate(column) for column in zip(*stops, strict=True)))


def _next_level(
    owner: Ints, yes: Ints, no: Ints, n: int, reach: Floats, undecided: bool
) -> tuple[Ints, Ints, Ints, Floats]:
    """Of the orders of n + 1 votes, those that end in some vote are that vote's share of them."""
    size = n + 2
    here = (owner * size + yes) * size + no
    moves = [(size, yes), (1, no), (0, n - yes - no)][: 2 + undecided]
    states, same = np.unique(np.concatenate([here + by for by, _ in moves]), return_inverse=True)
    shares = np.concatenate([reach * (count + 1) / (n + 1) for _, count in moves])
    return states // size**2, states // size % size, states % size, _sums(same, shares)


def _sums(cells: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(cells, values, size).astype(float, copy=False)


def _log_chances(votes: VoteChances) -> Floats:
    logs: Floats = np.log(np.column_stack([votes.yes, votes.no, votes.undecided]).clip(1e-300))
    return logs


def _log_orders(counts: Floats | Ints) -> Floats:
    orders: Floats = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
    return orders
