"""All that a picture of an episode needs, as plain data."""

from dataclasses import dataclass

from ballgym.arrays import Floats
from ballgym.trials.trial_set import TrialSet


@dataclass(frozen=True)
class Simulation:
    """One sample. `path` is None for a draw from a prior, and `says_in` for the catch task."""

    end_y: float
    arrived: bool
    says_in: bool | None
    path: Floats | None
    cost: float


@dataclass(frozen=True)
class Answer:
    """`response` is 1 for "in" and 0 for "miss", or the paddle's place: NaN if it has none."""

    response: float
    correct: bool


@dataclass(frozen=True)
class Snapshot:
    """An episode so far. `trial` holds one trial."""

    task: str
    trial: TrialSet
    simulations: tuple[Simulation, ...] = ()
    answer: Answer | None = None
    title: str = ""
    thresholds: tuple[int, int] | None = None
    """The net votes at which the agent answers "in" and "miss", if it has such a rule."""
