"""The stimuli of the hole and catch tasks: their true paths, and what an agent sees of them."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.errors import InputError, check_choice
from ballgym.physics.box import TIME_LIMIT_S, BallState, Flight, ball_after, flight_of, path_length
from ballgym.physics.compiling import inlined
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import HEADING, POSITION, child, quantile, rotate
from ballgym.tasks.base import Bounds
from ballgym.tasks.stimuli import (
    MAX_BOX_PX,
    MAX_SPEED,
    PLACE,
    TEXT,
    Column,
    Columns,
    Faults,
    Stimuli,
)

REQUIRED_COLUMNS = ("start_x", "start_y", "heading_deg", "wall_x")
HOLE_COLUMNS = ("hole_y", "hole_size")
NUMBERS = {
    "start_x": PLACE,
    "start_y": PLACE,
    "heading_deg": Column(-720, 720),
    "wall_x": PLACE,
    **dict.fromkeys(HOLE_COLUMNS, PLACE._replace(default=math.nan)),
    "width": Column(50, MAX_BOX_PX, 900),
    "height": Column(50, MAX_BOX_PX, 650),
    "radius": Column(0, MAX_BOX_PX, 10),
    "speed": Column(1, MAX_SPEED, 400),
    "visible_s": Column(0, TIME_LIMIT_S, 0.775),
    "paddle_size": Column(1, MAX_BOX_PX, 100),
    "catch_radius": Column(0, MAX_BOX_PX, 10),
}
_TRAJECTORY = (*REQUIRED_COLUMNS, "width", "height", "radius", "speed", "visible_s")
_GAP_PX, _WIDEST_TYPE_PX, _FEWEST_STIMULI_A_CELL = 8, 16, 4


@inlined
def hole_edges(trials: Any, tolerance: float) -> tuple[Floats, Floats]:
    """The top and bottom of each hole, moved outwards by `tolerance` px."""
    reach = trials.hole_size / 2 + tolerance
    return trials.hole_y - reach, trials.hole_y + reach


@inlined
def catch_edges(trials: Any, true_y: Floats) -> tuple[Floats, Floats]:
    """The highest and lowest places at which the paddle's centre catches the ball."""
    reach = trials.paddle_size / 2 + trials.catch_radius
    return true_y - reach, true_y + reach


class TrialSet(Stimuli):
    """The stimuli of the hole and catch tasks. Without holes, those two columns are NaN."""

    schema: ClassVar[Mapping[str, Column]] = {"group": TEXT, **NUMBERS}

    def __init__(self, columns: Mapping[str, Any]) -> None:
        super().__init__({"catch_radius": columns.get("radius", 10), **columns})

    @classmethod
    def from_columns(cls, stimulus: ArrayLike | None = None, **columns: ArrayLike) -> "TrialSet":
        """Build trials from a stimulus file's columns. One number stands for a whole column."""
        for name in columns:
            check_choice("a stimulus column", name, cls.schema)
        if missing := [name for name in REQUIRED_COLUMNS if name not in columns]:
            raise InputError(f"The trials lack {', '.join(missing)}; give each of these columns.")
        columns |= {} if stimulus is None else {"stimulus": stimulus}
        try:
            arrays = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
            return cls(dict(zip(columns, arrays, strict=True)))
        except ValueError as error:
            raise InputError(f"Give the columns as numbers, of one length: {error}") from None

    @cached_property
    def flight(self) -> Flight:
        return flight_of(self)

    @property
    def visible_px(self) -> Floats:
        return np.asarray(self.speed * self.visible_s)

    @cached_property
    def path_px(self) -> Floats:
        return np.asarray(path_length(self.flight))

    @cached_property
    def arrival(self) -> BallState:
        """The ball at the moment it touches the plane."""
        return ball_after(self.flight, self.path_px)

    @property
    def true_y(self) -> Floats:
        return self.arrival.y

    @property
    def true_bounces(self) -> Ints:
        return self.arrival.bounces - ball_after(self.flight, self.visible_px).bounces

    @property
    def true_duration_s(self) -> Floats:
        return np.asarray((self.path_px - self.visible_px) / self.speed)

    @property
    def goes_in(self) -> Bools:
        return self.votes_from(self.true_y)

    def votes_from(self, end_y: Floats) -> Bools:
        return np.transpose(lands_between(end_y.T, *hole_edges(self, 0)))

    @property
    def trajectory_columns(self) -> Floats:
        """One row a trial. Trials with equal rows show the same ball on the same path."""
        return np.column_stack([self._columns[name] for name in _TRAJECTORY])

    @cached_property
    def trajectory(self) -> Ints:
        """A number for each trial, shared by the trials that differ only in hole or paddle."""
        return np.unique(self.trajectory_columns, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def group_index(self) -> Ints:
        return super().group_index if "group" in self._columns else self.trajectory

    def strata(self) -> tuple[NDArray[Any], ...]:
        return np.round((self.path_px - self.visible_px) / 200), self.true_bounces

    def sample_keys(self, root: Keys) -> Keys:
        """Trials with one trajectory share their simulations."""
        for column in self.trajectory_columns.T:
            root = child(root, np.round(column * 1000).astype(np.int64))
        return root

    def canonical_order(self) -> Ints:
        return np.lexsort([self.stimulus.astype(str), self.hole_y, self.hole_size, self.trajectory])

    def covariates(self) -> Columns:
        margin = self.hole_size / 2 - abs(self.true_y - self.hole_y)
        return super().covariates() | {"hole_size": self.hole_size, "margin": margin.round(1)}

    def trial_types(self) -> Ints | None:
        """Each ball's distance from its hole's centre as a rank, if a few keep coming back.

        A lab may have measured that distance where the ball touches the wall or, as Hamrick et al.
        did, where its centre would cross it.
        """
        ball = self.arrival
        for end_y in (ball.y, ball.y - self.radius * ball.dy / ball.dx):
            ordered = np.sort(distances := np.abs(end_y - self.hole_y))
            gaps = np.flatnonzero(np.diff(ordered) > _GAP_PX)
            firsts, lasts = ordered[np.append(0, gaps + 1)], ordered[np.append(gaps, -1)]
            types: Ints = np.searchsorted(lasts, distances)
            repeats = len(self) / (self._cells(types).max() + 1)
            if (lasts - firsts <= _WIDEST_TYPE_PX).all() and repeats >= _FEWEST_STIMULI_A_CELL:
                return types
        return None

    def design_cells(self) -> Ints | None:
        return None if (types := self.trial_types()) is None else self._cells(types)

    def _cells(self, types: Ints) -> Ints:
        cells = [types, self.hole_size, self.true_bounces]
        return np.unique(cells, axis=1, return_inverse=True)[1].ravel()

    def faults(self) -> Faults:
        yield from super().faults()
        outside, radius, height, flight = self._range_fault, self.radius, self.height, self.flight
        yield outside("radius", 0, np.minimum(self.width, height) / 4)
        yield outside("paddle_size", 1, height)
        yield outside("catch_radius", 0, height)
        yield outside("start_x", radius, flight.right, ", which puts the ball outside the box")
        yield outside("start_y", radius, flight.bottom, ", which puts the ball outside the box")
        yield outside("wall_x", 0, flight.right - radius, ", which leaves the ball no room")
        if not np.isnan([self.hole_y, self.hole_size]).all():
            yield outside("hole_size", 1, height)
            half = self.hole_size / 2
            yield outside("hole_y", half, height - half, ", which puts the hole off the wall")
            yield outside("start_x", flight.plane, flight.right, ", which is behind the wall")
        for bad, name, fault in [
            (
                self.path_px < 0,
                "start_x",
                "which is behind the paddle, so the ball never arrives; start it right of wall_x + "
                "radius",
            ),
            (
                self.path_px > TIME_LIMIT_S * self.speed,
                "heading_deg",
                f"so the ball never arrives within {TIME_LIMIT_S:g} s; aim it nearer the "
                "horizontal (0 or 180 degrees), or raise its speed",
            ),
            (
                self.path_px <= self.visible_px,
                "visible_s",
                "so the ball arrives while still in view; hide it sooner, or start it further away",
            ),
        ]:
            yield bad, f"{name} is {self._columns[name][bad.argmax()]:g}, {fault}"


# What an agent sees of a trial. Positions run from -1 to 1 over the ball's range.

# The papers' two holes, 100 and 200 px of 650, come out near -1 and 1.
_SIZE_SCALE, _SIZE_OFFSET = 12, 3

_POSITION = (-2.0, 2.0)


def feature_bounds(size: str) -> Bounds:
    """Those of the `feature_entries`, where this column has the size of the target."""
    return {
        **{f"{point}_{axis}": _POSITION for point in ("start", "middle", "last") for axis in "xy"},
        **dict.fromkeys(["heading_x", "heading_y"], (-1, 1)),
        "wall_x": _POSITION,
        size: (-_SIZE_OFFSET, _SIZE_SCALE - _SIZE_OFFSET),
        "hole_y": _POSITION,
    }


@inlined
def feature_entries(
    trials: Any, flight: Flight, size: Any, noisy: bool, noise: Floats, keys: Any
) -> Any:
    """The visible path or a noisy percept of it, the wall, the target's size, and the hole."""
    seen_px = trials.speed * trials.visible_s
    start, middle = ball_after(flight, 0.0), ball_after(flight, 0.5 * seen_px)
    last = ball_after(flight, seen_px)
    points, dx, dy = ((start.x, start.y), (middle.x, middle.y), (last.x, last.y)), last.dx, last.dy
    if noisy:
        turn = noise[HEADING, quantile(keys, 2)]
        error = turn, noise[POSITION, quantile(keys, 0)], noise[POSITION, quantile(keys, 1)]
        points = _moved(start, last, error), _moved(middle, last, error), _moved(last, last, error)
        dx, dy = rotate(dx, dy, turn)

    dx, dy = dx / (flight.right - flight.top), dy / (flight.bottom - flight.top)
    length = np.sqrt(dx * dx + dy * dy)
    wall_x, hole_y = _scaled((flight.plane, trials.hole_y), flight)
    path = _scaled(points[0], flight) + _scaled(points[1], flight) + _scaled(points[2], flight)
    scaled_size = _SIZE_SCALE * size / trials.height - _SIZE_OFFSET
    return (*path, dx / length, dy / length, wall_x, scaled_size, hole_y)


@inlined
def _moved(ball: Any, pivot: Any, error: Any) -> tuple[Any, Any]:
    """Turned about the pivot, and then shifted."""
    turn, shift_x, shift_y = error
    arm_x, arm_y = rotate(ball.x - pivot.x, ball.y - pivot.y, turn)
    return arm_x + pivot.x + shift_x, arm_y + pivot.y + shift_y


@inlined
def _scaled(point: Any, flight: Flight) -> tuple[Any, Any]:
    (low, high), radius = _POSITION, flight.top
    x = 2 * (point[0] - radius) / (flight.right - radius) - 1
    y = 2 * (point[1] - radius) / (flight.bottom - radius) - 1
    return np.minimum(np.maximum(x, low), high), np.minimum(np.maximum(y, low), high)


def read_difficulty(observations: Floats) -> tuple[Floats, Ints]:
    """The target's size as a share of the height, and the hidden bounces, from the trajectory.

    The bounces are the true physics run in the observation's own units.
    """
    x, y, dx, dy, plane, size = np.moveaxis(observations[..., -6:], -1, 0).astype(float, "C")
    flight = Flight(x, y, dx, dy, plane, *np.array([-1.0, 1.0, 1.0]))
    return (size + _SIZE_OFFSET) / _SIZE_SCALE, ball_after(flight, path_length(flight)).bounces
