"""What one simulation returns, and the simulators that draw many of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.compiling import OPTIONS, Number, compiled, inlined, map_slices
from ballgym.physics.streams import child

YES = 1
NO = -1
UNDECIDED = 0

WORK = ("bounces", "duration_s", "path_px")
"""The measures of how much work a simulation was."""
SAMPLE = np.dtype([(name, np.float32) for name in ("end_y", *WORK)] + [("vote", np.int32)])
"""One simulation, as kernels write it and the episode core reads it."""

Summariser: TypeAlias = Callable[[Records, slice], Records]
"""Takes a row of samples for each of some scenes, and their slice, and returns a row for each."""

_MANY_UNDECIDED = 0.25
_ROLLOUTS_PER_BATCH = 1 << 15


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
    """A built-in model's samples, with a copy that shows which end points a user then moves."""

    as_simulated: Records = field(repr=False)


@inlined
def lands_between(place: Number, low: Number, high: Number) -> Number:
    """Return whether a place is from `low` to `high`, both included."""
    return (low <= place) & (place <= high)


@inlined
def vote_between(place: Number, low: Number, high: Number) -> int:
    """Return YES for a place from `low` to `high`, and NO for any other."""
    return YES if lands_between(place, low, high) else NO


class VoteChances(NamedTuple):
    """For each stimulus, one simulation's probability of each vote, and its mean work."""

    yes: Floats
    no: Floats
    bounces: Floats
    duration_s: Floats
    path_px: Floats

    @staticmethod
    def columns_of(samples: Records) -> Floats:
        """Return the five fields as an array of (stimuli, 5), from samples of (stimuli, count)."""
        work = [_mean(samples, name) for name in WORK]
        return np.column_stack([*VoteChances.shares_of(samples), *work])

    @staticmethod
    def shares_of(samples: Records) -> list[Floats]:
        """Return each stimulus's share of votes for yes, and its share for no."""
        votes = np.ascontiguousarray(samples["vote"])
        return [np.count_nonzero(votes == vote, axis=1) / votes.shape[1] for vote in (YES, NO)]

    @property
    def undecided(self) -> Floats:
        return undecided(self.yes, self.no)

    @property
    def log_bounces(self) -> Floats:
        return np.log1p(self.bounces)

    def swapped(self) -> "VoteChances":
        """Return these probabilities with yes and no exchanged."""
        return self._replace(yes=self.no, no=self.yes)


def undecided(yes: Floats, no: Floats) -> Floats:
    """Return the probability of no vote. What is left only by rounding counts as 0."""
    rest = 1 - yes - no
    return np.where(rest > 1e-9, rest, 0)


def horizon_note(undecided: float) -> str:
    """Return a result's warning about this share of undecided simulations, or "" if it is small."""
    if undecided >= _MANY_UNDECIDED:
        return (
            f"{undecided:.0%} of the simulations reach the model's horizon undecided, so these "
            "figures depend on its horizon_s. Raise that, or check that the ball can reach a goal."
        )
    return ""


class Moments(NamedTuple):
    """For each stimulus, the mean and the SD of its samples' end points, and their mean work."""

    mean_y: Floats
    sd_y: Floats
    bounces: Floats
    duration_s: Floats


def moments(samples: Records) -> Floats:
    """Return the fields of `Moments` as an array of (stimuli, 4), from (stimuli, count) samples."""
    end_y = np.ascontiguousarray(samples["end_y"], dtype=np.float64)
    work = [_mean(samples, "bounces"), _mean(samples, "duration_s")]
    return np.column_stack([end_y.mean(axis=1), end_y.std(axis=1), *work])


def _mean(samples: Records, name: str) -> Floats:
    return np.asarray(samples[name].mean(axis=1, dtype=np.float64))


class Simulator(ABC):
    """Draws a model's samples for some scenes. A sample is a `SAMPLE` record."""

    @abstractmethod
    def reduce(self, keys: Keys, count: int, summarise: Summariser) -> Records:
        """Return a summary of the first `count` samples under each scene's key, a row a scene.

        The scenes are taken a few at a time, so the samples need not all fit in memory. A kernel's
        samples of a scene depend on that scene's key alone. A model in Python is called with one
        generator for each batch, so other neighbours give a scene other, equally likely, samples.
        """

    def samples(self, keys: Keys, count: int) -> Records:
        """Return the first `count` samples under each scene's key, as (scenes, count)."""
        return self.reduce(keys, count, lambda samples, _: samples)

    def paths(self, scene: int, key: np.uint64, count: int) -> list[Floats]:
        """Return the points of the path behind each of one scene's samples, if they have paths."""
        return []


@dataclass(frozen=True)
class KernelSimulator(Simulator):
    """Runs a compiled kernel.

    Attributes:
        scenes: A record for each scene. Their fields choose the kernel: see `use_kernel`.
        noise: The model's noise table, or an empty array if the kernel needs none.
        trace: Takes an array of one scene, a key and the noise, and returns that rollout's path.
    """

    scenes: Records
    noise: Floats
    trace: Callable[[Records, np.uint64, Floats], Floats] | None = None

    def reduce(self, keys: Keys, count: int, summarise: Summariser) -> Records:
        def summarise_batch(part: slice) -> Records:
            samples = np.zeros((part.stop - part.start, count), SAMPLE)
            _draw_samples(self.scenes[part], keys[part], self.noise, samples)
            return summarise(samples, part)

        scenes_per_batch = max(1, _ROLLOUTS_PER_BATCH // count)
        return np.concatenate(map_slices(summarise_batch, len(keys), scenes_per_batch))

    def paths(self, scene: int, key: np.uint64, count: int) -> list[Floats]:
        if self.trace is None:
            return []
        one_scene = self.scenes[scene : scene + 1]
        sample_keys = child(np.array([key]), np.arange(count))
        return [self.trace(one_scene, sample_key, self.noise) for sample_key in sample_keys]


_KERNEL_BY_FIELD: dict[str, Any] = {}


def use_kernel(kernel: Any, field: str) -> None:
    """Make `run_kernel` mean this compiled kernel for scenes whose records have this field.

    Each kernel's module calls this as it is imported, with a field that no other kernel's has.
    """
    _KERNEL_BY_FIELD[field] = kernel


def run_kernel(scenes: Records, rows: Any, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, draw the sample with key `keys[j]` of `scenes[rows[j]]` into `out[j]`.

    This is only a name, by which compiled code runs a kernel without knowing the task. Numba
    compiles a caller once for each type of `scenes`, and puts `_choose_kernel`'s result here. The
    kernel cannot simply be an argument, since numba could then not cache the caller.
    """
    raise TypeError("Only compiled code can run a kernel, which is chosen as it compiles.")


@overload(run_kernel, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choose_kernel(scenes_type: Any, *_: Any) -> Any:
    """Return the kernel for scenes of this numba type."""
    fields = [field for field in _KERNEL_BY_FIELD if field in scenes_type.dtype.fields]
    if len(fields) != 1:
        raise TypeError(
            f"These scenes have {len(fields)} of the fields that choose a kernel "
            f"({', '.join(_KERNEL_BY_FIELD)}); give them exactly one."
        )
    return _KERNEL_BY_FIELD[fields[0]].py_func


@compiled
def _draw_samples(scenes: Records, keys: Keys, noise: Floats, out: Records) -> None:
    """Fill `out`, of (scenes, count), with a sample for each child of each scene's key."""
    rows = np.empty(out.shape, np.uint64)
    sample_keys = np.empty(out.shape, np.uint64)
    for row in range(out.shape[0]):
        for sample in range(out.shape[1]):
            rows[row, sample] = row
            sample_keys[row, sample] = child(keys[row], sample)
    run_kernel(scenes, rows.ravel(), sample_keys.ravel(), noise, out.reshape(-1))
