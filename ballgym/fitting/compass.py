"""A search by steps along each parameter in turn, for a merit that is rough and costly."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from ballgym.fitting.search import Values
from ballgym.parameters import Parameter

_FIRST_STEP, _FINEST_STEP, _MOST_SWEEPS = 1 / 8, 1 / 128, 12


class Point(Protocol):
    @property
    def values(self) -> Values: ...

    @property
    def merit(self) -> float: ...


P = TypeVar("P", bound=Point)


def compass_search(
    at: Callable[[Values, P], P],
    best: P,
    free: Sequence[Parameter],
    starts: Sequence[Values],
    worth: float,
) -> P:
    """The best point found. `at` gets some values, and the best point so far to work from.

    It moves only for a gain in merit above `worth`.
    The steps keep to one lattice, so that searches of different folds can share their rollouts.
    """
    merits = {repr(best.values): best.merit}

    def gain_at(values: Values) -> float:
        nonlocal best
        before = best.merit
        if repr(values) not in merits:
            merits[repr(values)] = (point := at(values, best)).merit
            best = point if point.merit > before + worth else best
        return merits[repr(values)] - before

    for values in starts:
        gain_at(values)
    steps = dict.fromkeys(free, _FIRST_STEP)
    for _ in range(_MOST_SWEEPS):
        before = best.values, dict(steps)
        for each, step in steps.items():
            here = best
            sides = _either_side(each, here.values[each.name], step)
            gains = [gain_at(here.values | {each.name: side}) for side in sides if best is here]
            if best is here and step > _FINEST_STEP and _may_hide_a_peak(gains, worth):
                steps[each] = step / 2
        if (best.values, steps) == before:
            break
    return best


def _may_hide_a_peak(gains: list[float], worth: float) -> bool:
    """Whether a parabola through both sides and the middle rises enough, or one side is steep."""
    if len(gains) < 2:
        return min(gains, default=0) < -8 * worth
    return (gains[0] - gains[1]) ** 2 > 8 * worth * abs(sum(gains))


def _either_side(parameter: Parameter, value: float, step: float) -> list[float]:
    if parameter.whole:
        stride = max(round(step * (parameter.high - parameter.low)), 1)
        near = np.clip([value - stride, value + stride], parameter.low, parameter.high).astype(int)
        return [each for each in near.tolist() if each != value]
    place = round(parameter.unit(value) / _FINEST_STEP) * _FINEST_STEP
    units = np.clip([place - step, place + step], 0, 1)
    return [parameter.value(unit) for unit in units if unit != place]
