"""What makes a stimulus usable."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.errors import InputError
from ballgym.physics.box import TIME_LIMIT_S
from ballgym.tasks.stimuli import MAX_BOX_PX

if TYPE_CHECKING:
    from ballgym.tasks.box.trial_set import TrialSet

MAX_SPEED = 20_000


def check_geometry(trials: "TrialSet") -> None:
    """Raise an error that names the first unusable stimulus and its fix, if there is one."""
    for bad, column, fix in _faults(trials):
        if bad.any():
            row = int(bad.argmax())
            raise InputError(
                f"stimulus {str(trials.stimulus[row])!r}: {column} is "
                f"{getattr(trials, column)[row]:g}{fix}."
            )


def _faults(trials: "TrialSet") -> Iterator[tuple[Bools, str, str]]:
    """Each rule as (who breaks it, the column to blame, the fix). Later rules rely on earlier."""

    def within(
        column: str, low: Floats | float, high: Floats | float, fault: str = ""
    ) -> tuple[Bools, str, str]:
        values, lows, highs = np.broadcast_arrays(getattr(trials, column), low, high)
        bad = (values < lows) | (values > highs)
        row = bad.argmax()
        return bad, column, f"{fault}; give a value from {lows[row]:g} to {highs[row]:g}"

    for column, values in trials.columns().items():
        if column not in ("stimulus", "group"):
            yield ~np.isfinite(values), column, "; give a finite number"
    yield within("width", 50, MAX_BOX_PX)
    yield within("height", 50, MAX_BOX_PX)
    yield within("radius", 0, np.minimum(trials.width, trials.height) / 4)
    yield within("speed", 1, MAX_SPEED)
    yield within("visible_s", 0, TIME_LIMIT_S)
    yield within("paddle_size", 1, trials.height)
    yield within("catch_radius", 0, trials.height)
    yield within("heading_deg", -720, 720)
    outside = ", which puts the ball outside the box"
    yield within("start_x", trials.radius, trials.right_x, outside)
    yield within("start_y", trials.radius, trials.bottom_y, outside)
    yield within("wall_x", 0, trials.right_x - trials.radius, ", which leaves the ball no room")

    behind = f", which is behind the {'wall' if trials.has_holes else 'paddle'}"
    if trials.has_holes:
        yield within("hole_size", 1, trials.height)
        half = trials.hole_size / 2
        yield within("hole_y", half, trials.height - half, ", which puts the hole off the wall")
        yield within("start_x", trials.plane_x, trials.right_x, behind)
    yield (
        trials.path_px < 0,
        "start_x",
        f"{behind}, so the ball never arrives; start it right of wall_x + radius",
    )
    yield (
        trials.path_px > TIME_LIMIT_S * trials.speed,
        "heading_deg",
        f", so the ball never arrives within {TIME_LIMIT_S:g} s; "
        "aim it nearer the horizontal (0 or 180 degrees), or raise its speed",
    )
    yield (
        trials.path_px <= trials.visible_px,
        "visible_s",
        ", so the ball arrives while still in view; hide it sooner, or start it further away",
    )
