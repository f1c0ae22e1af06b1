"""The papers' experimental designs, as generators of fresh trials."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.streams import Stream, Use, child, uniforms
from ballgym.tasks.box.trial_set import DEFAULTS, TrialSet
from ballgym.tasks.stimuli import Design

_BOUNCE_COUNTS = 3
_CLOSE_MARGIN_PX = 25
_FAR_MISS_PX = 225
_CANDIDATES_A_ROUND = 4096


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
        bounces, distance, size, trial_type, side = uniforms(keys, 5)
        search_keys = child(keys, np.array([5]))
        columns = self._trajectories(
            search_keys, _pick(range(_BOUNCE_COUNTS), bounces), _pick(self.hidden_px, distance)
        )
        end_y = columns.pop("end_y")
        if self.has_holes:
            columns["hole_size"] = _pick(self.hole_sizes, size)
            columns["hole_y"] = self._place_holes(end_y, columns["hole_size"], trial_type, side)
        return TrialSet.from_columns(None, **self.constants, **columns)

    def _trajectories(self, keys: Keys, bounces: Floats, hidden: Floats) -> dict[str, Floats]:
        """Each key's first candidate that fits, however many candidates a round looks at."""
        found: dict[str, Floats] = {}
        waiting, tried = np.arange(len(keys)), 0
        while len(waiting):
            attempts = int(np.clip(_CANDIDATES_A_ROUND // len(waiting), 1, 64))
            candidate_keys = child(keys[waiting, None], np.arange(tried, tried + attempts))
            owners = waiting.repeat(attempts)
            columns, fitting = self._candidates(
                candidate_keys.ravel(), bounces[owners], hidden[owners]
            )
            served, first = np.unique(owners[fitting], return_index=True)
            for name, values in columns.items():
                found.setdefault(name, np.empty(len(keys)))[served] = values[first]
            waiting, tried = np.setdiff1d(waiting, served, assume_unique=True), tried + attempts
        return found

    def _candidates(
        self, keys: Keys, bounces: Floats, hidden: Floats
    ) -> tuple[dict[str, Floats], Ints]:
        """The columns of the candidates that fit, and their places among `keys`."""
        wall, end, angle = uniforms(keys, 3)
        wall_x, end_y = _between(self.wall_x, wall), _between(self.end_y, end)
        backwards = TrialSet.from_columns(
            None,
            start_x=wall_x + self.constants["radius"],
            start_y=end_y,
            heading_deg=self.max_arrival_deg * (2 * angle - 1),
            wall_x=wall_x,
            **self.constants,
        )
        rows = np.flatnonzero(backwards.after(hidden).bounces == bounces)
        backwards = backwards.take(rows)
        start = backwards.after(hidden[rows] + backwards.visible_px)
        leftmost = np.maximum(backwards.wall_x + self.start_clearance_px, backwards.radius)
        fits = (start.bounces <= bounces[rows] + self.max_visible_bounces) & (start.x > leftmost)
        columns = {
            "start_x": start.x,
            "start_y": start.y,
            "heading_deg": np.degrees(np.arctan2(start.dy, start.dx)) + 180,
            "wall_x": backwards.wall_x,
            "end_y": backwards.start_y,
        }
        return {name: values[fits] for name, values in columns.items()}, rows[fits]

    def _place_holes(self, end_y: Floats, size: Floats, trial_type: Floats, side: Floats) -> Floats:
        half = size / 2
        # From the ball to the hole's centre: far in, close in, close miss, far miss.
        offsets: list[Any] = [0, half - _CLOSE_MARGIN_PX, half + _CLOSE_MARGIN_PX, _FAR_MISS_PX]
        offset: Floats = np.choose((trial_type * len(offsets)).astype(int), offsets)
        fits_above = end_y - offset >= half
        fits_below = end_y + offset <= self.constants["height"] - half
        above = np.where(fits_above & fits_below, side < 0.5, fits_above)
        return np.where(above, end_y - offset, end_y + offset)


def _pick(options: range | tuple[float, ...], draws: Floats) -> Floats:
    return np.array(options, dtype=float).take((draws * len(options)).astype(np.int64))


def _between(span: tuple[float, float], draws: Floats) -> Floats:
    return span[0] + (span[1] - span[0]) * draws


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
