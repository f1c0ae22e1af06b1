"""Quantile tables, which turn random bits into the model's noise with one look-up."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.physics.compiling import inlined
from ballgym.physics.model import InternalModel

# The rows of a model's table. An angle is held as the tangent of its half, from which a rotation
# takes no sine or cosine.
NORMAL, POSITION, HEADING, DRIFT, BOUNCE = range(5)

_BITS = 12
_QUANTILES = 1 << _BITS
_LEVELS = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS.tolist()])


@lru_cache(maxsize=16)
def noise_table(model: InternalModel) -> Floats:
    kappas = (model.heading_kappa, model.drift_kappa, model.bounce_kappa)
    rows = [_NORMAL_QUANTILES, model.position_sd * _NORMAL_QUANTILES, *map(_half_tangents, kappas)]
    return np.array(rows, dtype=np.float32)


@lru_cache(maxsize=128)
def _half_tangents(kappa: float) -> Floats:
    """Of the quantiles of a von Mises distribution."""
    if kappa == math.inf:
        return np.zeros(_QUANTILES)
    reach = min(math.pi, 6 / math.sqrt(kappa)) if kappa else math.pi
    edges = np.linspace(-reach, reach, 2049)
    centres = (edges[1:] + edges[:-1]) / 2
    mass = np.cumsum(np.exp(-kappa * (2 * np.sin(centres / 2) ** 2)))
    return np.tan(np.interp(_LEVELS, np.append(0, mass / mass[-1]), edges) / 2)


@inlined
def quantile(bits: Any, part: int) -> Any:
    """A column of the table, from one of the five independent parts of 64 random bits."""
    return (bits >> np.uint64(part * _BITS)) & np.uint64(_QUANTILES - 1)


@inlined
def rotate(dx: Any, dy: Any, half_tangent: Any) -> tuple[Any, Any]:
    """Turn a vector by the angle whose half has this tangent."""
    one = np.float32(1)
    scale = np.float32(2) / (one + half_tangent * half_tangent)
    cos, sin = scale - one, scale * half_tangent
    return dx * cos - dy * sin, dx * sin + dy * cos
