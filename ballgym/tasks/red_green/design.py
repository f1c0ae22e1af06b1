"""Fresh scenes in the style of the open ones of Smith et al. (2017)."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.compiling import compiled, inlined
from ballgym.physics.samples import UNDECIDED
from ballgym.physics.streams import child, uniform, uniforms
from ballgym.physics.walls import FIRST_WALL, GREEN, RED, edges, follow, gap
from ballgym.tasks.red_green.stimuli import HEIGHT, RADIUS, SPEED, VISIBLE_S, WIDTH, RedGreenStimuli

MOST_WALLS = 4

_BOX = RADIUS, WIDTH, HEIGHT
_SIDES_PX = (50, 300)
_FORWARD_S, _REVERSE_S = (3, 15), (1, 30)
_TRIES_A_LAYOUT, _BALLS_A_LAYOUT, _HEADINGS_A_DEGREE = 32, 8, 100
# Of every 15 trials that people did.
_MOTIONS = np.array(["forward"] * 9 + ["reverse"] + ["still"] * 5)


def open_scenes(keys: Keys) -> RedGreenStimuli:
    """Two goals and one to four walls, apart from each other, and a ball that takes 3 to 15 s.

    A reverse trial launches that ball the other way, and a still one hides its heading. A coin
    says which goal is red.
    """
    motion, walls, coin = uniforms(keys, 3)
    motions = _MOTIONS[(motion * len(_MOTIONS)).astype(int)]
    balls, shapes = (
        np.empty((len(keys), 3)),
        np.full((len(keys), FIRST_WALL + MOST_WALLS, 4), np.nan),
    )
    wall_counts = 1 + (walls * MOST_WALLS).astype(int)
    _draw(child(keys, np.array([3])), wall_counts, motions == "reverse", balls, shapes)
    shapes[coin < 0.5, :FIRST_WALL] = shapes[coin < 0.5][:, [GREEN, RED]]
    names = "start_x", "start_y", "heading_deg", "red", "green", "walls"
    columns = dict(zip(names, [*balls.T, *np.split(shapes, [GREEN, FIRST_WALL], 1)], strict=True))
    return RedGreenStimuli(
        columns | {"motion": motions, "visible_s": VISIBLE_S * (motions != "still")}
    )


@compiled
def _draw(keys: Keys, wall_counts: Ints, reverse: Any, balls: Floats, rectangles: Floats) -> None:
    """Give each key the first of its candidate scenes that fits."""
    no_corners = np.empty((0, 2))
    for row in range(len(keys)):
        scene, bits = rectangles[row, : FIRST_WALL + wall_counts[row]], keys[row]
        tries = 0
        while True:
            bits = child(bits, 0)
            if tries % _BALLS_A_LAYOUT == 0 and not _lay_out(scene, child(bits, 4)):
                continue
            tries += 1
            x, y = _between(bits, 1, 0, WIDTH), _between(bits, 2, 0, HEIGHT)
            forward = _between(bits, 3, 1, 360 * _HEADINGS_A_DEGREE) / _HEADINGS_A_DEGREE
            heading = forward + 180 * reverse[row]
            if (
                _is_clear(x, y, scene)
                and _takes(_FORWARD_S, x, y, forward, scene, no_corners)
                and (not reverse[row] or _takes(_REVERSE_S, x, y, heading, scene, no_corners))
            ):
                balls[row, 0], balls[row, 1], balls[row, 2] = x, y, heading
                break


@inlined
def _takes(seconds: Any, x: float, y: float, degrees: float, scene: Floats, corners: Any) -> bool:
    """Whether this ball reaches a goal within a span of time."""
    ball = x, y, np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    _, vote, length, _ = follow(ball, _BOX, scene, seconds[1] * SPEED, corners)
    return bool(vote != UNDECIDED and length >= seconds[0] * SPEED)


@inlined
def _lay_out(scene: Floats, key: Any) -> bool:
    """Fill a scene with rectangles that do not overlap, or give up."""
    placed = 0
    for attempt in range(_TRIES_A_LAYOUT):
        bits = child(key, attempt)
        width, height = _between(bits, 0, *_SIDES_PX), _between(bits, 1, *_SIDES_PX)
        x, y = _between(bits, 2, 0, WIDTH - width), _between(bits, 3, 0, HEIGHT - height)
        apart = True
        for row in range(placed):
            left, top, right, bottom = edges(scene, row)
            apart &= (x >= right) | (x + width <= left) | (y >= bottom) | (y + height <= top)
        scene[placed, 0], scene[placed, 1] = x, y
        scene[placed, 2], scene[placed, 3] = x + width, y + height
        placed += apart
        if placed == len(scene):
            return True
    return False


@inlined
def _is_clear(x: float, y: float, scene: Floats) -> bool:
    nearest = min(x, y, WIDTH - x, HEIGHT - y)
    for row in range(len(scene)):
        nearest = min(nearest, gap(x, y, edges(scene, row)))
    return nearest > RADIUS


@inlined
def _between(key: Any, index: int, low: float, high: float) -> float:
    """A whole number from `low` to `high`, from a child of the key."""
    return float(low + np.floor(uniform(child(key, index)) * (high - low + 1)))
