"""What makes a red/green stimulus usable."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ballgym.arrays import Bools
from ballgym.errors import InputError
from ballgym.physics.samples import UNDECIDED
from ballgym.physics.walls import FIRST_WALL, GREEN, LONGEST_PATH_S, RED, gap
from ballgym.physics.walls_scenes import MAX_WALLS
from ballgym.tasks.stimuli import MAX_BOX_PX

if TYPE_CHECKING:
    from ballgym.tasks.red_green.stimuli import RedGreenStimuli

RANGES = {
    "width": (50, MAX_BOX_PX),
    "height": (50, MAX_BOX_PX),
    "radius": (1, MAX_BOX_PX / 4),
    "speed": (1, 20_000),
    "visible_s": (0, 60),
    "heading_deg": (-720, 720),
    "start_x": (0, MAX_BOX_PX),
    "start_y": (0, MAX_BOX_PX),
}

_ROUNDING_PX = 1e-6
# Simulations of such a ball only rattle until the horizon, and take long about it.
_JAMMED_BOUNCES_A_SECOND = 200


def check_wall_count(name: str, count: int) -> None:
    if count > MAX_WALLS:
        raise InputError(
            f"stimulus {name!r} has {count:,} walls, and the limit is {MAX_WALLS}; "
            "join walls that form one rectangle, or drop those that the ball cannot reach."
        )


def check_scenes(stimuli: "RedGreenStimuli") -> None:
    """Raise an error that names the first unusable stimulus and its fix, if there is one."""
    most = stimuli.wall_counts.argmax()
    check_wall_count(str(stimuli.stimulus[most]), stimuli.wall_counts[most])
    for bad, fault in _faults(stimuli):
        if bad.any():
            name = str(stimuli.stimulus[bad.argmax()])
            raise InputError(f"stimulus {name!r}: {fault}.")


def _faults(stimuli: "RedGreenStimuli") -> Iterator[tuple[Bools, str]]:
    """Each rule as who breaks it, and what the first of them is told. Later ones need earlier."""
    for column, (low, high) in RANGES.items():
        values = getattr(stimuli, column)
        bad = ~((low <= values) & (values <= high))
        yield bad, f"{column} is {values[bad.argmax()]:g}; give a value from {low:g} to {high:g}"

    x, y, radius = stimuli.start_x, stimuli.start_y, stimuli.radius - _ROUNDING_PX
    bad = np.min([x, y, stimuli.width - x, stimuli.height - y], axis=0) < radius
    row = bad.argmax()
    box = f"{stimuli.width[row]:g} by {stimuli.height[row]:g}"
    yield bad, f"the ball at ({x[row]:g}, {y[row]:g}) is outside the {box} box; start it inside"

    left, top, right, bottom = edges = stimuli.rectangles.transpose(2, 0, 1)
    present = np.arange(left.shape[1]) < FIRST_WALL + stimuli.wall_counts[:, None]
    sound = (left <= right) & (top <= bottom) & (np.abs(edges) <= 2 * MAX_BOX_PX).all(axis=0)
    bad, rectangle = _blame(stimuli, present & ~sound)
    yield (
        bad,
        f"{rectangle} is no rectangle; give its left, top, right and bottom in px, with y down",
    )
    far_sides = stimuli.boxes[:, 1:].T[..., None]
    goals = edges[..., :FIRST_WALL]
    outside = np.logical_or(*(goals[:2] >= far_sides) | (goals[2:] <= 0))
    bad, rectangle = _blame(stimuli, outside)
    yield bad, f"{rectangle} is outside the box, where no ball can touch it; move it inside"
    bad, rectangle = _blame(stimuli, gap(x[:, None], y[:, None], edges) < radius[:, None])
    yield bad, f"the ball starts inside {rectangle}; start its centre a radius or more from it"
    overlap = (edges[:2, :, RED] < edges[2:, :, GREEN]) & (edges[:2, :, GREEN] < edges[2:, :, RED])
    yield overlap[0] & overlap[1], "the red and green goals overlap; move them apart"

    yield (
        stimuli.bounces_a_second > _JAMMED_BOUNCES_A_SECOND,
        f"the ball is jammed, and would bounce over {_JAMMED_BOUNCES_A_SECOND} times a second; "
        "give it more room between its walls",
    )
    yield (
        stimuli.freeze.vote != UNDECIDED,
        "the ball reaches a goal while it is still seen to move; lower visible_s, or start it "
        "further away",
    )
    yield (
        (stimuli.arrival.vote == UNDECIDED) & ~stimuli.has_outcome,
        f"the ball reaches no goal in {LONGEST_PATH_S:g} s; change the scene, or say what is right "
        "as its outcome",
    )


def _blame(stimuli: "RedGreenStimuli", bad: Bools) -> tuple[Bools, str]:
    """The stimuli that have a bad rectangle, and the first such rectangle in words."""
    row, index = np.unravel_index(bad.argmax(), bad.shape)
    names = {RED: "the red goal", GREEN: "the green goal"}
    name = names.get(int(index), f"wall {index - FIRST_WALL + 1}")
    return bad.sum(
        axis=1
    ) > 0, f"{name} ({' '.join(f'{x:g}' for x in stimuli.rectangles[row, index])})"
