"""The exact path of a ball in an empty box.

The ball bounces off the top, the bottom and the right side. Its path ends when, moving left, it
touches the target plane. The method is unfolding: a bouncing path is a straight line through mirror
images of the box, so any point of it has a closed form.

These functions serve NumPy, with an array for each quantity, and compiled code, with a number.
"""

from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.physics.compiling import Number, Record, inlined, where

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
def flight_of(trial: Record) -> Flight:
    """Return the flight of a record or a table that has the columns of a box stimulus."""
    heading = np.radians(trial.heading_deg)
    return flight_along(trial, np.cos(heading), np.sin(heading))


@inlined
def flight_along(trial: Record, dx: Number, dy: Number) -> Flight:
    """Return the flight of a trial's ball in this direction, whatever its heading."""
    return Flight(
        x=trial.start_x,
        y=trial.start_y,
        dx=dx,
        dy=dy,
        plane=trial.wall_x + trial.radius,
        top=trial.radius,
        bottom=trial.height - trial.radius,
        right=trial.width - trial.radius,
    )


@inlined
def path_length(flight: Flight) -> Number:
    """Return the length of the whole path. It is negative if the ball leaves behind the plane."""
    to_right_and_back = where(flight.dx > 0, 2 * (flight.right - flight.x), 0.0)
    return (flight.x - flight.plane + to_right_and_back) / abs(flight.dx)


@inlined
def ball_after(flight: Flight, distance: Number) -> BallState:
    """Return the ball once it has gone `distance` px: a straight line, folded back into the box."""
    unfolded_x = flight.x + flight.dx * distance
    has_turned = unfolded_x > flight.right

    # The unfolded y counts from the top or bottom that the ball first moves away from.
    height = flight.bottom - flight.top
    steepness = abs(flight.dy)
    unfolded_y = _head_start(flight) + steepness * distance
    crossings: Number = np.int64(np.maximum(np.ceil(unfolded_y / height) - 1, 0))
    since_bounce = unfolded_y - crossings * height
    is_reversed = crossings & 1 == 1
    goes_down = (flight.dy >= 0) ^ is_reversed

    return BallState(
        x=where(has_turned, 2 * flight.right - unfolded_x, unfolded_x),
        y=where(goes_down, flight.top + since_bounce, flight.bottom - since_bounce),
        dx=where(has_turned, -flight.dx, flight.dx),
        dy=where(goes_down, steepness, -steepness),
        bounces=crossings + has_turned,
    )


@inlined
def _head_start(flight: Flight) -> Number:
    """Return how far the ball starts from the top or bottom that it is moving away from."""
    return where(flight.dy >= 0, flight.y - flight.top, flight.bottom - flight.y)


def turning_points(flight: Flight) -> Floats:
    """Return the distances along one flight's path of its start, each bounce, and its end."""
    length = path_length(flight)
    bounces = ball_after(flight, length).bounces.item()
    unfolded_ends = np.arange(1, bounces + 1) * (flight.bottom - flight.top)
    with np.errstate(divide="ignore", over="ignore"):  # A level ball never meets the top.
        to_ends = (unfolded_ends - _head_start(flight)) / abs(flight.dy)
        to_right = (flight.right - flight.x) / flight.dx
    turns = np.append(to_ends, to_right)
    on_the_path = turns[(turns > 0) & (turns < length)]
    return np.concatenate([[0], np.sort(on_the_path), length])
