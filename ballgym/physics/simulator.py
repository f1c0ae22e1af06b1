"""A model at work on a batch of scenes, and how compiled code finds a scene's kernel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import overload

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import OPTIONS, compiled, map_slices
from ballgym.physics.samples import SAMPLE
from ballgym.physics.streams import child

_CHUNK_ROLLOUTS = 1 << 15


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


def run_kernel(scenes: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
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
