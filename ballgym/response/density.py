"""The response model's density: from a rule's answer and simulations to a timed key press.

After n simulations, the time plus `shift_ms` is lognormal, with `rt_noise` as the SD of its log,
and is cut off at a time of 0. Its median, less the shift, is

    exp(effects) x (base_ms + n x simulation_ms x (1 + per_bounce x bounces + per_second x seconds))

where `bounces` and `seconds` are the means of one simulation of the stimulus. A lapse makes the
answer a coin's toss, and so may each hidden bounce of the true ball. A stray press has a tossed
answer and a time of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtr, ndtri

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.compiling import compiled, inlined
from ballgym.response.process import TIMED_OUT, Process, Term, Trials

TIME = "rt_ms"
"""The input that scales the whole time."""
PRACTICE = "practice"
TIME_INPUTS = TIME, "base_ms", "rt_noise", "shift_ms"
INPUTS = *TIME_INPUTS, "lapse", "simulation_ms", "per_bounce", "per_second", "lapse_per_bounce"
PARAMETERS = *INPUTS[1:], "stray", "stray_ms"
BY_CONDITION = "base_ms", "simulation_ms", "lapse", "rt_noise"
"""The parameters that a fit lets differ by condition."""
LAPSE = Term("lapse", 0.1, 1, "logit")

_NEGLIGIBLE_CHANCE, _CONSTANT = 1e-5, 0.01
_NARROWEST = 0.01  # Times with no noise at all would have an infinite density.
_ROOT_TWO, _PEAK = math.sqrt(2), 1 / math.sqrt(2 * math.pi)
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(24)

# For a normal cut off so many SDs below its mean: how much that raises it, and its height there.
# Looking these up halves the time that a density takes.
_CUTS_AN_SD = 256
_CUTS = np.arange(6 * _CUTS_AN_SD) / _CUTS_AN_SD
_AT_CUT = np.column_stack([1 / ndtr(_CUTS), _PEAK * np.exp(-(_CUTS**2) / 2) / ndtr(_CUTS)])


@dataclass(frozen=True)
class Stopping:
    """What some strategies do on each stimulus. A strategy is a policy for each condition.

    Attributes:
        chances: For each strategy, [condition, stimulus, simulations, answer], no before yes.
        work: [stimulus, 3]: the mean bounces and seconds of one simulation, and the true bounces.
    """

    chances: Sequence[Floats]
    work: Floats

    @classmethod
    def of(cls, strategies: Sequence[Sequence[Floats]], work: Floats) -> "Stopping":
        """From each policy's chances, as [stimulus, simulations, answer]."""
        return cls([stack_chances(each) for each in strategies], np.ascontiguousarray(work, float))

    def density(self, rows: Records, inputs: Floats, strategy: int) -> Floats:
        return _density(rows, np.exp(inputs.copy()), self.chances[strategy], self.work)

    def process(self, terms: Sequence[Term]) -> Process:
        sizes = len(self.work), len(self.chances[0]), len(self.chances)
        return Process(tuple(terms), INPUTS, self.density, *sizes)

    def simulations(self, power: int = 1) -> Floats:
        """[strategy, condition, stimulus]: the mean count, or the mean of a power of it."""
        return np.array([c.sum(axis=3) @ np.arange(c.shape[2]) ** power for c in self.chances])

    def terms(self, trials: Trials) -> list[Term]:
        """The parameters, at values that suit these times. What never varies gets no weight."""
        count = max(float(self.simulations()[0].mean()), 1)
        varies, means = np.ptp(self.work, axis=0) > _CONSTANT, self.work.mean(axis=0) + 1e-9
        by_work = [
            Term("per_bounce", 0.3 / means[0]),
            Term("per_second", 0.3 / means[1]),
            Term("lapse_per_bounce", 0.02 / (1 + means[2]), scale="logit"),
        ]
        return [
            *time_terms(trials, base_share=0.5),
            LAPSE,
            Term("simulation_ms", 0.3 * trials.median_ms / count, 0.4),
            *(t if free else t.held_at(0) for t, free in zip(by_work, varies, strict=True)),
            *trials.effects,
        ]


def stack_chances(policies: Sequence[Floats]) -> Floats:
    """Some policies' chances as one array, as long as the one that simulates most needs."""
    stacked = np.zeros((len(policies), len(policies[0]), max(c.shape[1] for c in policies), 2))
    for room, chances in zip(stacked, policies, strict=True):
        room[:, : chances.shape[1]] = chances
    return stacked


def time_terms(trials: Trials, base_share: float = 1) -> list[Term]:
    """The parameters that know nothing of the stimulus."""
    return [
        Term("base_ms", base_share * trials.median_ms, 0.4),
        Term("rt_noise", 0.35, 0.25),
        Term("shift_ms", 0.3 * trials.median_ms),
        Term("stray", 0.02, 1.5, "logit"),
        Term("stray_ms", 2 * trials.median_ms, free=False),
    ]


@inlined
def kept_share(lapse: Any, lapse_per_bounce: Any, true_bounces: Any) -> Any:
    """The share of answers that are the rule's, and not a toss."""
    return (1 - lapse) * (1 - lapse_per_bounce) ** true_bounces


def draw_presses(
    inputs: Floats, work: Floats, simulations: Ints, answers: Ints, generator: np.random.Generator
) -> tuple[Ints, Floats]:
    """Each trial's key and its time in ms. `inputs` is from `Process.inputs_of`."""
    *_, lapse, _, _, _, per_bounce, stray, stray_ms = np.exp(inputs.T)
    count = len(inputs)
    times = _quantiles(inputs, work, simulations, 1 - generator.random(count))
    strays = generator.random(count) < stray / (1 + stray)
    kept = kept_share(lapse / (1 + lapse), per_bounce / (1 + per_bounce), work[:, 2])
    tossed = strays | (generator.random(count) > kept)
    keys = np.where(tossed, generator.integers(2, size=count), answers)
    # The density of stray times is level near 0, and has room for any outlier.
    return keys, np.where(strays, stray_ms * generator.pareto(1, count), times)


def mean_log_times(inputs: Floats, work: Floats, by_count: Floats) -> Floats:
    """The mean of log RT under the density, for trials with these chances of each count."""
    trial, count = np.nonzero(by_count > _NEGLIGIBLE_CHANCE)
    times = _quantiles(inputs[trial], work[trial], count, (1 + _NODES[:, None]) / 2)
    chances = by_count[trial, count]
    sums = np.bincount(trial, chances * (_NODE_WEIGHTS / 2 @ np.log(times)))
    stray = np.exp(inputs[:, -2])  # As odds. A stray press's mean log time is its median's log.
    means: Floats = (sums / np.bincount(trial, chances) + stray * inputs[:, -1]) / (1 + stray)
    return means


def _quantiles(inputs: Floats, work: Floats, simulations: Ints, later: Floats) -> Floats:
    """The times, in ms, that this share of each trial's presses come after."""
    factor, base, spread, shift, _, each, per_bounce, per_second, *_ = np.exp(inputs.T)
    each = each * (1 + per_bounce * work[:, 0] + per_second * work[:, 1])
    centre = np.log(factor * (base + simulations * each) + shift)
    above_zero = ndtr((centre - np.log(shift)) / spread)
    times: Floats = np.exp(centre - spread * ndtri(above_zero * later)) - shift
    return times.clip(1e-9)


def fit_mean_times(
    by_count: Floats,
    work: Floats,
    covariates: Floats,
    rt_ms: Floats,
    counts: Floats,
    steps: int = 5,
    held: Any = None,
) -> tuple[Floats, Floats, Floats]:
    """The `beta_ms` and effects whose geometric mean times are nearest `rt_ms`, and those times.

    It is weighted least squares, with no coefficient under 0. A NaN time is only predicted. Such a
    mean is the sum of its slopes times the coefficients, so each step is one linear fit.

    Args:
        by_count: [stimulus, simulations]: the chance of each count.
        work: [stimulus, column]: what a simulation's time follows, such as its bounces.
        held: Coefficients to take as they are, with no effects.
    """
    known, effects = np.isfinite(rt_ms), np.zeros(covariates.shape[1])
    weights = np.sqrt(counts) * known
    if not known.any():
        return np.full(2 + work.shape[1], np.nan), effects, rt_ms
    features = np.vstack([by_count @ np.arange(by_count.shape[1]), work.T])
    # What never varies cannot be told from the coefficient before it, which takes its time.
    varies = np.ptp(features.compress(known, axis=1), axis=1) > _CONSTANT
    features[0] = 1
    if held is not None:
        betas = np.array(held, float).clip(1e-9)
        slopes = _slopes(by_count, features, covariates[:, :0], betas, effects)
        return betas, effects, slopes @ betas
    features[~varies] = 0
    betas, theirs = np.append(rt_ms[known].mean(), 0 * varies), np.where(known, rt_ms, 0) * weights
    for _ in range(steps):
        slopes = _slopes(by_count, features, covariates, betas, effects)
        solved = nnls(slopes * weights[:, None], theirs)[0]
        betas, (up, down) = solved[: len(betas)], solved[len(betas) :].reshape(2, len(effects))
        betas[0] = max(betas[0], 1)
        effects = effects + (up - down).clip(-1, 1)
    return betas, effects, slopes @ solved


@compiled
def _slopes(
    by_count: Floats, features: Floats, covariates: Floats, betas: Floats, effects: Floats
) -> Floats:
    """Of each stimulus's geometric mean time: in each beta, and in each effect up and down."""
    size, more = len(betas), covariates.shape[1]
    results = np.empty((len(by_count), size + 2 * more))
    for row in range(len(by_count)):
        each = total = logs = by_base = by_each = 0.0
        for index in range(1, size):
            each += betas[index] * features[index - 1, row]
        for n in range(by_count.shape[1]):
            chance, rise = by_count[row, n], 1 + n * each / betas[0]
            if chance > _NEGLIGIBLE_CHANCE:
                total += chance
                logs += chance * np.log(rise) if each else 0
                by_base += chance / rise
                by_each += chance * n / rise
        logs /= total
        for index in range(more):
            logs += effects[index] * covariates[row, index]
        ratio = np.exp(logs)
        results[row, 0] = ratio * by_base / total
        for index in range(1, size):
            results[row, index] = ratio * by_each / total * features[index - 1, row]
        for index in range(more):
            results[row, size + index] = ratio * betas[0] * covariates[row, index]
            results[row, size + more + index] = -results[row, size + index]
    return results


@compiled
def _density(rows: Records, inputs: Floats, chances: Floats, work: Floats) -> Floats:
    results = np.empty((len(rows), 1 + inputs.shape[1]))
    for trial in range(len(rows)):
        row, own, out = rows[trial], inputs[trial], results[trial]
        endings, true_bounces = chances[row.condition, row.stimulus], work[row.stimulus, 2]
        base, spread, shift = own[0] * own[1], max(own[2], _NARROWEST), own[3]
        lapse, per_bounce, plain = own[4] / (1 + own[4]), own[8] / (1 + own[8]), own[0] * own[5]
        kept = kept_share(lapse, per_bounce, true_bounces)
        by_bounces = plain * own[6] * work[row.stimulus, 0]
        by_seconds = plain * own[7] * work[row.stimulus, 1]
        each = plain + by_bounces + by_seconds
        late, time = row.answer == TIMED_OUT, 1000 * row.seconds + shift
        logs, left = (np.log(time), np.log(shift)), 1.0
        total = on_median = on_each = on_spread = on_shift = on_lapse = 0.0
        for n in range(len(endings)):
            either = endings[n, 0] + endings[n, 1]
            if either < _NEGLIGIBLE_CHANCE:
                continue
            meant = either if late else endings[n, row.answer]
            tossed = either if late else either / 2
            chance, centre = tossed + kept * (meant - tossed), base + n * each + shift
            height, by_centre, by_spread, by_time, by_zero = _cut_normal(
                logs, np.log(centre), 1 / spread, late
            )
            slope = chance * by_centre / centre
            total += chance * height
            on_median += slope
            on_each += slope * n
            on_spread += chance * by_spread
            on_shift += chance * (by_time * shift / time + by_zero)
            on_lapse += (tossed - meant) * height
            left -= either
            # Once the median has passed the time, more simulations explain it less and less.
            if centre > time and not late and left * height < _NEGLIGIBLE_CHANCE * total:
                break
        unit = 1.0 if late else 1000 / time
        out[0], out[1] = unit * total, unit * (on_median * base + on_each * each)
        out[2], out[3] = unit * on_median * base, unit * on_spread * (spread > _NARROWEST)
        out[4] = unit * (on_shift + on_median * shift - (0 if late else total * shift / time))
        out[5], out[6] = unit * on_lapse * kept * lapse, unit * on_each * each
        out[7], out[8] = unit * on_each * by_bounces, unit * on_each * by_seconds
        out[9] = unit * on_lapse * kept * per_bounce * true_bounces
    return results


@inlined
def _cut_normal(places: Any, centre: float, sharpness: float, beyond: bool) -> Any:
    """The density at `places[0]`, or the mass beyond, of a normal that is cut off at `places[1]`.

    Its slopes follow: in the centre, the log SD, and the two places.
    """
    z, cut = (places[0] - centre) * sharpness, (places[1] - centre) * sharpness
    place = min(abs(cut) * _CUTS_AN_SD, len(_AT_CUT) - 2)
    row = int(place) if place > 0 else 0
    raised = _AT_CUT[row, 0] + (place - row) * (_AT_CUT[row + 1, 0] - _AT_CUT[row, 0])
    edge = _AT_CUT[row, 1] + (place - row) * (_AT_CUT[row + 1, 1] - _AT_CUT[row, 1])
    bell = np.exp(-z * z / 2) * raised * _PEAK
    if beyond:
        height, by_z, by_sd = math.erfc(z / _ROOT_TWO) * raised / 2, -bell, 0.0
    else:
        height, by_z, by_sd = bell * sharpness, -z * bell * sharpness, -bell * sharpness
    by_cut = height * edge
    by_sd -= by_z * z + by_cut * cut
    return height, -(by_z + by_cut) * sharpness, by_sd, by_z * sharpness, by_cut * sharpness
