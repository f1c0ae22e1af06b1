"""The density of a timed choice that a stopping rule makes: equations 2 to 5 of docs/likelihood.md.

The rule stops after n simulations with some answer, which a lapse may turn into a coin's toss. The
time is then a shifted lognormal whose median grows with n. The density sums over n.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from ballgym.arrays import Floats, Records
from ballgym.physics.compiling import compiled, inlined
from ballgym.response.mean_times import NEGLIGIBLE_CHANCE, varies
from ballgym.response.process import STRAY_INPUTS, Density, Process
from ballgym.response.records import as_matrix, as_records, field_names, float_fields
from ballgym.response.terms import Term
from ballgym.response.timing import median_ms, one_simulation_ms
from ballgym.response.trials import TIMED_OUT, Trials

TIME = "rt_ms"
"""The input that is the log of a factor on the whole time. Formulas name it like the column."""
PRACTICE = "practice"
TIME_INPUTS = (TIME, "base_ms", "rt_noise", "shift_ms")
"""The inputs that a time has even with no simulation."""
_RULE_INPUTS = ("lapse", "simulation_ms", "per_bounce", "per_second", "lapse_per_bounce")
INPUTS = float_fields(*TIME_INPUTS, *_RULE_INPUTS, *STRAY_INPUTS)
"""Each is the log of a time, a weight or an SD, or the log odds of a share.

In this package, `inputs` are always on those scales, and `parameters` are their exponentials.
"""
PARAMETERS = tuple(name for name in field_names(INPUTS) if name != TIME)
BY_CONDITION = ("base_ms", "simulation_ms", "lapse", "rt_noise")
"""The parameters of the response model that a fit lets differ by condition."""
WORK = float_fields("bounces", "seconds", "true_bounces")
"""The mean bounces and seconds of one simulation of a stimulus, and the true ball's bounces."""
LAPSE = Term("lapse", 0.1, sd=1, scale="logit")

_SMALLEST_RT_NOISE = 0.01  # Times with no noise at all would have an infinite density.
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)

# For a standard normal that is cut off at each of some depths below its mean, these tables have the
# density at the cut and the inverse of the mass that is left. Looking those up saves a quarter of
# the likelihood's time. A cut deeper than the last takes off under 1e-9 of the mass.
_DEPTHS_AN_SD = 256
_CUT_DEPTHS = np.arange(6 * _DEPTHS_AN_SD + 2) / _DEPTHS_AN_SD
_DENSITY_AT_CUT = _NORMAL_PEAK * np.exp(-(_CUT_DEPTHS**2) / 2)
_INVERSE_MASS = 1 / ndtr(_CUT_DEPTHS)


@dataclass(frozen=True)
class Stopping:
    """What some strategies do on each stimulus. A strategy is a policy for each condition.

    Attributes:
        chances: For each strategy, the probability of each ending, as [condition, stimulus,
            simulations, answer], with no before yes.
        work: [stimulus, 3]: the fields of `WORK`.
    """

    chances: Sequence[Floats]
    work: Floats

    @classmethod
    def of(cls, strategies: Sequence[Sequence[Floats]], work: Floats) -> "Stopping":
        """Return it from each strategy's policies, each as [stimulus, simulations, answer]."""
        return cls([stack_chances(policies) for policies in strategies], work)

    @cached_property
    def work_records(self) -> Records:
        """`work`, with named fields."""
        return as_records(self.work, WORK)

    def density(self, rows: Records, inputs: Records, strategy: int) -> Density:
        """Return the density of these trials for people who follow one strategy."""
        result = Density(np.empty(len(rows)), np.zeros(len(rows), INPUTS))
        _fill_density(
            rows, exponentiated(inputs), self.chances[strategy], self.work_records, result
        )
        return result

    def process(self, terms: Sequence[Term]) -> Process:
        """Return the model of timed choices that has this density and these terms."""
        return Process(
            tuple(terms),
            INPUTS,
            self.density,
            stimuli=len(self.work),
            conditions=len(self.chances[0]),
            strategies=len(self.chances),
        )

    def simulations(self, power: int = 1) -> Floats:
        """Return the mean simulations, or of their power, as [strategy, condition, stimulus]."""
        means = []
        for chances in self.chances:
            by_count = chances.sum(axis=-1)
            means.append(by_count @ np.arange(by_count.shape[-1]) ** power)
        return np.array(means)

    def terms(self, trials: Trials) -> list[Term]:
        """Return the response model's parameters, with starting values that suit these trials."""
        simulations = max(float(self.simulations()[0].mean()), 1)
        work = self.work_records
        # At the start, an average stimulus's bounces add 30% to a simulation, as do its seconds.
        # Its true bounces cause 2% of lapses. Simulating takes about 30% of the median time.
        work_terms = {
            "bounces": Term("per_bounce", 0.3 / (work["bounces"].mean() + 1e-9)),
            "seconds": Term("per_second", 0.3 / (work["seconds"].mean() + 1e-9)),
            "true_bounces": Term(
                "lapse_per_bounce", 0.02 / (1 + work["true_bounces"].mean()), scale="logit"
            ),
        }
        terms = time_terms(trials, base_share=0.5)
        terms.append(LAPSE)
        terms.append(Term("simulation_ms", 0.3 * trials.median_ms / simulations, sd=0.4))
        for name, term in work_terms.items():
            terms.append(term if varies(work[name]) else term.held_at(0))
        return [*terms, *trials.effects]


def stack_chances(policies: Sequence[Floats]) -> Floats:
    """Stack arrays [stimulus, simulations, answer], padding the shorter ones with zeros."""
    longest = max(chances.shape[1] for chances in policies)
    stacked = np.zeros((len(policies), len(policies[0]), longest, 2))
    for index, chances in enumerate(policies):
        stacked[index, :, : chances.shape[1]] = chances
    return stacked


def time_terms(trials: Trials, base_share: float = 1) -> list[Term]:
    """Return the terms that ignore the stimulus. `base_ms` starts at a share of the median time."""
    return [
        Term("base_ms", base_share * trials.median_ms, sd=0.4),
        Term("rt_noise", 0.35, sd=0.25),
        Term("shift_ms", 0.3 * trials.median_ms),
        Term("stray", 0.02, sd=1.5, scale="logit"),
        Term("stray_ms", 2 * trials.median_ms, free=False),
    ]


def exponentiated(inputs: Records) -> Records:
    """Return the exponential of every input: times and weights as they are, and shares as odds."""
    return as_records(np.exp(as_matrix(inputs)), inputs.dtype)


@inlined
def share_of(odds: Any) -> Any:
    """Return the probability that has these odds."""
    return odds / (1 + odds)


@inlined
def kept_share(lapse: Any, lapse_per_bounce: Any, true_bounces: Any) -> Any:
    """Return the share of answers that are the rule's, and not a coin's toss."""
    return (1 - lapse) * (1 - lapse_per_bounce) ** true_bounces


class _TruncatedNormal(NamedTuple):
    """The density at x of a truncated normal, or its mass beyond x, with derivatives."""

    value: float
    d_mean: float
    d_log_sd: float
    d_x: float
    d_cut: float


class _CountSums(NamedTuple):
    """One trial's density of the log shifted time, summed over n, with its derivatives.

    `d_base` and `d_simulation` are with respect to ms. `d_kept` is with respect to the share of
    answers that are the rule's. The others are with respect to logs.
    """

    value: float
    d_base: float
    d_simulation: float
    d_log_noise: float
    d_log_shift: float
    d_kept: float


@compiled
def _fill_density(
    rows: Records, parameters: Records, chances: Floats, work: Records, result: Density
) -> None:
    """Fill `result` with each trial's density, and its gradient by the chain rule.

    `parameters` are the exponentiated inputs. The gradient is with respect to the inputs, so each
    derivative is multiplied by its parameter: d f / d log(x) = x * d f / d x.
    """
    for trial in range(len(rows)):
        row = rows[trial]
        given = parameters[trial]
        stimulus = work[row.stimulus]
        base_ms = given.rt_ms * given.base_ms
        simulation_ms = given.rt_ms * one_simulation_ms(given, stimulus)
        lapse = share_of(given.lapse)
        lapse_per_bounce = share_of(given.lapse_per_bounce)
        kept = kept_share(lapse, lapse_per_bounce, stimulus.true_bounces)
        rt_noise = max(given.rt_noise, _SMALLEST_RT_NOISE)
        endings = chances[row.condition, row.stimulus]
        sums = _sum_over_counts(
            row, endings, kept, base_ms, simulation_ms, rt_noise, given.shift_ms
        )

        # The Jacobian turns a density of the log shifted time into a density per second.
        jacobian = 1.0
        d_log_shift = sums.d_log_shift
        if row.answer != TIMED_OUT:
            shifted_ms = 1000 * row.seconds + given.shift_ms
            jacobian = 1000 / shifted_ms
            d_log_shift -= sums.value * given.shift_ms / shifted_ms
        result.value[trial] = jacobian * sums.value

        gradient = result.gradient[trial]
        gradient.base_ms = jacobian * sums.d_base * base_ms
        gradient.simulation_ms = jacobian * sums.d_simulation * simulation_ms
        gradient.rt_ms = gradient.base_ms + gradient.simulation_ms
        d_work = jacobian * sums.d_simulation * given.rt_ms * given.simulation_ms
        gradient.per_bounce = d_work * given.per_bounce * stimulus.bounces
        gradient.per_second = d_work * given.per_second * stimulus.seconds
        gradient.shift_ms = jacobian * d_log_shift
        if rt_noise > _SMALLEST_RT_NOISE:
            gradient.rt_noise = jacobian * sums.d_log_noise
        d_log_kept = jacobian * sums.d_kept * kept
        gradient.lapse = -d_log_kept * lapse
        gradient.lapse_per_bounce = -d_log_kept * lapse_per_bounce * stimulus.true_bounces


@inlined
def _sum_over_counts(
    row: Any,
    endings: Floats,
    kept: float,
    base_ms: float,
    simulation_ms: float,
    rt_noise: float,
    shift_ms: float,
) -> _CountSums:
    """Sum, over the number of simulations n, P(answer, n) times the time's density given n.

    `endings` is the rule's probability of each ending, as [simulations, answer].
    """
    timed_out = row.answer == TIMED_OUT
    shifted_ms = 1000 * row.seconds + shift_ms
    log_time = np.log(shifted_ms)
    log_zero = np.log(shift_ms)  # Where a time of 0 lies, once it is shifted.
    value = d_base = d_simulation = d_log_noise = d_log_shift = d_kept = 0.0
    goes_on = 1.0  # The probability of more than n simulations.
    for n in range(len(endings)):
        stops = endings[n, 0] + endings[n, 1]
        goes_on -= stops
        if stops < NEGLIGIBLE_CHANCE:
            continue
        # A time-out could have been either answer.
        if_kept = stops if timed_out else endings[n, row.answer]
        if_tossed = stops if timed_out else stops / 2
        chance = if_tossed + kept * (if_kept - if_tossed)

        shifted_median = median_ms(base_ms, n, simulation_ms) + shift_ms
        time = _truncated_normal(log_time, log_zero, np.log(shifted_median), rt_noise, timed_out)
        d_median = chance * time.d_mean / shifted_median
        value += chance * time.value
        d_base += d_median
        d_simulation += d_median * n
        d_log_noise += chance * time.d_log_sd
        d_log_shift += chance * (time.d_x * shift_ms / shifted_ms + time.d_cut)
        d_kept += (if_kept - if_tossed) * time.value

        # Once the median has passed the time, each further simulation explains it less well, so
        # the rest of the sum is at most `goes_on` times this density.
        is_past = shifted_median > shifted_ms and not timed_out
        if is_past and goes_on * time.value < NEGLIGIBLE_CHANCE * value:
            break
    d_log_shift += d_base * shift_ms  # The shift moves every median, as the base time does.
    return _CountSums(value, d_base, d_simulation, d_log_noise, d_log_shift, d_kept)


@inlined
def _truncated_normal(
    x: float, cut: float, mean: float, sd: float, beyond: bool
) -> _TruncatedNormal:
    """Return the density at `x`, or the mass `beyond` it, of a normal cut off below its mean."""
    inverse_sd = 1 / sd
    z = (x - mean) * inverse_sd
    z_cut = (cut - mean) * inverse_sd
    inverse_mass = _at_depth(_INVERSE_MASS, -z_cut)
    density_at_cut = _at_depth(_DENSITY_AT_CUT, -z_cut)
    standard_density = _NORMAL_PEAK * np.exp(-z * z / 2) * inverse_mass
    if beyond:
        value = math.erfc(z / math.sqrt(2)) / 2 * inverse_mass
        d_z = -standard_density
        d_log_sd = 0.0
    else:
        value = standard_density * inverse_sd
        d_z = -z * value
        d_log_sd = -value
    # Raising the cut leaves less mass, which is then scaled up by more.
    d_z_cut = value * density_at_cut * inverse_mass

    # The chain rule, through z and z_cut. Both fall as the mean rises, and shrink as the SD grows.
    d_x = d_z * inverse_sd
    d_cut = d_z_cut * inverse_sd
    d_mean = -(d_x + d_cut)
    d_log_sd -= d_z * z + d_z_cut * z_cut
    return _TruncatedNormal(value=value, d_mean=d_mean, d_log_sd=d_log_sd, d_x=d_x, d_cut=d_cut)


@inlined
def _at_depth(table: Floats, depth: float) -> Any:
    """Return a table's value for a cut that is `depth` SDs deep, by linear interpolation."""
    position = min(depth * _DEPTHS_AN_SD, len(table) - 2)
    row = int(position) if position > 0 else 0  # A search can stray to NaN, which is no index.
    return table[row] + (position - row) * (table[row + 1] - table[row])
