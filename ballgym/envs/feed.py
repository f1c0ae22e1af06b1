"""How the samples of a model that is written in Python reach the compiled step."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.envs.evidence import evidence_for
from ballgym.envs.settings import Settings
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.errors import InputError
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import SAMPLE, use_kernel
from ballgym.physics.streams import Stream, Use, child
from ballgym.tasks.simulation import ModelSimulator
from ballgym.tasks.stimuli import Stimuli

_TILE_TRIALS = 512
_TILE_SAMPLES = 8
_TILES_A_STACK = 128
assert _TILES_A_STACK * _TILE_SAMPLES >= SIMULATION_LIMIT

# The cache is direct-mapped: each tile has one place in it. With these two numbers, a whole pool's
# tiles have different places up to 56 samples deep, which is more than the default cap.
_CACHE_PLACES = 2039
_PLACES_BETWEEN_DEPTHS = 291


class _Address(NamedTuple):
    """Where some samples are: the number of each one's tile, and its row and column there."""

    tile: Ints
    row: Ints
    column: Ints


class SampleFeed:
    """Draws a Python model's samples ahead of the steps that ask for them.

    A call of a model costs far more than a step, so samples are drawn in *tiles*, each of 512
    trials by 8 samples, and kept in a cache. Each tile has its own generator, so a sample
    follows from its trial and its number alone, as a kernel's does.

    The tiles of the same trials form a *stack*. The tile at *depth* 0 of it holds their first 8
    samples, the one at depth 1 their next 8, and so on. Each time that the pool's trials come
    again is a new *lap*, with new stacks.

    Args:
        first_trial: The number of the pool's first trial.
        pool_trials: How many trials the pool has, after which they come again.
        stimuli: Gives the pool's stimuli, from a row and a count.
    """

    def __init__(
        self,
        settings: Settings,
        stream: Stream,
        first_trial: int,
        pool_trials: int,
        stimuli: Callable[[int, int], Stimuli],
    ) -> None:
        self._settings = settings
        self._first_trial = first_trial
        self._pool_trials = pool_trials
        self._stimuli = stimuli
        self._key = stream.keys(Use.SAMPLES, first_trial, 1)
        self._stacks_in_pool = math.ceil(pool_trials / _TILE_TRIALS)
        self._cache = np.empty((_CACHE_PLACES, _TILE_TRIALS, _TILE_SAMPLES), SAMPLE)
        self._cached_tiles = np.full(_CACHE_PLACES, -1)
        self._stack_simulator = lru_cache(256)(self._make_stack_simulator)
        self._tile_paths = lru_cache(16)(self._draw_paths)

    def samples(self, trials: Ints, numbers: Ints) -> Records:
        """Return the sample with each of these numbers, of the trial with each of these numbers."""
        address = self._locate(trials, numbers)
        places = _cache_place(address.tile)
        # Records are taken by a flat index several times faster than they are indexed.
        cells = (places * _TILE_TRIALS + address.row) * _TILE_SAMPLES + address.column
        samples: Records = self._cache.take(cells)
        is_missing = self._cached_tiles[places] != address.tile
        for tile in np.unique(address.tile[is_missing]).tolist():
            wanted = address.tile == tile
            samples[wanted] = self._draw_samples(tile)[address.row[wanted], address.column[wanted]]
        return samples

    def paths(self, trials: Ints, numbers: Ints) -> list[Floats]:
        """Return the paths of those samples, or none if the model gives no paths."""
        paths = []
        for tile, row, column in zip(*self._locate(trials, numbers), strict=True):
            if tile_paths := self._tile_paths(int(tile)):
                paths.append(tile_paths[row][column])
        return paths

    def _locate(self, trials: Ints, numbers: Ints) -> _Address:
        lap, pool_row = np.divmod(trials - self._first_trial, self._pool_trials)
        stack, row = np.divmod(pool_row, _TILE_TRIALS)
        depth, column = np.divmod(numbers, _TILE_SAMPLES)
        tile = (lap * self._stacks_in_pool + stack) * _TILES_A_STACK + depth
        return _Address(tile, row, column)

    def _draw_samples(self, tile: int) -> Records:
        samples = self._tile_simulator(tile).draw(self._tile_key(tile), _TILE_SAMPLES)
        evidence = evidence_for(self._settings.task.answer, self._settings.observation)
        if evidence.tracks_landings and np.isnan(samples["end_y"]).any():
            raise InputError(
                f"The model {type(self._settings.model).__name__} does not say where its "
                f"simulations land, which {self._settings.observation!r} shows; return end_y, or "
                "use another observation."
            )
        place = _cache_place(tile)
        self._cache[place, : len(samples)] = samples
        self._cached_tiles[place] = tile
        return samples

    def _draw_paths(self, tile: int) -> list[list[Floats]]:
        return self._tile_simulator(tile).drawn_paths(self._tile_key(tile), _TILE_SAMPLES)

    def _tile_key(self, tile: int) -> np.uint64:
        return np.uint64(child(self._key, np.array([tile]))[0])

    def _tile_simulator(self, tile: int) -> ModelSimulator:
        return self._stack_simulator(tile // _TILES_A_STACK % self._stacks_in_pool)

    def _make_stack_simulator(self, stack: int) -> ModelSimulator:
        row = stack * _TILE_TRIALS
        stimuli = self._stimuli(row, min(_TILE_TRIALS, self._pool_trials - row))
        return ModelSimulator(self._settings.model, self._settings.task, stimuli)


def _cache_place(tiles: Any) -> Any:
    stack, depth = divmod(tiles, _TILES_A_STACK)
    return (stack + depth * _PLACES_BETWEEN_DEPTHS) % _CACHE_PLACES


@compiled
def _hand_over(samples: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """Act as the kernel of a Python model, whose samples the core has put in place of inputs."""
    for job in range(len(keys)):
        out[job] = samples[rows[job]]


use_kernel(_hand_over, field="vote")  # Of all kernel inputs, only samples have this field.
