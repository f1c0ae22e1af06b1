"""People whose own parameters are shrunk towards the group's: fitting them, and drawing them.

A person's parameters are normal about the group's, and each person follows one of the process's
strategies. The fit takes Newton steps, with the outer product of the trials' gradients as the
curvature. People are eliminated from each step one by one, so its cost is linear in the trials.
The covariance between people and the strategies' shares come from EM, by Laplace's approximation.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.linalg import inv, slogdet
from scipy.linalg import eigh

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.compiling import compiled
from ballgym.response.density import Stopping, draw_presses, kept_share, mean_log_times
from ballgym.response.process import Process, Trials

FINISHED, FOR_A_SEARCH, FOR_PREDICTING = 1e-5, 5e-5, 2e-4
"""Tolerances: a fit stops when so few nats a trial are left to gain."""

PEOPLE_BEHIND_SHARES, PEOPLE_BEHIND_SDS = 8, 4
"""The priors weigh as much as so many more people."""

_MOST_STEPS, _FLAT_STEPS, _LONGEST_STEP = 80, 4, 0.7
_FEWEST_TRIALS, _TRIALS_FOR_A_PERSON = 2000, 5000
_FIRST_LOOK, _MOST_MISSING = 6, 0.9
_STEPS_TO_SORT = 5
_MOST_TRUSTED = 3  # Nats. A step that promises more goes too far for the curvature to hold.


@dataclass(frozen=True)
class Estimate:
    """The values of a process's terms, each on its unbounded scale.

    Attributes:
        group: [term].
        between: [term, term]: the covariance between people.
        shares: [strategy]: of the people. `expected_shares` is the centre of their prior.
        offsets: [strategy, person, term]: the person minus the group, if they follow it.
        evidence: [strategy, person]: the log-likelihood, with the person's offsets integrated out.
        covariance: The uncertainty of `group`.
        penalty: The nats that integrating out the group's values, too, takes off the evidence.
    """

    process: Process
    group: Floats
    between: Floats
    shares: Floats
    expected_shares: Floats
    offsets: Floats
    evidence: Floats
    covariance: Any = None
    penalty: float = 0.0

    @classmethod
    def first(cls, process: Process, people: int, shares: Any = (1.0,)) -> "Estimate":
        """Where a fit starts."""
        between = np.diag([float(term.sd) ** 2 for term in process.terms])
        offsets = np.zeros((process.strategies, people, len(process.terms)))
        shares = np.divide(shares, np.sum(shares))
        return cls(process, process.start, between, shares, shares, offsets, offsets[..., 0])

    @cached_property
    def _by_person(self) -> tuple[Floats, Floats]:
        joint = self.evidence + np.log(self.shares)[:, None]
        total = np.logaddexp.reduce(joint)
        return np.exp(joint - total), total

    @property
    def weights(self) -> Floats:
        """[strategy, person]: the chance that the person follows the strategy."""
        return self._by_person[0]

    @property
    def log_evidence(self) -> float:
        """The log chance of the trials, over all values of the parameters."""
        surprise = self.expected_shares @ np.log(self.expected_shares / self.shares)
        return float(self._by_person[1].sum() - self.penalty - PEOPLE_BEHIND_SHARES * surprise)

    @property
    def mean_offsets(self) -> Floats:
        """[person, term], over the strategies that each may follow."""
        offsets: Floats = (self.weights[..., None] * self.offsets).sum(axis=0)
        return offsets

    def values(self, strategy: int) -> Floats:
        """[person, term]."""
        values: Floats = self.group + self.offsets[strategy]
        return values

    def predict(self, trials: Trials) -> Floats:
        """Each trial's log-likelihood, over the strategies that its person may follow."""
        total = np.zeros(len(trials))
        for strategy, weights in enumerate(self.weights):
            own = self.process(trials, self.values(strategy), strategy)[:, 0]
            total += weights[trials.rows["person"]] * np.exp(own)
        return np.log(total)

    def for_people(self, count: int) -> "Estimate":
        """The same group, and other people, of whom nothing is known yet."""
        blank = Estimate.first(self.process, count)
        return replace(self, offsets=blank.offsets, evidence=blank.evidence)


def fit_quickly(start: Estimate, trials: Trials, *, keep_group: bool = False) -> Estimate:
    """A fit for predicting. Where the trials are many, a sample of them settles the group."""
    if trials.are_many:
        if not keep_group:
            sample = trials.sample()
            group = fit_people(start.for_people(sample.people), sample, FOR_PREDICTING)
            start, keep_group = group.for_people(trials.people), True
        some = trials.take(np.arange(0, len(trials), _FIRST_LOOK))
        start = fit_people(start, some, 2 * FOR_PREDICTING, keep_group=True)
    # With no strategies to weigh, a step need not be checked unless it was long.
    loose = trials.are_many and start.process.strategies == 1
    return fit_people(start, trials, FOR_PREDICTING * (5 if loose else 1), keep_group=keep_group)


def fit_people(
    start: Estimate,
    trials: Trials,
    tolerance: float = FINISHED,
    *,
    keep_group: bool = False,
    to_beat: float = -np.inf,
) -> Estimate:
    """The most probable parameters.

    Args:
        keep_group: Whether only what belongs to each person moves.
        to_beat: A log evidence. The fit is given up once it has no hope of reaching that.
    """
    now, process = start, start.process
    own, width = np.flatnonzero(now.between.diagonal()), len(process.terms) + 1
    if trials.are_few_each and not keep_group:
        own, now = own[:0], replace(now, offsets=np.zeros_like(now.offsets))
    enough = tolerance * max(len(trials), _FEWEST_TRIALS)
    sums = np.zeros((*now.evidence.shape, width, width))
    moving = np.ones(now.evidence.shape, bool)
    person_pace, group_pace = _Pace(), _Pace()
    history: list[float] = []
    for _ in range(_MOST_STEPS):
        for strategy, people in enumerate(moving):
            some = trials if people.all() else trials.take(people[trials.rows["person"]])
            sums[strategy, people] = 0
            for part in some.parts():
                results = process(part, now.values(strategy), strategy)
                _add_up(results, part.rows["person"], sums[strategy])
        gradient, curvature = sums[..., 0, 1:], sums[..., 1:, 1:]
        offsets, precision = now.offsets[..., own], inv(now.between[np.ix_(own, own)])
        pull = gradient[..., own] - offsets @ precision
        variance = inv(curvature[..., own[:, None], own] + precision)
        move = _times(variance, pull)
        to_gain = (move * pull).sum(axis=-1) / 2
        penalty = (offsets @ precision * offsets).sum(axis=-1) - slogdet(variance @ precision)[1]
        before = now.evidence if history else np.inf
        now = replace(now, evidence=sums[..., 0, 0] - penalty / 2 + np.minimum(to_gain, 1))
        left = (now.weights * to_gain).sum()
        stepping = moving[..., None]
        if keep_group:
            # One more step all but ends a short way. Far off, a strategy's gain is underrated.
            hopeful = now.evidence + 4 * to_gain > now.evidence.max(axis=0) - 5
            pace = np.minimum(to_gain, 4 * abs(now.evidence - before))
            moving = moving & hopeful & (pace > tolerance * _TRIALS_FOR_A_PERSON)
        else:
            follows = variance @ curvature[..., own, :]
            profile = gradient - _times(follows.mT, pull), curvature - curvature[..., own] @ follows
            moved, gain = _move_group(_move_shares(now), *profile, group_pace)
            move -= _times(follows, moved.group - now.group)
            now, left = moved, left + gain
        history.append(now.log_evidence)
        shifted = now.offsets.copy()
        shifted[..., own] += person_pace(move, pull) * stepping
        now = replace(now, offsets=shifted)
        if not keep_group:
            now, gain = _move_between(now, own, variance)
            left += gain
            # What people gain by changing strategies is no part of the promise, and takes steps.
            is_sorted = len(history) >= _STEPS_TO_SORT or process.strategies == 1
            hopeless = is_sorted and history[-1] + 3 * left < to_beat
            if _has_settled(history, left, enough) or hopeless:
                break
        elif not moving.any():
            break
    return now if keep_group else _with_covariance(now, *profile)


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


def _move_shares(now: Estimate) -> Estimate:
    for _ in range(3 * (len(now.shares) > 1)):
        counts = now.weights.sum(axis=1) + PEOPLE_BEHIND_SHARES * now.expected_shares
        now = replace(now, shares=counts / counts.sum())
    return now


def _prior(process: Process) -> tuple[Ints, Floats]:
    """The free terms, and the precision of each one's prior."""
    free = np.flatnonzero([term.free for term in process.terms])
    return free, np.array([process.terms[each].prior_sd ** -2.0 for each in free])


def _move_group(
    now: Estimate, gradient: Floats, curvature: Floats, pace: _Pace
) -> tuple[Estimate, float]:
    """A Newton step of the group's values, which people follow, and the nats that it promises."""
    (free, prior), group = _prior(now.process), now.group.copy()
    away = (group - now.process.start)[free]
    slope = np.tensordot(now.weights, gradient)[free] - prior * away
    information = np.tensordot(now.weights, curvature)[np.ix_(free, free)] + np.diag(prior)
    step = np.linalg.solve(information, slope)
    group[free] += pace(step, slope)
    gain = float(slope @ step / 2)
    penalty = (prior @ away**2 + slogdet(information / prior)[1]) / 2 - min(gain, _MOST_TRUSTED)
    return replace(now, group=group, penalty=float(penalty)), gain


def _with_covariance(now: Estimate, gradient: Floats, curvature: Floats) -> Estimate:
    """By Louis's identity: doubt about who follows which strategy takes information away."""
    free, prior = _prior(now.process)
    complete = np.tensordot(now.weights, curvature)[np.ix_(free, free)] + np.diag(prior)
    apart = (gradient - (now.weights[..., None] * gradient).sum(axis=0))[..., free]
    lost, axes = eigh(np.einsum("sp,spi,spj->ij", now.weights, apart, apart), complete)
    covariance = np.zeros_like(now.between)
    covariance[np.ix_(free, free)] = axes / (1 - lost.clip(0, _MOST_MISSING)) @ axes.T
    return replace(now, covariance=covariance)


def _move_between(now: Estimate, own: Ints, variance: Floats) -> tuple[Estimate, float]:
    """EM's step for the correlations, and MacKay's for the SDs, with the nats that it promises.

    MacKay's is quicker where people barely differ, but taken for the whole matrix it can diverge.
    """
    offsets, before = now.offsets[..., own], now.between[np.ix_(own, own)]
    guess = PEOPLE_BEHIND_SDS * np.diag([now.process.terms[index].sd ** 2 for index in own])
    squares = np.tensordot(now.weights[..., None] * offsets, offsets, ((0, 1), (0, 1))) + guess
    unknown, count = np.tensordot(now.weights, variance), offsets.shape[1] + PEOPLE_BEHIND_SDS
    determined = np.maximum(count - unknown.diagonal() / before.diagonal(), PEOPLE_BEHIND_SDS)
    scale = np.sqrt(squares.diagonal() / determined / (squares + unknown).diagonal())
    between = now.between.copy()
    between[np.ix_(own, own)] = (squares + unknown) * np.outer(scale, scale)
    slope = (squares + unknown) @ inv(before) - count * np.eye(len(own))
    return replace(now, between=between), float(np.trace(slope @ slope) / count / 4)


@compiled
def _add_up(results: Floats, person: Ints, sums: Floats) -> None:
    """Add each trial's log-likelihood and gradient to row 0, and their outer product below it."""
    for trial in range(len(results)):
        own, each = sums[person[trial]], results[trial]
        for row in range(len(each)):
            factor = each[row] if row else 1.0
            for column in range(len(each)):
                own[row, column] += factor * each[column]


@dataclass(frozen=True)
class Group:
    """It draws trials from the density that its `estimate` gives them, and sums that density up."""

    stopping: Stopping
    estimate: Estimate

    def newcomers(self, count: int, generator: np.random.Generator) -> "Group":
        """People drawn from the group, each with their own parameters and strategy."""
        blank = self.estimate.for_people(count)
        own = generator.multivariate_normal(0 * blank.group, blank.between, count)
        evidence = np.where(generator.multinomial(1, blank.shares, count).T, 0, -np.inf)
        return Group(self.stopping, replace(blank, offsets=blank.offsets + own, evidence=evidence))

    def draw(self, trials: Trials, generator: np.random.Generator) -> pd.DataFrame:
        """A `response`, an `rt_ms` and the `simulations`, for each of these trials."""
        estimate, drawn = self.estimate, np.empty((3, len(trials)))
        below = estimate.weights.cumsum(axis=0)[:-1, trials.rows["person"]]
        strategies = (below <= generator.random(len(trials))).sum(axis=0)
        for strategy, chances in enumerate(self.stopping.chances):
            own = trials.take(strategies == strategy)
            simulations, answers = _endings(chances, own.rows, generator)
            inputs = estimate.process.inputs_of(own, estimate.values(strategy))
            work = self.stopping.work[own.rows["stimulus"]]
            presses = draw_presses(inputs, work, simulations, answers, generator)
            drawn[:, strategies == strategy] = *presses, simulations
        table = pd.DataFrame(drawn.T, columns=["response", "rt_ms", "simulations"])
        return table.astype({"response": int, "simulations": int})

    def by_stimulus(self, trials: Trials) -> tuple[Floats, Floats, Floats]:
        """Each stimulus's share of yes, mean simulations, and geometric mean time in ms.

        They are those of the typical follower of each strategy, in trials like these.
        """
        estimate, (typical, counts) = self.estimate, self._typical(trials)
        cell = condition, stimulus = typical.rows["condition"], typical.rows["stimulus"]
        work, means = self.stopping.work[stimulus], np.zeros((3, len(typical)))
        for strategy, chances in enumerate(self.stopping.chances):
            weights, values = estimate.weights[strategy] + 1e-12, estimate.values(strategy)
            own = estimate.process.natural(values[:, None], np.arange(len(chances)))
            # Lapses are skewed between people, so the typical person has too few.
            unlapsed = np.average((1 - own["lapse"]) * (1 - own["stray"]), 0, weights)
            per_bounce = np.average(own["lapse_per_bounce"], 0, weights)
            lapse, per_bounce = (np.resize(x, len(chances)) for x in (1 - unlapsed, per_bounce))
            kept = kept_share(lapse[condition], per_bounce[condition], work[:, 2])
            inputs = estimate.process.inputs_of(typical, np.average(values, 0, weights)[None])
            by_count = chances[cell].sum(axis=2)
            means += weights.mean() * np.array(
                [
                    0.5 + kept * (chances[cell][..., 1].sum(axis=1) - 0.5),
                    by_count @ np.arange(by_count.shape[1]),
                    mean_log_times(inputs, work, by_count),
                ]
            )
        says_yes, simulations, log_times = (
            np.bincount(stimulus, counts * each) / np.bincount(stimulus, counts) for each in means
        )
        return says_yes, simulations, np.exp(log_times)

    def by_person(self, trials: Trials) -> pd.DataFrame:
        """A row for each `person` in each of their conditions: mean simulations, and own values."""
        estimate, rows = self.estimate, trials.rows
        table = pd.DataFrame({"person": rows["person"], "condition_index": rows["condition"]})
        table["mean_simulations"] = sum(
            weights[rows["person"]] * means[rows["condition"], rows["stimulus"]]
            for weights, means in zip(estimate.weights, self.stopping.simulations(), strict=True)
        )
        table = table.groupby(["person", "condition_index"], as_index=False).mean()
        values = (estimate.group + estimate.mean_offsets)[table["person"]]
        own = estimate.process.natural(values, table["condition_index"].to_numpy())
        differ = np.array(estimate.process.names)[estimate.between.diagonal() > 0]
        idle = {term.name for term in trials.effects if not term.free}  # Their covariate is flat.
        return table.assign(**{name: own[name] for name in differ if name in own.keys() - idle})

    def _typical(self, trials: Trials) -> tuple[Trials, Floats]:
        """One trial for each stimulus in each condition, with mean covariates, and the counts."""
        rows, stimuli = trials.rows, len(self.stopping.work)
        cells = rows["condition"] * stimuli + rows["stimulus"]
        used = np.flatnonzero(counts := np.bincount(cells))
        condition, stimulus = np.divmod(used, stimuli)
        means = [np.bincount(cells, each)[used] / counts[used] for each in trials.covariates.T]
        typical = Trials.of(0, stimulus, condition=condition)
        covariates = np.stack(means, axis=1, dtype=np.float32)
        return replace(typical, covariates=covariates, names=trials.names), 1.0 * counts[used]


def _endings(chances: Floats, rows: Records, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Each trial's count of simulations and its answer, drawn from its strategy's chances."""
    cells = np.ravel_multi_index((rows["condition"], rows["stimulus"]), chances.shape[:2])
    below = chances.reshape(-1, chances.shape[2] * 2).cumsum(axis=1)
    ladder = below / below[:, -1:] + np.arange(len(below))[:, None]
    places = np.searchsorted(ladder.ravel(), cells + generator.random(len(cells)), "right")
    return np.divmod(places - cells * below.shape[1], 2)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
