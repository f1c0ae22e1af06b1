"""A candidate's fit to single trials, under one hypothesis about people's policies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ballgym.fitting.driver import Fitted
from ballgym.fitting.noise import ConditionNoise
from ballgym.fitting.policies import Policy
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.hierarchy import FOR_A_SEARCH, fit_people
from ballgym.response.trials import Trials

Strategy = tuple[Policy, ...]
"""A policy for each condition."""


class Hypothesis(NamedTuple):
    """Everyone follows the `centre`, or with `spread` they lie up to two steps on either side."""

    centre: Strategy
    spread: bool = False

    @property
    def changes_policy(self) -> bool:
        """Whether the policy differs between conditions."""
        return len(set(self.centre)) > 1


@dataclass(frozen=True)
class TrialsFit(Fitted):
    """A candidate, fitted to single trials.

    Attributes:
        estimate: The response model's parameters, for the group and for each person.
        strategies: Those that people follow. A rival that has no rule has none.
        log_prior: The log prior probability of the `hypothesis`.
        noise: How the model's noise differs by condition, if it may.
    """

    estimate: PeopleEstimate
    strategies: Sequence[Strategy] = ()
    hypothesis: Hypothesis = field(default=Hypothesis(()))
    log_prior: float = 0.0
    noise: ConditionNoise | None = None

    @property
    def merit(self) -> float:
        # The model's parameters are not integrated out, so each costs one nat, as in AIC.
        penalty = len(self.candidate.free) + (self.noise.penalty if self.noise else 0)
        return self.estimate.log_evidence + self.log_prior - penalty

    def improved(self, trials: Trials, to_beat: float = -np.inf) -> "TrialsFit":
        """Return it fitted as closely as a search needs, or until its merit cannot be `to_beat`."""
        evidence_to_beat = to_beat + self.estimate.log_evidence - self.merit
        estimate = fit_people(self.estimate, trials, FOR_A_SEARCH, to_beat=evidence_to_beat)
        return replace(self, estimate=estimate)
