"""Fitting a process to people whose own parameters are shrunk towards the group's.

A person's parameters are normal about the group's, and each person follows one of the process's
policies. The fit takes Newton steps, with the outer product of the trials' gradients as the
curvature. People are eliminated from each step one by one, so its cost is linear in the trials.
The covariance between people and the policies' shares come from EM, by Laplace's approximation.
"""

from dataclasses import replace

import numpy as np
from numpy.linalg import inv, slogdet

from ballgym.arrays import Floats, Ints
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.process import Term
from ballgym.likelihood.trials import Trials
from ballgym.physics.compiling import compiled

PRIOR_SD = 2.0
"""Of each of the group's values, on its unbounded scale."""

ROUGH = 20
"""A fit that is this rough predicts other trials as well as a finished one."""

_PRIOR_PEOPLE = 4
_MOST_STEPS, _FLAT_STEPS, _LONGEST_STEP = 80, 4, 0.7
_NATS_A_TRIAL, _NATS_A_PERSON, _FEWEST_NATS = 1e-5, 0.05, 0.02
_FIRST_LOOK = 6


def fit_quickly(
    start: Estimate, trials: Trials, *, keep_group: bool = False, roughness: float = 1
) -> Estimate:
    """As `fit_people`, but where the trials are many, a sample of them settles the group."""
    if trials.are_many:
        if not keep_group:
            sample = trials.sample()
            group = fit_people(start.for_people(sample.condition), sample, roughness=roughness)
            start, keep_group = group.for_people(trials.condition), True
        some = replace(trials, rows=trials.rows[::_FIRST_LOOK].copy())
        start = fit_people(start, some, keep_group=True, roughness=2 * roughness)
    return fit_people(start, trials, keep_group=keep_group, roughness=roughness)


def fit_people(
    start: Estimate, trials: Trials, *, keep_group: bool = False, roughness: float = 1
) -> Estimate:
    """The most probable parameters. With `keep_group`, only what belongs to each person moves.

    It stops when under 1e-5 nats a trial are left to gain, times `roughness`.
    """
    now, process = start, start.process
    own, width = np.flatnonzero(now.between.diagonal()), len(process.terms) + 1
    if trials.are_few_each and not keep_group:
        own, now = own[:0], replace(now, offsets=np.zeros_like(now.offsets))
    tolerance = roughness * max(_NATS_A_TRIAL * len(trials.rows), _FEWEST_NATS)
    sums = np.zeros((*now.evidence.shape, width, width))
    moving = np.ones(now.evidence.shape, bool)
    person_pace, group_pace = _Pace(), _Pace()
    history: list[float] = []
    for _ in range(_MOST_STEPS):
        for policy, people in enumerate(moving):
            rows = trials.rows if people.all() else trials.rows[people[trials.rows["person"]]]
            sums[policy, people] = 0
            _add_up(process(rows, now.values(policy), policy), rows["person"], sums[policy])
        gradient, curvature = sums[..., 0, 1:], sums[..., 1:, 1:]
        offsets, precision = now.offsets[..., own], inv(now.between[np.ix_(own, own)])
        pull = gradient[..., own] - offsets @ precision
        variance = inv(curvature[..., own[:, None], own] + precision)
        move = _times(variance, pull)
        to_gain = (move * pull).sum(axis=-1) / 2
        penalty = (offsets @ precision * offsets).sum(axis=-1) - slogdet(variance @ precision)[1]
        before = now.evidence if history else np.inf
        now = replace(now, evidence=sums[..., 0, 0] - penalty / 2 + np.minimum(to_gain, 1))
        history.append(now.log_evidence)
        left = (now.weights * to_gain).sum()
        stepping = moving[..., None]
        if keep_group:
            # One more step all but ends a short way. Far off, a policy's gain is underrated.
            hopeful = now.evidence + 4 * to_gain > now.evidence.max(axis=0) - 5
            pace = np.minimum(to_gain, 4 * abs(now.evidence - before))
            moving = moving & hopeful & (pace > roughness * _NATS_A_PERSON)
        else:
            follows = variance @ curvature[..., own, :]
            profile = gradient - _times(follows.mT, pull), curvature - curvature[..., own] @ follows
            moved, gain = _move_group(now.with_shares_fitted(), *profile, group_pace)
            move -= _times(follows, (moved.group - now.group)[now.condition])
            now, left = moved, left + gain
        shifted = now.offsets.copy()
        shifted[..., own] += person_pace(move, pull) * stepping
        now = replace(now, offsets=shifted)
        if not keep_group:
            now, gain = _move_between(now, own, variance)
            left += gain
        if not moving.any() or (not keep_group and _has_settled(history, left, tolerance)):
            break
    return now


def _has_settled(history: list[float], promised: float, tolerance: float) -> bool:
    """The promise can err either way, so what the latest steps gained counts too."""
    if len(history) >= _FLAT_STEPS and np.ptp(history[-_FLAT_STEPS:]) < tolerance:
        return True
    return promised < tolerance and history[-1] - history[-2:][0] < tolerance


class _Pace:
    """Shortens the steps of whoever overshot, as the gradient's turning back shows."""

    def __init__(self) -> None:
        self._rate: Floats = np.ones(1)
        self._last: Floats = np.zeros(1)

    def __call__(self, step: Floats, gradient: Floats) -> Floats:
        overshot = (gradient * self._last).sum(axis=-1, keepdims=True) < 0
        self._rate = np.where(overshot, self._rate * 0.6, np.minimum(self._rate * 1.3, 1))
        longest = abs(step).max(axis=-1, keepdims=True, initial=_LONGEST_STEP)
        self._last = step * self._rate * _LONGEST_STEP / longest
        return np.asarray(self._last)


def _move_group(
    now: Estimate, gradient: Floats, curvature: Floats, pace: _Pace
) -> tuple[Estimate, float]:
    """A Newton step of the group's values, which people follow, and the nats that it promises."""
    process, design = now.process, _design(now.process.terms, len(now.group))
    members = now.weights[..., None] * np.eye(len(now.group))[now.condition]
    prior = np.eye(len(process.terms)) / PRIOR_SD**2 / len(now.group)
    slope = np.tensordot(members, gradient, ((0, 1), (0, 1))) - (now.group - process.start) @ prior
    bend = np.tensordot(members, curvature, ((0, 1), (0, 1))) + prior
    slope = np.einsum("ctq,ct->q", design, slope)
    covariance = inv((design.mT @ bend @ design).sum(axis=0))
    flat = design.reshape(now.group.size, -1)
    group = now.group + design @ pace(covariance @ slope, slope)
    moved = replace(now, group=group, covariance=flat @ covariance @ flat.T)
    return moved, float(slope @ covariance @ slope / 2)


def _move_between(now: Estimate, own: Ints, variance: Floats) -> tuple[Estimate, float]:
    """EM's step for the correlations, and MacKay's for the SDs, with the nats that it promises.

    MacKay's is quicker where people barely differ, but taken for the whole matrix it can diverge.
    """
    offsets, before = now.offsets[..., own], now.between[np.ix_(own, own)]
    guess = np.diag([now.process.terms[index].sd ** 2 for index in own])
    squares = np.einsum("rp,rpi,rpj->ij", now.weights, offsets, offsets) + _PRIOR_PEOPLE * guess
    unknown, count = np.tensordot(now.weights, variance), len(now.condition) + _PRIOR_PEOPLE
    determined = np.maximum(count - unknown.diagonal() / before.diagonal(), _PRIOR_PEOPLE)
    scale = np.sqrt(squares.diagonal() / determined / (squares + unknown).diagonal())
    between = now.between.copy()
    between[np.ix_(own, own)] = (squares + unknown) * np.outer(scale, scale)
    slope = (squares + unknown) @ inv(before) - count * np.eye(len(own))
    return replace(now, between=between), float(np.trace(slope @ slope) / count / 4)


def _design(terms: tuple[Term, ...], conditions: int) -> Floats:
    """[condition, term, free number]: 1 where that number is the condition's value of the term."""
    cells = np.eye(conditions * len(terms)).reshape(conditions, len(terms), -1)
    columns = [
        cells[:, index].T if term.sd else cells[:, index].sum(axis=0)[:, None]
        for index, term in enumerate(terms)
        if term.free
    ]
    return np.hstack([cells[0, :0].T, *columns]).reshape(conditions, len(terms), -1)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    products: Floats = (matrices @ vectors[..., None])[..., 0]
    return products


@compiled
def _add_up(results: Floats, person: Ints, sums: Floats) -> None:
    """Add each trial's log-likelihood and gradient to row 0, and their outer product below it."""
    for trial in range(len(results)):
        own = person[trial]
        for row in range(results.shape[1]):
            factor = results[trial, row] if row else 1.0
            for column in range(results.shape[1]):
                sums[own, row, column] += factor * results[trial, column]
