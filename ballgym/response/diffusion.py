"""The time that a diffusion takes: a Wiener process between two bounds, and then a delay.

The process starts midway, so its time does not depend on which bound it reaches. Inside this
module, time is in units of the squared distance between the bounds, with a noise of 1.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.compiling import compiled, inlined
from ballgym.response.process import Density
from ballgym.response.records import float_fields
from ballgym.response.trials import TIMED_OUT

DIFFUSION_INPUTS = float_fields("strength", "rt_ms", "bound_ms", "delay", "delay_range_ms")
"""`strength` is the drift times the distance between the bounds, and `delay` is the mean delay in
ms. The others are the logs of a factor on all times, the squared distance, and the delay's range.
"""

_STRONGEST = 20.0
_EARLIEST = 0.004  # Almost nothing has reached a bound by this time, at any strength allowed.
_DIFFERENCE_STEP = 1e-6


class _Survival(NamedTuple):
    """The probability that no bound is reached by some time, and its integral from that time on."""

    probability: float
    integral: float


def time_density(rows: Records, inputs: Records) -> Density:
    """Return each time's density per second, or a time-out's probability, with its gradient."""
    result = Density(np.empty(len(rows)), np.zeros(len(rows), DIFFUSION_INPUTS))
    _fill_time_density(rows, inputs, result.value, result.gradient)
    return result


@compiled
def _fill_time_density(rows: Records, inputs: Records, values: Floats, gradients: Records) -> None:
    """Fill in the densities, and their gradients by forward differences."""
    step = _DIFFERENCE_STEP
    for trial in range(len(rows)):
        given = inputs[trial]
        timed_out = rows[trial].answer == TIMED_OUT
        unit_ms = np.exp(given.bound_ms)
        unit_s = np.exp(given.rt_ms) * unit_ms / 1000
        time = rows[trial].seconds / unit_s
        drift = min(abs(given.strength), _STRONGEST)
        delay = given.delay / unit_ms
        width = np.exp(given.delay_range_ms) / unit_ms

        value = _delayed(time, drift, delay, width, timed_out)
        d_drift = (_delayed(time, drift + step, delay, width, timed_out) - value) / step
        d_log_time = (_delayed(time * (1 + step), drift, delay, width, timed_out) - value) / step
        d_delay = (_delayed(time, drift, delay + step, width, timed_out) - value) / step
        d_log_width = (_delayed(time, drift, delay, width * (1 + step), timed_out) - value) / step

        # A longer unit makes the time shorter in units, and spreads a density over more seconds.
        jacobian = 1.0 if timed_out else 1 / unit_s
        d_log_unit = -d_log_time if timed_out else -d_log_time - value
        values[trial] = jacobian * value
        gradient = gradients[trial]
        if drift < _STRONGEST:
            gradient.strength = jacobian * d_drift * np.sign(given.strength)
        gradient.rt_ms = jacobian * d_log_unit
        gradient.bound_ms = jacobian * (d_log_unit - d_delay * delay - d_log_width)
        gradient.delay = jacobian * d_delay / unit_ms
        gradient.delay_range_ms = jacobian * d_log_width


@compiled
def _delayed(time: float, drift: float, delay: float, width: float, beyond: bool) -> float:
    """Return the density at a time, or the mass `beyond` it, of a passage plus a uniform delay.

    The delay may be negative, so the result is conditional on the press coming after time 0.
    """
    shortest = delay - width / 2
    longest = delay + width / 2
    after_zero = width
    if shortest < 0:
        after_zero = _survival(-longest, drift).integral - _survival(-shortest, drift).integral
    early = _survival(time - longest, drift)
    late = _survival(time - shortest, drift)
    mass: float = early.integral - late.integral if beyond else early.probability - late.probability
    return max(mass, 0.0) / max(after_zero, 1e-12)


@inlined
def _survival(time: float, drift: float) -> Any:
    """Return the first passage's `_Survival`, by its large-time series (Feller, 1968)."""
    if time < _EARLIEST:
        mean_time = math.tanh(drift / 2) / (2 * drift) if drift > 1e-9 else 0.25
        return _Survival(1.0, mean_time - time)

    # The series runs over odd k, with alternating signs and a factor of exp(-k^2 pi^2 time / 2).
    # Each term is the one before times `ratio`, and `ratio` itself falls by `decay`.
    slowest_rate = (drift**2 + math.pi**2) / 2
    term = math.pi * np.exp(drift / 2 - slowest_rate * time) * (1 + np.exp(-drift))
    decay = np.exp(-4 * math.pi**2 * time)
    ratio = decay
    probability = integral = 0.0
    k = 1
    while k == 1 or abs(term) > 1e-14:
        rate = (drift**2 + (k * math.pi) ** 2) / 2
        probability += k * term / rate
        integral += k * term / rate**2
        term *= -ratio
        ratio *= decay
        k += 2
    return _Survival(probability, integral)
