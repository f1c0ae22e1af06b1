"""The papers' experimental designs, as generators of fresh trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import ball_after, flight_along, flight_of
from ballgym.physics.compiling import compiled, inlined
from ballgym.physics.streams import Stream, Use, child, uniform
from ballgym.tasks.box.trial_set import DEFAULTS, NUMBER_COLUMNS, TRIAL, TrialSet
from ballgym.tasks.stimuli import Design

_BOUNCE_COUNTS = 3
_CLOSE_MARGIN_PX = 25.0
_FAR_MISS_PX = 225.0
_RANGES = ["wall_x", "end_y"]
_LIMITS = ["max_arrival_deg", "max_visible_bounces", "start_clearance_px"]
_PLAN = np.dtype(
    [
        ("usual", TRIAL),
        *((name, float, 2) for name in _RANGES),
        *((name, float) for name in _LIMITS),
    ]
)


@dataclass(frozen=True, eq=False)
class BoxDesign(Design):
    """Trials with 0, 1 or 2 hidden bounces, evenly, found by running the ball backwards.

    A trial follows from its key alone. Its hole is placed last, so the trajectory says nothing
    about the answer.
    """

    name: str
    constants: Mapping[str, float]
    hidden_px: tuple[float, ...]
    wall_x: tuple[float, float]
    end_y: tuple[float, float]
    max_arrival_deg: float
    max_visible_bounces: int
    start_clearance_px: float
    """How far right of the wall the ball must start."""
    hole_sizes: tuple[float, ...] = ()

    @property
    def has_holes(self) -> bool:
        return bool(self.hole_sizes)

    def episodes(self, stream: Stream, first: int, count: int) -> TrialSet:
        return self.draw(stream.keys(Use.TRIALS, first, count))

    def draw(self, keys: Keys) -> TrialSet:
        """One trial for each key."""
        trials = self.records(keys)
        return TrialSet.from_columns(None, **{name: trials[name] for name in NUMBER_COLUMNS})

    def records(self, keys: Keys) -> Records:
        """The same, as `TRIAL` records."""
        trials = np.empty(len(keys), TRIAL)
        _draw(keys, *self._plan, trials)
        return trials

    @cached_property
    def _plan(self) -> tuple[Records, Floats, Floats]:
        """The design, as compiled code reads it."""
        constants = {"catch_radius": self.constants["radius"], **self.constants}
        usual = tuple(constants.get(name, np.nan) for name in NUMBER_COLUMNS)
        plan = np.array([(usual, *(getattr(self, name) for name in _RANGES + _LIMITS))], _PLAN)
        return plan, np.array(self.hidden_px, float), np.array(self.hole_sizes, float)


@compiled
def _draw(keys: Keys, plan: Records, hidden_px: Floats, hole_sizes: Floats, out: Records) -> None:
    for row in range(len(keys)):
        out[row] = plan[0].usual
        key, trial = keys[row], out[row]
        bounces, hidden = _pick(key, 0, _BOUNCE_COUNTS), hidden_px[_pick(key, 1, len(hidden_px))]
        end_y = _find_trajectory(trial, plan[0], child(key, 5), bounces, hidden)
        if len(hole_sizes):
            trial.hole_size = hole_sizes[_pick(key, 2, len(hole_sizes))]
            _place_hole(trial, end_y, _pick(key, 3, 4), _pick(key, 4, 2) == 0)


def opposite_holes(trials: TrialSet, rng: np.random.Generator) -> TrialSet:
    """The same trials, each with a hole of its size that makes the other answer right."""
    records = np.zeros(len(trials), TRIAL)
    records["hole_size"], records["height"] = trials.hole_size, trials.height
    coins = rng.integers(2, size=(2, len(trials)))
    _place_holes(records, trials.true_y, 2 * trials.goes_in + coins[0], coins[1] == 0)
    return replace(trials, hole_y=records["hole_y"].copy())


@compiled
def _place_holes(trials: Records, end_y: Floats, trial_types: Any, rather_above: Any) -> None:
    for row in range(len(trials)):
        _place_hole(trials[row], end_y[row], trial_types[row], rather_above[row])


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
            & (start.x > max(trial.wall_x + plan.start_clearance_px, trial.radius))
        ):
            trial.start_x, trial.start_y = start.x, start.y
            trial.heading_deg = np.degrees(np.arctan2(start.dy, start.dx)) + 180
            return end_y


@inlined
def _place_hole(trial: Any, end_y: float, trial_type: int, rather_above: bool) -> None:
    half = trial.hole_size / 2
    # From the ball to the hole's centre: far in, close in, close miss, far miss.
    offset = (0.0, half - _CLOSE_MARGIN_PX, half + _CLOSE_MARGIN_PX, _FAR_MISS_PX)[trial_type]
    fits_above, fits_below = end_y - offset >= half, end_y + offset <= trial.height - half
    above = fits_above & (rather_above | ~fits_below)
    trial.hole_y = end_y - offset if above else end_y + offset


@inlined
def _pick(key: Any, index: int, count: int) -> int:
    """One of `count` options, from a child of the key."""
    return int(uniform(child(key, index)) * count)


@inlined
def _between(key: Any, index: int, span: Floats) -> Any:
    return span[0] + (span[1] - span[0]) * uniform(child(key, index))


HAMRICK2015 = BoxDesign(
    name="hamrick2015",
    constants=DEFAULTS,
    hidden_px=(490,),
    wall_x=(50, 670),
    end_y=(100, 550),
    max_arrival_deg=60,
    max_visible_bounces=0,
    start_clearance_px=20,
    hole_sizes=(100, 200),
)

# The authors' ball has a radius of 20 px, but its centre turns at 12..1189 by 12..889. The paper
# gives no range for the paddle's place or the arrival angle, so these are those of its 648 trials.
SMITH_VUL2013 = BoxDesign(
    name="smith-vul2013",
    constants={
        "width": 1201,
        "height": 901,
        "radius": 12,
        "speed": 600,
        "visible_s": 400 / 600,
        "paddle_size": 100,
        "catch_radius": 20,
    },
    hidden_px=(600, 800, 1000),
    wall_x=(58, 1055),
    end_y=(180, 720),
    max_arrival_deg=76,
    max_visible_bounces=1,
    start_clearance_px=-np.inf,
)
