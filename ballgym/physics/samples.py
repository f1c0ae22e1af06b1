"""What one simulation returns, and the simulators that draw many of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.compiling import OPTIONS, compiled, inlined, map_slices
from ballgym.physics.streams import child

YES, NO, UNDECIDED = 1, -1, 0
_MANY_UNDECIDED = 0.25
_CHUNK_ROLLOUTS = 1 << 15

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

    vote: ArrayLike | None = None
    end_y: ArrayLike | None = None
    bounces: ArrayLike = 0.0
    duration_s: ArrayLike = 0.0
    path_px: ArrayLike = 0.0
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


class Simulator(ABC):
    """Draws a model's samples for some scenes. A sample is a `SAMPLE` record."""

    @abstractmethod
    def reduce(
        self, keys: Keys, count: int, summarise: Callable[[Records, slice], Records]
    ) -> Records:
        """Summarise the first `count` samples under each scene's key, in bounded memory.

        `summarise` gets the samples of some scenes, a row each, and the slice that they stand at.
        """

    def samples(self, keys: Keys, count: int) -> Records:
        """The first `count` samples under each scene's key, a row a scene."""
        return self.reduce(keys, count, lambda samples, _: samples)

    def paths(self, scene: int, key: np.uint64, count: int) -> list[Floats]:
        """The corners of the paths behind one scene's samples, if they have any."""
        return []


@dataclass(frozen=True)
class KernelSimulator(Simulator):
    """Runs the compiled kernel that the fields of `scenes` select. `trace` gives its paths."""

    scenes: Records
    noise: Floats
    trace: Callable[[Records, np.uint64, Floats], Floats] | None = None

    def reduce(
        self, keys: Keys, count: int, summarise: Callable[[Records, slice], Records]
    ) -> Records:
        def work(part: slice) -> Records:
            samples = np.zeros((part.stop - part.start, count), SAMPLE)
            _fill(self.scenes[part], keys[part], self.noise, samples)
            return summarise(samples, part)

        return np.concatenate(map_slices(work, len(keys), max(1, _CHUNK_ROLLOUTS // count)))

    def paths(self, scene: int, key: np.uint64, count: int) -> list[Floats]:
        if self.trace is None:
            return []
        keys = child(np.array([key]), np.arange(count))
        return [self.trace(self.scenes[scene : scene + 1], each, self.noise) for each in keys]


def run_kernel(scenes: Records, rows: Any, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, draw the sample `keys[j]` of `scenes[rows[j]]` into `out[j]`."""
    raise TypeError("Only compiled code can run a kernel, which is chosen as it compiles.")


def use_kernel(kernel: Any, field: str) -> None:
    """Make `run_kernel` mean this kernel for scenes that have this field."""

    def choose(scenes: Any, *_: Any) -> Any:
        return kernel.py_func if field in scenes.dtype.fields else None

    overload(run_kernel, jit_options=OPTIONS, strict=False)(choose)


@compiled
def _fill(scenes: Records, keys: Keys, noise: Floats, out: Records) -> None:
    rows, sample_keys = np.empty(out.shape, np.uint64), np.empty(out.shape, np.uint64)
    for row in range(out.shape[0]):
        for sample in range(out.shape[1]):
            rows[row, sample], sample_keys[row, sample] = row, child(keys[row], sample)
    run_kernel(scenes, rows.ravel(), sample_keys.ravel(), noise, out.reshape(-1))
