"""All that a picture of an episode needs, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ballgym.arrays import Floats
from ballgym.tasks.scene import Choice, Scene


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
