"""Each baseline at its best, found on "tune" episodes, which no result reports."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from ballgym.envs.pool import Pool
from ballgym.evaluation.returns import evaluate_on
from ballgym.physics.streams import Stream
from ballgym.tasks.base import has_own
from ballgym_agents.built_in import FEWEST_SAMPLES, SPRT, FixedN, Precision
from ballgym_agents.loading import AgentSet
from ballgym_agents.optimum import InformedOptimum, Optimum, VoteMDP
from ballgym_agents.place_optimum import PlaceOptimum
from ballgym_agents.rules import Rule, VoteRule, walk_rules

Some = TypeVar("Some", bound=VoteRule)
Point = tuple[int, ...]

_SHOWN_THRESHOLDS, _THRESHOLDS = range(1, 5), range(1, 13)
_MOST_FIXED = 100
_PLACE_EPISODES = 50_000
_PRECISION_STEP_PX = 5


class Baselines(NamedTuple):
    """Why each is there, and those from which differences are taken, with the main one first."""

    roles: dict[Rule, str]
    references: list[Rule]


def tuned_baselines(agents: AgentSet) -> Baselines:
    if agents.settings.task.answer.by_votes:
        return _vote_baselines(agents.mdp)
    fixed, precision = best_place_rules(agents)
    roles: dict[Rule, str] = {fixed: "best fixed-N", precision: "best precision rule"}
    roles[PlaceOptimum(agents.mdp)] = "optimum on the evidence"
    return Baselines(roles, list(roles))


def expected_returns(rules: Sequence[VoteRule], mdp: VoteMDP) -> list[float]:
    """Each rule's exact mean return on the trials behind `mdp`."""
    cap = mdp.settings.max_simulations
    walks = walk_rules(rules, cap, mdp.task.tie, undecided=mdp.has_undecided)
    return [mdp.expected_return(each) for each in walks]


def best_place_rules(agents: AgentSet) -> tuple[FixedN, Precision]:
    """The best fixed-N and the best precision rule, by climbing from one to the other."""
    pool = Pool(agents.settings.replace(observation="evidence"), Stream(agents.seed, "tune"))
    cap = agents.settings.max_simulations

    def mean_return(rule: Rule) -> float:
        return evaluate_on(agents.player(rule), pool, _PLACE_EPISODES).mean_return.mean

    def precision(steps: int, minimum: int) -> Precision:
        return Precision(steps * _PRECISION_STEP_PX, minimum)

    (count,) = _climb(lambda n: mean_return(FixedN(n)), (min(8, cap),), [range(cap + 1)])
    minimums = range(FEWEST_SAMPLES, max(cap, FEWEST_SAMPLES) + 1)
    start = 7, max(count - 1, FEWEST_SAMPLES)
    best = _climb(lambda *point: mean_return(precision(*point)), start, [range(1, 200), minimums])
    return FixedN(count), precision(*best)


def _vote_baselines(mdp: VoteMDP) -> Baselines:
    best = _best([SPRT(each) for each in _THRESHOLDS], mdp)
    roles: dict[Rule, str] = {SPRT(each): "SPRT" for each in _SHOWN_THRESHOLDS}
    roles[best] = "best symmetric SPRT"
    if not has_own(mdp.task, "mirror"):  # There, neither answer can deserve the lower threshold.
        leaning = [SPRT(a, b) for a, b in product(_THRESHOLDS, repeat=2) if a != b]
        roles[_best(leaning, mdp)] = "best asymmetric SPRT"
    counts = range(min(mdp.settings.max_simulations, _MOST_FIXED) + 1)
    roles[_best([FixedN(each) for each in counts], mdp)] = "best fixed-N"
    optima: dict[Rule, str] = {Optimum(mdp): "optimum on the evidence"}
    if has_own(mdp.task, "difficulty"):
        optima[InformedOptimum(mdp)] = "informed optimum"
    return Baselines(roles | optima, [best, *optima])


def _best(rules: Sequence[Some], mdp: VoteMDP) -> Some:
    return rules[int(np.argmax(expected_returns(rules, mdp)))]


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
