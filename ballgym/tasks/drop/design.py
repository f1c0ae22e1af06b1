"""Fresh drop scenes, in which neither the ball's place nor the goal's tells the answer."""

from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.drop_kernel import roll_out
from ballgym.physics.samples import NO, SAMPLE
from ballgym.physics.streams import child, uniforms
from ballgym.tasks.drop.stimuli import DropStimuli, simulator
from ballgym.tasks.models import DropModel

_BOX_SIDES = [[10, 0, 10, 990], [790, 0, 790, 990]]
_FLOOR_Y = 988
_GOAL_AT_X_0 = np.array([-40, 946, 40, 986])
_GOAL_X_RANGE = (52, 748)
_GOAL_JITTER_PX = 70
_OUT_OF_REACH_X = -1000
_MOST_SLIDES = 4
# The slides lie in tiers, which share this band of the box between them.
_BAND_TOP = 220
_BAND_HEIGHT = 640
# No slide reaches beyond these.
_BAND_LEFT = 60
_BAND_RIGHT = 740
# How far a slide's centre may be to the side of the ball: in the top tier, and more in each below.
_TOP_SPREAD_PX = 100
_SPREAD_PER_TIER_PX = 80


class _Uniform(NamedTuple):
    """A uniform distribution from `low` to `low + span`."""

    low: float
    span: float

    def at(self, share: Floats) -> Floats:
        """Return the values that lie these shares, from 0 to 1, of the way through."""
        return self.low + self.span * share


_BALL_X = _Uniform(low=200, span=400)
_BALL_Y = _Uniform(low=50, span=100)
_SLIDE_HALF_WIDTH = _Uniform(low=50, span=60)
_SLIDE_STEEPNESS = _Uniform(low=0.2, span=0.4)  # Rise over run.
_DEPTH_IN_TIER = _Uniform(low=0.3, span=0.4)  # Of a slide's centre, as a share of the tier.
# A ball that takes longer than this to reach the floor is not used.
_BRIEF_AND_EXACT = DropModel(start_sd=0, tilt_sd=0, horizon_s=7)


def twin_scenes(keys: Keys) -> DropStimuli:
    """Return, for each key, one of two layouts of slides that share a ball and a goal.

    The goal is where the ball lands in the first layout, and pairs are drawn until it misses in
    the second. Only then does a coin say which of them is shown.
    """
    coin, size = uniforms(keys, 2)
    shows_hit = coin < 0.5
    slide_counts = 1 + (size * _MOST_SLIDES).astype(int)
    start_x, start_y, goal_x = np.empty((3, len(keys)))
    lines = np.empty((len(keys), len(_BOX_SIDES) + _MOST_SLIDES, 4))

    waiting = np.arange(len(keys))  # The rows that have no scene yet. `keys` has theirs alone.
    while len(waiting):
        # The first two children of a key gave the coin and the size.
        retry_keys, ball_keys, hit_keys, miss_keys = child(keys, np.arange(2, 6)[:, None])
        across, down, jitter = uniforms(ball_keys, 3)
        x = np.round(_BALL_X.at(across))
        y = np.round(_BALL_Y.at(down))
        hit_lines = _draw_lines(hit_keys, x, slide_counts[waiting])
        miss_lines = _draw_lines(miss_keys, x, slide_counts[waiting])

        no_goal = np.full(len(waiting), _OUT_OF_REACH_X)
        landing_x = _floor_landings(_scenes(x, y, no_goal, hit_lines))
        goal = np.round(landing_x + _GOAL_JITTER_PX * (jitter - 0.5)).clip(*_GOAL_X_RANGE)
        lands = np.isfinite(landing_x)
        goal[~lands] = _OUT_OF_REACH_X
        twin_misses = np.isfinite(_floor_landings(_scenes(x, y, goal, miss_lines)))

        fits = lands & twin_misses
        done = waiting[fits]
        start_x[done] = x[fits]
        start_y[done] = y[fits]
        goal_x[done] = goal[fits]
        lines[done] = np.where(shows_hit[done, None, None], hit_lines[fits], miss_lines[fits])
        waiting = waiting[~fits]
        keys = retry_keys[~fits]
    return _scenes(start_x, start_y, goal_x, lines)


def _draw_lines(keys: Keys, ball_x: Floats, slide_counts: Ints) -> Floats:
    """Return the box's sides and some slides, as (scenes, 6, 4), padded with NaN.

    Each tier has one slide, and the lower tiers spread further from the ball.
    """
    tier = np.arange(_MOST_SLIDES)[:, None]  # The arrays below are of (tiers, scenes).
    across, down, length, tilt = uniforms(child(keys, tier), 4)
    half_width = _SLIDE_HALF_WIDTH.at(length)
    signed_tilt = 2 * tilt - 1
    slope = np.copysign(_SLIDE_STEEPNESS.at(abs(signed_tilt)), signed_tilt)
    half_height = slope * half_width
    spread = _TOP_SPREAD_PX + _SPREAD_PER_TIER_PX * tier
    x = (ball_x + spread * (2 * across - 1)).clip(_BAND_LEFT + half_width, _BAND_RIGHT - half_width)
    y = _BAND_TOP + _BAND_HEIGHT * (tier + _DEPTH_IN_TIER.at(down)) / slide_counts
    ends = np.round([x - half_width, y - half_height, x + half_width, y + half_height])
    slides = np.where(tier < slide_counts, ends, np.nan).T
    sides = np.broadcast_to(_BOX_SIDES, (len(keys), len(_BOX_SIDES), 4))
    return np.concatenate([sides, slides], axis=1)


def _floor_landings(stimuli: DropStimuli) -> Floats:
    """Return the x at which each true ball reaches the floor, or NaN if it ends in another way."""
    kernel = simulator(_BRIEF_AND_EXACT, stimuli)
    rows = np.arange(len(stimuli), dtype=np.uint64)
    unused_keys = np.zeros(len(stimuli), np.uint64)
    ends = np.empty(len(stimuli), SAMPLE)
    end_x = roll_out(kernel.scenes, rows, unused_keys, kernel.noise, ends)
    is_on_floor = (ends["vote"] == NO) & (ends["end_y"] > _FLOOR_Y - stimuli.radius)
    return np.where(is_on_floor, end_x, np.nan)


def _scenes(x: Floats, y: Floats, goal_x: Floats, lines: Floats) -> DropStimuli:
    """Return the stimuli with these balls, goals' centres and lines."""
    goals = _GOAL_AT_X_0 + goal_x[:, None, None] * [1, 0, 1, 0]
    return DropStimuli(
        {"start_x": x, "start_y": y, "floor_y": _FLOOR_Y, "goal": goals, "lines": lines}
    )
