"""Fitting a process to people whose own parameters are shrunk towards the group's.

Each iteration takes a Newton step in the group's values and in everyone's offsets (see `newton`).
It then updates the strategies' shares and the covariance between people by expectation-
maximisation (EM). The result is the evidence of equation 8 in docs/likelihood.md.
"""

from dataclasses import replace

import numpy as np
from numpy.linalg import inv, slogdet
from scipy.linalg import eigh

from ballgym.arrays import Bools, Floats, Ints
from ballgym.response.estimate import PEOPLE_BEHIND_SDS, PEOPLE_BEHIND_SHARES, PeopleEstimate
from ballgym.response.newton import (
    PersonStep,
    Profile,
    group_information,
    person_step,
    profile_people,
    sum_by_person,
    sum_over_people,
    varying_terms,
)
from ballgym.response.trials import Trials

# Tolerances. A fit stops when so few nats a trial are left to gain.
FINISHED = 1e-5
FOR_A_SEARCH = 5e-5
FOR_PREDICTING = 2e-4
# The tolerance of a small data set, and that of one person, count as if of so many trials.
_FEWEST_TRIALS = 2000
_TRIALS_FOR_A_PERSON = 5000

_MOST_ITERATIONS = 80
_FLAT_ITERATIONS = 4
_SHARE_ITERATIONS = 3
_LONGEST_STEP = 0.7  # In a log, so no step does more than double or halve a parameter.
_STEP_SHRINKS = 0.6
_STEP_GROWS = 1.3
_MOST_GROUP_GAIN_COUNTED = 3.0  # Nats. Further from the peak, a quadratic cannot be trusted.
_MOST_MISSING_INFORMATION = 0.9  # Louis's identity is approximate, and could leave none at all.

# Far from the peak, the quadratic underrates what is left to gain, by up to about these factors.
_OPTIMISM_FOR_A_GROUP = 3
_OPTIMISM_FOR_A_PERSON = 4
_ITERATIONS_TO_SORT_PEOPLE = 5
_NEGLIGIBLE_STRATEGY_NATS = 5


def fit_quickly(
    start: PeopleEstimate, trials: Trials, *, keep_group: bool = False
) -> PeopleEstimate:
    """Return a fit that is close enough to predict with. A sample may stand in for the group."""
    if not trials.are_many:
        return fit_people(start, trials, FOR_PREDICTING, keep_group=keep_group)
    if not keep_group:
        sample = trials.sample()
        group = fit_people(start.for_people(sample.people), sample, FOR_PREDICTING)
        start = group.for_people(trials.people)
    # With no strategies to weigh, people's first steps are close enough. That saves a sixth.
    tolerance = FOR_PREDICTING * (5 if start.process.strategies == 1 else 1)
    return fit_people(start, trials, tolerance, keep_group=True)


def fit_people(
    start: PeopleEstimate,
    trials: Trials,
    tolerance: float = FINISHED,
    *,
    keep_group: bool = False,
    to_beat: float = -np.inf,
) -> PeopleEstimate:
    """Return the most probable parameters, searching from `start`.

    Args:
        tolerance: The nats a trial that may be left ungained.
        keep_group: Whether to fit only each person's offsets and strategy.
        to_beat: A log evidence. The fit is given up once it cannot be expected to reach that.
    """
    if keep_group:
        return _fit_offsets(start, trials, tolerance * _TRIALS_FOR_A_PERSON)
    return _fit_group(start, trials, tolerance * max(len(trials), _FEWEST_TRIALS), to_beat)


def _fit_group(
    estimate: PeopleEstimate, trials: Trials, tolerance_nats: float, to_beat: float
) -> PeopleEstimate:
    """Fit the group and the people together."""
    varying = varying_terms(estimate, trials)
    if trials.are_few_each:
        estimate = replace(estimate, offsets=np.zeros_like(estimate.offsets))
    process = estimate.process
    person_damping = _Damping(process.step_scales[varying])
    group_damping = _Damping(process.step_scales[process.free])
    history: list[float] = []
    for _ in range(_MOST_ITERATIONS):
        # The trials are visited once. Every update below rests on these same derivatives.
        sums = sum_by_person(estimate, trials)
        people = person_step(estimate, sums, varying)
        profile = profile_people(sums, people, varying)

        # 1. Who follows which strategy, and so the strategies' shares.
        estimate = replace(estimate, evidence=people.evidence)
        people_gain = float(sum_over_people(estimate, people.expected_gain))
        estimate = _update_shares(estimate)

        # 2. The group's values. That completes this iteration's log evidence.
        old_group = estimate.group
        estimate, group_gain = _step_group(estimate, profile, group_damping)
        history.append(estimate.log_evidence)

        # 3. People's offsets. Their steps assumed the old group, so they make up for its move.
        step = people.step - profile.compensation @ (estimate.group - old_group)
        estimate = _step_offsets(estimate, varying, person_damping(step, people.gradient))

        # 4. The covariance between people.
        estimate, between_gain = _update_between(estimate, varying, people.covariance)

        expected_gain = people_gain + group_gain + between_gain
        if _has_converged(history, expected_gain, tolerance_nats):
            break
        if _is_hopeless(history, expected_gain, to_beat, estimate.process.strategies):
            break
    return replace(estimate, covariance=_group_covariance(estimate, profile))


def _fit_offsets(estimate: PeopleEstimate, trials: Trials, tolerance_nats: float) -> PeopleEstimate:
    """Fit each person's offsets under each strategy, with the group held.

    These fits are independent, so each [strategy, person] is dropped as soon as it is finished.
    On a long file that saves two fifths of a score's time.
    """
    varying = np.flatnonzero(estimate.between.diagonal())
    damping = _Damping(estimate.process.step_scales[varying])
    active = np.ones(estimate.evidence.shape, bool)
    last_evidence = np.full(estimate.evidence.shape, np.inf)
    for _ in range(_MOST_ITERATIONS):
        people = person_step(estimate, sum_by_person(estimate, trials, active), varying)
        estimate = replace(estimate, evidence=np.where(active, people.evidence, estimate.evidence))
        step = damping(people.step, people.gradient) * active[..., None]
        estimate = _step_offsets(estimate, varying, step)

        active &= _is_still_gaining(people, last_evidence, tolerance_nats)
        active &= _could_be_followed(estimate.evidence, people.expected_gain)
        last_evidence = estimate.evidence
        if not active.any():
            break
    return estimate


def _is_still_gaining(people: PersonStep, last_evidence: Floats, tolerance_nats: float) -> Bools:
    """Return where both the next step and the last one are worth more than the tolerance."""
    last_gain = abs(people.evidence - last_evidence)
    return np.minimum(people.expected_gain, _OPTIMISM_FOR_A_PERSON * last_gain) > tolerance_nats


def _could_be_followed(evidence: Floats, expected_gain: Floats) -> Bools:
    """Return whether each [strategy, person] might come near that person's best strategy."""
    at_best = evidence + _OPTIMISM_FOR_A_PERSON * expected_gain
    could: Bools = at_best > evidence.max(axis=0) - _NEGLIGIBLE_STRATEGY_NATS
    return could


def _has_converged(history: list[float], expected_gain: float, tolerance_nats: float) -> bool:
    """Return whether the log evidence has stopped changing, or is expected to stop now."""
    recent = history[-_FLAT_ITERATIONS:]
    if len(recent) == _FLAT_ITERATIONS and max(recent) - min(recent) < tolerance_nats:
        return True
    last_gain = history[-1] - history[-2] if len(history) > 1 else 0.0
    return expected_gain < tolerance_nats and last_gain < tolerance_nats


def _is_hopeless(
    history: list[float], expected_gain: float, to_beat: float, strategies: int
) -> bool:
    """Return whether even a generous guess at the final log evidence falls short of `to_beat`.

    Most of the fits in a search are hopeless, and giving them up halves its time.
    """
    # `expected_gain` leaves out what people gain by changing strategies, which takes a few steps.
    if strategies > 1 and len(history) < _ITERATIONS_TO_SORT_PEOPLE:
        return False
    return history[-1] + _OPTIMISM_FOR_A_GROUP * expected_gain < to_beat


class _Damping:
    """Adapts step sizes as Rprop does: a step size shrinks when the gradient turns back on it.

    Each vector along the last axis has its own step size, so one person does not slow the others.
    """

    def __init__(self, scales: Floats) -> None:
        self._scales = scales
        self._step_size: Floats = np.ones(1)
        self._last_step: Floats = np.zeros(1)

    def __call__(self, newton_step: Floats, gradient: Floats) -> Floats:
        """Return the step to take, no entry of which is over `_LONGEST_STEP` times its scale."""
        overshot = (gradient * self._last_step).sum(axis=-1, keepdims=True) < 0
        grown = np.minimum(self._step_size * _STEP_GROWS, 1)
        self._step_size = np.where(overshot, self._step_size * _STEP_SHRINKS, grown)
        lengths = abs(newton_step) / self._scales
        longest = lengths.max(axis=-1, keepdims=True, initial=_LONGEST_STEP)
        step: Floats = newton_step * self._step_size * _LONGEST_STEP / longest
        self._last_step = step
        return step


def _step_offsets(estimate: PeopleEstimate, varying: Ints, step: Floats) -> PeopleEstimate:
    offsets = estimate.offsets.copy()
    offsets[..., varying] += step
    return replace(estimate, offsets=offsets)


def _update_shares(estimate: PeopleEstimate) -> PeopleEstimate:
    """Take a few EM steps in the strategies' shares, under their Dirichlet prior."""
    if len(estimate.shares) == 1:
        return estimate
    for _ in range(_SHARE_ITERATIONS):
        counts = estimate.weights.sum(axis=1) + PEOPLE_BEHIND_SHARES * estimate.expected_shares
        estimate = replace(estimate, shares=counts / counts.sum())
    return estimate


def _step_group(
    estimate: PeopleEstimate, profile: Profile, damping: _Damping
) -> tuple[PeopleEstimate, float]:
    """Take a Newton step in the group's values, and return the nats that it is expected to gain.

    It also sets `penalty`, which is the outer integral of equation 8 by Laplace's approximation.
    """
    process = estimate.process
    from_prior = (estimate.group - process.start)[process.free]
    gradient = sum_over_people(estimate, profile.gradient)[process.free]
    gradient -= process.prior_precision * from_prior
    information = group_information(estimate, profile)
    step = np.linalg.solve(information, gradient)
    expected_gain = float(gradient @ step / 2)
    group = estimate.group.copy()
    group[process.free] += damping(step, gradient)

    log_prior = -process.prior_precision @ from_prior**2 / 2
    log_occam_factor = -slogdet(information / process.prior_precision).logabsdet / 2
    rise_to_peak = min(expected_gain, _MOST_GROUP_GAIN_COUNTED)
    penalty = -float(log_prior + log_occam_factor + rise_to_peak)
    return replace(estimate, group=group, penalty=penalty), expected_gain


def _update_between(
    estimate: PeopleEstimate, varying: Ints, offset_covariance: Floats
) -> tuple[PeopleEstimate, float]:
    """Update the covariance between people, and return the nats that this is expected to gain.

    The correlations take EM's update. The variances take MacKay's (1992) fixed-point update, which
    converges far sooner where people barely differ, but can diverge if used for the whole matrix.
    """
    block = np.ix_(varying, varying)
    old = estimate.between[block]
    offsets = estimate.offsets[..., varying]
    head_count = offsets.shape[1] + PEOPLE_BEHIND_SDS
    guessed_variances = [estimate.process.terms[index].sd ** 2 for index in varying]

    # The expected sum of squares has a part that is seen in the offsets, and their uncertainty.
    seen = sum_over_people(estimate, offsets[..., :, None] * offsets[..., None, :])
    seen += PEOPLE_BEHIND_SDS * np.diag(guessed_variances)
    uncertain = sum_over_people(estimate, offset_covariance)
    squares = seen + uncertain

    # MacKay divides the seen part by the number of people whose offsets the data determine.
    # Each counts as 1 - posterior variance / prior variance, so as 0 if their trials say nothing.
    determined = np.maximum(head_count - uncertain.diagonal() / old.diagonal(), PEOPLE_BEHIND_SDS)
    variances = seen.diagonal() / determined
    # Scaling the rows and columns of `squares` gives it those variances and keeps its correlations.
    scale = np.sqrt(variances / squares.diagonal())
    between = estimate.between.copy()
    between[block] = squares * np.outer(scale, scale)

    # With N people, the log evidence of a covariance S is -(N log det S + trace(squares / S)) / 2.
    # Its gradient in relative changes of S is `surplus` / 2 and its curvature is N / 2, so a Newton
    # step gains the squared gradient over twice the curvature.
    surplus = squares @ inv(old) - head_count * np.eye(len(varying))
    expected_gain = float(np.trace(surplus @ surplus) / (4 * head_count))
    return replace(estimate, between=between), expected_gain


def _group_covariance(estimate: PeopleEstimate, profile: Profile) -> Floats:
    """Return the posterior covariance of the group's values, by Louis's (1982) identity.

    Not knowing who follows which strategy takes away information: as much as the variance, over
    the strategies, of each person's gradient.
    """
    free = estimate.process.free
    mean_gradient = (estimate.weights[..., None] * profile.gradient).sum(axis=0)
    deviations = (profile.gradient - mean_gradient)[..., free]
    missing = np.einsum("sp,spi,spj->ij", estimate.weights, deviations, deviations)
    # This generalised eigenproblem finds axes along which the complete information is 1. Each
    # eigenvalue is the fraction of it that is missing, which can then be kept under 1.
    fractions, axes = eigh(missing, group_information(estimate, profile))
    variances = 1 / (1 - fractions.clip(0, _MOST_MISSING_INFORMATION))
    covariance = np.zeros_like(estimate.between)
    covariance[np.ix_(free, free)] = (axes * variances) @ axes.T
    return covariance
