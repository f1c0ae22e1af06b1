"""Fresh red/green scenes, in the style of the open scenes of Smith et al. (2017)."""

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.physics.compiling import Number, compiled, inlined
from ballgym.physics.samples import UNDECIDED
from ballgym.physics.streams import child, uniform, uniforms
from ballgym.physics.walls import FIRST_WALL, GREEN, RED, Ball, edges, follow, gap
from ballgym.tasks.red_green.stimuli import HEIGHT, RADIUS, SPEED, VISIBLE_S, WIDTH, RedGreenStimuli

_MOST_WALLS = 4
_SHORTEST_SIDE_PX = 50
_LONGEST_SIDE_PX = 300
# The least and the most time that a ball may take to reach a goal.
_FORWARD_S = (3, 15)
_REVERSE_S = (1, 30)
_RECTANGLES_TRIED_PER_LAYOUT = 32
_BALLS_TRIED_PER_LAYOUT = 8
_HEADINGS_PER_DEGREE = 100
# Of every 15 trials that people did.
_MOTIONS = np.array(["forward"] * 9 + ["reverse"] + ["still"] * 5)


def open_scenes(keys: Keys) -> RedGreenStimuli:
    """Return a scene for each key: two goals, one to four walls, and a ball that takes 3 to 15 s.

    A reverse trial launches that ball the other way, and a still one hides its heading. A coin
    says which goal is red.
    """
    motion_draw, wall_draw, coin = uniforms(keys, 3)
    motions = _MOTIONS[(motion_draw * len(_MOTIONS)).astype(int)]
    wall_counts = 1 + (wall_draw * _MOST_WALLS).astype(int)
    scene_keys = child(keys, np.array([3]))

    balls = np.empty((len(keys), 3))
    rectangles = np.full((len(keys), FIRST_WALL + _MOST_WALLS, 4), np.nan)
    _draw_scenes(scene_keys, wall_counts, motions == "reverse", balls, rectangles)

    start_x, start_y, heading_deg = balls.T
    swaps_goals = (coin < 0.5)[:, None, None]
    return RedGreenStimuli(
        {
            "start_x": start_x,
            "start_y": start_y,
            "heading_deg": heading_deg,
            "red": np.where(swaps_goals, rectangles[:, [GREEN]], rectangles[:, [RED]]),
            "green": np.where(swaps_goals, rectangles[:, [RED]], rectangles[:, [GREEN]]),
            "walls": rectangles[:, FIRST_WALL:],
            "motion": motions,
            "visible_s": np.where(motions == "still", 0, VISIBLE_S),
        }
    )


@compiled
def _draw_scenes(
    keys: Keys, wall_counts: Ints, is_reversed: Bools, balls: Floats, rectangles: Floats
) -> None:
    """Write each key's rectangles, and its ball's x, y and heading, by rejection sampling."""
    no_corners = np.empty((0, 2))
    for row in range(len(keys)):
        layout = rectangles[row, : FIRST_WALL + wall_counts[row]]
        bits = keys[row]
        balls_tried = 0
        while True:
            bits = child(bits, 0)
            needs_layout = balls_tried % _BALLS_TRIED_PER_LAYOUT == 0
            if needs_layout and not _lay_out(layout, child(bits, 4)):
                continue
            balls_tried += 1
            x = _whole_number(bits, 1, 0, WIDTH)
            y = _whole_number(bits, 2, 0, HEIGHT)
            heading = _whole_number(bits, 3, 1, 360 * _HEADINGS_PER_DEGREE) / _HEADINGS_PER_DEGREE
            if not _is_clear(x, y, layout):
                continue
            if not _arrives_within(_FORWARD_S, x, y, heading, layout, no_corners):
                continue
            if is_reversed[row]:
                heading += 180
                if not _arrives_within(_REVERSE_S, x, y, heading, layout, no_corners):
                    continue
            balls[row, 0] = x
            balls[row, 1] = y
            balls[row, 2] = heading
            break


@inlined
def _arrives_within(
    span_s: tuple[int, int], x: float, y: float, heading_deg: float, layout: Floats, corners: Floats
) -> bool:
    """Return whether this ball reaches a goal, and takes a time within this span to do so."""
    least_s, most_s = span_s
    heading = np.radians(heading_deg)
    ball = Ball(x, y, np.cos(heading), np.sin(heading), RADIUS)
    end = follow(ball, WIDTH, HEIGHT, layout, most_s * SPEED, corners)
    return bool(end.vote != UNDECIDED and end.length >= least_s * SPEED)


@inlined
def _lay_out(layout: Floats, key: Number) -> bool:
    """Try to fill each row of `layout` with a rectangle that overlaps none, and return success."""
    placed = 0
    for attempt in range(_RECTANGLES_TRIED_PER_LAYOUT):
        bits = child(key, attempt)
        width = _whole_number(bits, 0, _SHORTEST_SIDE_PX, _LONGEST_SIDE_PX)
        height = _whole_number(bits, 1, _SHORTEST_SIDE_PX, _LONGEST_SIDE_PX)
        left = _whole_number(bits, 2, 0, WIDTH - width)
        top = _whole_number(bits, 3, 0, HEIGHT - height)
        right = left + width
        bottom = top + height
        is_apart = True
        for row in range(placed):
            other = edges(layout, row)
            is_beside = (left >= other.right) | (right <= other.left)
            is_apart &= is_beside | (top >= other.bottom) | (bottom <= other.top)
        # A rectangle that overlaps is not counted, so the next one takes its row.
        layout[placed, 0] = left
        layout[placed, 1] = top
        layout[placed, 2] = right
        layout[placed, 3] = bottom
        placed += is_apart
        if placed == len(layout):
            return True
    return False


@inlined
def _is_clear(x: float, y: float, layout: Floats) -> bool:
    """Return whether a ball here touches neither the box nor a rectangle."""
    nearest = min(x, y, WIDTH - x, HEIGHT - y)
    for row in range(len(layout)):
        nearest = min(nearest, gap(x, y, edges(layout, row)))
    return nearest > RADIUS


@inlined
def _whole_number(key: Number, index: int, low: float, high: float) -> float:
    """Return a whole number from `low` to `high`, from a child of the key."""
    return float(low + np.floor(uniform(child(key, index)) * (high - low + 1)))
