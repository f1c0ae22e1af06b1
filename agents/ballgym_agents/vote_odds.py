"""What any count of votes implies, over a pool of trials: the hole task as a small exact MDP."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.observations import read_difficulty
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.envs.steps import ANSWER_IN, ANSWER_MISS, SIMULATE, majority_says_in, simulation_cost
from ballgym.physics.simulator import lands_between
from ballgym.physics.streams import Stream, Use

_SAMPLES_PER_TRIAL = 200
_MOST_SIZES, _BOUNCE_COUNTS = 4, 4
# A kind of trial that the pool lacks falls back on the whole pool.
_WEIGHT_OF_THE_WHOLE = 1e-9

Chooser = Callable[[int, Floats], Ints]
"""From a count of votes, and each action's value in each of its states, to the actions."""


class Level(NamedTuple):
    """The states with one count of votes. Arrays are indexed [kind, votes for "in"]."""

    goes_in: Floats
    next_vote_in: Floats
    next_bounces: Floats


@dataclass(frozen=True)
class TrialKinds:
    """Sorts trials by hole size and bounces, as read from the "trajectory" observation."""

    sizes: Floats

    def __len__(self) -> int:
        return len(self.sizes) * _BOUNCE_COUNTS

    def of(self, observations: Floats) -> Ints:
        size, bounces = read_difficulty(observations)
        nearest = np.searchsorted((self.sizes[1:] + self.sizes[:-1]) / 2, size)
        return nearest * _BOUNCE_COUNTS + np.minimum(bounces, _BOUNCE_COUNTS - 1)


class VoteOdds:
    """Draws a fixed number of samples for each trial of the "tune" pool, and tallies the votes.

    An episode's votes are then like draws from its trial's without replacement, which makes every
    value unbiased however few the samples are.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self.settings = settings
        pool = Pool(settings.replace(observation="trajectory"), Stream(seed, "tune"))
        simulator = pool.simulator()
        count = max(_SAMPLES_PER_TRIAL, settings.max_simulations + 1)

        def tally(samples: Records, part: slice) -> Floats:
            low, high = pool.targets["low"][part, None], pool.targets["high"][part, None]
            says_in = lands_between(samples["end_y"], samples["arrived"], low, high)
            bounces = samples["bounces"]
            return np.column_stack([says_in.sum(1), (bounces * says_in).sum(1), bounces.sum(1)])

        keys = pool.stream.keys(Use.SAMPLES, 0, pool.size)
        votes, bounces_in, bounces = simulator.reduce(keys, count, tally).T
        sizes = read_difficulty(pool.features)[0]
        typical = np.unique(sizes)
        if len(typical) > _MOST_SIZES:
            typical = np.quantile(sizes, (np.arange(_MOST_SIZES) + 0.5) / _MOST_SIZES)
        self.kinds = TrialKinds(typical)
        cell = self.kinds.of(pool.features) * (count + 1) + votes.astype(int)
        weights = [np.ones(pool.size), pool.targets["goes_in"], bounces_in, bounces - bounces_in]
        shape = len(self.kinds), count + 1
        self._tallies = np.array(
            [np.bincount(cell, each, shape[0] * shape[1]).reshape(shape) for each in weights]
        )
        self._pooled_levels = self._levels(self._tallies.sum(axis=1, keepdims=True))

    def at_cost(self, cost: float) -> "VoteOdds":
        """The same pool, with another price on a simulation."""
        odds = copy(self)
        odds.settings = self.settings.replace(cost=cost)
        return odds

    def solve(self, choose: Chooser, *, informed: bool = False) -> tuple[float, Ints]:
        """Backward induction: the mean return, and the action for [kind, votes in, votes miss]."""
        cap = self.settings.max_simulations
        levels, shares = self._pooled_levels, np.ones(1)
        if informed:
            whole = self._tallies.sum(axis=1, keepdims=True)
            levels = self._levels(self._tallies + _WEIGHT_OF_THE_WHOLE * whole)
            shares = self._tallies[0].sum(axis=1) / whole[0].sum()
        policy = np.zeros((len(shares), cap + 1, cap + 1), np.int64)
        value = np.empty(0)
        for count in range(cap, -1, -1):
            level, votes_in = levels[count], np.arange(count + 1)
            worth = np.empty((3, *level.goes_in.shape))
            worth[ANSWER_IN], worth[ANSWER_MISS] = level.goes_in, 1 - level.goes_in
            if count == cap:
                forced = majority_says_in(votes_in, count - votes_in)
                worth[SIMULATE] = np.where(forced, worth[ANSWER_IN], worth[ANSWER_MISS])
            else:
                ahead = value[:, :-1] + level.next_vote_in * np.diff(value)
                worth[SIMULATE] = ahead - simulation_cost(self.settings, level.next_bounces)
            actions = np.broadcast_to(choose(count, worth), worth.shape[1:])
            value = np.choose(actions, list(worth))
            policy[:, votes_in, count - votes_in] = actions
        return float(shares @ value[:, 0]), policy

    def _levels(self, tallies: Floats) -> list[Level]:
        trials, goes_in, bounces_in, bounces_miss = tallies
        total = trials.shape[1] - 1
        held_in = np.arange(total + 1)
        bounces_in = bounces_in / np.maximum(held_in, 1)
        bounces_miss = bounces_miss / np.maximum(total - held_in, 1)
        # The chance of each "in" count so far (a column), for a trial that holds so many (a row).
        reach = np.ones((total + 1, 1))
        levels = []
        for count in range(self.settings.max_simulations + 1):
            votes_in = np.arange(count + 1)
            to_in = reach * np.maximum(held_in[:, None] - votes_in, 0) / (total - count)
            to_miss = reach - to_in
            mass = trials @ reach
            seen, mass = mass > 0, np.where(mass > 0, mass, 1)
            majority = majority_says_in(votes_in, count - votes_in)
            levels.append(
                Level(
                    goes_in=np.where(seen, goes_in @ reach / mass, majority),
                    next_vote_in=trials @ to_in / mass,
                    next_bounces=(bounces_in @ to_in + bounces_miss @ to_miss) / mass,
                )
            )
            reach = np.pad(to_in, [(0, 0), (1, 0)]) + np.pad(to_miss.clip(0), [(0, 0), (0, 1)])
        return levels
