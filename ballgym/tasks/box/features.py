"""What an agent sees of a hole or catch trial.

Positions are scaled to run from -1 to 1 over the range of the ball's centre. The `inlined`
functions serve NumPy, for a table of trials, and compiled code, for one.
"""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.physics.box import Flight, ball_after, path_length
from ballgym.physics.compiling import Number, Record, inlined
from ballgym.physics.noise import HEADING, POSITION, draw, rotate

# With these, the papers' two holes, 100 and 200 px of 650, come out near -1 and 1.
_SIZE_SCALE = 12
_SIZE_OFFSET = 3
# Noise can take a percept outside the box.
_POSITION_LIMIT = 2.0
# The entries with which the observation "trajectory" ends.
_LAST_ENTRIES = ("last_x", "last_y", "heading_x", "heading_y", "wall_x", "size")


def feature_bounds(size_column: str, with_hole: bool = False) -> dict[str, tuple[float, float]]:
    """Return the names and the ranges of `feature_entries`, in order."""
    position = (-_POSITION_LIMIT, _POSITION_LIMIT)
    path = ["start_x", "start_y", "middle_x", "middle_y", "last_x", "last_y"]
    bounds = dict.fromkeys(path, position)
    bounds["heading_x"] = (-1, 1)
    bounds["heading_y"] = (-1, 1)
    bounds["wall_x"] = position
    bounds[size_column] = (-_SIZE_OFFSET, _SIZE_SCALE - _SIZE_OFFSET)
    if with_hole:
        bounds["hole_y"] = position
    return bounds


@inlined
def feature_entries(
    trials: Record, flight: Flight, size: Number, is_noisy: bool, noise: Number, keys: Number
) -> tuple[Number, ...]:
    """Return three points of the visible path, its last heading, the wall, the size and the hole.

    `size` is that of the hole or the paddle. A noisy percept is the visible path, turned about its
    last point and then shifted. Only that needs the noise table and the keys.
    """
    visible_px = trials.speed * trials.visible_s
    start_x, start_y, _, _, _ = ball_after(flight, 0.0)
    middle_x, middle_y, _, _, _ = ball_after(flight, 0.5 * visible_px)
    last_x, last_y, dx, dy, _ = ball_after(flight, visible_px)
    if is_noisy:
        turn = draw(noise, HEADING, keys, 2)
        shift_x = draw(noise, POSITION, keys, 0)
        shift_y = draw(noise, POSITION, keys, 1)
        to_start_x, to_start_y = rotate(start_x - last_x, start_y - last_y, turn)
        to_middle_x, to_middle_y = rotate(middle_x - last_x, middle_y - last_y, turn)
        start_x = to_start_x + last_x + shift_x
        start_y = to_start_y + last_y + shift_y
        middle_x = to_middle_x + last_x + shift_x
        middle_y = to_middle_y + last_y + shift_y
        last_x = last_x + shift_x
        last_y = last_y + shift_y
        dx, dy = rotate(dx, dy, turn)

    # The heading is given in the scaled box too, so that it points along the scaled path.
    radius = trials.radius  # This is the least x and the least y of the ball's centre.
    scaled_dx = dx / (flight.right - radius)
    scaled_dy = dy / (flight.bottom - radius)
    length = np.sqrt(scaled_dx * scaled_dx + scaled_dy * scaled_dy)
    return (
        _scaled(start_x, radius, flight.right),
        _scaled(start_y, radius, flight.bottom),
        _scaled(middle_x, radius, flight.right),
        _scaled(middle_y, radius, flight.bottom),
        _scaled(last_x, radius, flight.right),
        _scaled(last_y, radius, flight.bottom),
        scaled_dx / length,
        scaled_dy / length,
        _scaled(flight.plane, radius, flight.right),
        _SIZE_SCALE * size / trials.height - _SIZE_OFFSET,
        _scaled(trials.hole_y, radius, flight.bottom),
    )


@inlined
def _scaled(position: Number, low: Number, high: Number) -> Number:
    """Return a position on the scale on which `low` is -1 and `high` is 1."""
    scaled = 2 * (position - low) / (high - low) - 1
    return np.minimum(np.maximum(scaled, -_POSITION_LIMIT), _POSITION_LIMIT)


def read_difficulty(observations: Floats) -> tuple[Floats, Ints]:
    """Return the target's size as a share of the height, and the number of hidden bounces.

    Each observation ends with the entries of "trajectory". The bounces come from running the true
    physics in the observation's own units.
    """
    last_entries = np.moveaxis(observations[..., -len(_LAST_ENTRIES) :], -1, 0)
    x, y, dx, dy, plane, scaled_size = np.ascontiguousarray(last_entries, float)
    side = np.array(1.0)
    flight = Flight(x, y, dx, dy, plane, top=-side, bottom=side, right=side)
    bounces = ball_after(flight, path_length(flight)).bounces
    return (scaled_size + _SIZE_OFFSET) / _SIZE_SCALE, bounces
