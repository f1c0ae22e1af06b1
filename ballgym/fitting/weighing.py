"""Choosing the hypotheses that are likely enough to be components of the posterior.

A lead in evidence may rest on a few stimuli or people, and then another sample could reverse it.
*Tempering* divides each lead by a number that grows with that risk (`ClusterEvidence.temperature`),
which brings back some hypotheses that seemed far behind.
"""

from collections.abc import Sequence

import numpy as np

from ballgym.arrays import Floats
from ballgym.fitting.likelihood import Likelihood
from ballgym.fitting.linearised import fit_noise
from ballgym.fitting.noise import ConditionNoise
from ballgym.fitting.policies import Policy
from ballgym.fitting.search import PolicySearch
from ballgym.fitting.trials_fit import Hypothesis, TrialsFit
from ballgym.response.clustering import ClusterEvidence

MARGIN = 5
"""A hypothesis that is so many nats behind the best has no say in a probability or an interval."""

# Of the hypotheses beyond the margin, so many are examined, and at most so many of those are kept.
_RUNNERS_UP_EXAMINED = 12
_RUNNERS_UP_KEPT = 4
_KEPT_WITH_ONE_POLICY = 2


def likely_fits(
    likelihood: Likelihood,
    policies: Sequence[Policy],
    search: PolicySearch,
    start: TrialsFit | None,
) -> list[TrialsFit]:
    """Run a search, and return its likely hypotheses, each with its own noise in each condition."""
    best = search.climb(start, spread=True, margin=MARGIN)
    fits = _worth_weighing(likelihood, search)
    if best.noise and best.noise.contrasts.any():
        # A search under unequal noises would miss the hypotheses that explain the data without.
        equal = ConditionNoise(best.noise.physics_gradient, np.zeros_like(best.noise.contrasts))
        search = PolicySearch(likelihood, policies, best.values, equal)
        search.climb(best, spread=True)
        fits += search.ranked(MARGIN)[:_RUNNERS_UP_KEPT]

    distinct: dict[Hypothesis, TrialsFit] = {}
    for fit in fits:
        distinct.setdefault(fit.hypothesis, fit)
    return [fit_noise(likelihood, fit) for fit in distinct.values()]


def with_one_policy(search: PolicySearch) -> list[TrialsFit]:
    """Return a search's best fits among those whose policy is the same in every condition."""
    return [fit for fit in search.ranked() if not fit.hypothesis.changes_policy][
        :_KEPT_WITH_ONE_POLICY
    ]


def _worth_weighing(likelihood: Likelihood, search: PolicySearch) -> list[TrialsFit]:
    """Return the fits within the margin, and those that tempering or noise may bring in."""
    ranked = search.ranked()
    within = search.ranked(MARGIN)
    runners_up = ranked[len(within) :][:_RUNNERS_UP_EXAMINED]
    more = within_tempered_margin(likelihood, ranked[0], runners_up)[:_RUNNERS_UP_KEPT]
    if likelihood.trials.conditions:
        more += with_one_policy(search)
    # The search may have given these up before they were finished.
    seen = {fit.hypothesis for fit in within}
    unfinished = {fit.hypothesis: fit for fit in more if fit.hypothesis not in seen}
    return [*within, *(fit.improved(likelihood.trials) for fit in unfinished.values())]


def within_tempered_margin(
    likelihood: Likelihood, best: TrialsFit, others: Sequence[TrialsFit]
) -> list[TrialsFit]:
    """Return the `others` that are within `MARGIN` of the best once tempered, likeliest first.

    This only screens them, so it leaves out the small penalty for unequal noise. `Mixture` has it.
    """
    clusters = likelihood.stimuli.group_index
    fits = [best, *others]
    evidence = [ClusterEvidence.of(fit.estimate, likelihood.trials, clusters) for fit in fits]
    best_score, *scores = tempered(evidence) + [fit.log_prior for fit in fits]
    order = np.argsort(scores)[::-1]
    return [others[index] for index in order if scores[index] > best_score - MARGIN]


def tempered(evidence: Sequence[ClusterEvidence]) -> Floats:
    """Return each log evidence minus the highest, divided by the temperature of that comparison."""
    best = max(evidence, key=lambda one: one.total)
    return np.array([(one.total - best.total) / one.temperature(best) for one in evidence])
