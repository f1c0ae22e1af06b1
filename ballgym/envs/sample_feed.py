"""How a model that is written in Python reaches the compiled episode core.

Its samples are drawn ahead, in tiles of so many episodes by so many samples. Each tile has its own
generator, so a sample follows from its episode and its number alone, as a kernel's does. Before
each step every slot's next sample is put where a kernel's scene would be.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import SAMPLE
from ballgym.physics.simulator import use_kernel
from ballgym.physics.streams import Use, child
from ballgym.tasks.model_simulator import ModelSimulator

if TYPE_CHECKING:
    from ballgym.envs.pool import Pool

NO_NOISE: Floats = np.empty((0, 0), np.float32)

_EPISODES, _SAMPLES = 512, 8
_TILES_KEPT, _BLOCKS_KEPT = 2039, 291  # The tiles of a whole pool, 7 deep, share no place.
_TILES_A_BLOCK = 128  # Enough for the most simulations that an episode can have.


@compiled
def _hand_over(samples: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    for job in range(len(keys)):
        out[job] = samples[rows[job]]


use_kernel(_hand_over, "vote")


def _place(tiles: Any) -> Any:
    block, depth = divmod(tiles, _TILES_A_BLOCK)
    return (block + depth * _BLOCKS_KEPT) % _TILES_KEPT


class SampleFeed:
    def __init__(self, pool: "Pool") -> None:
        self._pool = pool
        self._blocks_a_lap = -(-pool.size // _EPISODES)
        self._tiles = np.empty((_TILES_KEPT, _EPISODES, _SAMPLES), SAMPLE)
        self._held = np.full(_TILES_KEPT, -1)
        self._simulator: Callable[[int], ModelSimulator] = lru_cache(256)(self._make_simulator)

    def samples(self, episodes: Ints, numbers: Ints) -> Records:
        """The sample with each of these numbers in each of these episodes."""
        lap, row = np.divmod(episodes - self._pool.first_episode, self._pool.size)
        (block, down), (depth, across) = np.divmod(row, _EPISODES), np.divmod(numbers, _SAMPLES)
        tiles = (lap * self._blocks_a_lap + block) * _TILES_A_BLOCK + depth
        places = _place(tiles)
        samples: Records = self._tiles[places, down, across]
        for tile in np.unique(tiles[self._held[places] != tiles]).tolist():
            own = np.flatnonzero(tiles == tile)
            samples[own] = self._draw(tile)[down[own], across[own]]
        return samples

    def _draw(self, tile: int) -> Records:
        pool, place = self._pool, _place(tile)
        key = child(pool.stream.keys(Use.SAMPLES, pool.first_episode, 1), np.array([tile]))[0]
        drawn = self._simulator(tile // _TILES_A_BLOCK % self._blocks_a_lap).draw(key, _SAMPLES)
        self._tiles[place, : len(drawn)], self._held[place] = drawn, tile
        return drawn

    def _make_simulator(self, block: int) -> ModelSimulator:
        pool, row = self._pool, block * _EPISODES
        stimuli = pool.stimuli(row, min(_EPISODES, pool.size - row))
        return ModelSimulator(pool.settings.model, pool.settings.task, stimuli)
