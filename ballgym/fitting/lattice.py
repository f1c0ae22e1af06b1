"""A model's simulations, interpolated between the points of a lattice over its parameters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ballgym.arrays import Floats
from ballgym.parameters import Parameter, field_values
from ballgym.physics.model import Model

_CELLS_AN_AXIS = 20
_MOST_BYTES = 1 << 27

Corner = tuple[int, ...]


class Lattice:
    """Simulates a model only at the lattice's points, and remembers the results.

    Every fold, rule and starting point searches the same few cells, so they share nearly all of
    their simulations. That saves a quarter of a fit's time.
    """

    def __init__(self, simulate: Callable[[Model], Floats]) -> None:
        self._simulate = simulate
        self._known: dict[tuple[str, Corner], Floats] = {}

    def at(self, model: Model, axes: Sequence[Parameter]) -> Floats:
        """Return nearly `simulate(model)`, from the lattice whose axes are these of its fields."""
        names = [axis.name for axis in axes]
        fields = field_values(model)
        point = [_CELLS_AN_AXIS * axis.unit(fields[axis.name]) for axis in axes]
        held = {name: value for name, value in fields.items() if name not in names}
        lattice_name = f"{type(model)}{held}{names}"
        total = np.zeros(())
        for corner, weight in corners(point):
            key = (lattice_name, corner)
            if key not in self._known:
                self._remember(key, self._simulate(_model_at(model, axes, corner)))
            total = total + weight * self._known[key]
        return total

    def _remember(self, key: tuple[str, Corner], simulated: Floats) -> None:
        if len(self._known) * simulated.nbytes > _MOST_BYTES:
            self._known.clear()
        self._known[key] = simulated


def _model_at(model: Model, axes: Sequence[Parameter], corner: Corner) -> Model:
    values = {
        axis.name: axis.value(index / _CELLS_AN_AXIS)
        for axis, index in zip(axes, corner, strict=True)
    }
    return replace(model, **values) if values else model  # type: ignore[type-var]


def corners(point: Sequence[float]) -> Iterator[tuple[Corner, float]]:
    """Yield whole-number points, and the weights under which `point` is their mean.

    They are the corners of the simplex that holds the point in Kuhn's triangulation: d + 1 of a
    cell's 2^d corners. From the cell's lowest corner, it steps along the axes in the order of the
    point's fractional parts, from the largest down. A weight is the gap between two such parts.
    """
    corner = [int(coordinate) for coordinate in point]
    fractions = [(coordinate % 1, axis) for axis, coordinate in enumerate(point)]
    last_fraction = 1.0
    for fraction, axis in sorted(fractions, reverse=True):
        if fraction < last_fraction:
            yield tuple(corner), last_fraction - fraction
        corner[axis] += 1
        last_fraction = fraction
    if last_fraction > 0:
        yield tuple(corner), last_fraction
