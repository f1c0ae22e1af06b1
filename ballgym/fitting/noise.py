"""How a condition can make simulations noisier: equation 11 in docs/likelihood.md.

Noise acts on people only through the probabilities of the votes. So a condition shifts the log odds
of a vote for yes, in two ways, and the likelihood needs no rollouts for each condition:

- "physics": the shift that multiplying the SD of every noise of the model would cause.
- "votes": a shrinking of the log odds towards 0, as when a simulation's outcome is misread. This is
  what a lower drift is in a diffusion model.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ballgym.arrays import Floats
from ballgym.fitting.candidates import Candidate, scaled_noise
from ballgym.parameters import Parameter, field_values, parameters_of
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances

NOISE_KINDS = ("noise in physics", "noise in votes")
PRIOR_OF_NOISE = 0.25
"""The prior probability that the noise differs by condition."""

_NOISE_NAME = re.compile(r"(^|_)(sd|kappa|noise)(_|$)")
_SMOOTHING = 0.01  # It keeps the log odds finite where every rollout agrees.
_DIFFERENCE_FACTOR = 1.5


@dataclass(frozen=True, eq=False)
class ConditionNoise:
    """How much noisier than the model's own each condition's simulations are.

    Attributes:
        physics_gradient: [stimulus]: the derivative of a vote's log odds with respect to the log
            of a factor on the SD of every noise.
        contrasts: [kind, condition but the first]: the log of the condition's noise over the first
            condition's, for each of `NOISE_KINDS`.
        penalty: The nats that integrating out `contrasts` takes off a fit's evidence.
    """

    physics_gradient: Floats
    contrasts: Floats
    penalty: float = 0.0

    @classmethod
    def equal(
        cls,
        candidate: Candidate,
        model: Model,
        conditions: int,
        simulate: Callable[[Model], VoteChances],
    ) -> "ConditionNoise | None":
        """Return the same noise in all conditions, or None if a fit is not to let it differ."""
        noises = _free_noises(candidate)
        if conditions < 2 or is_noise_held(candidate):
            return None

        def log_odds_at(factor: float) -> Floats:
            scaled = scaled_noise(model, noises, factor)
            values = {noise.name: noise.value(noise.unit(scaled[noise.name])) for noise in noises}
            return _log_odds(simulate(candidate.model_at(field_values(model) | values)))

        rise = log_odds_at(_DIFFERENCE_FACTOR) - log_odds_at(1 / _DIFFERENCE_FACTOR)
        gradient = rise / (2 * np.log(_DIFFERENCE_FACTOR))
        return cls(gradient, np.zeros((len(NOISE_KINDS), conditions - 1)))

    def votes(self, votes: VoteChances, added: Floats | None = None) -> list[VoteChances]:
        """Return the votes in each condition, with any noise `added` to all of them, as [kind]."""
        by_condition = np.pad(self.contrasts, [(0, 0), (1, 0)])
        by_condition = by_condition - by_condition.mean(axis=1, keepdims=True)
        if added is not None:
            by_condition += added[:, None]
        results = []
        for in_physics, in_votes in by_condition.T:
            log_odds = _log_odds(votes) + in_physics * self.physics_gradient
            results.append(_with_log_odds(votes, log_odds * np.exp(-in_votes)))
        return results


def is_noise_held(candidate: Candidate) -> bool:
    """Return whether a model's noises are all fixed. If it names none, all parameters count."""
    declared = [parameter.name for parameter in parameters_of(candidate.model)]
    noises = [name for name in declared if _NOISE_NAME.search(name)] or declared
    return bool(noises) and all(name in candidate.fixed for name in noises)


def _free_noises(candidate: Candidate) -> list[Parameter]:
    """Return the parameters that "noise in physics" scales: those named sd, kappa or noise."""
    return [
        parameter
        for parameter in parameters_of(candidate.model)
        if _NOISE_NAME.search(parameter.name)
        and parameter.name not in candidate.fixed
        and not parameter.whole
    ]


def _log_odds(votes: VoteChances) -> Floats:
    log_odds: Floats = np.log((votes.yes + _SMOOTHING) / (votes.no + _SMOOTHING))
    return log_odds


def _with_log_odds(votes: VoteChances, log_odds: Floats) -> VoteChances:
    """Return votes whose `_log_odds` are these, with the same undecided share and the same work."""
    decided = votes.yes + votes.no
    yes = ((decided + 2 * _SMOOTHING) * expit(log_odds) - _SMOOTHING).clip(0, decided)
    return votes._replace(yes=yes, no=decided - yes)
