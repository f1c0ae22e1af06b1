"""An empty box, a ball, and its exact path.

Pixels, y down. The ball bounces off the top, bottom and right, and its path ends when, moving left,
it touches the target plane. Headings are degrees from +x towards +y.

The functions serve NumPy, with an array for each quantity, and compiled code, with a number.
"""

from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.physics.compiling import inlined, where

TIME_LIMIT_S = 10.0


class BallState(NamedTuple):
    """A position, a unit direction, and the bounces made since the launch."""

    x: Floats
    y: Floats
    dx: Floats
    dy: Floats
    bounces: Ints


class Flight(NamedTuple):
    """A ball's start and unit direction, and where its centre meets the plane and each side."""

    x: Floats
    y: Floats
    dx: Floats
    dy: Floats
    plane: Floats
    top: Floats
    bottom: Floats
    right: Floats


@inlined
def flight_of(scene: Any) -> Flight:
    """The flight in anything that has the columns of a box stimulus."""
    heading = np.radians(scene.heading_deg)
    return flight_along(scene, np.cos(heading), np.sin(heading))


@inlined
def flight_along(scene: Any, dx: Any, dy: Any) -> Flight:
    ball, radius = (scene.start_x, scene.start_y, dx, dy), scene.radius
    return Flight(*ball, scene.wall_x + radius, radius, scene.height - radius, scene.width - radius)


@inlined
def path_length(flight: Flight) -> Any:
    """The length of the whole path. It is negative for a ball that leaves behind the plane."""
    detour = where(flight.dx > 0, 2 * (flight.right - flight.x), 0.0)
    return (flight.x - flight.plane + detour) / abs(flight.dx)


@inlined
def ball_after(flight: Flight, distance: Any) -> BallState:
    """The ball once it has gone `distance` px: a straight line, folded back into the box."""
    unfolded_x = flight.x + flight.dx * distance
    turned = unfolded_x > flight.right

    span, steepness = flight.bottom - flight.top, abs(flight.dy)
    unfolded_y = _head_start(flight) + steepness * distance
    crossings: Any = np.int64(np.maximum(np.ceil(unfolded_y / span) - 1, 0))
    along = unfolded_y - crossings * span
    downwards = (flight.dy >= 0) ^ (crossings & 1 == 1)

    return BallState(
        x=where(turned, 2 * flight.right - unfolded_x, unfolded_x),
        y=where(downwards, flight.top + along, flight.bottom - along),
        dx=where(turned, -flight.dx, flight.dx),
        dy=where(downwards, steepness, -steepness),
        bounces=crossings + turned,
    )


@inlined
def _head_start(flight: Flight) -> Any:
    """How far the ball starts from the top or bottom that it is moving away from."""
    return where(flight.dy >= 0, flight.y - flight.top, flight.bottom - flight.y)


def turning_points(flight: Flight) -> Floats:
    """The distances along one flight's path of its start, each bounce, and its end."""
    length = path_length(flight)
    ends = np.arange(1, ball_after(flight, length).bounces.item() + 1) * (
        flight.bottom - flight.top
    )
    with np.errstate(divide="ignore", over="ignore"):
        turns = np.append(
            (ends - _head_start(flight)) / abs(flight.dy), (flight.right - flight.x) / flight.dx
        )
    return np.concatenate([[0], np.sort(turns[(turns > 0) & (turns < length)]), length])
