"""The exact path of a round ball among rectangles, from contact to contact.

A scene's rectangles start with its red goal and its green goal, and the rest are walls. The box's
four sides are walls too. Each contact is found by casting a ray, so no speed can skip a wall.
"""

from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats
from ballgym.physics.compiling import ONE, TINY, TWO, ZERO, Number, compiled, inlined
from ballgym.physics.samples import NO, UNDECIDED, YES

# The rows of a scene's rectangles.
RED, GREEN, FIRST_WALL = range(3)

MAX_WALLS = 256
LONGEST_PATH_S = 300.0
MAX_BOUNCES = 20_000
"""Where a true path is given up, as that of a ball jammed between two walls has to be."""

_NEVER = np.float32(1e30)


class Ball(NamedTuple):
    """A ball's centre, its unit direction and its radius."""

    x: Number
    y: Number
    dx: Number
    dy: Number
    radius: Number


class Edges(NamedTuple):
    """The four edges of a rectangle."""

    left: Number
    top: Number
    right: Number
    bottom: Number


class Hit(NamedTuple):
    """How far a ball goes until it touches a surface, and the normal there, of any length."""

    distance: Number
    normal_x: Number
    normal_y: Number


class PathEnd(NamedTuple):
    """Where an exact path ends, the vote of the goal there, and its length and bounces."""

    x: Number
    y: Number
    dx: Number
    dy: Number
    vote: Number
    length: Number
    bounces: Number


@inlined
def edges(rectangles: Floats, row: Number) -> Edges:
    """Return one row of an array of (rectangles, 4)."""
    return Edges(rectangles[row, 0], rectangles[row, 1], rectangles[row, 2], rectangles[row, 3])


def all_edges(rectangles: Floats) -> Edges:
    """Return an array of (..., 4) as four arrays of (...)."""
    return Edges(rectangles[..., 0], rectangles[..., 1], rectangles[..., 2], rectangles[..., 3])


@inlined
def gap(x: Number, y: Number, rectangle: Edges) -> Number:
    """Return the distance from a point to a rectangle, which is 0 inside. It takes arrays too."""
    gap_x = np.maximum(np.maximum(rectangle.left - x, x - rectangle.right), 0)
    gap_y = np.maximum(np.maximum(rectangle.top - y, y - rectangle.bottom), 0)
    return np.sqrt(gap_x * gap_x + gap_y * gap_y)


@inlined
def hit_box(ball: Ball, width: Number, height: Number) -> Hit:
    """Return where the ball first touches a side of the box."""
    x, y, dx, dy, radius = ball
    gap_x = x - radius if dx < ZERO else width - radius - x
    gap_y = y - radius if dy < ZERO else height - radius - y
    to_upright = _NEVER if dx == ZERO else max(gap_x, ZERO) / abs(dx)
    to_level = _NEVER if dy == ZERO else max(gap_y, ZERO) / abs(dy)
    is_upright = to_upright < to_level
    normal_x = -dx if is_upright else ZERO
    normal_y = ZERO if is_upright else -dy
    return Hit(min(to_upright, to_level), normal_x, normal_y)


@inlined
def hit_rectangle(ball: Ball, rectangle: Edges) -> Hit:
    """Return where the ball first touches a rectangle. The distance is vast if it never does.

    The ball touches when its centre meets the rectangle grown by the radius, with round corners.

    Only an approaching ball touches, and one that rounding has put just inside touches at once.
    So a ball neither sticks to the wall that it is leaving nor slips into one.
    """
    x, y, dx, dy, radius = ball
    # From here on, the origin is the ball's centre.
    left = rectangle.left - x
    top = rectangle.top - y
    right = rectangle.right - x
    bottom = rectangle.bottom - y

    # The slab method: where the ray enters and leaves the grown rectangle, with square corners.
    inverse_dx = ONE / (TINY if dx == ZERO else dx)
    inverse_dy = ONE / (TINY if dy == ZERO else dy)
    to_left = (left - radius) * inverse_dx
    to_right = (right + radius) * inverse_dx
    to_top = (top - radius) * inverse_dy
    to_bottom = (bottom + radius) * inverse_dy
    enters = max(min(to_left, to_right), min(to_top, to_bottom), ZERO)
    leaves = min(max(to_left, to_right), max(to_top, to_bottom))

    # The offset of that entry from the nearest point of the rectangle itself.
    entry_x = enters * dx
    entry_y = enters * dy
    offset_x = entry_x - min(max(entry_x, left), right)
    offset_y = entry_y - min(max(entry_y, top), bottom)

    # Beside an edge, one offset is 0, and the entry is the touch. Beside a corner, the ray goes on
    # to the circle about the corner: further² - 2 approach further + excess = 0.
    approach = -(offset_x * dx + offset_y * dy)
    excess = max(offset_x * offset_x + offset_y * offset_y - radius * radius, ZERO)
    excess = ZERO if offset_x * offset_y == ZERO else excess
    discriminant = approach * approach - excess
    further = approach - np.sqrt(abs(discriminant))

    touches = (enters <= leaves) & (approach > ZERO) & (discriminant >= ZERO)
    distance = enters + further if touches else _NEVER
    return Hit(distance, offset_x + further * dx, offset_y + further * dy)


@inlined
def reflect(dx: Number, dy: Number, normal_x: Number, normal_y: Number) -> tuple[Number, Number]:
    """Return a direction's mirror image in a surface. The normal may have any length."""
    push = TWO * (dx * normal_x + dy * normal_y) / (normal_x * normal_x + normal_y * normal_y)
    return dx - push * normal_x, dy - push * normal_y


@inlined
def vote_of(row: Number) -> int:
    """Return the vote of a ball that has touched this row of the rectangles."""
    if row == RED:
        return YES
    return NO if row == GREEN else UNDECIDED


@compiled
def follow(
    ball: Ball, width: float, height: float, rectangles: Floats, limit: float, corners: Floats
) -> PathEnd:
    """Take a ball along its exact path, until it touches a goal or has gone `limit` px.

    Each bounce, and then the end, is written to a row of `corners`, while that has rows left.
    """
    x, y, dx, dy, radius = ball
    length = 0.0
    bounces = 0
    while True:
        ball = Ball(x, y, dx, dy, radius)
        first_hit = hit_box(ball, width, height)
        touched_row = FIRST_WALL  # A side of the box counts as a wall.
        for row in range(len(rectangles)):
            hit = hit_rectangle(ball, edges(rectangles, row))
            if hit.distance < first_hit.distance:
                first_hit = hit
                touched_row = row

        gives_up = first_hit.distance >= limit - length or bounces == MAX_BOUNCES
        distance = min(first_hit.distance, limit - length)
        x += distance * dx
        y += distance * dy
        length += distance
        if bounces < len(corners):
            corners[bounces, 0] = x
            corners[bounces, 1] = y
        if gives_up or touched_row < FIRST_WALL:
            vote = UNDECIDED if gives_up else vote_of(touched_row)
            return PathEnd(x, y, dx, dy, vote, length, bounces)
        dx, dy = reflect(dx, dy, first_hit.normal_x, first_hit.normal_y)
        bounces += 1
