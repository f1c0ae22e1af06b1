"""What the procedures of the hole and catch tasks share, after Hamrick et al. (2015)."""

from dataclasses import replace

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.box.trial_set import TrialSet

OPENING = (
    "Press space, and a ball moves in a box, bouncing off its sides.",
    "After a moment the ball is hidden, but it keeps on moving.",
)
_CONTROLS = 8
_EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_PX = (300, 350), 100, 250


def controls() -> TrialSet:
    """Straight shots at a wide hole, or far from a small one."""
    # The first 100 of this stream may be practice.
    drawn = HAMRICK2015.draw(Stream(0, "train").keys(Use.TRIALS, 100, 400))
    middle = drawn.height / 2
    central = abs(drawn.true_y - middle) < middle - max(_EASY_HOLES) / 2
    easy = drawn.take(np.flatnonzero(central & (drawn.true_bounces == 0))[:_CONTROLS])
    sizes = np.resize([*_EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_HOLE], _CONTROLS).astype(float)
    away = np.sign(easy.height / 2 - easy.true_y) * _FAR_MISS_PX * (sizes == _FAR_MISS_HOLE)
    return replace(easy, hole_size=sizes, hole_y=easy.true_y + away)


def by_trajectory(stimuli: TrialSet, *within: Floats | Ints) -> list[Ints]:
    """Each trajectory's rows, sorted by `within`. Those with as many bounces stand together."""
    rows = np.lexsort([*within, stimuli.trajectory, stimuli.true_bounces])
    return np.split(rows, np.flatnonzero(np.diff(stimuli.trajectory[rows])) + 1)
