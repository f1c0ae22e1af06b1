"""All that a picture of an episode needs, as plain data, and its moments in time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ballgym.arrays import Floats
from ballgym.tasks.scene import Choice, Scene

_STILL_S, _SIMULATION_S, _LONGEST_THOUGHT_S, _ANSWER_S, _HOLD_S = 0.3, 0.4, 6.0, 0.5, 1.2
_LONGEST_REVEAL_S = 4.0


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """One sample, and where it left the agent.

    Attributes:
        path: Its corners. With none, it is marked at `end_y` on the scene's `plane_x`, if at all.
        vote: 1 for yes, -1 for no and 0 for undecided, or None if the answer is a place.
        evidence: The lead of yes after it, or the standard error of the place: NaN if it has none.
        paddle_y: The place after it, if the answer is a place.
    """

    path: Floats | None = None
    end_y: float = math.nan
    vote: int | None = None
    cost: float = 0
    evidence: float = math.nan
    paddle_y: float | None = None


@dataclass(frozen=True)
class Answer:
    """`response` is 1 for yes and 0 for no, or the paddle's place: NaN if it has none."""

    response: float
    correct: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """An episode so far.

    Attributes:
        choices: No and then yes, or None if the answer is a place.
        title: Stands in place of the question.
        thresholds: The evidence at which the agent answers, by count of samples, under the name
            of the answer. The last level holds on, and a level that is not finite is not drawn.
    """

    scene: Scene
    question: str
    choices: tuple[Choice, ...] | None = None
    simulations: tuple[Simulation, ...] = ()
    answer: Answer | None = None
    title: str = ""
    thresholds: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Moment:
    """How long the true ball has moved, and how many simulations have run so far."""

    snapshot: Snapshot
    ball_s: float
    thought: float
    answered: bool

    @classmethod
    def latest(cls, snapshot: Snapshot) -> "Moment":
        scene, over = snapshot.scene, snapshot.answer is not None
        return cls(
            snapshot, scene.arrival_s if over else scene.hidden_s, len(snapshot.simulations), over
        )

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return self.snapshot.simulations[: int(self.thought)]

    @property
    def hidden(self) -> bool:
        """Whether the ball's motion is withheld, behind an occluder or by a freeze."""
        return self.ball_s == self.snapshot.scene.hidden_s

    @property
    def arrived(self) -> bool:
        return self.ball_s >= self.snapshot.scene.arrival_s


class Timeline:
    """The moments of a finished episode. The true ball has its real speed, unless that is slow."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        scene, count = snapshot.scene, len(snapshot.simulations)
        visible, whole = scene.hidden_s, scene.end_s
        hidden_at = _STILL_S + visible
        pace = min(_SIMULATION_S, _LONGEST_THOUGHT_S / max(count, 1))
        self._thinking = hidden_at + _STILL_S + pace * np.arange(count + 1)
        revealed_at = self._thinking[-1] + _ANSWER_S
        arrived_at = revealed_at + min(whole - visible, _LONGEST_REVEAL_S)
        self._flight = [_STILL_S, hidden_at, revealed_at, arrived_at], [0, visible, visible, whole]
        self.beats: list[float] = [*self._thinking.tolist(), arrived_at]
        """The times at which stepping stops."""
        self.duration: float = arrived_at + _HOLD_S

    def at(self, seconds: float) -> Moment:
        thought = np.interp(seconds, self._thinking, np.arange(len(self._thinking)))
        answered = seconds > self._thinking[-1]
        return Moment(
            self.snapshot, float(np.interp(seconds, *self._flight)), float(thought), answered
        )
