"""Tasks whose answer is a place: the mean of where the simulations end."""

from abc import abstractmethod
from collections.abc import Callable

from ballgym.arrays import Bools, Floats, Ints
from ballgym.physics.model import Model
from ballgym.physics.samples import lands_between, moments
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import S, Task
from ballgym.tasks.procedure import Procedure

_COUNTDOWN_S = 2


class PlaceTask(Task[S]):
    """A task in which action 0 simulates, and 1 puts a paddle at the mean of the samples."""

    response_column = "paddle_y"

    @property
    def actions(self) -> tuple[str, ...]:
        return "simulate", "answer"

    @property
    def procedure(self) -> Procedure:
        instructions = (
            self.question,
            "Press space, and a ball moves. After a moment its motion is hidden.",
            "Move the paddle with the mouse to where the ball will arrive.",
            f"The paddle freezes {_COUNTDOWN_S} seconds after the ball is hidden.",
        )
        return Procedure(
            instructions=instructions,
            prompt="Move the paddle:",
            verdicts=("Missed.", "Caught!", ""),
            deadline_s=_COUNTDOWN_S,
            replay_s=0,
        )

    @abstractmethod
    def extent(self, stimuli: S) -> Floats:
        """Places run from 0 to this."""

    def is_right(self, stimuli: S, rows: Ints, responses: Floats) -> Bools:
        right: Bools = lands_between(responses, *(edge[rows] for edge in self.target(stimuli)))
        return right

    def sample_moments(
        self, stimuli: S, stream: Stream, rollouts: int
    ) -> Callable[[Model], tuple[Floats, Floats]]:
        """Each stimulus's samples' mean and SD under any model, with common random numbers."""
        keys = stimuli.sample_keys(stream.root(Use.SAMPLES))

        def estimate(model: Model) -> tuple[Floats, Floats]:
            simulator = self.simulator(model, stimuli, stream, few=True)
            mean, sd, *_ = simulator.reduce(keys, rollouts, lambda s, _: moments(s)).T
            return mean, sd

        return estimate
