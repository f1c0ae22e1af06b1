"""The papers' experimental designs, as generators of fresh trials.

A trial has 0, 1 or 2 hidden bounces, evenly, and is found by running the ball backwards from the
wall. Its hole is placed last, so the trajectory says nothing about the answer.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import ball_after, flight_along, flight_of
from ballgym.physics.compiling import Number, Record, compiled, inlined, where
from ballgym.physics.streams import child, uniform
from ballgym.tasks.box.stimuli import NUMBERS, TrialSet
from ballgym.tasks.stimuli import Design

# The trial types of Hamrick et al. (2015), by where the ball arrives.
FAR_IN, CLOSE_IN, CLOSE_MISS, FAR_MISS = range(4)
_TYPE_COUNT = 4
_CLOSE_MARGIN_PX = 25.0  # From the hole's edge.
_FAR_MISS_PX = 225.0  # From the hole's centre.
_BOUNCE_COUNTS = 3

# The child of a trial's key that decides each thing.
_BOUNCES, _HIDDEN_PX, _HOLE_SIZE, _TRIAL_TYPE, _HOLE_SIDE, _TRAJECTORY = range(6)

_TRIAL = np.dtype([(name, np.float64) for name in NUMBERS])
_LIMITS = np.dtype(
    [
        ("template", _TRIAL),
        ("wall_x", float, 2),
        ("end_y", float, 2),
        ("max_arrival_deg", float),
        ("max_visible_bounces", float),
        ("start_clearance_px", float),
    ]
)


class TrialGenerator:
    """Draws the trials of one design. Called with keys, it returns a trial for each.

    Args:
        constants: The columns that are the same in every trial, if they are not the defaults.
        hidden_px: The possible lengths of the hidden path.
        hole_sizes: The possible sizes of the hole. With none, the trials have no hole.
        wall_x: The range of the wall's place.
        end_y: The range of the height at which the ball arrives.
        max_arrival_deg: How far from level the ball may arrive.
        max_visible_bounces: How often it may bounce in view.
        start_clearance_px: How far to the right of the wall it must start.
    """

    def __init__(
        self,
        *,
        constants: Mapping[str, float],
        hidden_px: Sequence[float],
        hole_sizes: Sequence[float],
        wall_x: tuple[float, float],
        end_y: tuple[float, float],
        max_arrival_deg: float,
        max_visible_bounces: int,
        start_clearance_px: float,
    ) -> None:
        self._hidden_px = np.array(hidden_px, float)
        self._hole_sizes = np.array(hole_sizes, float)
        self._limits = np.zeros(1, _LIMITS)
        for name, column in NUMBERS.items():
            self._limits["template"][name] = constants.get(name, column.default or 0)
        self._limits["wall_x"] = wall_x
        self._limits["end_y"] = end_y
        self._limits["max_arrival_deg"] = max_arrival_deg
        self._limits["max_visible_bounces"] = max_visible_bounces
        self._limits["start_clearance_px"] = start_clearance_px

    def records(self, keys: Keys) -> Records:
        """Return a trial for each key, as records for compiled code."""
        trials = np.empty(len(keys), _TRIAL)
        _draw_trials(keys, self._limits, self._hidden_px, self._hole_sizes, trials)
        return trials

    def __call__(self, keys: Keys) -> TrialSet:
        trials = self.records(keys)
        return TrialSet({name: trials[name] for name in NUMBERS})


@compiled
def _draw_trials(
    keys: Keys, limit_records: Records, hidden_lengths: Floats, hole_sizes: Floats, out: Records
) -> None:
    """Write a trial for each key into `out`."""
    limits = limit_records[0]
    for row in range(len(keys)):
        key = keys[row]
        out[row] = limits.template
        trial = out[row]
        bounces = _pick(key, _BOUNCES, _BOUNCE_COUNTS)
        hidden_px = hidden_lengths[_pick(key, _HIDDEN_PX, len(hidden_lengths))]
        end_y = _find_trajectory(trial, limits, child(key, _TRAJECTORY), bounces, hidden_px)
        if len(hole_sizes):
            trial.hole_size = hole_sizes[_pick(key, _HOLE_SIZE, len(hole_sizes))]
            trial_type = _pick(key, _TRIAL_TYPE, _TYPE_COUNT)
            prefers_above = _pick(key, _HOLE_SIDE, 2) == 0
            trial.hole_y = hole_place(trial, end_y, trial_type, prefers_above)


@inlined
def _find_trajectory(
    trial: Record, limits: Record, key: Number, bounces: int, hidden_px: float
) -> Number:
    """Give the trial a wall, a start and a heading, and return the height at which it arrives.

    This is rejection sampling. Each candidate launches the ball backwards from the wall, and is
    kept if it bounces as often as is wanted.
    """
    attempt = 0
    while True:
        bits = child(key, attempt)
        attempt += 1
        end_y = _between(bits, 1, limits.end_y)
        trial.wall_x = _between(bits, 0, limits.wall_x)
        trial.start_x = trial.wall_x + trial.radius
        trial.start_y = end_y
        trial.heading_deg = limits.max_arrival_deg * (2 * uniform(child(bits, 2)) - 1)
        if _most_bounces(trial, hidden_px) < bounces:
            continue

        backwards = flight_of(trial)
        at_occlusion = ball_after(backwards, hidden_px)
        at_start = ball_after(backwards, hidden_px + trial.speed * trial.visible_s)
        least_x = max(trial.wall_x + limits.start_clearance_px, trial.radius)
        if (
            (at_occlusion.bounces == bounces)
            & (at_start.bounces <= bounces + limits.max_visible_bounces)
            & (at_start.x > least_x)
        ):
            trial.start_x = at_start.x
            trial.start_y = at_start.y
            trial.heading_deg = np.degrees(np.arctan2(at_start.dy, at_start.dx)) + 180
            return end_y


@inlined
def _most_bounces(trial: Record, distance: float) -> Number:
    """Return an upper bound on a ball's bounces over some distance, with no cosine or sine.

    Most candidates fail even this, so it saves a fifth of the time that a trial takes to draw.
    Up to 90 degrees, the two polynomials are at least as large as the cosine and the sine.
    """
    angle = np.radians(trial.heading_deg)
    cos_bound = 1 - 0.4 * angle * angle
    sin_bound = angle * (1 - 0.14 * angle * angle)
    return ball_after(flight_along(trial, cos_bound, sin_bound), distance).bounces


@inlined
def hole_place(trials: Record, end_y: Number, trial_type: Number, prefers_above: Number) -> Number:
    """Return the centre of the hole that makes each trial one of its type.

    The hole goes on the preferred side of the ball, unless it fits only on the other.
    """
    half = trials.hole_size / 2
    close_offset = half + where(trial_type == CLOSE_IN, -_CLOSE_MARGIN_PX, _CLOSE_MARGIN_PX)
    offset = where(trial_type == FAR_MISS, _FAR_MISS_PX, close_offset)
    offset = where(trial_type == FAR_IN, 0.0, offset)
    fits_above = end_y - offset >= half
    fits_below = end_y + offset <= trials.height - half
    goes_above = fits_above & (prefers_above | ~fits_below)
    return where(goes_above, end_y - offset, end_y + offset)


@inlined
def _pick(key: Number, index: int, count: int) -> int:
    """Return one of `range(count)`, from a child of the key."""
    return int(uniform(child(key, index)) * count)


@inlined
def _between(key: Number, index: int, span: Floats) -> Number:
    """Return a number from `span[0]` to `span[1]`, from a child of the key."""
    return span[0] + (span[1] - span[0]) * uniform(child(key, index))


HAMRICK2015 = Design(
    "hamrick2015",
    TrialGenerator(
        constants={},
        hidden_px=[490],
        hole_sizes=[100, 200],
        wall_x=(50, 670),
        end_y=(100, 550),
        max_arrival_deg=60,
        max_visible_bounces=0,
        start_clearance_px=20,
    ),
)
# The authors' ball has a radius of 20 px, but its centre turns at 12..1189 by 12..889.
SMITH_VUL_BOX = {
    "width": 1201,
    "height": 901,
    "radius": 12,
    "speed": 600,
    "visible_s": 400 / 600,
    "catch_radius": 20,
}
# The paper gives no range for the paddle's place or the arrival angle, so these are those of its
# 648 trials.
SMITH_VUL2013 = Design(
    "smith-vul2013",
    TrialGenerator(
        constants=SMITH_VUL_BOX,
        hidden_px=[600, 800, 1000],
        hole_sizes=[],
        wall_x=(58, 1055),
        end_y=(180, 720),
        max_arrival_deg=76,
        max_visible_bounces=1,
        start_clearance_px=-np.inf,
    ),
)
