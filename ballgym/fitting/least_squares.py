"""Least squares over parameters that have ranges, by SciPy's trust-region reflective method."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ballgym.arrays import Floats
from ballgym.fitting.families import values_at
from ballgym.fitting.policies import Values
from ballgym.parameters import Parameter

_SMOOTH_STEP = 0.005
_ROUGH_STEP = 0.04


class Minimum(NamedTuple):
    """Some values, and their sum of squared residuals."""

    values: Values
    squares: float


def minimise(
    residuals: Callable[[Values], Floats],
    free: Sequence[Parameter],
    start: Values,
    rough: Collection[str],
) -> Minimum:
    """Return the minimum of the sum of squared residuals that is nearest `start`.

    The `rough` parameters get long steps for their finite differences. They change simulations,
    whose outcomes move in jumps even on common random numbers.
    """
    if not free:
        return Minimum(start, float((residuals(start) ** 2).sum()))

    # A range is mapped to 1..2, and not 0..1, because SciPy's difference step is relative.
    def values_of(point: Floats) -> Values:
        return start | values_at(free, point - 1)

    def residuals_at(point: Floats) -> Floats:
        return residuals(values_of(point))

    units = [parameter.unit(start[parameter.name]) for parameter in free]
    result = least_squares(
        residuals_at,
        1 + np.clip(units, 0.01, 0.99),
        bounds=(1, 2),
        diff_step=[_difference_step(parameter, rough) for parameter in free],
        xtol=1e-3,
        ftol=1e-4,
        max_nfev=30,
    )
    return Minimum(values_of(result.x), 2 * float(result.cost))


def _difference_step(parameter: Parameter, rough: Collection[str]) -> float:
    step = _ROUGH_STEP if parameter.name in rough else _SMOOTH_STEP
    if parameter.whole:  # The step must reach the next whole number.
        return max(step, 1 / (parameter.high - parameter.low + 1))
    return step
