"""Which of a family's policies people follow, by the likelihood of their timed choices."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ballgym.arrays import Floats
from ballgym.fitting.families import Policy
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.hierarchy import fit_people
from ballgym.likelihood.process import Process
from ballgym.likelihood.trials import Trials
from ballgym.physics.samples import VoteChances
from ballgym.scoring.walk import Walk

SEARCHING = 5
"""The roughness of the fits that a search compares."""

_SPREAD, _NEIGHBOURS, _MOST_POLICIES, _PROBES = 5, 5, 8, 16
_SPREAD_FOR_PEOPLE = 25
# The group's values suit the policies kept so far, so some rounds let people stray far from them.
_LOOSENESS = (16, 0, 16, 0, 16)


class PolicySearch:
    """A family may hold hundreds of policies, so it climbs among those that behave alike."""

    def __init__(
        self,
        policies: Sequence[Policy],
        votes: VoteChances,
        process_of: Callable[[Sequence[Policy]], Process],
        trials: Trials,
    ) -> None:
        self._process_of, self._trials = process_of, trials
        order = np.argsort(votes.yes - votes.no, kind="stable")
        probes = order[np.linspace(0, len(order) - 1, _PROBES).astype(int)]
        self._probes = VoteChances(*(each[probes] for each in votes))
        self._traits: dict[Policy, Floats] = {}
        self.alone: dict[Policy, Estimate] = {}
        """The fit of each policy that was tried, as everyone's."""
        self.add(policies)

    def add(self, policies: Sequence[Policy]) -> None:
        known = {_walk(each).signature for each in self._traits}
        for each in policies:
            if _walk(each).signature not in known:
                known.add(_walk(each).signature)
                self._traits[each] = _traits(_walk(each), self._probes)

    def best(self, start: Policy | None = None) -> Policy:
        """The policy that fits best if everyone follows it."""
        untried = [start] if start else self._spread(_SPREAD)
        while True:
            for each in untried:
                first = Estimate.first(self._process_of([each]), self._trials.condition)
                self.alone[each] = fit_people(first, self._trials, roughness=SEARCHING)
            best = max(self.alone, key=lambda each: self.alone[each].log_evidence)
            if not (untried := [each for each in self._nearest(best) if each not in self.alone]):
                return best

    def mixture(self, best: Policy) -> tuple[list[Policy], Estimate]:
        """The few policies that people follow between them. Each has to earn its `price`."""
        kept, estimate = [best], self.alone[best]
        if len(self._traits) == 1 or len(self._trials.condition) == 1 or self._trials.are_few_each:
            return kept, estimate
        failures = 0
        for looseness in _LOOSENESS:
            chosen, start = self._screen(estimate, kept, looseness)
            failures += 1
            if {*chosen} != {*kept}:
                mixed = fit_people(start, self._trials, roughness=SEARCHING)
                gain = mixed.log_evidence - estimate.log_evidence
                if gain > self.price * (len(chosen) - len(kept)):
                    kept, estimate, failures = chosen, mixed, 0
            if failures == 2:
                break
        first = Estimate.first(self._process_of(kept), self._trials.condition)
        afresh = (
            fit_people(first, self._trials, roughness=SEARCHING) if kept != [best] else estimate
        )
        return kept, max(estimate, afresh, key=lambda each: each.log_evidence)

    def _screen(
        self, estimate: Estimate, kept: list[Policy], looseness: float
    ) -> tuple[list[Policy], Estimate]:
        """Try many policies on each person. Returns those that are needed, and a start for them."""
        near = (other for each in kept for other in self._nearest(each))
        tried = list(dict.fromkeys([*near, *self._spread(_SPREAD_FOR_PEOPLE)]))
        start = estimate.for_policies(self._process_of(tried))
        # Each person starts out simulating for as long in all as they do now.
        before, after = (
            np.log([_walk(each).means(self._probes)[1].mean() + 0.1 for each in some])
            for some in (kept, tried)
        )
        pace = [term.name == "simulation_ms" and term.sd > 0 for term in start.process.terms]
        offsets = start.offsets + (before @ estimate.weights - after[:, None])[..., None] * pace
        between = start.between + looseness * Estimate.first(start.process, start.condition).between
        start = replace(start, offsets=offsets, between=between)
        everyone = fit_people(start, self._trials, keep_group=True, roughness=SEARCHING)
        places = _needed(everyone, self.price / 2)
        chosen = [tried[each] for each in places]
        return chosen, replace(_only(everyone, places), process=self._process_of(chosen))

    @property
    def price(self) -> float:
        """The nats that it takes to say which policy, and one more for its share."""
        return float(np.log(len(self._traits))) + 1

    def _nearest(self, policy: Policy) -> list[Policy]:
        """Starting with itself."""
        own = self._traits[policy]
        ranked = sorted(self._traits, key=lambda each: ((self._traits[each] - own) ** 2).sum())
        return list(dict.fromkeys([policy, *ranked[: 1 + _NEIGHBOURS]]))

    def _spread(self, count: int) -> list[Policy]:
        """The most usual policy, and then each time the one least like those before."""
        policies, traits = list(self._traits), np.array([*self._traits.values()])
        places = [int(((traits - traits.mean(axis=0)) ** 2).sum(axis=1).argmin())]
        for _ in range(min(count, len(policies)) - 1):
            gaps = ((traits[:, None] - traits[places]) ** 2).sum(axis=2).min(axis=1)
            places.append(int(gaps.argmax()))
        return [policies[each] for each in dict.fromkeys(places)]


def _walk(policy: Policy) -> Walk:
    assert isinstance(policy.stops, Walk)
    return policy.stops


def _traits(stops: Walk, probes: VoteChances) -> Floats:
    """The chance of yes, and the mean and SD of the log count, on a few stimuli."""
    if stops.owner is not None:  # A policy that tells stimuli apart is alone in its family.
        return np.zeros(1)
    chances = stops.chances(probes)
    by_count, logs = chances.sum(axis=2), np.log1p(np.arange(chances.shape[1]))
    mean = by_count @ logs
    sd = np.sqrt(abs(by_count @ logs**2 - mean**2))
    return np.concatenate([3 * chances[..., 1].sum(axis=1), mean, sd])


def _needed(everyone: Estimate, price: float) -> list[int]:
    """Drop policies, the rarest first, unless that costs more than the price."""
    now = everyone.with_shares_fitted(50)
    places = np.argsort(now.shares.sum(axis=0), kind="stable").tolist()
    now = _only(now, places)
    for place in list(places):
        if len(places) > 1:
            rest = _only(now, [i for i, each in enumerate(places) if each != place])
            rest = rest.with_shares_fitted()
            if now.log_evidence - rest.log_evidence < price:
                now, places = rest, [each for each in places if each != place]
    return sorted(places[-_MOST_POLICIES:])


def _only(estimate: Estimate, places: list[int]) -> Estimate:
    shares = estimate.shares[:, places]
    return replace(
        estimate,
        shares=shares / shares.sum(axis=1, keepdims=True),
        offsets=estimate.offsets[places],
        evidence=estimate.evidence[places],
    )
