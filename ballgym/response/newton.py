"""The linear algebra of one Newton step of a hierarchical fit.

The curvature is the sum of the outer products of the trials' gradients (the BHHH approximation),
so no second derivative is needed. People are independent given the group, so each person's offsets
are eliminated from the group's step by a Schur complement, and the cost is linear in the people.
"""

from typing import NamedTuple

import numpy as np
from numpy.linalg import inv, slogdet

from ballgym.arrays import Bools, Floats, Ints
from ballgym.physics.compiling import compiled
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.trials import Trials

TRIALS_AT_ONCE = 65_536
"""How many trials' gradients are in memory at a time."""

_MOST_PERSON_GAIN_COUNTED = 1.0  # Nats. One person's log posterior is far from quadratic.


class GradientSums(NamedTuple):
    """Sums over some sets of trials. The leading axes, shown as ..., pick the set.

    Attributes:
        log_likelihood: [...].
        gradient: [..., term].
        curvature: [..., term, term]: the sum of the outer products of the trials' gradients.
    """

    log_likelihood: Floats
    gradient: Floats
    curvature: Floats

    @classmethod
    def zeros(cls, shape: tuple[int, ...], terms: int) -> "GradientSums":
        """Return the sums of no trials."""
        return cls(np.zeros(shape), np.zeros((*shape, terms)), np.zeros((*shape, terms, terms)))


class PersonStep(NamedTuple):
    """Each person's Newton step with the group held. Every array starts with [strategy, person].

    Attributes:
        gradient: [..., varying]: the gradient of the log posterior of the person's offsets.
        covariance: [..., varying, varying]: the posterior covariance of those offsets.
        step: [..., varying].
        expected_gain: The nats that the step would gain if the log posterior were quadratic.
        evidence: The log-likelihood with the offsets integrated out, by Laplace's approximation.
    """

    gradient: Floats
    covariance: Floats
    step: Floats
    expected_gain: Floats
    evidence: Floats


class Profile(NamedTuple):
    """What each person says of the group's values, once their offsets may adapt to those values.

    Attributes:
        compensation: [strategy, person, varying, term]: how far an offset falls when one of the
            group's values rises by 1.
        gradient: [strategy, person, term].
        curvature: [strategy, person, term, term].
    """

    compensation: Floats
    gradient: Floats
    curvature: Floats


def varying_terms(estimate: PeopleEstimate, trials: Trials) -> Ints:
    """Return the indices of the terms in which a fit of the group lets people differ."""
    if trials.are_few_each:
        return np.zeros(0, int)
    return np.flatnonzero(estimate.between.diagonal())


def sum_by_person(
    estimate: PeopleEstimate, trials: Trials, wanted: Bools | None = None
) -> GradientSums:
    """Return the sums for each [strategy, person]. Those that are not `wanted` are left at 0."""
    process = estimate.process
    sums = GradientSums.zeros(estimate.evidence.shape, len(process.terms))
    for strategy in range(process.strategies):
        some = trials
        if wanted is not None and not wanted[strategy].all():
            some = trials.take(wanted[strategy][trials.rows["person"]])
        values = estimate.values(strategy)
        of_strategy = GradientSums(*(array[strategy] for array in sums))
        for part in in_parts(some):
            result = process.log_likelihood(part, values, strategy)
            add_trials(result.value, result.gradient, part.rows["person"], of_strategy)
    return sums


def in_parts(trials: Trials) -> list[Trials]:
    """Return the trials in consecutive parts of at most `TRIALS_AT_ONCE`."""
    if len(trials) <= TRIALS_AT_ONCE:
        return [trials]
    starts = range(0, len(trials), TRIALS_AT_ONCE)
    return [trials.take(slice(start, start + TRIALS_AT_ONCE)) for start in starts]


@compiled
def add_trials(log_likelihood: Floats, gradient: Floats, sets: Ints, sums: GradientSums) -> None:
    """Add each trial to the sums of its set. `gradient` is [trial, term], and `sets` is [trial]."""
    terms = gradient.shape[1]
    for trial in range(len(gradient)):
        sums.log_likelihood[sets[trial]] += log_likelihood[trial]
        of_trial = gradient[trial]
        gradient_sum = sums.gradient[sets[trial]]
        curvature_sum = sums.curvature[sets[trial]]
        for row in range(terms):
            derivative = of_trial[row]
            gradient_sum[row] += derivative
            for column in range(terms):
                curvature_sum[row, column] += derivative * of_trial[column]


def person_step(estimate: PeopleEstimate, sums: GradientSums, varying: Ints) -> PersonStep:
    """Return each person's step in the `varying` terms, and the inner integral of equation 8."""
    offsets = estimate.offsets[..., varying]
    prior_precision = inv(estimate.between[varying[:, None], varying])
    prior_gradient = -offsets @ prior_precision
    gradient = sums.gradient[..., varying] + prior_gradient
    covariance = inv(sums.curvature[..., varying[:, None], varying] + prior_precision)
    step = _matvec(covariance, gradient)
    expected_gain = np.vecdot(step, gradient) / 2

    log_prior = np.vecdot(prior_gradient, offsets) / 2
    log_occam_factor = slogdet(covariance @ prior_precision).logabsdet / 2
    # The peak is one step away. Its extra height is counted as far as a quadratic can be trusted.
    rise_to_peak = np.minimum(expected_gain, _MOST_PERSON_GAIN_COUNTED)
    evidence = sums.log_likelihood + log_prior + log_occam_factor + rise_to_peak
    return PersonStep(gradient, covariance, step, expected_gain, evidence)


def profile_people(sums: GradientSums, people: PersonStep, varying: Ints) -> Profile:
    """Eliminate each person's offsets from the Newton equations, by a Schur complement."""
    compensation = people.covariance @ sums.curvature[..., varying, :]
    gradient = sums.gradient - _matvec(compensation.mT, people.gradient)
    curvature = sums.curvature - sums.curvature[..., varying] @ compensation
    return Profile(compensation, gradient, curvature)


def group_information(estimate: PeopleEstimate, profile: Profile) -> Floats:
    """Return the curvature of the log posterior in the group's free terms, as [free, free]."""
    free = estimate.process.free
    curvature = sum_over_people(estimate, profile.curvature)
    information: Floats = curvature[free[:, None], free] + np.diag(estimate.process.prior_precision)
    return information


def sum_over_people(estimate: PeopleEstimate, values: Floats) -> Floats:
    """Sum an array [strategy, person, ...] over people, averaging each over their strategies."""
    total: Floats = np.einsum("sp,sp...->...", estimate.weights, values)
    return total


def _matvec(matrices: Floats, vectors: Floats) -> Floats:
    """Multiply each of a stack of matrices by its vector."""
    return (matrices @ vectors[..., None])[..., 0]
