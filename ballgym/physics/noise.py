"""Turning a key's random bits into a model's noise.

Most noise comes by inverse transform sampling. A noise table has a row of quantiles for each kind
of noise, and 12 random bits pick a column, so a draw from any distribution is one look-up.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ballgym.arrays import Floats
from ballgym.physics.compiling import ONE, TWO, Number, inlined

# The rows of a noise table. An angle is held as the tangent of its half, which `rotate` takes.
NORMAL, POSITION, HEADING, DRIFT, BOUNCE = range(5)

_BITS_PER_DRAW = 12
_COLUMNS = 1 << _BITS_PER_DRAW
_LEVELS = (np.arange(_COLUMNS) + 0.5) / _COLUMNS
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS.tolist()])
_INTEGRATION_BINS = 2048
_LARGEST_16_BITS = 0xFFFF


# Each batch of an env's trials needs the table, and making it anew slows a reset by half.
@lru_cache(maxsize=16)
def noise_table(
    position_sd: float, heading_kappa: float, drift_kappa: float, bounce_kappa: float
) -> Floats:
    """Return the quantiles of each kind of noise, in an array of (5, 4096)."""
    table = np.empty((5, _COLUMNS), np.float32)
    table[NORMAL] = _NORMAL_QUANTILES
    table[POSITION] = position_sd * _NORMAL_QUANTILES
    table[HEADING] = np.tan(_von_mises_quantiles(heading_kappa) / 2)
    table[DRIFT] = np.tan(_von_mises_quantiles(drift_kappa) / 2)
    table[BOUNCE] = np.tan(_von_mises_quantiles(bounce_kappa) / 2)
    return table


def _von_mises_quantiles(kappa: float) -> Floats:
    """Return the quantiles of a von Mises angle, by integrating its density and interpolating."""
    if kappa == math.inf:
        return np.zeros(_COLUMNS)
    widest = min(math.pi, 6 / math.sqrt(kappa)) if kappa else math.pi  # Six SDs.
    edges = np.linspace(-widest, widest, _INTEGRATION_BINS + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    # This is exp(kappa * (cos(angle) - 1)), in a form that stays accurate for tiny angles.
    density = np.exp(-kappa * (2 * np.sin(centres / 2) ** 2))
    mass = np.cumsum(density)
    return np.interp(_LEVELS, np.append(0, mass / mass[-1]), edges)


@inlined
def draw(table: Floats, row: Number, bits: Number, part: int) -> Number:
    """Return a draw from one row of a noise table.

    64 random bits hold five independent draws, and `part`, from 0 to 4, says which to use.
    """
    column = (bits >> np.uint64(part * _BITS_PER_DRAW)) & np.uint64(_COLUMNS - 1)
    return table[row, column]


@inlined
def nearly_normal(bits: Number) -> Number:
    """Return a nearly standard normal draw: the sum of four 16-bit uniforms (Irwin-Hall).

    It needs no table, so a loop of these compiles to SIMD.
    """
    centred_sum = np.float32(-2 * _LARGEST_16_BITS)
    for shift in range(0, 64, 16):
        part = (bits >> np.uint64(shift)) & np.uint64(_LARGEST_16_BITS)
        centred_sum = centred_sum + np.float32(np.int32(part))
    return centred_sum * np.float32(3**0.5 / (_LARGEST_16_BITS + 1))


@inlined
def rotate(dx: Number, dy: Number, half_tangent: Number) -> tuple[Number, Number]:
    """Return a vector turned by the angle whose half has this tangent.

    The tangent half-angle formulas give the cosine and the sine with one division.
    """
    scale = TWO / (ONE + half_tangent * half_tangent)
    cos = scale - ONE
    sin = scale * half_tangent
    return dx * cos - dy * sin, dx * sin + dy * cos
