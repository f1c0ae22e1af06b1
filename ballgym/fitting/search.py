"""Moving parameters within their ranges: by least squares, or by steps along each in turn."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy.optimize import least_squares

from ballgym.arrays import Floats
from ballgym.parameters import Parameter, field_values
from ballgym.physics.model import Model

Values = dict[str, Any]

_FIRST_STEP, _FINEST_STEP, _MOST_SWEEPS = 1 / 8, 1 / 128, 12
_CELLS, _MOST_BYTES = 20, 1 << 27


def spread_evenly(count: int, dimensions: int) -> Floats:
    """Points that fill the unit box with few gaps, and are always the same."""
    from scipy.stats import qmc  # Slow to load, and only users' own classes need it.

    return qmc.Halton(dimensions, rng=0).random(count) if dimensions else np.zeros((count, 0))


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


class Lattice:
    """A model's simulations, interpolated between the points of a lattice over its parameters.

    Every fold, rule and starting point searches the same few cells, so they share the simulations.
    """

    def __init__(self, simulate: Callable[[Model], Floats]) -> None:
        self._simulate = simulate
        self._known: dict[tuple[str, tuple[int, ...]], Floats] = {}

    def at(self, model: Model, axes: Sequence[Parameter]) -> Floats:
        """Nearly `simulate(model)`, from the lattice whose axes are these of its fields."""
        held = field_values(model)
        place = [_CELLS * each.unit(held.pop(each.name)) for each in axes]
        name, total = f"{type(model)}{held}{[each.name for each in axes]}", np.zeros(())
        for corner, weight in corners(place):
            if (known := self._known.get((name, corner))) is None:
                values = {p.name: p.value(k / _CELLS) for p, k in zip(axes, corner, strict=True)}
                known = self._simulate(replace(model, **values) if values else model)  # type: ignore[type-var]
                if len(self._known) * known.nbytes > _MOST_BYTES:
                    self._known.clear()
                self._known[name, corner] = known
            total = total + weight * known
        return total


def corners(place: Sequence[float]) -> Iterator[tuple[tuple[int, ...], float]]:
    """Whole-number points, and the weights under which `place` is their mean.

    They are the corners of Kuhn's simplex: d + 1 of a cell's 2^d.
    """
    corner, above = [int(each) for each in place], 1.0
    for share, axis in sorted(((each % 1, axis) for axis, each in enumerate(place)), reverse=True):
        if share < above:
            yield tuple(corner), above - share
        corner[axis], above = corner[axis] + 1, share
    if above:
        yield tuple(corner), above
