"""The scene as the papers showed it: box, wall or paddle, ball, trace and occluder."""

from functools import lru_cache

import numpy as np

from ballgym.arrays import Floats
from ballgym.render.canvas import BALL, BLACK, FAINT, OCCLUDER, WHITE, Canvas, Colour, Point, blend
from ballgym.render.timeline import FOLLOW_THROUGH_PX
from ballgym.tasks.box.trial_set import TrialSet

_WALL_PX = 12
_TRACE_PIECES = 12


class Scene:
    """One trial, fitted into a space on a canvas. `canvas` is in the trial's own pixels."""

    def __init__(self, canvas: Canvas, space: Point, trial: TrialSet, task: str) -> None:
        self.trial, self.task = trial, task
        self.width, self.height = trial.width.item(), trial.height.item()
        scale = min(space[0] / self.width, space[1] / self.height)
        corner = (space[0] - scale * self.width) / 2, (space[1] - scale * self.height) / 2
        self.canvas = canvas.within(corner, scale)

    def draw_floor(self, *, occluded: bool) -> None:
        corner = self.width, self.height
        self.canvas.box(WHITE, (0, 0), corner)
        if occluded:
            self.canvas.box(OCCLUDER, (self.trial.wall_x.item(), 0), corner)
        self.canvas.box(BLACK, (0, 0), corner, outline=2)

    def draw_target(self, paddle_y: float | None = None) -> None:
        """The wall with its hole, or the paddle, if it has a place, on its track."""
        face = self.trial.wall_x.item()
        if self.task == "hole":
            top, bottom = (edge.item() for edge in self.trial.hole_edges())
            self.canvas.box(BLACK, (face - _WALL_PX, 0), (face, top))
            self.canvas.box(BLACK, (face - _WALL_PX, bottom), (face, self.height))
            return
        self.canvas.line(FAINT, [(face, 1), (face, self.height - 2)])
        if paddle_y is not None:
            half = self.trial.paddle_size.item() / 2
            top, bottom = max(paddle_y - half, 0), min(paddle_y + half, self.height)
            self.canvas.box(BLACK, (face - _WALL_PX, top), (face, bottom))

    def draw_trace(self, travelled: float) -> None:
        """The visible part of the path so far, fading towards its start."""
        corners = true_corners(self.trial, self.task)
        seen = min(travelled, self.trial.visible_px.item())
        for piece in range(_TRACE_PIECES):
            start, end = seen * piece / _TRACE_PIECES, seen * (piece + 1) / _TRACE_PIECES
            colour = blend((190, 190, 190), (95, 95, 95), piece / (_TRACE_PIECES - 1))
            self.canvas.line(colour, part_of(corners, start, end), 4.5)

    def draw_hidden_path(self, travelled: float, colour: Colour) -> None:
        self.canvas.line(
            colour,
            part_of(true_corners(self.trial, self.task), self.trial.visible_px.item(), travelled),
            4,
        )

    def draw_ball(self, travelled: float, *, hollow: bool = False) -> None:
        (centre, *_), radius = (
            part_of(true_corners(self.trial, self.task), travelled, travelled),
            self.trial.radius.item(),
        )
        self.canvas.disc(FAINT if hollow else BALL, centre, radius, outline=int(hollow))


@lru_cache(maxsize=8)
def true_corners(trial: TrialSet, task: str) -> Floats:
    """The true path's start, bounces and end, and then its way through the hole or off the wall."""
    ball = trial.after(trial.turning_points(0))
    corners = np.column_stack([ball.x, ball.y])
    if task != "hole":
        return corners
    onwards = np.array([ball.dx[-1] * (1 if trial.goes_in.item() else -1), ball.dy[-1]])
    limits = np.append(trial.right_x, trial.bottom_y)
    last = np.clip(corners[-1] + FOLLOW_THROUGH_PX * onwards, trial.radius, limits)
    return np.vstack([corners, last])


def lengths_along(corners: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())


def part_of(corners: Floats, start: float, end: float) -> list[Point]:
    """The corners of a path between two distances along it."""
    along = lengths_along(corners)
    stops = [start, *along[(along > start) & (along < end)], end]
    x, y = (np.interp(stops, along, axis).tolist() for axis in corners.T)
    return list(zip(x, y, strict=True))
