"""The papers' experimental designs, as generators of fresh trials.

A trial has 0, 1 or 2 hidden bounces, evenly, and is found by running the ball backwards. Its hole
is placed last, so the trajectory says nothing about the answer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import ball_after, flight_along, flight_of
from ballgym.physics.compiling import compiled, inlined, larger, where
from ballgym.physics.streams import child, uniform
from ballgym.tasks.box.stimuli import NUMBERS, TrialSet
from ballgym.tasks.stimuli import Design

_BOUNCE_COUNTS, _CLOSE_MARGIN_PX, _FAR_MISS_PX = 3, 25.0, 225.0
_TRIAL = np.dtype([(name, np.float64) for name in NUMBERS])
_LIMITS = ["max_arrival_deg", "max_visible_bounces", "start_clearance_px"]
_PLAN = np.dtype(
    [("usual", _TRIAL), ("wall_x", float, 2), ("end_y", float, 2), *((n, float) for n in _LIMITS)]
)


@dataclass(frozen=True, eq=False)
class Plan:
    """A design as compiled code reads it. Called with keys, it draws a trial for each."""

    limits: Records
    hidden_px: Floats
    hole_sizes: Floats

    @classmethod
    def of(cls, usual: dict[str, float], hidden_px: Any, hole_sizes: Any, **limits: Any) -> "Plan":
        trial = tuple(usual.get(name, column.default) for name, column in NUMBERS.items())
        record = trial, *(limits[name] for name in ["wall_x", "end_y", *_LIMITS])
        return cls(
            np.array([record], _PLAN), np.array(hidden_px, float), np.array(hole_sizes, float)
        )

    def records(self, keys: Keys) -> Records:
        trials = np.empty(len(keys), _TRIAL)
        _draw(keys, self.limits, self.hidden_px, self.hole_sizes, trials)
        return trials

    def __call__(self, keys: Keys) -> TrialSet:
        trials = self.records(keys)
        return TrialSet({name: trials[name] for name in NUMBERS})


@compiled
def _draw(keys: Keys, plan: Records, hidden_px: Floats, hole_sizes: Floats, out: Records) -> None:
    for row in range(len(keys)):
        out[row] = plan[0].usual
        key, trial = keys[row], out[row]
        bounces, hidden = _pick(key, 0, _BOUNCE_COUNTS), hidden_px[_pick(key, 1, len(hidden_px))]
        end_y = _find_trajectory(trial, plan[0], child(key, 5), bounces, hidden)
        if len(hole_sizes):
            trial.hole_size = hole_sizes[_pick(key, 2, len(hole_sizes))]
            trial.hole_y = hole_place(trial, end_y, _pick(key, 3, 4), _pick(key, 4, 2) == 0)


@inlined
def _find_trajectory(trial: Any, plan: Any, key: Any, bounces: int, hidden: float) -> Any:
    """Give the trial the first of the key's candidates that fits, and return where it ends."""
    attempt = 0
    while True:
        bits, attempt = child(key, attempt), attempt + 1
        trial.wall_x, end_y = _between(bits, 0, plan.wall_x), _between(bits, 1, plan.end_y)
        trial.start_x, trial.start_y = trial.wall_x + trial.radius, end_y
        trial.heading_deg = plan.max_arrival_deg * (2 * uniform(child(bits, 2)) - 1)
        # Most candidates have too few bounces even at these bounds, which are quicker than a cosine
        # and a sine, and hold up to 90 degrees.
        angle = np.radians(trial.heading_deg)
        fastest = flight_along(trial, 1 - 0.4 * angle * angle, angle * (1 - 0.14 * angle * angle))
        if ball_after(fastest, hidden).bounces < bounces:
            continue
        backwards = flight_of(trial)
        start = ball_after(backwards, hidden + trial.speed * trial.visible_s)
        if (
            (ball_after(backwards, hidden).bounces == bounces)
            & (start.bounces <= bounces + plan.max_visible_bounces)
            & (start.x > larger(trial.wall_x + plan.start_clearance_px, trial.radius))
        ):
            trial.start_x, trial.start_y = start.x, start.y
            trial.heading_deg = np.degrees(np.arctan2(start.dy, start.dx)) + 180
            return end_y


@inlined
def hole_place(trials: Any, end_y: Any, trial_type: Any, rather_above: Any) -> Any:
    """The hole's centre, for the trial types far in, close in, close miss and far miss: 0 to 3."""
    half = trials.hole_size / 2
    close = half + where(trial_type == 1, -_CLOSE_MARGIN_PX, _CLOSE_MARGIN_PX)
    offset = where(trial_type == 0, 0.0, where(trial_type == 3, _FAR_MISS_PX, close))
    fits_above, fits_below = end_y - offset >= half, end_y + offset <= trials.height - half
    return where(fits_above & (rather_above | ~fits_below), end_y - offset, end_y + offset)


@inlined
def _pick(key: Any, index: int, count: int) -> int:
    """One of `count` options, from a child of the key."""
    return int(uniform(child(key, index)) * count)


@inlined
def _between(key: Any, index: int, span: Floats) -> Any:
    return span[0] + (span[1] - span[0]) * uniform(child(key, index))


HAMRICK2015 = Design(
    "hamrick2015",
    Plan.of(
        {},
        hidden_px=[490],
        hole_sizes=[100, 200],
        wall_x=(50, 670),
        end_y=(100, 550),
        max_arrival_deg=60,
        max_visible_bounces=0,
        start_clearance_px=20,
    ),
)
# The authors' ball has a radius of 20 px, but its centre turns at 12..1189 by 12..889. The paper
# gives no range for the paddle's place or the arrival angle, so these are those of its 648 trials.
SMITH_VUL_BOX = {"width": 1201, "height": 901, "radius": 12, "speed": 600, "visible_s": 400 / 600}
SMITH_VUL_BOX |= {"catch_radius": 20}
SMITH_VUL2013 = Design(
    "smith-vul2013",
    Plan.of(
        SMITH_VUL_BOX,
        hidden_px=[600, 800, 1000],
        hole_sizes=[],
        wall_x=(58, 1055),
        end_y=(180, 720),
        max_arrival_deg=76,
        max_visible_bounces=1,
        start_clearance_px=-np.inf,
    ),
)
