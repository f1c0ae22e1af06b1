"""The parameters of a group and of each person in it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Records
from ballgym.likelihood.process import Process


@dataclass(frozen=True)
class Estimate:
    """The values of a process's terms, each on its unbounded scale.

    Attributes:
        condition: Each person's.
        group: [condition, term]. Only the terms that vary between people differ by condition.
        between: [term, term]: the covariance between people.
        shares: [condition, policy].
        offsets: [policy, person, term]: the person minus the group, if they follow that policy.
        evidence: [policy, person]: the log-likelihood, with the person's offsets integrated out.
        covariance: The uncertainty of `group`, flattened.
    """

    process: Process
    condition: Ints
    group: Floats
    between: Floats
    shares: Floats
    offsets: Floats
    evidence: Floats
    covariance: Any = None

    @classmethod
    def first(cls, process: Process, condition: Ints) -> "Estimate":
        """Where a fit starts."""
        terms, policies, conditions = process.terms, process.policies, condition.max() + 1
        return cls(
            process,
            condition,
            np.tile(process.start, (conditions, 1)),
            np.diag([float(term.sd) ** 2 for term in terms]),
            np.full((conditions, policies), 1 / policies),
            np.zeros((policies, len(condition), len(terms))),
            np.zeros((policies, len(condition))),
        )

    @cached_property
    def _by_person(self) -> tuple[Floats, Floats]:
        joint = self.evidence + np.log(np.maximum(self.shares[self.condition].T, 1e-300))
        total = np.logaddexp.reduce(joint)
        return np.exp(joint - total), total

    @property
    def weights(self) -> Floats:
        """[policy, person]: the chance that the person follows the policy."""
        return self._by_person[0]

    @property
    def log_evidence(self) -> float:
        return float(self._by_person[1].sum())

    @property
    def mean_offsets(self) -> Floats:
        """[person, term], over the policies that each may follow."""
        offsets: Floats = (self.weights[..., None] * self.offsets).sum(axis=0)
        return offsets

    def values(self, policy: int) -> Floats:
        """[person, term]."""
        values: Floats = self.group[self.condition] + self.offsets[policy]
        return values

    def predict(self, rows: Records) -> Floats:
        """Each trial's log-likelihood, over the policies that its person may follow."""
        total = np.zeros(len(rows))
        for policy, weights in enumerate(self.weights):
            own = self.process(rows, self.values(policy), policy)[:, 0]
            total += weights[rows["person"]] * np.exp(own)
        return np.log(total)

    def with_shares_fitted(self, steps: int = 10) -> "Estimate":
        """EM on the shares. Each condition has one more person, spread over all the policies."""
        fitted, members = self, np.eye(len(self.shares))[self.condition]
        for _ in range(steps if len(self.evidence) > 1 else 0):
            counts = (fitted.weights @ members).T + 1 / len(self.evidence)
            fitted = replace(self, shares=counts / counts.sum(axis=1, keepdims=True))
        return fitted

    def for_people(self, condition: Ints) -> "Estimate":
        """The same group, and other people, of whom nothing is known yet."""
        blank = Estimate.first(self.process, condition)
        return replace(self, condition=condition, offsets=blank.offsets, evidence=blank.evidence)

    def for_policies(self, process: Process) -> "Estimate":
        """The same group and people, as the start for a process with other policies."""
        blank = Estimate.first(process, self.condition)
        offsets = blank.offsets + self.mean_offsets
        return replace(blank, group=self.group, between=self.between, offsets=offsets)

    def newcomers(self, count: int, generator: np.random.Generator) -> "Estimate":
        """People drawn from the group of the first condition, each with one policy."""
        people = self.for_people(np.zeros(count, np.int64))
        offsets = generator.multivariate_normal(0 * self.group[0], self.between, count)
        follows = generator.multinomial(1, self.shares[0], count).T
        evidence = np.where(follows, 0, -np.inf)
        return replace(people, offsets=people.offsets + offsets, evidence=evidence)
