"""What an agent sees, and how to read it back.

An observation is the evidence, which `rules` keeps up to date, and then the trial's features.
Positions run from -1 to 1 over the space that the ball's centre can reach.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from ballgym.arrays import Floats, Ints, Keys
from ballgym.envs.settings import OBSERVATIONS, SIMULATION_LIMIT, Settings
from ballgym.envs.steps import PX_PER_UNIT, VOTES_PER_UNIT
from ballgym.physics.noise import HEADING, POSITION, noise_table, quantile, rotate
from ballgym.tasks.box.checks import MAX_BOX_PX
from ballgym.tasks.box.trial_set import TrialSet

_PATH_POINTS = {"start": 0.0, "middle": 0.5, "last": 1.0}
# The papers' two holes, 100 and 200 px of 650, come out near -1 and 1.
_SIZE_SCALE, _SIZE_OFFSET = 12, 3

_MOST_VOTES = SIMULATION_LIMIT / VOTES_PER_UNIT
_WIDEST_SPREAD = MAX_BOX_PX / PX_PER_UNIT
_POSITION = (-2.0, 2.0)
_SIZE = (-_SIZE_OFFSET, _SIZE_SCALE - _SIZE_OFFSET)
_EVIDENCE: dict[str, dict[str, tuple[float, float]]] = {
    "hole": {
        "votes_in": (0, _MOST_VOTES),
        "votes_miss": (0, _MOST_VOTES),
        "net_votes": (-SIMULATION_LIMIT / 2, SIMULATION_LIMIT / 2),
        "share_in": (-2, 2),
    },
    "catch": {
        "samples": (0, _MOST_VOTES),
        "spread": (0, _WIDEST_SPREAD),
        "standard_error": (0, _WIDEST_SPREAD),
    },
}
_TRAJECTORY = {
    **{f"{point}_{axis}": _POSITION for point in _PATH_POINTS for axis in "xy"},
    "heading_x": (-1, 1),
    "heading_y": (-1, 1),
    "wall_x": _POSITION,
}


def _bounds(task: str, observation: str) -> dict[str, tuple[float, float]]:
    evidence = _EVIDENCE[task]
    if observation == "evidence":
        return evidence
    trial = {**_TRAJECTORY, "hole_size" if task == "hole" else "paddle_size": _SIZE}
    if observation == "trajectory":
        return evidence | trial
    if task == "hole":
        return evidence | trial | {"hole_y": _POSITION}
    return evidence | {"paddle_y": _POSITION} | trial


def observation_names(task: str, observation: str) -> tuple[str, ...]:
    return tuple(_bounds(task, observation))


def observation_space(task: str, observation: str) -> "Box[Any]":
    low, high = np.array(list(_bounds(task, observation).values()), dtype=np.float32).T
    return Box(low, high, dtype=np.float32)


def observation_of_size(task: str, size: int) -> str | None:
    """The observation that has `size` entries. No two of a task have the same number."""
    return next((name for name in OBSERVATIONS if len(_bounds(task, name)) == size), None)


def feature_count(settings: Settings) -> int:
    """How many entries `trial_features` gives."""
    names = observation_names(settings.task, settings.observation)
    return len(names) - len(_EVIDENCE[settings.task]) - ("paddle_y" in names)


def trial_features(settings: Settings, trials: TrialSet, percept_keys: Keys) -> Floats:
    """The entries of each trial's observation that stay the same throughout its episode."""
    if settings.observation == "evidence":
        return np.empty((len(trials), 0), dtype=np.float32)
    balls = [trials.after(share * trials.visible_px) for share in _PATH_POINTS.values()]
    x, y = np.array([ball.x for ball in balls]), np.array([ball.y for ball in balls])
    dx, dy = balls[-1].dx, balls[-1].dy
    if settings.observation == "scene":
        noise = noise_table(settings.model)
        turn = noise[HEADING, quantile(percept_keys, 2)]
        arm_x, arm_y = rotate(x - x[-1], y - y[-1], turn)
        x = arm_x + x[-1] + noise[POSITION, quantile(percept_keys, 0)]
        y = arm_y + y[-1] + noise[POSITION, quantile(percept_keys, 1)]
        dx, dy = rotate(dx, dy, turn)

    span_x, span_y = trials.right_x - trials.radius, trials.bottom_y - trials.radius

    def scaled(position: Floats, span: Floats) -> Floats:
        return np.clip(2 * (position - trials.radius) / span - 1, *_POSITION)

    columns = [each for xy in zip(scaled(x, span_x), scaled(y, span_y), strict=True) for each in xy]
    heading = np.array([dx / span_x, dy / span_y])
    size = trials.hole_size if settings.task == "hole" else trials.paddle_size
    columns += [*heading / np.hypot(*heading), scaled(trials.plane_x, span_x)]
    columns.append(_SIZE_SCALE * size / trials.height - _SIZE_OFFSET)
    if settings.observation == "scene" and settings.task == "hole":
        columns.append(scaled(trials.hole_y, span_y))
    return np.array(columns, dtype=np.float32).T


def read_votes(observations: Floats) -> tuple[Ints, Ints]:
    """The counts of "in" and "miss" votes in any observation of the hole task."""
    return _count(observations[..., 0]), _count(observations[..., 1])


def read_samples(observations: Floats) -> tuple[Ints, Floats]:
    """The count of samples, and their mean's standard error in px, in the catch task."""
    return _count(observations[..., 0]), observations[..., 2] * PX_PER_UNIT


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


def _count(entries: Floats) -> Ints:
    counts: Ints = np.rint(entries * VOTES_PER_UNIT).astype(np.int64)
    return counts
