"""The stimuli of the hole and catch tasks, and their true paths."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.errors import InputError, check_choice
from ballgym.physics.box import TIME_LIMIT_S, BallState, Flight, ball_after, flight_of, path_length
from ballgym.physics.compiling import Record, inlined
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import child
from ballgym.tasks.stimuli import (
    MAX_BOX_PX,
    MAX_SPEED,
    PLACE,
    TEXT,
    Column,
    Columns,
    Fault,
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
    "hole_y": Column(-MAX_BOX_PX, MAX_BOX_PX, math.nan),
    "hole_size": Column(-MAX_BOX_PX, MAX_BOX_PX, math.nan),
    "width": Column(50, MAX_BOX_PX, 900),
    "height": Column(50, MAX_BOX_PX, 650),
    "radius": Column(0, MAX_BOX_PX, 10),
    "speed": Column(1, MAX_SPEED, 400),
    "visible_s": Column(0, TIME_LIMIT_S, 0.775),
    "paddle_size": Column(1, MAX_BOX_PX, 100),
    "catch_radius": Column(0, MAX_BOX_PX, 10),
}
_TRAJECTORY = (*REQUIRED_COLUMNS, "width", "height", "radius", "speed", "visible_s")

# How a design of trial types is recognised from the balls' distances to their holes' centres.
_GAP_BETWEEN_TYPES_PX = 8
_WIDEST_TYPE_PX = 16
_FEWEST_STIMULI_PER_CELL = 4
_STRATUM_PX = 200


@inlined
def hole_edges(trials: Record, tolerance: float) -> tuple[Floats, Floats]:
    """Return the top and bottom of each hole, moved outwards by `tolerance` px."""
    reach = trials.hole_size / 2 + tolerance
    return trials.hole_y - reach, trials.hole_y + reach


@inlined
def catch_edges(trials: Record, true_y: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest y at which the paddle's centre catches the ball."""
    reach = trials.paddle_size / 2 + trials.catch_radius
    return true_y - reach, true_y + reach


class TrialSet(Stimuli):
    """The stimuli of the hole and catch tasks. Without holes, those two columns are NaN."""

    schema: ClassVar[Mapping[str, Column]] = {"group": TEXT, **NUMBERS}

    def __init__(self, columns: Mapping[str, Any]) -> None:
        # Unless it is given, the paddle catches whatever the ball's own radius touches.
        super().__init__({"catch_radius": columns.get("radius", 10), **columns})

    @classmethod
    def from_columns(cls, stimulus: ArrayLike | None = None, **columns: ArrayLike) -> "TrialSet":
        """Build trials from a stimulus file's columns. One number stands for a whole column."""
        for name in columns:
            check_choice("a stimulus column", name, cls.schema)
        missing = [name for name in REQUIRED_COLUMNS if name not in columns]
        if missing:
            raise InputError(f"The trials lack {', '.join(missing)}; give each of these columns.")
        if stimulus is not None:
            columns["stimulus"] = stimulus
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
        """How far each ball travels in view."""
        return np.asarray(self.speed * self.visible_s)

    @cached_property
    def path_px(self) -> Floats:
        """The length of each ball's whole path."""
        return np.asarray(path_length(self.flight))

    @cached_property
    def arrival(self) -> BallState:
        """The ball at the moment it touches the plane."""
        return ball_after(self.flight, self.path_px)

    @property
    def true_y(self) -> Floats:
        """The height at which each ball arrives."""
        return self.arrival.y

    @property
    def true_bounces(self) -> Ints:
        return self.arrival.bounces - ball_after(self.flight, self.visible_px).bounces

    @property
    def true_duration_s(self) -> Floats:
        return np.asarray((self.path_px - self.visible_px) / self.speed)

    @property
    def goes_in(self) -> Bools:
        """Whether each ball goes in its hole."""
        return self.votes_from(self.true_y)

    def votes_from(self, end_y: Floats) -> Bools:
        top, bottom = hole_edges(self, 0)
        # Transposed, the stimuli are on the last axis, along which their holes broadcast.
        return np.transpose(lands_between(end_y.T, top, bottom))

    @property
    def trajectory_columns(self) -> Floats:
        """One row a trial. Trials with equal rows show the same ball on the same path."""
        return np.column_stack([self._columns[name] for name in _TRAJECTORY])

    @cached_property
    def trajectory(self) -> Ints:
        """A number for each trial, shared by the trials that differ only in hole or paddle."""
        _, numbers = np.unique(self.trajectory_columns, axis=0, return_inverse=True)
        return numbers.ravel()

    @cached_property
    def group_index(self) -> Ints:
        return super().group_index if "group" in self._columns else self.trajectory

    def strata(self) -> tuple[NDArray[Any], ...]:
        hidden_px = self.path_px - self.visible_px
        return np.round(hidden_px / _STRATUM_PX), self.true_bounces

    def sample_keys(self, root: Keys) -> Keys:
        """Return a hash of each trajectory, so that its trials share their simulations."""
        keys = root
        for column in self.trajectory_columns.T:
            keys = child(keys, np.round(column * 1000).astype(np.int64))
        return keys

    def canonical_order(self) -> Ints:
        return np.lexsort([self.stimulus.astype(str), self.hole_y, self.hole_size, self.trajectory])

    def covariates(self) -> Columns:
        margin = self.hole_size / 2 - abs(self.true_y - self.hole_y)
        return super().covariates() | {"hole_size": self.hole_size, "margin": margin.round(1)}

    def trial_types(self) -> Ints | None:
        """Return each trial's type, or None if the trials do not repeat a few types.

        A type is a distance of the ball from its hole's centre, and types are numbered from the
        nearest. A lab may have measured that distance where the ball touches the wall or, as
        Hamrick et al. did, where its centre would cross it.
        """
        ball = self.arrival
        crossing_y = ball.y - self.radius * ball.dy / ball.dx
        for end_y in (ball.y, crossing_y):
            types = _tight_clusters(np.abs(end_y - self.hole_y))
            if types is not None:
                cell_count = self._cells(types).max() + 1
                if len(self) / cell_count >= _FEWEST_STIMULI_PER_CELL:
                    return types
        return None

    def design_cells(self) -> Ints | None:
        types = self.trial_types()
        return None if types is None else self._cells(types)

    def _cells(self, types: Ints) -> Ints:
        """Return a number for each trial, shared by those of one type, hole size and bounces."""
        factors = [types, self.hole_size, self.true_bounces]
        _, cells = np.unique(factors, axis=1, return_inverse=True)
        return cells.ravel()

    def faults(self) -> Faults:
        yield from super().faults()
        flight = self.flight
        yield self._range_fault("radius", 0, np.minimum(self.width, self.height) / 4)
        yield self._range_fault("paddle_size", 1, self.height)
        yield self._range_fault("catch_radius", 0, self.height)
        outside = ", which puts the ball outside the box"
        yield self._range_fault("start_x", self.radius, flight.right, outside)
        yield self._range_fault("start_y", self.radius, flight.bottom, outside)
        no_room = ", which leaves the ball no room"
        yield self._range_fault("wall_x", 0, flight.right - self.radius, no_room)
        if not np.isnan([self.hole_y, self.hole_size]).all():
            yield self._range_fault("hole_size", 1, self.height)
            half = self.hole_size / 2
            off_the_wall = ", which puts the hole off the wall"
            yield self._range_fault("hole_y", half, self.height - half, off_the_wall)
            behind = ", which is behind the wall"
            yield self._range_fault("start_x", flight.plane, flight.right, behind)
        yield self._value_fault(
            "start_x",
            self.path_px < 0,
            "which is behind the paddle, so the ball never arrives; start it right of wall_x + "
            "radius",
        )
        yield self._value_fault(
            "heading_deg",
            self.path_px > TIME_LIMIT_S * self.speed,
            f"so the ball never arrives within {TIME_LIMIT_S:g} s; aim it nearer the "
            "horizontal (0 or 180 degrees), or raise its speed",
        )
        yield self._value_fault(
            "visible_s",
            self.path_px <= self.visible_px,
            "so the ball arrives while still in view; hide it sooner, or start it further away",
        )

    def _value_fault(self, name: str, is_bad: Bools, why: str) -> Fault:
        """Return a fault that blames the first bad trial's value in one column."""
        return is_bad, f"{name} is {self._columns[name][is_bad.argmax()]:g}, {why}"


def _tight_clusters(distances: Floats) -> Ints | None:
    """Return each distance's cluster, by single linkage, or None if some cluster is too wide."""
    ordered = np.sort(distances)
    before_gaps = np.flatnonzero(np.diff(ordered) > _GAP_BETWEEN_TYPES_PX)
    lowest = ordered[np.append(0, before_gaps + 1)]
    highest = ordered[np.append(before_gaps, -1)]
    if not (highest - lowest <= _WIDEST_TYPE_PX).all():
        return None
    return np.searchsorted(highest, distances)
