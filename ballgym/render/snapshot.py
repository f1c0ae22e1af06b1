"""All that a picture of an episode needs, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ballgym.arrays import Floats
from ballgym.tasks.scene import Choice, Scene


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """One simulation, and what the agent knew after it.

    Attributes:
        path: The corners of its path, with shape (corners, 2). A simulation that has no path is
            marked at `end_y` on the scene's `plane_x`, if the scene has one.
        end_y: Where it arrived.
        vote: 1 for yes, -1 for no and 0 for undecided, or None if the answer is a place.
        cost: What the agent paid for it.
        evidence: The lead of the votes for yes, or the standard error of the mean place. It is
            NaN while there is none.
        paddle_y: Where the paddle then stood, if the answer is a place.
    """

    path: Floats | None = None
    end_y: float = math.nan
    vote: int | None = None
    cost: float = 0
    evidence: float = math.nan
    paddle_y: float | None = None


@dataclass(frozen=True)
class FinalAnswer:
    """The answer that ended an episode.

    Attributes:
        response: 1 for yes and 0 for no, or the paddle's place, which is NaN if it has none.
        correct: Whether the answer was right.
    """

    response: float
    correct: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """An episode so far.

    Attributes:
        choices: No and then yes. There are none if the answer is a place.
        title: What is written above the scene in place of the question.
        thresholds: For the name of each answer, the evidence at which the agent gives it after 0,
            1, 2 ... simulations. The last level holds from then on. A level that is not finite
            is not drawn.
    """

    scene: Scene
    question: str
    choices: tuple[Choice, ...] | None = None
    simulations: tuple[Simulation, ...] = ()
    answer: FinalAnswer | None = None
    title: str = ""
    thresholds: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Moment:
    """One instant of an episode, which one picture shows.

    Attributes:
        ball_s: For how many seconds the true ball has moved.
        simulations_run: How many simulations have run. At 2.5, the third is halfway along its path.
        answered: Whether the agent has given its answer.
    """

    snapshot: Snapshot
    ball_s: float
    simulations_run: float
    answered: bool

    @classmethod
    def latest(cls, snapshot: Snapshot) -> "Moment":
        """Return the last instant that a snapshot holds."""
        answered = snapshot.answer is not None
        ball_s = snapshot.scene.arrival_s if answered else snapshot.scene.hidden_s
        return cls(snapshot, ball_s, len(snapshot.simulations), answered)

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return self.snapshot.simulations[: int(self.simulations_run)]

    @property
    def cost(self) -> float:
        """What the agent has paid so far."""
        return sum(simulation.cost for simulation in self.finished_simulations)

    @property
    def paddle_y(self) -> float | None:
        """Where the paddle stands, or None if it has no place."""
        finished = self.finished_simulations
        return finished[-1].paddle_y if finished else None

    @property
    def hidden(self) -> bool:
        """Whether the ball's motion is withheld, behind an occluder or by a freeze."""
        return self.ball_s == self.snapshot.scene.hidden_s

    @property
    def revealed(self) -> bool:
        """Whether the true ball has gone on, after the answer."""
        return self.answered and not self.hidden

    @property
    def arrived(self) -> bool:
        """Whether the true ball has gone far enough to show the outcome."""
        return self.ball_s >= self.snapshot.scene.arrival_s
