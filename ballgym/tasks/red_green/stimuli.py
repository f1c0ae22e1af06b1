"""Red/green stimuli, and their true paths."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import UNDECIDED, YES
from ballgym.physics.walls import (
    FIRST_WALL,
    GREEN,
    LONGEST_PATH_S,
    MAX_WALLS,
    RED,
    Ball,
    PathEnd,
    all_edges,
    follow,
    gap,
)
from ballgym.tasks.stimuli import (
    MAX_BOX_PX,
    MAX_SPEED,
    TEXT,
    Column,
    Columns,
    Fault,
    Faults,
    Stimuli,
    shape_fault,
)

# The defaults are those of the experiment of Smith et al. (2017).
RADIUS = 20.0
WIDTH = 1000.0
HEIGHT = 620.0
SPEED = 300.0
VISIBLE_S = 0.5

_ROUNDING_PX = 1e-6
_GOAL_LABELS = {RED: "the red goal", GREEN: "the green goal"}
# Simulations of such a ball only rattle until the horizon, and take long about it.
_JAMMED_BOUNCES_A_SECOND = 200


class RedGreenStimuli(Stimuli):
    """A ball, two goals and some walls. An `outcome` that is not blank overrules the true path."""

    schema: ClassVar[Mapping[str, Column]] = {
        "start_x": Column(0, MAX_BOX_PX),
        "start_y": Column(0, MAX_BOX_PX),
        "heading_deg": Column(-720, 720),
        "speed": Column(1, MAX_SPEED, SPEED),
        "visible_s": Column(0, 60, VISIBLE_S),
        "radius": Column(1, MAX_BOX_PX / 4, RADIUS),
        "width": Column(50, MAX_BOX_PX, WIDTH),
        "height": Column(50, MAX_BOX_PX, HEIGHT),
        "red": Column(shape="rectangle"),
        "green": Column(shape="rectangle"),
        "walls": Column(shape="wall", most=MAX_WALLS),
        **dict.fromkeys(["group", "scene", "motion", "kind", "outcome"], TEXT),
    }

    @cached_property
    def rectangles(self) -> Floats:
        """The red goal, the green goal and each wall, as (stimuli, rectangles, 4), then NaN."""
        walls = self.walls[:, : self.wall_counts.max(initial=0)]
        return np.concatenate([self.red, self.green, walls], axis=1)

    @cached_property
    def wall_counts(self) -> Ints:
        """How many walls each stimulus has."""
        return np.asarray(np.isfinite(self.walls[..., 0]).sum(axis=1))

    @property
    def moves(self) -> Bools:
        """Whether the ball is seen to move, so that its heading is known."""
        return self.visible_s > 0

    @cached_property
    def launch(self) -> Ball:
        """The true balls as they set off."""
        heading = np.radians(self.heading_deg)
        return Ball(self.start_x, self.start_y, np.cos(heading), np.sin(heading), self.radius)

    @property
    def frozen_ball(self) -> Ball:
        """The true balls as they freeze."""
        end = self.freeze
        return Ball(end.x, end.y, end.dx, end.dy, self.radius)

    @cached_property
    def freeze(self) -> PathEnd:
        """The ends of the true paths, as far as they are seen."""
        return self._follow(self.visible_s)

    @cached_property
    def arrival(self) -> PathEnd:
        """The ends of the whole true paths."""
        return self._follow(LONGEST_PATH_S)

    @property
    def ends_in_red(self) -> Bools:
        """Whether red is the right answer to each stimulus."""
        outcome = self._columns.get("outcome", "")
        return np.where(outcome == "", self.arrival.vote == YES, outcome == "red")

    @property
    def true_bounces(self) -> Ints:
        return np.asarray(self.arrival.bounces - self.freeze.bounces)

    @property
    def true_duration_s(self) -> Floats:
        return np.asarray((self.arrival.length - self.freeze.length) / self.speed)

    def covariates(self) -> Columns:
        more = {"true_duration_s": self.true_duration_s.round(3), "moving": self.moves.astype(int)}
        return super().covariates() | more

    def time_covariates(self) -> Columns:
        """Return whether each ball is still. People can think while one moves, so it is quicker."""
        return {"still": 1.0 - self.moves}

    def as_seen(self, balls: Ball) -> Ball:
        """Return these balls, with a direction of (0, 0) where the ball was never seen to move."""
        return balls._replace(dx=balls.dx * self.moves, dy=balls.dy * self.moves)

    def corners(self, row: int, seconds: float = LONGEST_PATH_S) -> Floats:
        """Return the corners of one true path, from the launch until this time or a goal."""
        corners = np.empty((self.arrival.bounces[row] + 1, 2))
        bounces = self.take([row])._follow(seconds, corners).bounces.item()
        start = [self.start_x[row], self.start_y[row]]
        return np.vstack([start, corners[: bounces + 1]])

    def _follow(self, seconds: Floats | float, corners: Floats | None = None) -> PathEnd:
        """Return where each true path is after this time. `corners` is as for `follow`."""
        if corners is None:
            corners = np.empty((0, 2))
        scenes = np.column_stack([*self.launch, self.width, self.height, self.speed * seconds])
        ends = np.empty((len(self), len(PathEnd._fields)))
        _follow_all(scenes, self.rectangles, self.wall_counts, corners, ends)
        end = PathEnd(*ends.T)
        return end._replace(vote=end.vote.astype(int), bounces=end.bounces.astype(int))

    def faults(self) -> Faults:
        yield from super().faults()
        x = self.start_x
        y = self.start_y
        is_outside = gap_to_box(x, y, self) < self.radius - _ROUNDING_PX
        row = is_outside.argmax()
        box = f"{self.width[row]:g} by {self.height[row]:g} box"
        yield (
            is_outside,
            f"the ball at ({x[row]:g}, {y[row]:g}) is outside the {box}; start it inside",
        )
        yield from self._rectangle_faults()
        yield (
            self._diagonal_bounces() > _JAMMED_BOUNCES_A_SECOND,
            f"the ball is jammed, and would bounce over {_JAMMED_BOUNCES_A_SECOND} times a second; "
            "give it more room between its walls",
        )
        yield (
            self.freeze.vote != UNDECIDED,
            "the ball reaches a goal while it is still seen to move; lower visible_s, or start it "
            "further away",
        )

    def _answer_faults(self) -> Faults:
        yield self._outcome_fault("red", "green")
        yield (
            (self.arrival.vote == UNDECIDED) & (self._columns.get("outcome", "") == ""),
            f"the ball reaches no goal in {LONGEST_PATH_S:g} s; change the scene, or say what is "
            "right as its outcome",
        )

    def _rectangle_faults(self) -> Faults:
        edges = all_edges(self.rectangles)
        is_present = np.arange(self.rectangles.shape[1]) < FIRST_WALL + self.wall_counts[:, None]
        is_ordered = (edges.left <= edges.right) & (edges.top <= edges.bottom)
        is_near = (abs(self.rectangles) <= 2 * MAX_BOX_PX).all(axis=2)
        yield self._rectangle_fault(
            is_present & ~(is_ordered & is_near),
            "{} is no rectangle; give its left, top, right and bottom in px, with y down",
        )

        goals = all_edges(self.rectangles[:, :FIRST_WALL])
        is_beyond = (goals.left >= self.width[:, None]) | (goals.top >= self.height[:, None])
        yield self._rectangle_fault(
            is_beyond | (goals.right <= 0) | (goals.bottom <= 0),
            "{} is outside the box, where no ball can touch it; move it inside",
        )

        gaps = gap(self.start_x[:, None], self.start_y[:, None], edges)
        yield self._rectangle_fault(
            gaps < self.radius[:, None] - _ROUNDING_PX,
            "the ball starts inside {}; start its centre a radius or more from it",
        )

        red = all_edges(self.red[:, 0])
        green = all_edges(self.green[:, 0])
        overlap_in_x = (red.left < green.right) & (green.left < red.right)
        overlap_in_y = (red.top < green.bottom) & (green.top < red.bottom)
        yield overlap_in_x & overlap_in_y, "the red and green goals overlap; move them apart"

    def _rectangle_fault(self, is_bad: Bools, message: str) -> Fault:
        def label(index: int) -> str:
            return _GOAL_LABELS.get(index, f"wall {index - FIRST_WALL + 1}")

        return shape_fault(self.rectangles, label, is_bad, message)

    def _diagonal_bounces(self) -> Floats:
        """Return a frozen ball's bounces in one second, as a mean over the four diagonals."""
        bounces = []
        for heading in (45, 135, 225, 315):
            turned = self.assign(start_x=self.freeze.x, start_y=self.freeze.y, heading_deg=heading)
            bounces.append(turned._follow(1.0).bounces)
        return np.asarray(np.mean(bounces, axis=0))


def gap_to_box(x: Floats, y: Floats, stimuli: RedGreenStimuli) -> Floats:
    """Return the distance from a point in each stimulus to the nearest side of its box."""
    return np.asarray(np.min([x, y, stimuli.width - x, stimuli.height - y], axis=0))


@compiled
def _follow_all(
    scenes: Floats, rectangles: Floats, wall_counts: Ints, corners: Floats, ends: Floats
) -> None:
    """Follow each scene's exact path, and write the fields of its `PathEnd` to a row of `ends`."""
    for row in range(len(scenes)):
        x, y, dx, dy, radius, width, height, limit = scenes[row]
        present = rectangles[row, : FIRST_WALL + wall_counts[row]]
        out = ends[row]
        out[0], out[1], out[2], out[3], out[4], out[5], out[6] = follow(
            Ball(x, y, dx, dy, radius), width, height, present, limit, corners
        )
