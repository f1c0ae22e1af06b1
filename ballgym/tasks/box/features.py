"""What an agent sees of a trial. Positions run from -1 to 1 over the ball's range."""

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.model import InternalModel, Model
from ballgym.physics.noise import HEADING, POSITION, noise_table, quantile, rotate
from ballgym.tasks.base import Bounds
from ballgym.tasks.box.trial_set import TrialSet

_PATH_POINTS = {"start": 0.0, "middle": 0.5, "last": 1.0}
# The papers' two holes, 100 and 200 px of 650, come out near -1 and 1.
_SIZE_SCALE, _SIZE_OFFSET = 12, 3

POSITION_BOUNDS = (-2.0, 2.0)
SIZE_BOUNDS = (-_SIZE_OFFSET, _SIZE_SCALE - _SIZE_OFFSET)
TRAJECTORY_BOUNDS: Bounds = {
    **{f"{point}_{axis}": POSITION_BOUNDS for point in _PATH_POINTS for axis in "xy"},
    "heading_x": (-1, 1),
    "heading_y": (-1, 1),
    "wall_x": POSITION_BOUNDS,
}


def trajectory_features(
    trials: TrialSet, size: Floats, observation: str, model: Model, keys: Keys
) -> list[Floats]:
    """The visible path, the wall and the target's size. In "scene" the path is a noisy percept."""
    balls = [trials.after(share * trials.visible_px) for share in _PATH_POINTS.values()]
    x, y = np.array([ball.x for ball in balls]), np.array([ball.y for ball in balls])
    dx, dy = balls[-1].dx, balls[-1].dy
    if observation == "scene":
        noise = noise_table(model if isinstance(model, InternalModel) else InternalModel())
        turn = noise[HEADING, quantile(keys, 2)]
        arm_x, arm_y = rotate(x - x[-1], y - y[-1], turn)
        x = arm_x + x[-1] + noise[POSITION, quantile(keys, 0)]
        y = arm_y + y[-1] + noise[POSITION, quantile(keys, 1)]
        dx, dy = rotate(dx, dy, turn)

    points = zip(scaled(trials, x, trials.right_x), scaled(trials, y, trials.bottom_y), strict=True)
    span_x, span_y = trials.right_x - trials.radius, trials.bottom_y - trials.radius
    heading = np.array([dx / span_x, dy / span_y])
    return [
        *(each for point in points for each in point),
        *heading / np.hypot(*heading),
        scaled(trials, trials.plane_x, trials.right_x),
        _SIZE_SCALE * size / trials.height - _SIZE_OFFSET,
    ]


def scaled(trials: TrialSet, position: Floats, far_side: Floats) -> Floats:
    return np.clip(
        2 * (position - trials.radius) / (far_side - trials.radius) - 1, *POSITION_BOUNDS
    )


def read_difficulty(observations: Floats) -> tuple[Floats, Ints]:
    """The target's size as a share of the height, and the hidden bounces, from the trajectory.

    The bounces are the true physics run in the observation's own units.
    """
    *_, x, y, dx, dy, plane, size = np.moveaxis(observations, -1, 0)
    unit_box = TrialSet.from_columns(
        None,
        start_x=x + 1,
        start_y=y + 1,
        heading_deg=np.degrees(np.arctan2(dy, dx)),
        wall_x=plane + 1,
        width=2,
        height=2,
        radius=0,
    )
    return (size + _SIZE_OFFSET) / _SIZE_SCALE, unit_box.arrival.bounces
