"""An empty box, a ball, and its exact path.

Pixels, y down. The ball bounces off the top, bottom and right, and its path ends when, moving left,
it touches the target plane. Headings are degrees from +x towards +y.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ballgym.arrays import Floats, Ints

TIME_LIMIT_S = 10.0


class BallState(NamedTuple):
    """A position, a unit direction, and the bounces made since the launch."""

    x: Floats
    y: Floats
    dx: Floats
    dy: Floats
    bounces: Ints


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
        return self.wall_x + self.radius

    @property
    def right_x(self) -> Floats:
        """Where the ball's centre turns on the right."""
        return self.width - self.radius

    @property
    def bottom_y(self) -> Floats:
        """Where the ball's centre turns at the bottom. At the top that is `radius`."""
        return self.height - self.radius

    @property
    def visible_px(self) -> Floats:
        return self.speed * self.visible_s

    @cached_property
    def _direction(self) -> tuple[Floats, Floats]:
        heading = np.radians(self.heading_deg)
        return np.cos(heading), np.sin(heading)

    @cached_property
    def path_px(self) -> Floats:
        """The length of the whole path. It is negative for a ball that leaves behind the plane."""
        dx, _ = self._direction
        detour = np.where(dx > 0, 2 * (self.right_x - self.start_x), 0)
        length: Floats = (self.start_x - self.plane_x + detour) / np.abs(dx)
        return length

    @property
    def _head_start(self) -> Floats:
        """How far the ball starts from the top or bottom that it is moving away from."""
        downwards = self._direction[1] >= 0
        return np.where(downwards, self.start_y - self.radius, self.bottom_y - self.start_y)

    def turning_points(self, scene: int) -> Floats:
        """The distances along one scene's path of its start, each bounce, and its end."""
        one = self.take([scene])
        (dx, dy), length = one._direction, one.path_px
        ends = np.arange(1, one.arrival.bounces.item() + 1) * (one.bottom_y - one.radius)
        with np.errstate(divide="ignore"):
            turns = np.append(
                (ends - one._head_start) / np.abs(dy), (one.right_x - one.start_x) / dx
            )
        return np.concatenate([[0], np.sort(turns[(turns > 0) & (turns < length)]), length])

    def after(self, distance: Floats | float) -> BallState:
        """The ball once it has gone `distance` px: a straight line, folded back into the box."""
        dx, dy = self._direction
        unfolded_x = self.start_x + dx * distance
        turned = unfolded_x > self.right_x

        span = self.bottom_y - self.radius
        unfolded_y = self._head_start + np.abs(dy) * distance
        crossings = np.maximum(np.ceil(unfolded_y / span) - 1, 0).astype(np.int64)
        along = unfolded_y - crossings * span
        downwards = (dy >= 0) ^ (crossings & 1 == 1)

        return BallState(
            x=np.where(turned, 2 * self.right_x - unfolded_x, unfolded_x),
            y=np.where(downwards, self.radius + along, self.bottom_y - along),
            dx=np.where(turned, -dx, dx),
            dy=np.where(downwards, np.abs(dy), -np.abs(dy)),
            bounces=crossings + turned,
        )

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
