"""When a diffusion that starts midway between two bounds reaches one, plus a uniform delay.

With that start the time does not depend on which bound it is. The sums are the large-time series
of the first passage (Feller, 1968), integrated term by term over the delay.
"""

import math
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.compiling import compiled, inlined
from ballgym.response.process import TIMED_OUT

# In units of the squared bound, almost nothing has arrived by `_EARLIEST` at any drift allowed.
_EARLIEST, _STRONGEST = 0.004, 20.0
_NUDGE = 1e-6


@compiled
def time_density(rows: Records, strength: Floats, inputs: Floats) -> Floats:
    """Each time's density per second, or a time-out's chance, and then its slopes.

    Args:
        rows: The trials.
        strength: Drift times bound, with unit noise.
        inputs: The log of a factor on all times, the log of the squared bound in ms, the mean
            delay in ms, and the log of the delay's range.
    """
    results = np.empty((len(rows), 6))
    for trial in range(len(rows)):
        late, unit = rows[trial].answer == TIMED_OUT, np.exp(inputs[trial, 1])
        seconds_a_unit = np.exp(inputs[trial, 0]) * unit / 1000
        time, drift = rows[trial].seconds / seconds_a_unit, min(abs(strength[trial]), _STRONGEST)
        delay, width = inputs[trial, 2] / unit, np.exp(inputs[trial, 3]) / unit
        height = _delayed(time, drift, delay, width, late)
        by_drift = _delayed(time, drift + _NUDGE, delay, width, late) - height
        by_time = _delayed(time * (1 + _NUDGE), drift, delay, width, late) - height
        by_delay = _delayed(time, drift, delay + _NUDGE, width, late) - height
        by_width = _delayed(time, drift, delay, width * (1 + _NUDGE), late) - height
        by_factor = -by_time - (0 if late else height * _NUDGE)
        out, scale = results[trial], (1 if late else 1 / seconds_a_unit) / _NUDGE
        out[0], out[2] = scale * height * _NUDGE, scale * by_factor
        out[1] = scale * by_drift * np.sign(strength[trial]) * (drift < _STRONGEST)
        out[3] = scale * (by_factor - by_delay * delay - by_width)
        out[4], out[5] = scale * by_delay / unit, scale * by_width
    return results


@compiled
def _delayed(time: float, drift: float, delay: float, width: float, late: bool) -> float:
    """The density at a time, or the mass beyond it, given that the press comes after time 0."""
    first, last = delay - width / 2, delay + width / 2
    kept = width
    if first < 0:
        kept = _still_going(-last, drift)[1] - _still_going(-first, drift)[1]
    before, after = _still_going(time - last, drift), _still_going(time - first, drift)
    mass: float = before[1] - after[1] if late else before[0] - after[0]
    return max(mass, 0.0) / max(kept, 1e-12)


@inlined
def _still_going(time: float, drift: float) -> Any:
    """The chance that no bound has been reached, and its integral from this time on."""
    if time < _EARLIEST:
        return 1.0, (math.tanh(drift / 2) / (2 * drift) if drift > 1e-9 else 0.25) - time
    slowest = (drift**2 + math.pi**2) / 2
    term = math.pi * np.exp(drift / 2 - slowest * time) * (1 + np.exp(-drift))
    ratio = step = np.exp(-4 * math.pi**2 * time)
    chance, integral, odd = 0.0, 0.0, 1
    while odd == 1 or abs(term) > 1e-14:
        rate = (drift**2 + (odd * math.pi) ** 2) / 2
        chance += odd * term / rate
        integral += odd * term / rate**2
        term, ratio, odd = -term * ratio, ratio * step, odd + 2
    return chance, integral
