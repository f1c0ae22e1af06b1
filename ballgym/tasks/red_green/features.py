"""What an agent sees of a red/green stimulus."""

import numpy as np

from ballgym.arrays import Floats, Keys
from ballgym.physics.model import InternalModel
from ballgym.physics.noise import HEADING, POSITION, noise_table, quantile, rotate
from ballgym.physics.walls import FIRST_WALL, gap
from ballgym.tasks.red_green.stimuli import RedGreenStimuli

_SEEN_WALLS = 8
_WALLS_PER_UNIT = 4
_EDGES = ("left", "top", "right", "bottom")
_RECTANGLES = ["red", "green", *(f"wall_{n + 1}" for n in range(_SEEN_WALLS))]

_TRAJECTORY: dict[str, tuple[float, float]] = {
    "moving": (0, 1),
    "near_distance": (0, 4),
    "far_distance": (0, 4),
    "near_aim": (-1, 1),
    "far_aim": (-1, 1),
    "near_size": (0, 4),
    "far_size": (0, 4),
    "walls": (0, 4),
}
BOUNDS = {
    "trajectory": _TRAJECTORY,
    "scene": _TRAJECTORY
    | dict.fromkeys(["ball_x", "ball_y", "heading_x", "heading_y"], (-1, 1))
    | {f"{name}_{edge}": (-1, 1) for name in _RECTANGLES for edge in _EDGES},
}


def trajectory_features(stimuli: RedGreenStimuli) -> Floats:
    """How the ball stands to the nearer goal and to the farther one, whatever their colours."""
    return _clipped(_bearings(stimuli, stimuli.freeze.balls), "trajectory")


def scene_features(stimuli: RedGreenStimuli, model: InternalModel, keys: Keys) -> Floats:
    """The same of a noisy percept of the ball, then that percept, the goals and nearby walls."""
    noise = noise_table(model)
    x, y, dx, dy = stimuli.freeze.balls.T
    x, y = x + noise[POSITION, quantile(keys, 0)], y + noise[POSITION, quantile(keys, 1)]
    balls = np.column_stack([x, y, *rotate(dx, dy, noise[HEADING, quantile(keys, 2)])])

    walls = stimuli.rectangles[:, FIRST_WALL:]
    order = np.argsort(gap(x[:, None], y[:, None], walls.transpose(2, 0, 1)), axis=1)
    nearest = np.take_along_axis(walls, order[:, :_SEEN_WALLS, None], axis=1)
    rectangles = np.concatenate([stimuli.rectangles[:, :FIRST_WALL], nearest], axis=1)
    size = stimuli.boxes[:, 1:]
    seen = np.zeros((len(stimuli), len(_RECTANGLES), 4))
    seen[:, : rectangles.shape[1]] = np.nan_to_num(2 * rectangles / np.tile(size, 2)[:, None] - 1)
    ball = [2 * balls[:, :2] / size - 1, stimuli.as_seen(balls)[:, 2:]]
    entries = [_bearings(stimuli, balls), *ball, seen.reshape(len(stimuli), -1)]
    return _clipped(np.hstack(entries), "scene")


def read_difficulty(seen: Floats) -> tuple[Floats, Floats]:
    """Whether the ball moved, and how much nearer it is to one goal than to the other."""
    moving, near, far = seen.T[:3]
    return moving, (far - near) / np.maximum(far + near, 1e-6)


def _bearings(stimuli: RedGreenStimuli, balls: Floats) -> Floats:
    x, y, dx, dy = stimuli.as_seen(balls).T[:, :, None]
    left, top, right, bottom = goals = stimuli.rectangles[:, :FIRST_WALL].transpose(2, 0, 1)
    unit = np.hypot(stimuli.width, stimuli.height)[:, None] / 4
    distance = gap(x, y, goals) / unit
    to_x, to_y = (left + right) / 2 - x, (top + bottom) / 2 - y
    aim = (to_x * dx + to_y * dy) / np.maximum(np.hypot(to_x, to_y), 1)
    size = np.hypot(right - left, bottom - top) / unit
    order = np.lexsort([size, aim, distance])  # Not even a tie may be settled by colour.
    pairs = [np.take_along_axis(each, order, axis=1) for each in (distance, aim, size)]
    return np.column_stack([stimuli.moves, *pairs, stimuli.wall_counts / _WALLS_PER_UNIT])


def _clipped(entries: Floats, observation: str) -> Floats:
    low, high = np.array(list(BOUNDS[observation].values())).T
    return np.clip(entries, low, high).astype(np.float32)
