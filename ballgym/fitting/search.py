"""The search for the policies that people follow.

A family may hold hundreds of policies, and each condition has its own. So this is a best-first
search: it fits a few unlike hypotheses, and then the neighbours of those that are likely.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ballgym.fitting.likelihood import Likelihood
from ballgym.fitting.noise import ConditionNoise
from ballgym.fitting.policies import Policy, Values
from ballgym.fitting.policy_space import PolicySpace
from ballgym.fitting.trials_fit import Hypothesis, Strategy, TrialsFit
from ballgym.response.estimate import PeopleEstimate

_PRIOR_OF_A_CHANGE = 0.4
_PRIOR_OF_A_SPREAD = 0.3
_SHARES_BY_STEP = {-2: 0.1, -1: 0.2, 0: 0.4, 1: 0.2, 2: 0.1}
_LIKELY_CHANGES = range(-4, 5)

_STARTS = 5
_MOST_FITS = 1000
_WIDER_WITH_A_SPREAD = 3
_HOPELESS_NATS = 4
_TIME_KEPT = 0.8
"""When the policy changes, `simulation_ms` makes up for about this share of the change in count."""


class PolicySearch:
    """The hypotheses that have been fitted under one model, with its `values` and `noise` held."""

    def __init__(
        self,
        likelihood: Likelihood,
        policies: Sequence[Policy],
        values: Values,
        noise: ConditionNoise | None = None,
    ) -> None:
        self.space = PolicySpace(policies, likelihood.votes(values))
        self._likelihood = likelihood
        self._trials = likelihood.trials
        self._values = values
        self._noise = noise
        self._endings = likelihood.endings(values, noise)
        self._fits: dict[Hypothesis, TrialsFit] = {}

    def add(self, policies: Sequence[Policy]) -> None:
        """Add policies to choose among. The prior is then shared out anew, over all of them."""
        self.space.add(policies)
        for hypothesis, fit in self._fits.items():
            self._fits[hypothesis] = replace(fit, log_prior=self._log_prior(hypothesis))

    def climb(
        self, start: TrialsFit | None = None, *, spread: bool = False, margin: float = 0
    ) -> TrialsFit:
        """Fit the neighbours of every hypothesis within `margin` nats of the best, and return that.

        Args:
            start: A fit to begin from, perhaps under another model.
            spread: Whether to try hypotheses under which people differ in their policies.
        """
        spread = spread and self._trials.people > 1 and not self._trials.are_few_each
        if start:
            first = start.hypothesis._replace(centre=self.space.add(start.hypothesis.centre))
            self._fit(first, replace(start, hypothesis=first), margin=np.inf)
        elif not self._fits:
            for policy in self.space.diverse(_STARTS):
                self._fit(Hypothesis(self._everywhere(policy)), None, margin)

        expanded: set[Hypothesis] = set()
        while len(self._fits) < _MOST_FITS:
            waiting = [fit for fit in self._frontier(margin) if fit.hypothesis not in expanded]
            if not waiting:
                break
            parent = waiting[0]
            expanded.add(parent.hypothesis)
            for neighbour in self._neighbours(parent.hypothesis, spread):
                if neighbour not in self._fits:
                    self._fit(neighbour, parent, margin)
        return self.ranked()[0]

    def ranked(self, margin: float = np.inf) -> list[TrialsFit]:
        """Return the fits within `margin` nats of the best, with the best first."""
        fits = sorted(self._fits.values(), key=lambda fit: -fit.merit)
        return [fit for fit in fits if fit.merit >= fits[0].merit - margin]

    def _frontier(self, margin: float) -> list[TrialsFit]:
        """Return the fits whose neighbours are worth fitting, with the best first."""
        # Each centre spreads people over other policies, so the evidence has several peaks, and the
        # search must cross the valleys. With conditions there are too many neighbours for that.
        if self.ranked()[0].hypothesis.spread and not self._trials.conditions:
            margin *= _WIDER_WITH_A_SPREAD
        return self.ranked(margin)

    def _fit(self, hypothesis: Hypothesis, parent: TrialsFit | None, margin: float) -> None:
        """Fit a hypothesis, starting from its parent's values, unless it falls far behind."""
        shares = self._strategies(hypothesis)
        strategies = list(shares)
        process = self._likelihood.process(strategies, self._endings)
        start = PeopleEstimate.first(process, self._trials.people, list(shares.values()))
        if parent:
            start = self._warm_start(start, hypothesis, parent)
        fit = TrialsFit(
            self._likelihood.candidate,
            self._values,
            start,
            strategies,
            hypothesis,
            self._log_prior(hypothesis),
            self._noise,
        )
        # People take many steps to sort themselves among policies, so like is held against like.
        alike = [
            old.merit for old in self._fits.values() if old.hypothesis.spread == hypothesis.spread
        ]
        to_beat = max(alike, default=-np.inf) - margin - _HOPELESS_NATS
        self._fits[hypothesis] = fit.improved(self._trials, to_beat)

    def _strategies(self, hypothesis: Hypothesis) -> dict[Strategy, float]:
        """Return the strategies that people follow under a hypothesis, with their prior shares.

        Someone who is a step above the centre in one condition is so in the others too.
        """
        if not hypothesis.spread:
            return {hypothesis.centre: 1.0}
        shares: dict[Strategy, float] = defaultdict(float)
        for steps, share in _SHARES_BY_STEP.items():
            shares[self._moved(hypothesis.centre, steps)] += share
        return shares

    def _log_prior(self, hypothesis: Hypothesis) -> float:
        """Return a hypothesis's log prior probability, as docs/likelihood.md lists it."""
        if len(self.space) == 1:
            return 0.0
        first, *others = hypothesis.centre
        prior = _PRIOR_OF_A_SPREAD if hypothesis.spread else 1 - _PRIOR_OF_A_SPREAD
        prior /= len(self.space)
        if hypothesis.changes_policy:
            prior *= _PRIOR_OF_A_CHANGE
            # Half of the prior is on every policy, and half on those near the first condition's.
            near = {self.space.step(first, steps) for steps in _LIKELY_CHANGES} - {first}
            for policy in others:
                if_near = 1 / len(near) if policy in near else 0
                prior *= (1 / len(self.space) + if_near) / 2
        elif others:
            prior *= 1 - _PRIOR_OF_A_CHANGE
        return float(np.log(prior))

    def _warm_start(
        self, blank: PeopleEstimate, hypothesis: Hypothesis, parent: TrialsFit
    ) -> PeopleEstimate:
        """Return the parent's values, changed so that people think about as long as they did.

        `blank` is the new hypothesis's estimate before any fit. Starting from the parent's values
        instead saves two fifths of a search's time.
        """
        old = parent.estimate
        if hypothesis == parent.hypothesis and len(old.shares) == len(blank.shares):
            return replace(old, process=blank.process)

        # Twice as many simulations should each take half as long. `slowing` is that change in the
        # log of `simulation_ms`, for each condition.
        log_counts_before = self.space.log_simulations(parent.hypothesis.centre)
        log_counts_after = self.space.log_simulations(hypothesis.centre)
        slowing = _TIME_KEPT * (log_counts_before - log_counts_after)
        if hypothesis.spread:
            # If the centre steps up in every condition, people can keep their policies by lying a
            # step lower from it. So the part of the change that all conditions share is dropped,
            # and the smallest change of any condition stands for that part.
            slowing -= slowing[abs(slowing).argmin()]
        group = old.group.copy()  # [term], on unbounded scales.
        for index, term in enumerate(blank.process.terms):
            if term.free and term.name == "simulation_ms":
                group[index] += slowing.mean()
            elif term.contrast_of == "simulation_ms":
                group[index] += slowing[term.condition] - slowing[0]

        if hypothesis.spread:  # People's own times would hold them to the policies that they had.
            return replace(blank, group=group)
        offsets = blank.offsets + old.mean_offsets
        return replace(blank, group=group, between=old.between, offsets=offsets)

    def _neighbours(self, hypothesis: Hypothesis, spread: bool) -> Iterator[Hypothesis]:
        """Yield the hypotheses that differ a little from this one. Some may come twice."""
        centre = hypothesis.centre
        centres = [self._moved(centre, -1), self._moved(centre, 1)]
        centres += [self._everywhere(policy) for policy in centre]
        if not hypothesis.changes_policy:
            centres += [self._everywhere(policy) for policy in self.space.nearest(centre[0])]
        if len(centre) > 1:
            if not hypothesis.changes_policy:
                centres += self._pulled_apart(centre)
            centres += self._with_one_condition_changed(hypothesis)
        for neighbour in centres:
            yield Hypothesis(neighbour, hypothesis.spread)
        if spread and len(self._strategies(Hypothesis(centre, spread=True))) > 1:
            yield Hypothesis(centre, not hypothesis.spread)

    def _pulled_apart(self, centre: Strategy) -> Iterator[Strategy]:
        """Yield strategies in which one condition steps one way, and all the others the other way.

        A change of time can stand in for a small change of policy, so a large one may be likely
        although the small ones are not.
        """
        for condition, policy in enumerate(centre):
            for steps in (-2, -1, 1, 2):
                others = self._moved(centre, -steps)
                yield _with_policy(others, condition, self.space.step(policy, steps))

    def _with_one_condition_changed(self, hypothesis: Hypothesis) -> Iterator[Strategy]:
        for condition, policy in enumerate(hypothesis.centre):
            options = [self.space.step(policy, -1), self.space.step(policy, 1)]
            if not hypothesis.spread:
                options += self.space.nearest(policy)
            for option in options:
                yield _with_policy(hypothesis.centre, condition, option)

    def _moved(self, strategy: Strategy, steps: int) -> Strategy:
        """Return the strategy that is so many steps up, or down, in every condition."""
        return tuple(self.space.step(policy, steps) for policy in strategy)

    def _everywhere(self, policy: Policy) -> Strategy:
        """Return the strategy of following one policy in every condition."""
        return (policy,) * self._trials.condition_count


def _with_policy(strategy: Strategy, condition: int, policy: Policy) -> Strategy:
    return (*strategy[:condition], policy, *strategy[condition + 1 :])
