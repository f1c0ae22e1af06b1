"""What one simulation returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.compiling import inlined

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

YES, NO, UNDECIDED = 1, -1, 0
_MANY_UNDECIDED = 0.25

WORK = ("bounces", "duration_s", "path_px")
SAMPLE = np.dtype([*((name, np.float32) for name in ("end_y", *WORK)), ("vote", np.int32)])
"""One simulation, as kernels write it and the episode core reads it."""


@dataclass(frozen=True, kw_only=True)
class Samples:
    """A model's simulations. Each array has a row for each stimulus and a column for each sample.

    Attributes:
        vote: 1 for yes ("in", "red"), -1 for no, and 0 for undecided. Booleans are yes and no.
        end_y: Where the ball ends, px. The hole task turns it into a vote, if there is none.
        bounces: How often the simulated ball bounced.
        duration_s: How long the simulated ball travelled.
        path_px: How far it travelled. Only the drop task measures this, and its times follow it.
        paths: For `watch` to draw: at `[stimulus][sample]`, a row of x and y for each point.
    """

    vote: "ArrayLike | None" = None
    end_y: "ArrayLike | None" = None
    bounces: "ArrayLike" = 0.0
    duration_s: "ArrayLike" = 0.0
    path_px: "ArrayLike" = 0.0
    paths: Any = None


@dataclass(frozen=True, kw_only=True)
class PhysicsSamples(Samples):
    """Remembers its votes and end points, so that an end that a user moves is voted on anew."""

    as_simulated: Records = field(repr=False)


@inlined
def lands_between(place: Any, low: Any, high: Any) -> Any:
    return (low <= place) & (place <= high)


@inlined
def vote_between(place: Any, low: Any, high: Any) -> int:
    return YES if lands_between(place, low, high) else NO


class VoteChances(NamedTuple):
    """For each stimulus, one simulation's chance of each vote, and its mean work."""

    yes: Floats
    no: Floats
    bounces: Floats
    duration_s: Floats
    path_px: Floats

    @staticmethod
    def columns_of(samples: Records) -> Floats:
        """These five as columns, from a row of samples for each stimulus."""
        return np.column_stack([*VoteChances.shares_of(samples), *_means(samples, WORK)])

    @staticmethod
    def shares_of(samples: Records) -> list[Floats]:
        votes = np.ascontiguousarray(samples["vote"])
        return [np.count_nonzero(votes == vote, axis=1) / votes.shape[1] for vote in (YES, NO)]

    @property
    def undecided(self) -> Floats:
        return undecided(self.yes, self.no)

    @property
    def log_bounces(self) -> Floats:
        return np.log1p(self.bounces)

    def swapped(self) -> "VoteChances":
        return self._replace(yes=self.no, no=self.yes)


def undecided(yes: Floats, no: Floats) -> Floats:
    return np.where((rest := 1 - yes - no) > 1e-9, rest, 0)


def horizon_note(undecided: float) -> str:
    """What a result says when this share of its simulations cast no vote: nothing, if few."""
    return (
        f"{undecided:.0%} of the simulations reach the model's horizon undecided, so these figures "
        "depend on its horizon_s. Raise that, or check that the ball can reach a goal."
    ) * bool(undecided >= _MANY_UNDECIDED)


def moments(samples: Records) -> Floats:
    """For each row of samples: the mean end point, its SD, and the mean bounces and seconds."""
    end_y = np.ascontiguousarray(samples["end_y"], dtype=np.float64)
    return np.column_stack([end_y.mean(axis=1), end_y.std(axis=1), *_means(samples, WORK[:2])])


def _means(samples: Records, names: tuple[str, ...]) -> list[Floats]:
    return [samples[name].mean(axis=1, dtype=np.float64) for name in names]
