"""Each baseline at its best, found on "tune" episodes, which no result reports."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import TypeVar

import numpy as np

from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.physics.streams import Stream
from ballgym.scoring.evaluation import Agent, evaluate_on
from ballgym_agents.baseline import VoteRule
from ballgym_agents.fixed import FixedN
from ballgym_agents.precision import FEWEST_SAMPLES, Precision
from ballgym_agents.sprt import SPRT
from ballgym_agents.vote_odds import VoteOdds

Rule = TypeVar("Rule", bound=VoteRule)
Point = tuple[int, ...]

_HIGHEST_THRESHOLD = 12
_MOST_FIXED = 100
_CATCH_EPISODES = 50_000
_PRECISION_STEP_PX = 5


def expected_return(rule: VoteRule, odds: VoteOdds) -> float:
    """A rule's exact mean return on the pool behind `odds`."""
    return odds.solve(lambda n, _: rule.decide(np.arange(n + 1), np.arange(n, -1, -1)))[0]


def best_sprt(odds: VoteOdds, *, symmetric: bool) -> SPRT:
    pairs = product(range(1, _HIGHEST_THRESHOLD + 1), repeat=2)
    return _best((SPRT(a, b) for a, b in pairs if (a == b) == symmetric), odds)


def best_fixed_votes(odds: VoteOdds) -> FixedN:
    return _best(map(FixedN, range(min(odds.settings.max_simulations, _MOST_FIXED) + 1)), odds)


def best_catch_rules(settings: Settings, seed: int) -> tuple[FixedN, Precision]:
    """The best fixed-N and the best precision rule, by climbing from one to the other."""
    pool = Pool(settings.replace(observation="evidence"), Stream(seed, "tune"))
    cap = settings.max_simulations

    def mean_return(agent: Agent) -> float:
        return evaluate_on(agent, pool, _CATCH_EPISODES).mean_return.mean

    def precision(steps: int, minimum: int) -> Precision:
        return Precision(steps * _PRECISION_STEP_PX, minimum)

    (count,) = _climb(lambda n: mean_return(FixedN(n, "catch")), (min(8, cap),), [range(cap + 1)])
    minimums = range(FEWEST_SAMPLES, max(cap, FEWEST_SAMPLES) + 1)
    start = 7, max(count - 1, FEWEST_SAMPLES)
    best = _climb(lambda *point: mean_return(precision(*point)), start, [range(1, 200), minimums])
    return FixedN(count, "catch"), precision(*best)


def _best(rules: Iterable[Rule], odds: VoteOdds) -> Rule:
    return max(rules, key=lambda rule: expected_return(rule, odds))


def _climb(value: Callable[..., float], point: Point, ranges: list[range]) -> Point:
    """Move to the best neighbour until none is better. Long strides first, to cross small dips."""
    value = cache(value)
    for stride in (4, 2, 1):
        moves = np.array(list(product((0, -stride, stride), repeat=len(point))))
        while True:
            around = [tuple(each) for each in (moves + point).tolist()]
            allowed = [each for each in around if all(map(range.__contains__, ranges, each))]
            best = max(allowed, key=lambda each: value(*each))
            if best == point:
                break
            point = best
    return point
