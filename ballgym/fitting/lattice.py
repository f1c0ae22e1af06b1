"""A model's simulations, interpolated between the points of a lattice over its parameters.

Every fold, rule and starting point searches the same few cells, so they share the simulations.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ballgym.arrays import Floats
from ballgym.parameters import Parameter, field_values
from ballgym.physics.model import Model

_CELLS = 20
_MOST_BYTES = 1 << 27


class Lattice:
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
