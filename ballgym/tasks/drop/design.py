"""Fresh drop scenes, in which neither the ball's place nor the goal's tells the answer."""

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.drop_kernel import roll_out
from ballgym.physics.model import DropModel
from ballgym.physics.samples import NO, SAMPLE
from ballgym.physics.streams import child, uniforms
from ballgym.tasks.drop.stimuli import DropStimuli, simulator

_SIDES = [[10, 0, 10, 990], [790, 0, 790, 990]]
_FLOOR_Y, _GOAL, _NOWHERE = 988, np.array([-40, 946, 40, 986]), -1000
_MOST_SLIDES, _TOP, _DEPTH = 4, 220, 640
_BRIEF = DropModel(start_sd=0, tilt_sd=0, horizon_s=7)


def twin_scenes(keys: Keys) -> DropStimuli:
    """For each key, one of two layouts of slides that share a ball and a goal.

    The goal is where the ball lands in the first, and pairs are drawn until it misses in the
    second. Only then does a coin say which is shown.
    """
    coin, size = uniforms(keys, 2)
    counts, waiting = 1 + (size * _MOST_SLIDES).astype(int), np.arange(len(keys))
    places, lines = np.empty((3, len(keys))), np.empty((len(keys), 2 + _MOST_SLIDES, 4))
    while len(waiting):
        keys, *own = child(keys, np.c_[2:6])
        across, down, aside = uniforms(own[0], 3)
        drawn = np.round([200 + 400 * across, 50 + 100 * down, 0 * aside + _NOWHERE])
        hit, miss = (_lines(each, drawn[0], counts[waiting]) for each in own[1:])
        landing = _landing(_scenes(drawn, hit))
        drawn[2] = np.round(landing + 70 * (aside - 0.5)).clip(52, 748)
        fits = np.isfinite(landing + _landing(_scenes(drawn, miss)))
        done, waiting, keys = waiting[fits], waiting[~fits], keys[~fits]
        lines[done] = np.where(coin[done, None, None] < 0.5, hit[fits], miss[fits])
        places[:, done] = drawn[:, fits]
    return _scenes(places, lines)


def _lines(keys: Keys, x: Floats, counts: Ints) -> Floats:
    """The box's sides, and slides in tiers that spread out below the ball."""
    tier = np.c_[:_MOST_SLIDES]
    across, down, long, steep = uniforms(child(keys, tier), 4)
    half_width, lean = 50 + 60 * long, 2 * steep - 1
    half_height = np.copysign(0.2 + 0.4 * abs(lean), lean) * half_width
    x = (x + (100 + 80 * tier) * (2 * across - 1)).clip(60 + half_width, 740 - half_width)
    y = _TOP + _DEPTH * (tier + 0.3 + 0.4 * down) / counts
    slides = np.round([x - half_width, y - half_height, x + half_width, y + half_height])
    slides = np.where(tier < counts, slides, np.nan).T
    return np.concatenate([np.broadcast_to(_SIDES, (len(keys), 2, 4)), slides], axis=1)


def _landing(scenes: DropStimuli) -> Floats:
    """The x at which each ball reaches the floor, or NaN if it does not, or takes too long."""
    exact, rows, ends = (
        simulator(_BRIEF, scenes),
        np.arange(len(scenes)),
        np.empty(len(scenes), SAMPLE),
    )
    x = roll_out(exact.scenes, rows, rows.astype(np.uint64), exact.noise, ends)
    return np.where((ends["vote"] == NO) & (ends["end_y"] > _FLOOR_Y - scenes.radius), x, np.nan)


def _scenes(places: Floats, lines: Floats) -> DropStimuli:
    x, y, goal_x = places
    goal = _GOAL + goal_x[:, None, None] * [1, 0, 1, 0]
    columns = {"start_x": x, "start_y": y, "floor_y": _FLOOR_Y, "goal": goal, "lines": lines}
    return DropStimuli(columns)
