"""An empty box, a ball, and its exact path.

Pixels, y down. The ball bounces off the top, bottom and right, and its path ends when, moving left,
it touches the target plane. Headings are degrees from +x towards +y.

The functions serve NumPy, with an array for each quantity, and compiled code, with a number.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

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
    """The flight in anything that has the fields of `BoxScenes`."""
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


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxScenes:
    """A batch of scenes. Each field has one entry a scene."""

    start_x: Floats
    start_y: Floats
    heading_deg: Floats
    wall_x: Floats
    width: Floats
    height: Floats
    radius: Floats
    speed: Floats
    visible_s: Floats

    def __len__(self) -> int:
        return len(self.start_x)

    def take(self, rows: Any) -> Self:
        """The scenes at `rows`: a slice, a mask or a list of positions."""
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @property
    def plane_x(self) -> Floats:
        """Where the ball's centre is when it touches the wall or the paddle."""
        return self.flight.plane

    @property
    def right_x(self) -> Floats:
        """Where the ball's centre turns on the right."""
        return self.flight.right

    @property
    def bottom_y(self) -> Floats:
        """Where the ball's centre turns at the bottom. At the top that is `radius`."""
        return self.flight.bottom

    @property
    def visible_px(self) -> Floats:
        return self.speed * self.visible_s

    @cached_property
    def flight(self) -> Flight:
        return flight_of(self)

    @cached_property
    def path_px(self) -> Floats:
        length: Floats = path_length(self.flight)
        return length

    def turning_points(self, scene: int) -> Floats:
        """The distances along one scene's path of its start, each bounce, and its end."""
        one = self.take([scene])
        flight, length = one.flight, one.path_px
        ends = np.arange(1, one.arrival.bounces.item() + 1) * (flight.bottom - flight.top)
        with np.errstate(divide="ignore"):
            turns = np.append(
                (ends - _head_start(flight)) / abs(flight.dy), (flight.right - flight.x) / flight.dx
            )
        return np.concatenate([[0], np.sort(turns[(turns > 0) & (turns < length)]), length])

    def after(self, distance: Floats | float) -> BallState:
        return ball_after(self.flight, distance)

    @cached_property
    def occlusion(self) -> BallState:
        """The ball at the moment it is hidden."""
        return self.after(self.visible_px)

    @cached_property
    def arrival(self) -> BallState:
        """The ball at the moment it touches the plane."""
        return self.after(self.path_px)

    @property
    def true_y(self) -> Floats:
        return self.arrival.y

    @property
    def true_bounces(self) -> Ints:
        """The bounces made while hidden."""
        return self.arrival.bounces - self.occlusion.bounces

    @property
    def trajectory_columns(self) -> Floats:
        """One row a scene. Scenes with equal rows show the same ball on the same path."""
        return np.column_stack([getattr(self, field.name) for field in fields(BoxScenes)])
