"""What a hierarchical fit knows of a group and of each person in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats
from ballgym.response.process import Process
from ballgym.response.trials import Trials

PEOPLE_BEHIND_SHARES = 8
"""The prior on the strategies' shares weighs as much as this many more people."""
PEOPLE_BEHIND_SDS = 4
"""The prior on the SDs between people weighs as much as this many more people."""


@dataclass(frozen=True)
class PeopleEstimate:
    """The values of a process's terms, on their unbounded scales (equation 7).

    Each person follows one of the process's strategies, and the fit does not know which. So it
    keeps, for every strategy, the values that the person would have if they followed that one.

    Attributes:
        group: [term]: the group's values.
        between: [term, term]: the covariance between people.
        shares: [strategy]: the share of people who follow it.
        expected_shares: [strategy]: the centre of the prior on `shares`.
        offsets: [strategy, person, term]: the person's values minus the group's.
        evidence: [strategy, person]: the log-likelihood, with the person's offsets integrated out.
        covariance: [term, term]: the posterior covariance of `group`, which a fit fills in.
        penalty: The nats that integrating out the group's values takes off the evidence.
    """

    process: Process
    group: Floats
    between: Floats
    shares: Floats
    expected_shares: Floats
    offsets: Floats
    evidence: Floats
    covariance: Floats
    penalty: float = 0.0

    @classmethod
    def first(cls, process: Process, people: int, shares: ArrayLike = (1.0,)) -> "PeopleEstimate":
        """Return the estimate from which a fit starts, with everyone at the starting values."""
        between = np.diag([float(term.sd) ** 2 for term in process.terms])
        normalised = np.divide(shares, np.sum(shares))
        return cls(
            process,
            group=process.start,
            between=between,
            shares=normalised,
            expected_shares=normalised,
            offsets=np.zeros((process.strategies, people, len(process.terms))),
            evidence=np.zeros((process.strategies, people)),
            covariance=np.zeros_like(between),
        )

    @cached_property
    def person_evidence(self) -> Floats:
        """[person]: the log probability of their trials, over the strategies they may follow."""
        evidence: Floats = np.logaddexp.reduce(self._log_joint)
        return evidence

    @cached_property
    def weights(self) -> Floats:
        """[strategy, person]: the posterior probability that the person follows the strategy."""
        weights: Floats = np.exp(self._log_joint - self.person_evidence)
        return weights

    @cached_property
    def _log_joint(self) -> Floats:
        return self.evidence + np.log(self.shares)[:, None]

    @cached_property
    def log_evidence(self) -> float:
        """The log probability of the trials, with every parameter integrated out (equation 8)."""
        divergence = self.expected_shares @ np.log(self.expected_shares / self.shares)
        log_prior_of_shares = -PEOPLE_BEHIND_SHARES * divergence
        return float(self.person_evidence.sum() - self.penalty + log_prior_of_shares)

    @property
    def mean_offsets(self) -> Floats:
        """[person, term]: the offsets, averaged over the strategies that the person may follow."""
        offsets: Floats = (self.weights[..., None] * self.offsets).sum(axis=0)
        return offsets

    def values(self, strategy: int) -> Floats:
        """Return everyone's values, as [person, term], if they follow this strategy."""
        values: Floats = self.group + self.offsets[strategy]
        return values

    def predict(self, trials: Trials) -> Floats:
        """Return each trial's log-likelihood, over the strategies that its person may follow."""
        likelihood = np.zeros(len(trials))
        for strategy, weights in enumerate(self.weights):
            given_strategy = self.process.log_likelihood(trials, self.values(strategy), strategy)
            likelihood += weights[trials.rows["person"]] * np.exp(given_strategy.value)
        return np.log(likelihood)

    def for_people(self, count: int) -> "PeopleEstimate":
        """Return the same group with `count` other people, of whom nothing is known yet."""
        blank = PeopleEstimate.first(self.process, count)
        return replace(self, offsets=blank.offsets, evidence=blank.evidence)
