"""The searches: of parameters within their ranges, and of the policies that people follow."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ballgym.arrays import Floats
from ballgym.fitting.candidates import Candidate, Policy, Values, values_at
from ballgym.fitting.driver import Fitted
from ballgym.parameters import Parameter, field_values
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances
from ballgym.response.hierarchy import FOR_A_SEARCH, Estimate, fit_people
from ballgym.response.process import Process, Trials

_FIRST_STEP, _FINEST_STEP, _MOST_SWEEPS = 1 / 8, 1 / 128, 12
_CELLS, _MOST_BYTES = 20, 1 << 27

Strategy = tuple[Policy, ...]
"""A policy for each condition."""

_PRIOR_OF_A_CHANGE, _PRIOR_OF_A_SPREAD = 0.4, 0.3
_SHARES_BY_STEP = {-2: 0.1, -1: 0.2, 0: 0.4, 1: 0.2, 2: 0.1}
_STARTS, _NEIGHBOURS, _PROBES, _MOST_FITS = 5, 4, 16, 1000
_LEAST_STEP, _WEIGHT_OF_A_LEAN = np.log(1.2), 300
_FURTHER = 3
_HOPELESS = 4  # Nats, beyond the margin.


def minimise(
    residuals: Callable[[Values], Floats],
    free: Sequence[Parameter],
    start: Values,
    rough: Collection[str],
) -> tuple[Values, float]:
    """The values with the least sum of squared residuals near `start`, and that sum.

    The `rough` parameters take long steps, because samples change in jumps, however common their
    random numbers.
    """
    if not free:
        return start, float((residuals(start) ** 2).sum())

    def at(point: Floats) -> Floats:
        return residuals(start | values_at(free, point - 1))

    def step(each: Parameter) -> float:
        fine = 0.04 if each.name in rough else 0.005
        return max(fine, 1 / (each.high - each.low + 1)) if each.whole else fine

    # The box is 1..2 because SciPy's difference step is relative.
    result = least_squares(
        at,
        1 + np.clip([each.unit(start[each.name]) for each in free], 0.01, 0.99),
        bounds=(1, 2),
        diff_step=[step(each) for each in free],
        xtol=1e-3,
        ftol=1e-4,
        max_nfev=30,
    )
    return start | values_at(free, result.x - 1), 2 * float(result.cost)


class Hypothesis(NamedTuple):
    """Everyone follows the `centre`, or with `spread` they lie up to two steps on either side."""

    centre: Strategy
    spread: bool = False


@dataclass(frozen=True)
class TrialsFit(Fitted):
    """`log_prior` is that of the `hypothesis`. A rival that has no rule has no `strategies`."""

    merit: float = field(init=False)
    estimate: Estimate
    strategies: Sequence[Strategy] = ()
    hypothesis: Hypothesis = field(default=Hypothesis(()))
    log_prior: float = 0.0

    def __post_init__(self) -> None:
        merit = self.estimate.log_evidence + self.log_prior - len(self.candidate.free)
        object.__setattr__(self, "merit", merit)

    def improved(self, trials: Trials, to_beat: float = -np.inf) -> "TrialsFit":
        """Fitted as closely as a search needs, or until it has no hope of the merit `to_beat`."""
        to_beat += self.estimate.log_evidence - self.merit
        estimate = fit_people(self.estimate, trials, FOR_A_SEARCH, to_beat=to_beat)
        return replace(self, estimate=estimate)


def compass_search(
    at: Callable[[Values, TrialsFit], TrialsFit],
    best: TrialsFit,
    starts: Sequence[Values],
    worth: float,
) -> TrialsFit:
    """The best point found. `at` gets some values, and the best point so far to work from.

    It moves only for a gain in merit above `worth`.
    The steps keep to one lattice, so that searches of different folds can share their rollouts.
    """
    merits = {repr(best.values): best.merit}

    def gain_at(values: Values) -> float:
        nonlocal best
        before = best.merit
        if repr(values) not in merits:
            merits[repr(values)] = (point := at(values, best)).merit
            best = point if point.merit > before + worth else best
        return merits[repr(values)] - before

    for values in starts:
        gain_at(values)
    steps = dict.fromkeys(best.candidate.free, _FIRST_STEP)
    for _ in range(_MOST_SWEEPS):
        before = best.values, dict(steps)
        for each, step in steps.items():
            here = best
            sides = _either_side(each, here.values[each.name], step)
            gains = [gain_at(here.values | {each.name: side}) for side in sides if best is here]
            if best is here and step > _FINEST_STEP and _may_hide_a_peak(gains, worth):
                steps[each] = step / 2
        if (best.values, steps) == before:
            break
    return best


def _may_hide_a_peak(gains: list[float], worth: float) -> bool:
    """Whether a parabola through both sides and the middle rises enough, or one side is steep."""
    if len(gains) < 2:
        return min(gains, default=0) < -8 * worth
    return (gains[0] - gains[1]) ** 2 > 8 * worth * abs(sum(gains))


def _either_side(parameter: Parameter, value: float, step: float) -> list[float]:
    if parameter.whole:
        stride = max(round(step * (parameter.high - parameter.low)), 1)
        near = np.clip([value - stride, value + stride], parameter.low, parameter.high).astype(int)
        return [each for each in near.tolist() if each != value]
    place = round(parameter.unit(value) / _FINEST_STEP) * _FINEST_STEP
    units = np.clip([place - step, place + step], 0, 1)
    return [parameter.value(unit) for unit in units if unit != place]


class Lattice:
    """A model's simulations, interpolated between the points of a lattice over its parameters.

    Every fold, rule and starting point searches the same few cells, so they share the simulations.
    """

    def __init__(self, simulate: Callable[[Model], Floats]) -> None:
        self._simulate = simulate
        self._known: dict[tuple[str, tuple[int, ...]], Floats] = {}

    def at(self, model: Model, axes: Sequence[Parameter]) -> Floats:
        """Nearly `simulate(model)`, from the lattice whose axes are these of its fields."""
        held = field_values(model)
        place = [_CELLS * each.unit(held.pop(each.name)) for each in axes]
        name, total = f"{type(model)}{held}{[each.name for each in axes]}", np.zeros(())
        for corner, weight in corners(place):
            if (known := self._known.get((name, corner))) is None:
                values = {p.name: p.value(k / _CELLS) for p, k in zip(axes, corner, strict=True)}
                known = self._simulate(replace(model, **values) if values else model)  # type: ignore[type-var]
                if len(self._known) * known.nbytes > _MOST_BYTES:
                    self._known.clear()
                self._known[name, corner] = known
            total = total + weight * known
        return total


def corners(place: Sequence[float]) -> Iterator[tuple[tuple[int, ...], float]]:
    """Whole-number points, and the weights under which `place` is their mean.

    They are the corners of Kuhn's simplex: d + 1 of a cell's 2^d.
    """
    corner, above = [int(each) for each in place], 1.0
    for share, axis in sorted(((each % 1, axis) for axis, each in enumerate(place)), reverse=True):
        if share < above:
            yield tuple(corner), above - share
        corner[axis], above = corner[axis] + 1, share
    if above:
        yield tuple(corner), above


class PolicySearch:
    """A family may hold hundreds of policies, so it climbs among those that behave alike.

    A step leads to the most similar policy that simulates clearly more, or less: for SPRT, to the
    next threshold. Someone who is a step above the centre in one condition is so in the others.
    """

    def __init__(
        self,
        candidate: Candidate,
        values: Values,
        policies: Sequence[Policy],
        votes: VoteChances,
        process_of: Callable[[Sequence[Strategy]], Process],
        trials: Trials,
    ) -> None:
        self._candidate, self._values = candidate, values
        self._votes, self._process_of, self._trials = votes, process_of, trials
        self._policies: list[Policy] = []
        self._traits = np.zeros((0, 2 + 3 * _PROBES))
        self._steps: dict[tuple[Policy, int], Policy] = {}
        self._fits: dict[Hypothesis, TrialsFit] = {}
        self.add(policies)

    def add(self, policies: Sequence[Policy]) -> Strategy:
        """Take in those that behave in a new way, and give the search's own equal of each."""
        known = {each.walk.signature: each for each in self._policies}
        new = {p.walk.signature: p for p in policies if p.walk.signature not in known}
        self._policies += new.values()
        self._traits = np.vstack([self._traits, *(_traits(p, self._votes) for p in new.values())])
        return tuple(known.get(p.walk.signature) or new[p.walk.signature] for p in policies)

    def climb(
        self, start: TrialsFit | None = None, *, spread: bool = False, margin: float = 0
    ) -> TrialsFit:
        """Fit the neighbours of each hypothesis within `margin` nats of the best, and give that."""
        spread &= self._trials.people > 1 and not self._trials.are_few_each
        if start:
            first = Hypothesis(self.add(start.hypothesis.centre), start.hypothesis.spread)
            self._fit(first, replace(start, hypothesis=first), np.inf)
        elif not self._fits:
            for policy in self._unlike_each_other():
                self._fit(Hypothesis((policy,) * (len(self._trials.conditions) or 1)), None, margin)
        done: set[Hypothesis] = set()
        while len(self._fits) < _MOST_FITS:
            # Each centre spreads over other policies, so the evidence has several peaks.
            is_rugged = self.likely(0)[0].hypothesis.spread and not self._trials.conditions
            near = self.likely(margin * (_FURTHER if is_rugged else 1))
            if not (left := [each for each in near if each.hypothesis not in done]):
                break
            done.add(left[0].hypothesis)
            for each in self._neighbours(left[0].hypothesis, spread):
                if each not in self._fits:
                    self._fit(each, left[0], margin)
        return self.likely(0)[0]

    def likely(self, margin: float) -> list[TrialsFit]:
        """Those within `margin` nats of the best, with the best first."""
        ranked = sorted(self._fits.values(), key=lambda each: -each.merit)
        return [each for each in ranked if each.merit >= ranked[0].merit - margin]

    def _strategies(self, hypothesis: Hypothesis) -> dict[Strategy, float]:
        """The strategies that people follow under it, with each one's expected share."""
        shares: dict[Strategy, float] = {}
        for steps, share in (_SHARES_BY_STEP if hypothesis.spread else {0: 1.0}).items():
            own = tuple(self._step(each, steps) for each in hypothesis.centre)
            shares[own] = shares.get(own, 0) + share
        return shares

    def _log_prior(self, hypothesis: Hypothesis) -> float:
        """Where a condition changes the policy, half the prior is on the steps up and down."""
        first, *others = hypothesis.centre
        count = len(self._policies)
        if count == 1:
            return 0.0
        prior = (_PRIOR_OF_A_SPREAD if hypothesis.spread else 1 - _PRIOR_OF_A_SPREAD) / count
        if {*others} - {first}:
            steps = {self._step(first, each) for each in range(-4, 5)} - {first}
            chances = [(1 / count + (each in steps) / max(len(steps), 1)) / 2 for each in others]
            prior *= _PRIOR_OF_A_CHANGE * float(np.prod(chances))
        elif others:
            prior *= 1 - _PRIOR_OF_A_CHANGE
        return float(np.log(prior))

    def _fit(self, hypothesis: Hypothesis, near: TrialsFit | None, margin: float) -> None:
        shares, trials = self._strategies(hypothesis), self._trials
        start = Estimate.first(self._process_of([*shares]), trials.people, [*shares.values()])
        if near:
            start = self._warmed(start, hypothesis, near.hypothesis, near.estimate)
        prior = self._log_prior(hypothesis)
        fit = TrialsFit(self._candidate, self._values, start, [*shares], hypothesis, prior)
        # People take many steps to sort themselves among policies, so like is held against like.
        alike = (own.merit for each, own in self._fits.items() if each.spread == hypothesis.spread)
        to_beat = max(alike, default=-np.inf) - margin - _HOPELESS
        self._fits[hypothesis] = fit.improved(trials, to_beat)

    def _warmed(self, start: Estimate, new: Hypothesis, old: Hypothesis, fit: Estimate) -> Estimate:
        """Another hypothesis's values, with people simulating for about as long as they did."""
        if new == old and len(fit.shares) == len(start.shares):
            return replace(fit, process=start.process)
        group = fit.group.copy()
        slower = 0.8 * (self._levels(old.centre) - self._levels(new.centre))
        if new.spread:  # People can keep their policies when the centre moves in every condition.
            slower -= slower[abs(slower).argmin()]
        for index, term in enumerate(start.process.terms):
            if term.free and term.name == "simulation_ms":
                group[index] += slower.mean()
            elif term.contrast and term.contrast[0] == "simulation_ms":
                group[index] += slower[term.contrast[1]] - slower[0]
        if new.spread:  # People's own times would hold them to the policies that they had.
            return replace(start, group=group)
        offsets = start.offsets + fit.mean_offsets
        return replace(start, group=group, between=fit.between, offsets=offsets)

    def _neighbours(self, here: Hypothesis, spread: bool) -> Iterator[Hypothesis]:
        centre = here.centre
        centres = [tuple(self._step(each, way) for each in centre) for way in (-1, 1)]
        centres += [(each,) * len(centre) for each in centre]
        if len(set(centre)) == 1:
            centres += [(each,) * len(centre) for each in self._nearest(centre[0])]
            # Unequal policies can lie beyond a valley, as a change of time can stand in for them.
            for place, way in product(range(len(centre) * bool(centre[1:])), (-2, -1, 1, 2)):
                ways = [way if each == place else -way for each in range(len(centre))]
                centres.append(tuple(map(self._step, centre, ways)))
        for place, policy in enumerate(centre if centre[1:] else ()):
            others = [self._step(policy, -1), self._step(policy, 1)]
            others += [] if here.spread else self._nearest(policy)
            centres += [(*centre[:place], each, *centre[place + 1 :]) for each in others]
        yield from (Hypothesis(each, here.spread) for each in centres)
        if spread and len(self._strategies(Hypothesis(centre, True))) > 1:
            yield Hypothesis(centre, not here.spread)

    def _levels(self, strategy: Strategy) -> Floats:
        return self._traits[[self._policies.index(each) for each in strategy], 0]

    def _distances(self, policy: Policy) -> Floats:
        own = self._traits[self._policies.index(policy)]
        distances: Floats = ((self._traits - own)[:, 2:] ** 2).sum(axis=1)
        return distances

    def _nearest(self, policy: Policy) -> list[Policy]:
        ranked = np.argsort(self._distances(policy), kind="stable")
        return [self._policies[each] for each in ranked[1 : 1 + _NEIGHBOURS]]

    def _step(self, policy: Policy, steps: int) -> Policy:
        """The policy so many steps up or down, or the last one that there is."""
        if not steps:
            return policy
        if (policy, way := int(np.sign(steps))) not in self._steps:
            level, lean = (self._traits - self._traits[self._policies.index(policy)])[:, :2].T
            costs = self._distances(policy) + _WEIGHT_OF_A_LEAN * abs(lean)
            costs[way * level < _LEAST_STEP] = np.inf
            self._steps[policy, way] = (
                self._policies[costs.argmin()] if costs.min() < np.inf else policy
            )
        return self._step(self._steps[policy, way], steps - way)

    def _unlike_each_other(self) -> list[Policy]:
        """The most usual policy, and then each time the one least like those before."""
        middle = ((self._traits - self._traits.mean(axis=0)) ** 2).sum(axis=1).argmin()
        chosen = [self._policies[middle]]
        for _ in range(_STARTS - 1):
            chosen.append(self._policies[np.min([*map(self._distances, chosen)], axis=0).argmax()])
        return list(dict.fromkeys(chosen))


def _traits(policy: Policy, votes: VoteChances) -> Floats:
    """Its log mean count, its lean to yes, and then on a few stimuli its answers and counts."""
    order = np.argsort(votes.yes - votes.no, kind="stable")
    probes = order[np.linspace(0, len(order) - 1, _PROBES).astype(int)]
    if policy.walk.owner is None:  # The last probe's votes are a coin's.
        chances = policy.walk.chances(VoteChances(*(np.append(x[probes], 0.5) for x in votes)))
    else:
        chances = np.pad(policy.walk.chances(votes)[probes], [(0, 1), (0, 0), (0, 0)])
    says_yes, by_count = chances[..., 1].sum(axis=1), chances[:-1].sum(axis=2)
    counts = np.arange(by_count.shape[1])
    mean, square = by_count @ np.log1p(counts), by_count @ np.log1p(counts) ** 2
    level = np.log((by_count @ counts).mean() + 0.1)
    return np.r_[level, says_yes[-1], 3 * says_yes[:-1], mean, np.sqrt(abs(square - mean**2))]  # type: ignore[no-any-return]
