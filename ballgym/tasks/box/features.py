"""What an agent sees of a trial. Positions run from -1 to 1 over the ball's range."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.physics.box import Flight, ball_after, path_length
from ballgym.physics.compiling import inlined
from ballgym.physics.streams import HEADING, POSITION, quantile, rotate
from ballgym.tasks.base import Bounds

# The papers' two holes, 100 and 200 px of 650, come out near -1 and 1.
_SIZE_SCALE, _SIZE_OFFSET = 12, 3

_POSITION = (-2.0, 2.0)


def bounds(size: str) -> Bounds:
    """Those of the `entries`, where this column has the size of the target."""
    return {
        **{f"{point}_{axis}": _POSITION for point in ("start", "middle", "last") for axis in "xy"},
        **dict.fromkeys(["heading_x", "heading_y"], (-1, 1)),
        "wall_x": _POSITION,
        size: (-_SIZE_OFFSET, _SIZE_SCALE - _SIZE_OFFSET),
        "hole_y": _POSITION,
    }


@inlined
def entries(trials: Any, flight: Flight, size: Any, noisy: bool, noise: Floats, keys: Any) -> Any:
    """The visible path or a noisy percept of it, the wall, the target's size, and the hole."""
    seen_px = trials.speed * trials.visible_s
    start, middle = ball_after(flight, 0.0), ball_after(flight, 0.5 * seen_px)
    last = ball_after(flight, seen_px)
    points, dx, dy = ((start.x, start.y), (middle.x, middle.y), (last.x, last.y)), last.dx, last.dy
    if noisy:
        turn = noise[HEADING, quantile(keys, 2)]
        error = turn, noise[POSITION, quantile(keys, 0)], noise[POSITION, quantile(keys, 1)]
        points = _moved(start, last, error), _moved(middle, last, error), _moved(last, last, error)
        dx, dy = rotate(dx, dy, turn)

    dx, dy = dx / (flight.right - flight.top), dy / (flight.bottom - flight.top)
    length = np.sqrt(dx * dx + dy * dy)
    wall_x, hole_y = _scaled((flight.plane, trials.hole_y), flight)
    path = _scaled(points[0], flight) + _scaled(points[1], flight) + _scaled(points[2], flight)
    scaled_size = _SIZE_SCALE * size / trials.height - _SIZE_OFFSET
    return (*path, dx / length, dy / length, wall_x, scaled_size, hole_y)


@inlined
def _moved(ball: Any, pivot: Any, error: Any) -> tuple[Any, Any]:
    """Turned about the pivot, and then shifted."""
    turn, shift_x, shift_y = error
    arm_x, arm_y = rotate(ball.x - pivot.x, ball.y - pivot.y, turn)
    return arm_x + pivot.x + shift_x, arm_y + pivot.y + shift_y


@inlined
def _scaled(point: Any, flight: Flight) -> tuple[Any, Any]:
    (low, high), radius = _POSITION, flight.top
    x = 2 * (point[0] - radius) / (flight.right - radius) - 1
    y = 2 * (point[1] - radius) / (flight.bottom - radius) - 1
    return np.minimum(np.maximum(x, low), high), np.minimum(np.maximum(y, low), high)


def read_difficulty(observations: Floats) -> tuple[Floats, Ints]:
    """The target's size as a share of the height, and the hidden bounces, from the trajectory.

    The bounces are the true physics run in the observation's own units.
    """
    x, y, dx, dy, plane, size = np.moveaxis(observations[..., -6:], -1, 0).astype(float, "C")
    flight = Flight(x, y, dx, dy, plane, *np.array([-1.0, 1.0, 1.0]))
    return (size + _SIZE_OFFSET) / _SIZE_SCALE, ball_after(flight, path_length(flight)).bounces
