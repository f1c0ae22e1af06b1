"""The response model: from a rule's answer and simulations to a timed key press.

After n simulations, the time plus `shift_ms` is lognormal, with `rt_noise` as the SD of its log,
and is cut off at a time of 0. Its median, less the shift, is

    exp(effects) x (base_ms + n x simulation_ms x (1 + per_bounce x bounces + per_second x seconds))

where `bounces` and `seconds` are the means of one simulation of the stimulus. A lapse makes the
answer a coin's toss. A stray press has a tossed answer and a time of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ballgym.arrays import Floats, Ints, Records
from ballgym.likelihood.process import PRACTICE, Process, Term, draw_strays, effect, stray_terms
from ballgym.likelihood.trials import TIMED_OUT, Trials
from ballgym.physics.compiling import compiled, inlined

INPUTS = (
    *("factor", "base_ms", "rt_noise", "shift_ms"),
    *("lapse", "simulation_ms", "per_bounce", "per_second"),
)
TERM_NAMES = (*INPUTS[1:], "stray", "stray_ms", PRACTICE)
_NEGLIGIBLE_CHANCE = 1e-5
_NARROWEST = 0.01  # Times with no noise at all would have an infinite density.
_ROOT_TWO, _PEAK = math.sqrt(2), 1 / math.sqrt(2 * math.pi)

# For a normal cut off so many SDs below its mean: how much that raises it, and its height there.
# Looking these up halves the time that a density takes.
_CUTS_AN_SD = 256
_CUTS = np.arange(6 * _CUTS_AN_SD) / _CUTS_AN_SD
_AT_CUT = np.column_stack([1 / ndtr(_CUTS), _PEAK * np.exp(-(_CUTS**2) / 2) / ndtr(_CUTS)])


@dataclass(frozen=True)
class Stopping:
    """What some policies do on each stimulus.

    Attributes:
        chances: For each policy, [stimulus, simulations, answer], with no before yes.
        work: [stimulus, 2]: the mean bounces and seconds of one simulation.
    """

    chances: Sequence[Floats]
    work: Floats

    def density(self, rows: Records, inputs: Floats, policy: int) -> Floats:
        chances = np.ascontiguousarray(self.chances[policy], float)
        return _density(
            rows, np.exp(inputs.copy()), chances, np.ascontiguousarray(self.work, float)
        )

    def process(self, terms: Sequence[Term]) -> Process:
        return Process(tuple(terms), INPUTS, self.density, len(self.work), len(self.chances))

    def mean_simulations(self, policy: int) -> Floats:
        by_count = self.chances[policy].sum(axis=2)
        means: Floats = by_count @ np.arange(by_count.shape[1])
        return means


def no_simulation(stimuli: int) -> Stopping:
    """A coin's toss at once, which leaves the response model with only a person's own times."""
    return Stopping([np.full((stimuli, 1, 2), 0.5)], np.zeros((stimuli, 2)))


def own_time_terms(trials: Trials, base_share: float = 1) -> list[Term]:
    """The terms that know nothing of the stimulus."""
    median, numbered = trials.median_ms, bool(trials.rows["practice"].any())
    return [
        Term("base_ms", base_share * median, 0.4),
        Term("rt_noise", 0.35, 0.25),
        Term("shift_ms", 0.3 * median),
        *stray_terms(median),
        effect(PRACTICE, "factor", 1, 0.1, free=numbered),
    ]


def covariate_terms(trials: Trials) -> list[Term]:
    features = trials.covariates.items()
    return [effect(name, "factor", x, 0.2, free=bool(np.ptp(x))) for name, x in features]


def lapse_term() -> Term:
    return Term("lapse", 0.1, 1, "logit")


def simulation_terms(trials: Trials, stopping: Stopping) -> list[Term]:
    """All the terms, at values that suit these times. Work that never varies gets no weight."""
    count = max(float(stopping.mean_simulations(0).mean()), 1)
    weights = [
        Term(name, 0.3 / work.mean()) if np.ptp(work) > 0.01 else Term(name, 0, free=False)
        for name, work in zip(["per_bounce", "per_second"], stopping.work.T, strict=True)
    ]
    return [
        *own_time_terms(trials, base_share=0.5),
        lapse_term(),
        Term("simulation_ms", 0.3 * trials.median_ms / count, 0.4),
        *weights,
        *covariate_terms(trials),
    ]


def median_times(inputs: Floats, work: Floats, simulations: Ints) -> Floats:
    """In ms, before the cut at 0. `inputs` is from `Process.inputs_of`."""
    factor, base, _, _, _, each, *weights, _, _ = np.exp(inputs.T)
    times: Floats = factor * (base + simulations * each * (1 + (weights * work.T).sum(axis=0)))
    return times


def draw_presses(
    inputs: Floats, work: Floats, simulations: Ints, answers: Ints, generator: np.random.Generator
) -> tuple[Ints, Floats]:
    """Each trial's key and its time in ms."""
    _, _, spread, shift, lapse, *_, stray, stray_ms = np.exp(inputs.T)
    centre, count = np.log(median_times(inputs, work, simulations) + shift), len(inputs)
    above_zero = ndtr((centre - np.log(shift)) / spread)
    times = np.exp(centre - spread * ndtri(above_zero * (1 - generator.random(count)))) - shift
    strays = generator.random(count) < stray / (1 + stray)
    tossed = strays | (generator.random(count) < lapse / (1 + lapse))
    keys = np.where(tossed, generator.integers(2, size=count), answers)
    return keys, np.where(strays, draw_strays(stray_ms, generator), times)


@compiled
def _density(rows: Records, inputs: Floats, chances: Floats, work: Floats) -> Floats:
    results = np.empty((len(rows), 1 + inputs.shape[1]))
    for trial in range(len(rows)):
        row, own, out = rows[trial], inputs[trial], results[trial]
        base, spread, shift = own[0] * own[1], max(own[2], _NARROWEST), own[3]
        lapse, plain = own[4] / (1 + own[4]), own[0] * own[5]
        by_bounces = plain * own[6] * work[row.stimulus, 0]
        by_seconds = plain * own[7] * work[row.stimulus, 1]
        each = plain + by_bounces + by_seconds
        late, time = row.answer == TIMED_OUT, 1000 * row.seconds + shift
        logs = np.log(time), np.log(shift)
        total = on_median = on_each = on_spread = on_shift = on_lapse = 0.0
        for n in range(chances.shape[1]):
            either = chances[row.stimulus, n, 0] + chances[row.stimulus, n, 1]
            if either < _NEGLIGIBLE_CHANCE:
                continue
            meant = either if late else chances[row.stimulus, n, row.answer]
            tossed = either if late else either / 2
            chance, centre = meant + lapse * (tossed - meant), base + n * each + shift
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
        unit = 1.0 if late else 1000 / time
        out[0], out[1] = unit * total, unit * (on_median * base + on_each * each)
        out[2], out[3] = unit * on_median * base, unit * on_spread * (spread > _NARROWEST)
        out[4] = unit * (on_shift + on_median * shift - (0 if late else total * shift / time))
        out[5], out[6] = unit * on_lapse * lapse * (1 - lapse), unit * on_each * each
        out[7], out[8] = unit * on_each * by_bounces, unit * on_each * by_seconds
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
