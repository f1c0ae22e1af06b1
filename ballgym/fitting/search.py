"""Moving parameters within their ranges."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ballgym.arrays import Floats
from ballgym.parameters import Parameter

Values = dict[str, Any]


def spread_evenly(count: int, dimensions: int) -> Floats:
    """Points that fill the unit box with few gaps: Roberts's additive recurrence."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    points: Floats = (
        0.5 + np.outer(np.arange(count), ratio ** -np.arange(1.0, dimensions + 1))
    ) % 1
    return points


def values_at(free: Sequence[Parameter], units: Floats) -> Values:
    return {each.name: each.value(unit) for each, unit in zip(free, units, strict=True)}


def minimise(
    residuals: Callable[[Values], Floats],
    free: Sequence[Parameter],
    start: Values,
    rough: Collection[str],
) -> tuple[Values, float]:
    """The values with the least sum of squared residuals near `start`, and that sum.

    The `rough` parameters take long steps, because samples change in jumps, however common their
    random numbers.
    """
    if not free:
        return start, float((residuals(start) ** 2).sum())

    def at(point: Floats) -> Floats:
        return residuals(start | values_at(free, point - 1))

    def step(each: Parameter) -> float:
        fine = 0.04 if each.name in rough else 0.005
        return max(fine, 1 / (each.high - each.low + 1)) if each.whole else fine

    # The box is 1..2 because SciPy's difference step is relative.
    result = least_squares(
        at,
        1 + np.clip([each.unit(start[each.name]) for each in free], 0.01, 0.99),
        bounds=(1, 2),
        diff_step=[step(each) for each in free],
        xtol=1e-3,
        ftol=1e-4,
        max_nfev=30,
    )
    return start | values_at(free, result.x - 1), 2 * float(result.cost)
