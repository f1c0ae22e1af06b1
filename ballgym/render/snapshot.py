"""All that a picture of an episode needs, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ballgym.arrays import Floats
from ballgym.tasks.box.trial_set import TrialSet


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
    thresholds: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The evidence at which the agent answers, by count of samples. The last level holds on."""
