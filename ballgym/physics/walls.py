"""A round ball among rectangles: where it next touches one, and its exact path.

Pixels, y down. A rectangle is left, top, right, bottom. A scene's rectangles start with its red
goal and its green goal, and the rest are walls. The box's four sides are walls too.
"""

from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.physics.compiling import compiled, inlined, larger, smaller
from ballgym.physics.samples import NO, UNDECIDED, YES

RED, GREEN, FIRST_WALL = 0, 1, 2
"""Rows of a scene's rectangles."""

LONGEST_PATH_S = 300.0
MAX_BOUNCES = 20_000
"""Where a true path is given up, as that of a ball jammed between two walls has to be."""

FAR = np.float32(1e30)
_ZERO, _ONE, _TWO, _TINY = np.array([0, 1, 2, 1e-12], dtype=np.float32)


@inlined
def to_side(x: Any, y: Any, dx: Any, dy: Any, radius: Any, width: Any, height: Any) -> Any:
    """How far the ball goes until it touches a side of the box, and that side's normal."""
    gap_x = x - radius if dx < _ZERO else width - radius - x
    gap_y = y - radius if dy < _ZERO else height - radius - y
    along_x = FAR if dx == _ZERO else larger(gap_x, _ZERO) / abs(dx)
    along_y = FAR if dy == _ZERO else larger(gap_y, _ZERO) / abs(dy)
    upright = along_x < along_y
    return smaller(along_x, along_y), -dx if upright else _ZERO, _ZERO if upright else -dy


@inlined
def to_rectangle(x: Any, y: Any, dx: Any, dy: Any, radius: Any, rectangle: Any) -> Any:
    """How far the ball goes until it touches a rectangle (FAR if never), and the normal there.

    Only an approaching ball touches, and one that rounding has put just inside touches at once.
    So a ball neither sticks to the wall that it is leaving nor slips into one.
    """
    left, top, right, bottom = rectangle
    left, top, right, bottom = left - x, top - y, right - x, bottom - y
    per_x, per_y = _ONE / (_TINY if dx == _ZERO else dx), _ONE / (_TINY if dy == _ZERO else dy)
    # Enter the rectangle grown by the radius on each side. That is a touch, except at a corner.
    x0, x1 = (left - radius) * per_x, (right + radius) * per_x
    y0, y1 = (top - radius) * per_y, (bottom + radius) * per_y
    enters = larger(larger(smaller(x0, x1), smaller(y0, y1)), _ZERO)
    leaves = smaller(larger(x0, x1), larger(y0, y1))
    at_x, at_y = enters * dx, enters * dy
    off_x = at_x - smaller(larger(at_x, left), right)
    off_y = at_y - smaller(larger(at_y, top), bottom)

    # At a corner, go on to the circle about it.
    closing = -(off_x * dx + off_y * dy)
    excess = larger(off_x * off_x + off_y * off_y - radius * radius, _ZERO)
    excess = _ZERO if off_x * off_y == _ZERO else excess
    square = closing * closing - excess
    further = closing - np.sqrt(abs(square))
    touches = (enters <= leaves) & (closing > _ZERO) & (square >= _ZERO)
    return enters + further if touches else FAR, off_x + further * dx, off_y + further * dy


@inlined
def reflect(dx: Any, dy: Any, normal_x: Any, normal_y: Any) -> tuple[Any, Any]:
    """A direction's mirror image in a surface. The normal may have any length."""
    push = _TWO * (dx * normal_x + dy * normal_y) / (normal_x * normal_x + normal_y * normal_y)
    return dx - push * normal_x, dy - push * normal_y


@inlined
def vote_of(row: Any) -> int:
    """The vote of a ball that has touched this row of the rectangles."""
    return YES if row == RED else NO if row == GREEN else UNDECIDED


@inlined
def gap(x: Any, y: Any, rectangle: Any) -> Any:
    """The distance from a point to a rectangle. It takes arrays too."""
    left, top, right, bottom = rectangle
    off_x = np.maximum(np.maximum(left - x, x - right), 0)
    off_y = np.maximum(np.maximum(top - y, y - bottom), 0)
    return np.sqrt(off_x * off_x + off_y * off_y)


@inlined
def edges(rectangles: Any, row: Any) -> tuple[Any, Any, Any, Any]:
    return rectangles[row, 0], rectangles[row, 1], rectangles[row, 2], rectangles[row, 3]


@compiled
def follow(ball: Any, box: Any, rectangles: Floats, limit: float, corners: Floats) -> Any:
    """Take a ball (x, y, dx, dy) in a box (radius, width, height) along its exact path.

    The path ends at a goal, or after `limit` px. Its corners fill as many rows as `corners` has.
    Returns the ball at the end, its vote, the length of the path and its bounces.
    """
    x, y, dx, dy = ball
    radius, width, height = box
    length, bounces = 0.0, 0
    while True:
        run, normal_x, normal_y = to_side(x, y, dx, dy, radius, width, height)
        touched = FIRST_WALL
        for row in range(len(rectangles)):
            contact = to_rectangle(x, y, dx, dy, radius, edges(rectangles, row))
            if contact[0] < run:
                (run, normal_x, normal_y), touched = contact, row
        stops = run >= limit - length or bounces == MAX_BOUNCES
        run = min(run, limit - length)
        x, y, length = x + run * dx, y + run * dy, length + run
        if bounces < len(corners):
            corners[bounces, 0], corners[bounces, 1] = x, y
        if stops or touched < FIRST_WALL:
            return (x, y, dx, dy), UNDECIDED if stops else vote_of(touched), length, bounces
        dx, dy = reflect(dx, dy, normal_x, normal_y)
        bounces += 1
