"""Scenes as the kernel for a ball among rectangles takes them: one record each."""

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.model import InternalModel
from ballgym.physics.walls import FIRST_WALL, gap

MAX_WALLS = 256

BOX = ["radius", "width", "height"]
PACE = ["px_per_ms", "stretch_ms"]
# Each size of record is compiled anew, so there are few.
_SCENES = {
    size: np.dtype(
        [(name, np.float32) for name in ["x", "y", "dx", "dy", *BOX, *PACE, "horizon_ms", "room"]]
        + [("count", np.int32), ("walls", np.float32, (FIRST_WALL + size, 4))]
    )
    for size in (4, 32, MAX_WALLS)
}

_KICK_KAPPA, _STRETCHES_A_BOX, _KICKS_A_BOUNCE, _LOWEST_KAPPA = 100, 8, 4, 10


def scene_records(
    model: InternalModel, balls: Floats, boxes: Floats, speed: Floats, rectangles: Floats
) -> Records:
    """What `roll_out` needs of each scene.

    Args:
        model: Its drift sets the length of a stretch, and its horizon ends a rollout.
        balls: A row of x, y, dx and dy for each scene. A direction of (0, 0) was never seen.
        boxes: A row of radius, width and height for each.
        speed: Pixels a second.
        rectangles: Each scene's goals and walls, and then rows of NaN.
    """
    rows = rectangles.shape[1]
    scenes = np.zeros(len(balls), next(_SCENES[n] for n in _SCENES if rows <= FIRST_WALL + n))
    for name, values in zip(["x", "y", "dx", "dy", *BOX], [*balls.T, *boxes.T], strict=True):
        scenes[name] = values
    scenes["px_per_ms"], scenes["horizon_ms"] = speed / 1000, 1000 * model.horizon_s
    crossing_ms = 1000 * np.maximum(boxes[:, 1], boxes[:, 2]) / speed
    scenes["stretch_ms"] = _stretch_ms(model, crossing_ms)
    x, y, (radius, width, height) = balls[:, 0], balls[:, 1], boxes.T
    gaps = [x, y, width - x, height - y, *gap(x, y, rectangles.T)]
    scenes["room"] = np.fmin.reduce(gaps) - radius  # How far the ball can go in any direction.
    scenes["count"] = np.isfinite(rectangles[:, :, 0]).sum(axis=1)
    scenes["walls"][:, :rows] = rectangles
    return scenes


def _stretch_ms(model: InternalModel, crossing_ms: Floats) -> Floats:
    """A kick has an SD of 0.1 radians at most, and a stretch spans an eighth of the box at most.

    Other noise hides a coarser drift, so a kick may also reach a quarter of the variance of the
    heading's noise or the bounce's, whichever is less.
    """
    fine = np.minimum(crossing_ms / _STRETCHES_A_BOX, model.drift_kappa / _KICK_KAPPA)
    kappa = _KICKS_A_BOUNCE * max(model.heading_kappa, model.bounce_kappa, _LOWEST_KAPPA)
    hidden = min(model.drift_kappa, 1e12) / kappa
    return np.maximum(fine, max(hidden, 1))
