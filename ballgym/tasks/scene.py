"""What one stimulus looks like, as plain data that pygame and a web page both draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats

Colour = tuple[int, int, int]
Point = tuple[float, float]

# Okabe and Ito's blue and vermilion, which stay apart under colour blindness.
BLUE, VERMILION = (0, 114, 178), (213, 94, 0)


class Choice(NamedTuple):
    """One of a task's two answers."""

    name: str
    colour: Colour


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    colour: Colour = (0, 0, 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """A ball on its true path among rectangles, in pixels with y down.

    Attributes:
        path: The corners of the true path, a row of x and y each. It may run on past `arrival_px`.
        speed: Pixels a second.
        visible_px: How far along the path the ball is seen.
        arrival_px: How far along it the outcome is plain. By default that is at its end.
        occluder: What hides the ball after `visible_px`. With none, the ball freezes in view.
            It lies under the other rectangles.
        plane_x: Where a sample that has an `end_y` is marked.
        paddle: The paddle, centred on y = 0, if the answer is its place.
    """

    width: float
    height: float
    path: Floats
    radius: float = 10
    speed: float = 400
    visible_px: float = 0
    arrival_px: float | None = None
    rectangles: tuple[Rectangle, ...] = ()
    occluder: Rectangle | None = None
    plane_x: float | None = None
    paddle: Rectangle | None = None

    @cached_property
    def length_px(self) -> float:
        return float(lengths_along(self.path)[-1])


def lengths_along(corners: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())


def part_of(corners: Floats, start: float, end: float) -> list[Point]:
    """The corners of a path between two distances along it."""
    along = lengths_along(corners)
    stops = [start, *along[(along > start) & (along < end)], end]
    x, y = (np.interp(stops, along, axis).tolist() for axis in np.transpose(corners))
    return list(zip(x, y, strict=True))
