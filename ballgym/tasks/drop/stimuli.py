"""Drop stimuli, their true paths, and fresh scenes."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Keys, Records
from ballgym.physics.drop import MAX_LINES, SCENES, STEPS_A_SECOND, roll_out, trace
from ballgym.physics.model import DropModel
from ballgym.physics.samples import NO, SAMPLE, UNDECIDED, YES, KernelSimulator
from ballgym.physics.streams import child, uniforms
from ballgym.physics.walls import gap
from ballgym.tasks.stimuli import MAX_BOX_PX, PLACE, TEXT, Column, Faults, Stimuli, shape_fault

LONGEST_S = 60.0
EXACT = DropModel(start_sd=0, tilt_sd=0, horizon_s=LONGEST_S)


class DropStimuli(Stimuli):
    """A ball at rest, some lines and a goal. An `outcome` that is not blank overrules the path.

    The defaults are those of Sosa, Gershman & Ullman (2025).
    """

    schema: ClassVar[Mapping[str, Column]] = {
        **dict.fromkeys(["start_x", "start_y"], PLACE),
        "radius": Column(1, MAX_BOX_PX / 4, 20),
        "width": Column(50, MAX_BOX_PX, 800),
        "height": Column(50, MAX_BOX_PX, 1000),
        "floor_y": PLACE,
        "goal": Column(shape="rectangle"),
        "lines": Column(shape="line", most=MAX_LINES, parts="x and y of both ends"),
        "gravity": Column(1, 20_000, 300),
        "damping": Column(0.001, 1, 0.6),
        "elasticity": Column(0, 1, 0.8),
        "friction": Column(0, 100, 1),
        "inertia": Column(0.001, 1e9, 1),
        "line_radius": Column(0, 100, 2),
        "visible_s": Column(0, LONGEST_S, 1.08),
        **dict.fromkeys(["group", "outcome", "experiment"], TEXT),
    }

    @cached_property
    def line_counts(self) -> Ints:
        return np.count_nonzero(np.isfinite(self.lines[..., 0]), axis=1)  # type: ignore[no-any-return]

    @cached_property
    def ends(self) -> Records:
        """How each true path ends, as a sample."""
        return simulator(EXACT, self).samples(np.zeros(len(self), np.uint64), 1)[:, 0]

    @property
    def reaches_goal(self) -> Bools:
        outcome = self._columns.get("outcome", "")
        return np.where(outcome == "", self.ends["vote"] == YES, outcome == "yes")

    @property
    def true_bounces(self) -> Ints:
        return self.ends["bounces"].astype(int)

    @property
    def true_duration_s(self) -> Floats:
        return self.ends["duration_s"].astype(float)

    def faults(self) -> Faults:
        yield from super().faults()
        x, y, radius, goal = self.start_x, self.start_y, self.radius, self.goal[:, 0].T
        yield self._range_fault("start_x", 0, self.width, ", outside the box")
        yield self._range_fault(
            "start_y", 0, self.floor_y - radius, ", above the box or below floor_y"
        )
        yield self._range_fault("floor_y", 0, self.height + 2 * radius, ", outside the box")
        yield (
            (goal[:2] >= goal[2:]).any(axis=0) | (abs(goal).max(axis=0) > 2 * MAX_BOX_PX),
            "the goal is no rectangle; give its left, top, right and bottom in px, with y down",
        )
        yield goal[1] > self.floor_y, "the goal is below floor_y, out of reach; move it up"
        yield gap(x, y, goal) < radius, "the ball starts in the goal; move them apart"

        blame = partial(shape_fault, self.lines, lambda n: f"line {n + 1}")
        far = abs(self.lines).max(axis=2) > 2 * MAX_BOX_PX
        yield blame(far, f"{{}} is too far away; keep it within {2 * MAX_BOX_PX:,} px")
        start, end = (self.lines[..., i] + 1j * self.lines[..., i + 1] for i in (0, 2))
        yield blame(start == end, "{} has no length; give it two ends, or leave it out")
        with np.errstate(invalid="ignore"):  # The rows that pad the lines are NaN.
            ball = ((x + 1j * y)[:, None] - start) / (end - start)
        distance = abs((ball - ball.real.clip(0, 1)) * (end - start))
        inside = distance <= self.line_radius[:, None] + 1e-6
        yield blame(inside, "the ball's centre is inside {}; move them apart")
        yield (
            (self.ends["vote"] == UNDECIDED) & (self._columns.get("outcome", "") == ""),
            f"the ball is still moving after {LONGEST_S:g} s; change the scene, or say what is "
            "right as its outcome",
        )


def simulator(model: DropModel, stimuli: DropStimuli, *_: Any) -> KernelSimulator:
    most, steps = stimuli.line_counts.max(initial=0), STEPS_A_SECOND
    given = [
        *(stimuli.start_x, stimuli.start_y, stimuli.radius, stimuli.line_radius),
        *(*stimuli.goal[:, 0].T, stimuli.floor_y, np.ceil(model.horizon_s * steps)),
        *(stimuli.gravity / steps**2, stimuli.damping ** (1 / steps)),
        np.minimum(stimuli.elasticity * model.elasticity_ratio, 1),
        *(stimuli.friction, stimuli.inertia, model.start_sd, model.tilt_sd),
    ]
    scenes = np.zeros(len(stimuli), next(SCENES[size] for size in SCENES if most <= size))
    scenes["given"] = np.transpose(np.broadcast_arrays(*given))
    scenes["count"] = stimuli.line_counts
    scenes["lines"][:, :most] = stimuli.lines[:, :most]
    return KernelSimulator(scenes, np.empty((0, 0), np.float32), trace)


# Fresh scenes, in which neither the ball's place nor the goal's tells the answer.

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
    exact, rows = simulator(_BRIEF, scenes), np.arange(len(scenes))
    ends = np.empty(len(scenes), SAMPLE)
    x = roll_out(exact.scenes, rows, rows.astype(np.uint64), exact.noise, ends)
    return np.where((ends["vote"] == NO) & (ends["end_y"] > _FLOOR_Y - scenes.radius), x, np.nan)


def _scenes(places: Floats, lines: Floats) -> DropStimuli:
    x, y, goal_x = places
    goal = _GOAL + goal_x[:, None, None] * [1, 0, 1, 0]
    columns = {"start_x": x, "start_y": y, "floor_y": _FLOOR_Y, "goal": goal, "lines": lines}
    return DropStimuli(columns)
