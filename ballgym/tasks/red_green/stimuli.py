"""Red/green stimuli, their true paths, and fresh scenes in the style of Smith et al. (2017)."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.physics.compiling import compiled, inlined
from ballgym.physics.samples import UNDECIDED, YES
from ballgym.physics.streams import child, uniform, uniforms
from ballgym.physics.walls import (
    FIRST_WALL,
    GREEN,
    LONGEST_PATH_S,
    MAX_WALLS,
    RED,
    edges,
    follow,
    gap,
)
from ballgym.tasks.stimuli import (
    MAX_BOX_PX,
    MAX_SPEED,
    TEXT,
    Column,
    Columns,
    Faults,
    Stimuli,
    shape_fault,
)

RADIUS, WIDTH, HEIGHT, SPEED, VISIBLE_S = 20.0, 1000.0, 620.0, 300.0, 0.5
"""As in the experiment of Smith et al. (2017)."""
_ROUNDING_PX, _GOALS = 1e-6, {RED: "the red goal", GREEN: "the green goal"}
# Simulations of such a ball only rattle until the horizon, and take long about it.
_JAMMED_BOUNCES_A_SECOND = 200


class Paths(NamedTuple):
    """Where exact paths end: a row of x, y, dx and dy each, and the vote of the goal, if any."""

    balls: Floats
    vote: Ints
    length: Floats
    bounces: Ints


class RedGreenStimuli(Stimuli):
    """A ball, two goals and some walls. An `outcome` that is not blank overrules the true path."""

    schema: ClassVar[Mapping[str, Column]] = {
        **dict.fromkeys(["start_x", "start_y"], Column(0, MAX_BOX_PX)),
        "heading_deg": Column(-720, 720),
        "speed": Column(1, MAX_SPEED, SPEED),
        "visible_s": Column(0, 60, VISIBLE_S),
        "radius": Column(1, MAX_BOX_PX / 4, RADIUS),
        "width": Column(50, MAX_BOX_PX, WIDTH),
        "height": Column(50, MAX_BOX_PX, HEIGHT),
        **dict.fromkeys(["red", "green"], Column(shape="rectangle")),
        "walls": Column(shape="wall", most=MAX_WALLS),
        **dict.fromkeys(["group", "scene", "motion", "kind", "outcome"], TEXT),
    }

    @cached_property
    def rectangles(self) -> Floats:
        """For each stimulus, a row for the red goal, the green goal and each wall, and then NaN."""
        walls = self.walls[:, : self.wall_counts.max(initial=0)]
        return np.concatenate([self.red, self.green, walls], axis=1)

    @cached_property
    def wall_counts(self) -> Ints:
        return np.asarray(np.isfinite(self.walls[..., 0]).sum(axis=1))

    @property
    def moves(self) -> Bools:
        """Whether the ball is seen to move, so that its heading is known."""
        return self.visible_s > 0

    @cached_property
    def boxes(self) -> Floats:
        return np.column_stack([self.radius, self.width, self.height])

    @cached_property
    def launch(self) -> Floats:
        heading = np.radians(self.heading_deg)
        return np.column_stack([self.start_x, self.start_y, np.cos(heading), np.sin(heading)])

    @cached_property
    def freeze(self) -> Paths:
        """The true paths, as far as they are seen."""
        return self._follow(self.visible_s)

    @cached_property
    def arrival(self) -> Paths:
        """The whole of the true paths."""
        return self._follow(LONGEST_PATH_S)

    @property
    def ends_in_red(self) -> Bools:
        outcome = self._columns.get("outcome", "")
        return np.where(outcome == "", self.arrival.vote == YES, outcome == "red")

    @property
    def true_bounces(self) -> Ints:
        return self.arrival.bounces - self.freeze.bounces

    @property
    def true_duration_s(self) -> Floats:
        return np.asarray((self.arrival.length - self.freeze.length) / self.speed)

    def covariates(self) -> Columns:
        own = {"true_duration_s": self.true_duration_s.round(3), "moving": self.moves * 1}
        return super().covariates() | own

    def time_covariates(self) -> Columns:
        """People can think while a ball moves, before the clock starts. A still one is slower."""
        return {"still": 1.0 - self.moves}

    def as_seen(self, balls: Floats) -> Floats:
        """These balls, but with no direction where the ball was never seen to move."""
        return np.column_stack([balls[:, :2], balls[:, 2:] * self.moves[:, None]])

    def corners(self, row: int, seconds: float = LONGEST_PATH_S) -> Floats:
        """The corners of one true path, from the launch until this time or a goal."""
        one, points = self.take([row]), np.empty((self.arrival.bounces[row] + 1, 2))
        bounces = one._follow(seconds, points).bounces[0]
        return np.vstack([one.launch[0, :2], points[: bounces + 1]])

    def _follow(self, seconds: Floats | float, corners: Floats | None = None) -> Paths:
        ends, corners = np.empty((len(self), 7)), np.empty((0, 2)) if corners is None else corners
        scenes = self.launch, self.boxes, self.rectangles, self.wall_counts
        _follow_all(*scenes, self.speed * seconds, corners, ends)
        return Paths(ends[:, :4], ends[:, 4].astype(int), ends[:, 5], ends[:, 6].astype(int))

    def faults(self) -> Faults:
        yield from super().faults()
        x, y, radius = self.start_x, self.start_y, self.radius - _ROUNDING_PX
        row = (bad := np.min([x, y, self.width - x, self.height - y], axis=0) < radius).argmax()
        box = f"{self.width[row]:g} by {self.height[row]:g}"
        yield bad, f"the ball at ({x[row]:g}, {y[row]:g}) is outside the {box} box; start it inside"

        blame = partial(shape_fault, self.rectangles, lambda n: _GOALS.get(n, f"wall {n - GREEN}"))
        left, top, right, bottom = edges = self.rectangles.transpose(2, 0, 1)
        present = np.arange(left.shape[1]) < FIRST_WALL + self.wall_counts[:, None]
        sound = (left <= right) & (top <= bottom) & (np.abs(edges) <= 2 * MAX_BOX_PX).all(axis=0)
        yield blame(
            present & ~sound,
            "{} is no rectangle; give its left, top, right and bottom in px, with y down",
        )
        goals, far_sides = edges[..., :FIRST_WALL], self.boxes[:, 1:].T[..., None]
        yield blame(
            np.logical_or(*(goals[:2] >= far_sides) | (goals[2:] <= 0)),
            "{} is outside the box, where no ball can touch it; move it inside",
        )
        yield blame(
            gap(x[:, None], y[:, None], edges) < radius[:, None],
            "the ball starts inside {}; start its centre a radius or more from it",
        )
        overlap: Any = (goals[:2] < goals[2:, :, ::-1]).all(axis=(0, 2))
        yield overlap, "the red and green goals overlap; move them apart"

        # The bounces of a ball that leaves the freeze by a diagonal, as a mean over the four.
        x, y = self.freeze.balls[:, :2].T
        turned = (self.assign(start_x=x, start_y=y, heading_deg=h) for h in (45, 135, 225, 315))
        yield (
            np.mean([each._follow(1.0).bounces for each in turned], 0) > _JAMMED_BOUNCES_A_SECOND,
            f"the ball is jammed, and would bounce over {_JAMMED_BOUNCES_A_SECOND} times a second; "
            "give it more room between its walls",
        )
        yield (
            self.freeze.vote != UNDECIDED,
            "the ball reaches a goal while it is still seen to move; lower visible_s, or start it "
            "further away",
        )
        yield (
            (self.arrival.vote == UNDECIDED) & (self._columns.get("outcome", "") == ""),
            f"the ball reaches no goal in {LONGEST_PATH_S:g} s; change the scene, or say what is "
            "right as its outcome",
        )


@compiled
def _follow_all(
    balls: Floats,
    boxes: Floats,
    rectangles: Floats,
    counts: Ints,
    limits: Floats,
    corners: Floats,
    out: Floats,
) -> None:
    for row in range(len(balls)):
        x, y, dx, dy = balls[row]
        radius, width, height = boxes[row]
        scene, end = rectangles[row, : FIRST_WALL + counts[row]], out[row]
        ball, end[4], end[5], end[6] = follow(
            (x, y, dx, dy), (radius, width, height), scene, limits[row], corners
        )
        end[0], end[1], end[2], end[3] = ball


# Fresh scenes, like the paper's open ones.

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
    balls = np.empty((len(keys), 3))
    shapes = np.full((len(keys), FIRST_WALL + MOST_WALLS, 4), np.nan)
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
