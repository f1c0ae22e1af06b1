"""What one stimulus looks like, as plain data that pygame and a web page both draw."""

from dataclasses import dataclass
from typing import NamedTuple

from ballgym.arrays import Floats

Colour = tuple[int, int, int]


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
