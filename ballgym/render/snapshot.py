"""All that a picture of an episode needs, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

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
        mean_y: The mean of the places so far, if the answer is a place.
        aim_y: Where the agent then aimed the paddle, if it aims. Otherwise that is at the mean.
    """

    path: Floats | None = None
    end_y: float = math.nan
    vote: int | None = None
    cost: float = 0
    evidence: float = math.nan
    mean_y: float | None = None
    aim_y: float | None = None


@dataclass(frozen=True)
class FinalAnswer:
    """The answer that ended an episode.

    Attributes:
        response: 1 for yes and 0 for no, the number of the scene that was picked, or the paddle's
            place, which is NaN if it has none.
        correct: Whether the answer was right.
    """

    response: float
    correct: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """An episode so far, or one of its several scenes.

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

    def last_moment(self) -> "Moment":
        """Return the last instant that the snapshot holds."""
        return _last_moment_of(self, answered=self.answer is not None)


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

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return self.snapshot.simulations[: int(self.simulations_run)]

    @property
    def paddle_y(self) -> float | None:
        """Where the paddle stands, or None if it has no place."""
        if not self.finished_simulations:
            return None
        latest = self.finished_simulations[-1]
        return latest.mean_y if latest.aim_y is None else latest.aim_y

    @property
    def mean_beside_aim(self) -> float | None:
        """The samples' mean if the agent aims, and so puts the paddle elsewhere, or else None."""
        if not self.finished_simulations:
            return None
        latest = self.finished_simulations[-1]
        return None if latest.aim_y is None else latest.mean_y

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


def _last_moment_of(snapshot: Snapshot, *, answered: bool) -> Moment:
    ball_s = snapshot.scene.arrival_s if answered else snapshot.scene.hidden_s
    return Moment(snapshot, ball_s, len(snapshot.simulations), answered)


@dataclass(frozen=True, kw_only=True)
class ScenesSnapshot:
    """An episode with several scenes, so far. Its other attributes are as in `Snapshot`.

    Attributes:
        scenes: Each scene with its own simulations.
        order: The scene of each simulation, in the order in which they ran. An animation needs
            them all, and `last_moment` needs only the last.
        right_scene: The scene whose answer is yes, once the agent has picked one.
    """

    scenes: tuple[Snapshot, ...]
    question: str
    choices: tuple[Choice, ...]
    order: tuple[int, ...] = ()
    answer: FinalAnswer | None = None
    right_scene: int | None = None
    title: str = ""

    def last_moment(self) -> "ScenesMoment":
        """Return the last instant that the snapshot holds."""
        answered = self.answer is not None
        moments = tuple(_last_moment_of(scene, answered=answered) for scene in self.scenes)
        simulated_scene = self.order[-1] if self.order and not answered else None
        return ScenesMoment(self, moments, simulated_scene)


@dataclass(frozen=True)
class ScenesMoment:
    """One instant of an episode with several scenes. Its properties speak of them all together.

    Attributes:
        scenes: That instant in each scene.
        simulated_scene: The scene that the agent is simulating or has just simulated, if any.
    """

    snapshot: ScenesSnapshot
    scenes: tuple[Moment, ...]
    simulated_scene: int | None

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return tuple(chain.from_iterable(scene.finished_simulations for scene in self.scenes))

    @property
    def answered(self) -> bool:
        return all(scene.answered for scene in self.scenes)

    @property
    def hidden(self) -> bool:
        return all(scene.hidden for scene in self.scenes)

    @property
    def arrived(self) -> bool:
        return all(scene.arrived for scene in self.scenes)

    @property
    def picked_scene(self) -> int | None:
        """The scene that the agent has picked, or None until it has."""
        answer = self.snapshot.answer
        return int(answer.response) if answer and self.answered else None

    @property
    def right_scene(self) -> int | None:
        """The scene whose answer is yes, or None until the true balls have shown it."""
        return self.snapshot.right_scene if self.answered and self.arrived else None


AnySnapshot = Snapshot | ScenesSnapshot
AnyMoment = Moment | ScenesMoment
