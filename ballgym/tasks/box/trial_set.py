"""A set of trials: scenes, each with its hole or paddle."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.errors import InputError, check_choice
from ballgym.physics.box import BoxScenes
from ballgym.physics.compiling import inlined
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import child
from ballgym.tasks.box.checks import check_geometry
from ballgym.tasks.stimuli import Stimuli

REQUIRED_COLUMNS = ("start_x", "start_y", "heading_deg", "wall_x")
HOLE_COLUMNS = ("hole_y", "hole_size")
DEFAULTS = {
    "width": 900.0,
    "height": 650.0,
    "radius": 10.0,
    "speed": 400.0,
    "visible_s": 0.775,
    "paddle_size": 100.0,
}
NUMBER_COLUMNS = (*REQUIRED_COLUMNS, *HOLE_COLUMNS, *DEFAULTS, "catch_radius")

TRIAL = np.dtype([(name, np.float64) for name in NUMBER_COLUMNS])
"""One trial, as compiled code reads it."""


@inlined
def hole_edges(trials: Any, tolerance: float) -> tuple[Floats, Floats]:
    reach = trials.hole_size / 2 + tolerance
    return trials.hole_y - reach, trials.hole_y + reach


@inlined
def catch_edges(trials: Any, true_y: Floats) -> tuple[Floats, Floats]:
    reach = trials.paddle_size / 2 + trials.catch_radius
    return true_y - reach, true_y + reach


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TrialSet(BoxScenes, Stimuli):
    """Trials as columns, named as in a stimulus file. Without holes, those two columns are NaN."""

    stimulus: NDArray[Any]
    hole_y: Floats
    hole_size: Floats
    paddle_size: Floats
    catch_radius: Floats
    group: NDArray[Any]

    @classmethod
    def from_columns(
        cls, stimulus: ArrayLike | None = None, *, group: ArrayLike = "", **columns: ArrayLike
    ) -> "TrialSet":
        """Build trials from a stimulus file's columns. One number stands for a whole column."""
        for name in columns:
            check_choice("a stimulus column", name, NUMBER_COLUMNS)
        if missing := [name for name in REQUIRED_COLUMNS if name not in columns]:
            raise InputError(f"The trials lack {', '.join(missing)}; give each of these columns.")
        values: dict[str, Any] = dict.fromkeys(HOLE_COLUMNS, np.nan) | DEFAULTS | columns
        values.setdefault("catch_radius", values["radius"])
        try:
            arrays = np.broadcast_arrays(*(np.array(v, float, ndmin=1) for v in values.values()))
            count = len(arrays[0])
            names = np.arange(count) if stimulus is None else np.broadcast_to(stimulus, count)
            groups = np.broadcast_to(group, count)
        except ValueError as error:
            raise InputError(
                f"Give the trials' columns as numbers, of one length: {error}"
            ) from None
        return cls(stimulus=names, group=groups, **dict(zip(values, arrays, strict=True)))

    def __repr__(self) -> str:
        return f"TrialSet({len(self)} trials)"

    @property
    def has_holes(self) -> bool:
        return not (np.isnan(self.hole_y).all() and np.isnan(self.hole_size).all())

    def without_holes(self) -> "TrialSet":
        absent = np.full(len(self), np.nan)
        return replace(self, hole_y=absent, hole_size=absent)

    def hole_edges(self, tolerance: float = 0) -> tuple[Floats, Floats]:
        """The top and bottom of each hole, moved outwards by `tolerance` px."""
        return hole_edges(self, tolerance)

    @property
    def goes_in(self) -> Bools:
        answers: Bools = lands_between(self.true_y, *self.hole_edges())
        return answers

    def catch_edges(self) -> tuple[Floats, Floats]:
        """The highest and lowest places at which the paddle's centre catches the ball."""
        return catch_edges(self, self.true_y)

    @cached_property
    def trajectory(self) -> Ints:
        """A number for each trial, shared by the trials that differ only in hole or paddle."""
        return np.unique(self.trajectory_columns, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def group_index(self) -> Ints:
        return super().group_index if "group" in self.columns() else self.trajectory

    @property
    def true_duration_s(self) -> Floats:
        return (self.path_px - self.visible_px) / self.speed

    @property
    def strata(self) -> tuple[NDArray[Any], ...]:
        return np.round((self.path_px - self.visible_px) / 200), self.true_bounces

    def sample_keys(self, root: Keys) -> Keys:
        """Trials with one trajectory share their simulations."""
        for column in self.trajectory_columns.T:
            root = child(root, np.round(column * 1000).astype(np.int64))
        return root

    def canonical_order(self) -> Ints:
        return np.lexsort([self.stimulus.astype(str), self.hole_y, self.hole_size, self.trajectory])

    def columns(self) -> dict[str, NDArray[Any]]:
        names = [n for n in NUMBER_COLUMNS if self.has_holes or n not in HOLE_COLUMNS]
        groups = ["group"] * bool((self.group != "").any())
        return {name: getattr(self, name) for name in ["stimulus", *groups, *names]}

    def named(self, names: NDArray[Any]) -> Self:
        return replace(self, stimulus=names)

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = [each.named(each.stimulus.astype(str)) for each in (self, *others)]
        joined = {f.name: np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(self)}
        return replace(self, **joined)

    def check(self) -> Self:
        check_geometry(super().check())
        return self
