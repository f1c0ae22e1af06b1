"""Red/green stimuli, and their true paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.physics.compiling import compiled
from ballgym.physics.model import InternalModel
from ballgym.physics.samples import YES
from ballgym.physics.walls import FIRST_WALL, GREEN, LONGEST_PATH_S, RED, follow
from ballgym.physics.walls_scenes import scene_records
from ballgym.tasks.red_green.checks import check_scenes
from ballgym.tasks.stimuli import Stimuli

DEFAULTS = {"speed": 300.0, "visible_s": 0.5, "radius": 20.0, "width": 1000.0, "height": 620.0}
"""As in the experiment of Smith et al. (2017)."""
NUMBER_COLUMNS = ("start_x", "start_y", "heading_deg", *DEFAULTS)
LABEL_COLUMNS = ("group", "scene", "motion", "kind", "outcome")
SPELLINGS = {"red": {"red", "r"}, "green": {"green", "g"}}


class Paths(NamedTuple):
    """Where exact paths end: a row of x, y, dx and dy each, and the vote of the goal, if any."""

    balls: Floats
    vote: Ints
    length: Floats
    bounces: Ints


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RedGreenStimuli(Stimuli):
    """Stimuli as columns, named as in their file.

    Attributes:
        rectangles: For each stimulus, a row of left, top, right and bottom for the red goal, the
            green goal and each wall. Rows of NaN pad it to the most walls of any.
        labels: The columns of text. An `outcome` that is not blank overrules the true path.
    """

    stimulus: NDArray[Any]
    start_x: Floats
    start_y: Floats
    heading_deg: Floats
    speed: Floats
    visible_s: Floats
    radius: Floats
    width: Floats
    height: Floats
    rectangles: Floats
    labels: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        names: NDArray[Any],
        numbers: Mapping[str, Any],
        rectangles: Floats,
        labels: Mapping[str, NDArray[Any]],
    ) -> Self:
        """Stimuli from columns of numbers. One number stands for a whole column."""
        given = DEFAULTS | dict(numbers)
        columns = {name: np.full(len(names), given[name], float) for name in NUMBER_COLUMNS}
        return cls(stimulus=names, rectangles=rectangles, labels=labels, **columns)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {"stimulus": self.stimulus, **self._numbers, **self._rectangle_texts, **self.labels}

    def take(self, rows: Any) -> Self:
        numbers = {name: values[rows] for name, values in self._numbers.items()}
        labels = {name: values[rows] for name, values in self.labels.items()}
        return self.of(self.stimulus[rows], numbers, self.rectangles[rows], labels)

    def named(self, names: NDArray[Any]) -> Self:
        return replace(self, stimulus=names)

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = [self, *others]
        label_names = dict.fromkeys(name for part in parts for name in part.labels)
        return self.of(
            np.concatenate([part.stimulus for part in parts]),
            {name: np.concatenate([getattr(p, name) for p in parts]) for name in NUMBER_COLUMNS},
            padded([scene for part in parts for scene in part.rectangles]),
            {name: np.concatenate([part._label(name) for part in parts]) for name in label_names},
        )

    def check(self) -> Self:
        check_scenes(super().check())
        return self

    def with_colours_swapped(self) -> Self:
        order = [GREEN, RED, *range(FIRST_WALL, self.rectangles.shape[1])]
        labels = dict(self.labels)
        if "outcome" in labels:
            was = labels["outcome"]
            labels["outcome"] = np.select([was == "red", was == "green"], ["green", "red"], "")
        return replace(
            self, rectangles=np.ascontiguousarray(self.rectangles[:, order]), labels=labels
        )

    @property
    def wall_counts(self) -> Ints:
        counts: Ints = np.isfinite(self.rectangles[:, FIRST_WALL:, 0]).sum(axis=1)
        return counts

    @property
    def moves(self) -> Bools:
        """Whether the ball is seen to move, so that its heading is known."""
        return self.visible_s > 0

    @property
    def boxes(self) -> Floats:
        return np.column_stack([self.radius, self.width, self.height])

    @cached_property
    def launch(self) -> Floats:
        heading = np.radians(self.heading_deg)
        return np.column_stack([self.start_x, self.start_y, np.cos(heading), np.sin(heading)])

    @cached_property
    def freeze(self) -> Paths:
        """The true paths, as far as they are seen."""
        return self._follow(self.visible_s)

    @cached_property
    def arrival(self) -> Paths:
        """The whole of the true paths."""
        return self._follow(LONGEST_PATH_S)

    @property
    def bounces_a_second(self) -> Floats:
        """Those of a ball that leaves the freeze by a diagonal, as a mean over the four."""
        x, y = self.freeze.balls[:, :2].T
        turned = (
            replace(self, start_x=x, start_y=y, heading_deg=np.full(len(self), heading))
            for heading in (45.0, 135.0, 225.0, 315.0)
        )
        rate: Floats = np.mean([each._follow(1.0).bounces for each in turned], axis=0)
        return rate

    @property
    def has_outcome(self) -> Bools:
        given: Bools = self._label("outcome") != ""
        return given

    @property
    def ends_in_red(self) -> Bools:
        by_path = ~self.has_outcome & (self.arrival.vote == YES)
        red: Bools = by_path | (self._label("outcome") == "red")
        return red

    @property
    def true_bounces(self) -> Ints:
        return self.arrival.bounces - self.freeze.bounces

    @property
    def true_duration_s(self) -> Floats:
        return (self.arrival.length - self.freeze.length) / self.speed

    def as_seen(self, balls: Floats) -> Floats:
        """These balls, but with no direction where the ball was never seen to move."""
        return np.column_stack([balls[:, :2], balls[:, 2:] * self.moves[:, None]])

    def scene_records(self, model: InternalModel) -> Records:
        """What the kernel needs to run this model on each stimulus."""
        balls = self.freeze.balls if model.origin == "occlusion" else self.launch
        rectangles = self.rectangles[:, : FIRST_WALL + self.wall_counts.max(initial=0)]
        return scene_records(model, self.as_seen(balls), self.boxes, self.speed, rectangles)

    def corners(self, row: int, seconds: float = LONGEST_PATH_S) -> Floats:
        """The corners of one true path, from the launch until this time or a goal."""
        points = np.empty((self.arrival.bounces[row] + 2, 2))
        points[0] = self.launch[row, :2]
        scene = self.rectangles[row, : FIRST_WALL + self.wall_counts[row]]
        ball, box = tuple(self.launch[row]), tuple(self.boxes[row])
        *_, bounces = follow(ball, box, scene, self.speed[row] * seconds, points[1:])
        return points[: bounces + 2]

    @property
    def _numbers(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in NUMBER_COLUMNS}

    @cached_property
    def _rectangle_texts(self) -> dict[str, NDArray[Any]]:
        parts = map(_as_text, np.split(self.rectangles, [GREEN, FIRST_WALL], axis=1))
        return dict(zip(("red", "green", "walls"), parts, strict=True))

    def _label(self, name: str) -> NDArray[Any]:
        return self.labels[name] if name in self.labels else np.full(len(self), "")

    def _follow(self, seconds: Floats | float) -> Paths:
        count = len(self)
        ends = Paths(
            np.empty((count, 4)), np.empty(count, int), np.empty(count), np.empty(count, int)
        )
        limits = self.speed * seconds
        _follow_all(self.launch, self.boxes, self.rectangles, self.wall_counts, limits, *ends)
        return ends


def padded(scenes: Sequence[Floats]) -> Floats:
    """Each scene's rectangles in one array, with rows of NaN after those that have fewer."""
    rectangles = np.full((len(scenes), max(map(len, scenes), default=FIRST_WALL), 4), np.nan)
    for row, scene in zip(rectangles, scenes, strict=True):
        row[: len(scene)] = scene
    return rectangles


def _as_text(rectangles: Floats) -> NDArray[Any]:
    rows = rectangles.reshape(len(rectangles), rectangles.shape[1] * 4).tolist()
    texts = [" ".join(repr(x).removesuffix(".0") for x in row if x == x) for row in rows]
    return np.array(texts, object)


@compiled
def _follow_all(
    launches: Floats,
    boxes: Floats,
    rectangles: Floats,
    wall_counts: Ints,
    limits: Floats,
    balls: Floats,
    vote: Ints,
    length: Floats,
    bounces: Ints,
) -> None:
    no_corners = np.empty((0, 2))
    for row in range(len(launches)):
        x, y, dx, dy = launches[row]
        radius, width, height = boxes[row]
        scene = rectangles[row, : FIRST_WALL + wall_counts[row]]
        ball, vote[row], length[row], bounces[row] = follow(
            (x, y, dx, dy), (radius, width, height), scene, limits[row], no_corners
        )
        balls[row, 0], balls[row, 1], balls[row, 2], balls[row, 3] = ball
