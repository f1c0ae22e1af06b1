"""Finding the design in a set of stimuli: far in, close miss and the like."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.tasks.box.trial_set import TrialSet

_GAP_PX, _WIDEST_TYPE_PX = 8, 16
_FEWEST_STIMULI_A_CELL = 4


def trial_types(stimuli: TrialSet) -> Ints | None:
    """Each ball's distance from its hole's centre as a rank, if a few distances keep coming back.

    A lab may have measured that distance where the ball touches the wall or, as Hamrick et al. did,
    where its centre would cross it.
    """
    ball = stimuli.arrival
    for end_y in (ball.y, ball.y - stimuli.radius * ball.dy / ball.dx):
        types = _clusters(np.abs(end_y - stimuli.hole_y))
        if types is not None:
            cells = np.unique([types, stimuli.hole_size, stimuli.true_bounces], axis=1).shape[1]
            if cells * _FEWEST_STIMULI_A_CELL <= len(stimuli):
                return types
    return None


def _clusters(distances: Floats) -> Ints | None:
    ordered = np.sort(distances)
    gaps = np.flatnonzero(np.diff(ordered) > _GAP_PX)
    firsts, lasts = ordered[np.append(0, gaps + 1)], ordered[np.append(gaps, -1)]
    return np.searchsorted(lasts, distances) if (lasts - firsts <= _WIDEST_TYPE_PX).all() else None
