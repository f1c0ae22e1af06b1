"""Drop stimuli, and how the kernel runs on them."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.physics.drop_kernel import MAX_LINES, STEPS_A_SECOND, blank_scenes, trace
from ballgym.physics.samples import UNDECIDED, YES, KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.physics.walls import Edges, all_edges, gap
from ballgym.tasks.models import DropModel
from ballgym.tasks.stimuli import (
    MAX_BOX_PX,
    PLACE,
    TEXT,
    Column,
    Fault,
    Faults,
    Stimuli,
    shape_fault,
)

LONGEST_S = 60.0
EXACT = DropModel(start_sd=0, tilt_sd=0, horizon_s=LONGEST_S)
"""The model of the true ball."""
_FURTHEST_PX = 2 * MAX_BOX_PX


class DropStimuli(Stimuli):
    """A ball at rest, some lines and a goal. An `outcome` that is not blank overrules the path.

    The defaults are those of Sosa, Gershman & Ullman (2025).
    """

    schema: ClassVar[Mapping[str, Column]] = {
        "start_x": PLACE,
        "start_y": PLACE,
        "radius": Column(1, MAX_BOX_PX / 4, 20),
        "width": Column(50, MAX_BOX_PX, 800),
        "height": Column(50, MAX_BOX_PX, 1000),
        "floor_y": PLACE,
        "goal": Column(shape="rectangle"),
        "lines": Column(shape="line", most=MAX_LINES, parts="x and y of both ends"),
        "gravity": Column(1, 20_000, 300),  # In px/s².
        "damping": Column(
            0.001, 1, 0.6
        ),  # The share of its speed that the ball keeps for a second.
        "elasticity": Column(0, 1, 0.8),
        "friction": Column(0, 100, 1),
        "inertia": Column(0.001, 1e9, 1),  # The moment of inertia over the mass, in px².
        "line_radius": Column(0, 100, 2),
        "visible_s": Column(0, LONGEST_S, 1.08),
        **dict.fromkeys(["group", "outcome", "experiment"], TEXT),
    }

    @cached_property
    def line_counts(self) -> Ints:
        """How many lines each stimulus has."""
        return np.asarray(np.isfinite(self.lines[..., 0]).sum(axis=1))

    @property
    def goal_edges(self) -> Edges:
        """The edges of each stimulus's goal."""
        return all_edges(self.goal[:, 0])

    @cached_property
    def ends(self) -> Records:
        """How each true path ends, as a sample."""
        unused_keys = np.zeros(len(self), np.uint64)
        return simulator(EXACT, self).samples(unused_keys, 1)[:, 0]

    @property
    def reaches_goal(self) -> Bools:
        """Whether yes is the right answer to each stimulus."""
        outcome = self._columns.get("outcome", "")
        return np.where(outcome == "", self.ends["vote"] == YES, outcome == "yes")

    @property
    def true_bounces(self) -> Ints:
        """The bounces of the whole fall, since people are timed from its start."""
        return self.ends["bounces"].astype(int)

    @property
    def true_duration_s(self) -> Floats:
        return self.ends["duration_s"].astype(float)

    def faults(self) -> Faults:
        yield from super().faults()
        lowest_start = self.floor_y - self.radius
        yield self._range_fault("start_x", 0, self.width, ", outside the box")
        yield self._range_fault("start_y", 0, lowest_start, ", above the box or below floor_y")
        yield self._range_fault("floor_y", 0, self.height + 2 * self.radius, ", outside the box")

        goal = self.goal_edges
        is_inside_out = (goal.left >= goal.right) | (goal.top >= goal.bottom)
        yield (
            is_inside_out | (np.abs(goal).max(axis=0) > _FURTHEST_PX),
            "the goal is no rectangle; give its left, top, right and bottom in px, with y down",
        )
        yield goal.top > self.floor_y, "the goal is below floor_y, out of reach; move it up"
        starts_in_goal = gap(self.start_x, self.start_y, goal) < self.radius
        yield starts_in_goal, "the ball starts in the goal; move them apart"

        is_far = abs(self.lines).max(axis=2) > _FURTHEST_PX
        yield self._line_fault(is_far, f"{{}} is too far away; keep it within {_FURTHEST_PX:,} px")
        is_a_point = (self.lines[..., :2] == self.lines[..., 2:]).all(axis=2)
        yield self._line_fault(is_a_point, "{} has no length; give it two ends, or leave it out")
        holds_centre = self._start_distances() <= self.line_radius[:, None] + 1e-6
        yield self._line_fault(holds_centre, "the ball's centre is inside {}; move them apart")

    def _answer_faults(self) -> Faults:
        yield self._outcome_fault("yes", "no")
        yield (
            (self.ends["vote"] == UNDECIDED) & (self._columns.get("outcome", "") == ""),
            f"the ball is still moving after {LONGEST_S:g} s; change the scene, or say what is "
            "right as its outcome",
        )

    def _line_fault(self, is_bad: Bools, message: str) -> Fault:
        return shape_fault(self.lines, lambda index: f"line {index + 1}", is_bad, message)

    def _start_distances(self) -> Floats:
        """Return the distance from each ball's centre to each of its lines, as (stimuli, lines)."""
        centres = np.column_stack([self.start_x, self.start_y])[:, None]
        from_first_end = centres - self.lines[..., :2]
        spans = self.lines[..., 2:] - self.lines[..., :2]
        along = (from_first_end * spans).sum(axis=2) / (spans * spans).sum(axis=2)
        offsets = from_first_end - along.clip(0, 1)[..., None] * spans
        return np.asarray(np.linalg.norm(offsets, axis=2))


def simulator(
    model: DropModel, stimuli: DropStimuli, stream: Stream | None = None, few: bool = False
) -> KernelSimulator:
    """Return the kernel, ready to run a model on some stimuli. It needs no stream."""
    most_lines = stimuli.line_counts.max(initial=0)
    scenes = blank_scenes(len(stimuli), most_lines)
    scenes["x"] = stimuli.start_x
    scenes["y"] = stimuli.start_y
    for name in ("radius", "line_radius", "floor_y", "friction", "inertia"):
        scenes[name] = getattr(stimuli, name)
    for name, edge in stimuli.goal_edges._asdict().items():
        scenes[f"goal_{name}"] = edge
    scenes["line_count"] = stimuli.line_counts
    scenes["lines"][:, :most_lines] = stimuli.lines[:, :most_lines]

    # The kernel's unit of time is the step.
    scenes["horizon"] = np.ceil(model.horizon_s * STEPS_A_SECOND)
    scenes["gravity"] = stimuli.gravity / STEPS_A_SECOND**2
    scenes["damping"] = stimuli.damping ** (1 / STEPS_A_SECOND)

    scenes["elasticity"] = np.minimum(stimuli.elasticity * model.elasticity_ratio, 1)
    scenes["start_sd"] = model.start_sd
    scenes["tilt_sd"] = model.tilt_sd
    no_noise_table = np.empty((0, 0), np.float32)
    return KernelSimulator(scenes, no_noise_table, trace)
