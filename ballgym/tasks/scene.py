"""What people see of a task and how they sit it, as plain data for pygame and for a web page."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats
from ballgym.tasks.stimuli import Stimuli

Colour = tuple[int, int, int]
Point = tuple[float, float]

# Three of Okabe and Ito's colours, which stay apart under colour blindness.
BLUE = (0, 114, 178)
VERMILION = (213, 94, 0)
BLUISH_GREEN = (0, 158, 115)
KEYS = ("P", "Q")
"""For no and for yes, until they are counterbalanced."""


class Choice(NamedTuple):
    """One of a task's two answers."""

    name: str
    colour: Colour


class Rectangle(NamedTuple):
    """A filled rectangle, with y down."""

    left: float
    top: float
    right: float
    bottom: float
    colour: Colour = (0, 0, 0)


class Segment(NamedTuple):
    """A straight line with round ends."""

    x1: float
    y1: float
    x2: float
    y2: float
    thickness: float = 4
    colour: Colour = (0, 0, 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """A ball on its true path among rectangles and segments, in pixels with y down.

    Attributes:
        path: The points of the true path, a row of x and y each. It may run on past `arrival_px`.
        times: The seconds, from 0, at which the ball is at each point. By default it has `speed`.
        speed: Pixels a second.
        visible_px: How far along the path the ball is seen.
        visible_s: For how long it is seen, in place of `visible_px`.
        fades: Whether it fades away over that time.
        arrival_px: How far along the path the outcome is plain. By default that is at its end.
        occluder: What hides the ball after that time. With none, a ball that does not fade
            freezes in view. It lies under the other rectangles.
        plane_x: Where a sample that has an `end_y` is marked.
        paddle: The paddle, centred on y = 0, if the answer is its place.
    """

    width: float
    height: float
    path: Floats
    times: Floats | None = None
    radius: float = 10
    speed: float = 400
    visible_px: float = 0
    visible_s: float | None = None
    fades: bool = False
    arrival_px: float | None = None
    rectangles: tuple[Rectangle, ...] = ()
    segments: tuple[Segment, ...] = ()
    occluder: Rectangle | None = None
    plane_x: float | None = None
    paddle: Rectangle | None = None

    @cached_property
    def length_px(self) -> float:
        """The length of the whole path."""
        return float(lengths_along(self.path)[-1])

    @cached_property
    def clock(self) -> Floats:
        """The time of each point of the path."""
        if self.times is None:
            return lengths_along(self.path) / self.speed
        return np.array(self.times)

    @cached_property
    def hidden_s(self) -> float:
        """When the ball's motion is first withheld."""
        if self.visible_s is not None:
            return self.visible_s
        return self._time_at(self.visible_px) if self.visible_px else 0

    @cached_property
    def end_s(self) -> float:
        """When the path ends. A ball that stops in view waits until just after it is hidden."""
        return max(float(self.clock[-1]), self.hidden_s + 0.001)

    @property
    def arrival_s(self) -> float:
        """When the outcome is plain."""
        return self._time_at(self.arrival_px) if self.arrival_px else self.end_s

    def _time_at(self, distance: float) -> float:
        return float(np.interp(distance, lengths_along(self.path), self.clock))

    def between(self, start_s: float, end_s: float) -> list[Point]:
        """Return the part of the path between two times."""
        return part_of(self.path, self.clock, start_s, end_s)


def lengths_along(points: Floats) -> Floats:
    """Return the distance along a path, of (points, 2), from its start to each point."""
    dx, dy = np.diff(points, axis=0).T
    return np.append(0, np.hypot(dx, dy).cumsum())


def part_of(points: Floats, along: Floats, start: float, end: float) -> list[Point]:
    """Return the part of a path between two times or distances, where `along` has each point's."""
    stops = [start, *along[(along > start) & (along < end)], end]
    all_x, all_y = np.transpose(points)
    x = np.interp(stops, along, all_x).tolist()
    y = np.interp(stops, along, all_y).tolist()
    return list(zip(x, y, strict=True))


class Points(NamedTuple):
    """A right answer earns `most` until `fast_s`, falling evenly to nothing at `slow_s`."""

    most: int
    fast_s: float
    slow_s: float
    wrong: int

    def earned(self, correct: bool, rt_s: float) -> int:
        """Return the points for an answer that took `rt_s` seconds."""
        if not correct:
            return self.wrong
        share = (self.slow_s - rt_s) / (self.slow_s - self.fast_s)
        return round(self.most * min(max(share, 0), 1))


class Published(NamedTuple):
    """How some people did, for a player to measure up against."""

    who: str
    accuracy: float
    rt_ms: float


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """Space starts a trial, the ball moves and is hidden, the person answers, and feedback follows.

    Attributes:
        instructions: A heading and its lines. "{yes}" and "{no}" stand for the two keys,
            "{deadline_s}" for the deadline in force, and "{slow_s}" for when its points end.
        prompt: What is shown while the answer is awaited, before the keys and their meanings.
        labels: The meanings of the keys for no and for yes, if they are not the answers' names.
        verdicts: The feedback on a wrong answer, a right one, and a time-out.
        deadline_s: From the hiding of the ball until a time-out, or until the paddle freezes.
        timed_from_start: Whether the keys, their clock and the deadline start as the ball sets off.
        replay_s: The longest that the feedback may take to play the hidden path.
        previews: Whether the scene can be studied before space is pressed.
        traces: Whether the ball leaves a line behind it.
        swaps_colours: Whether the two answers' colours change places on half of the trials.
        length: The most trials that one person is scored on, unless the lab says otherwise.
        controls: Easy stimuli, mixed in to show who is not attending.
        unseen: The columns of the stimuli that stand for something that people are not shown.
    """

    instructions: tuple[str, ...]
    prompt: str = ""
    labels: tuple[str, str] | None = None
    verdicts: tuple[str, str, str] = ("Incorrect.", "Correct!", "Too slow.")
    deadline_s: float | None = None
    timed_from_start: bool = False
    points: Points | None = None
    replay_s: float = 3
    previews: bool = True
    traces: bool = True
    swaps_colours: bool = False
    length: int | None = None
    controls: Stimuli | None = None
    unseen: tuple[str, ...] = ()
    published: Published | None = None

    def within(self, deadline_s: float | None) -> "Procedure":
        """Return this procedure under a block's deadline.

        The instructions state the deadline, and the times of the points stretch with it.
        """
        points = self.points
        if points and deadline_s and self.deadline_s:
            ratio = deadline_s / self.deadline_s
            points = points._replace(fast_s=ratio * points.fast_s, slow_s=ratio * points.slow_s)
        deadline_text = f"{deadline_s or np.inf:g}"
        slow_text = f"{points.slow_s if points else np.inf:g}"
        instructions = tuple(
            line.replace("{deadline_s}", deadline_text).replace("{slow_s}", slow_text)
            for line in self.instructions
        )
        return replace(self, instructions=instructions, deadline_s=deadline_s, points=points)
