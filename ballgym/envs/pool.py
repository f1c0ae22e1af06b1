"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.envs.settings import Settings
from ballgym.envs.steps import TARGET
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import SAMPLE, KernelSimulator, Simulator, use_kernel
from ballgym.physics.streams import Stream, Use, child
from ballgym.tasks.base import features
from ballgym.tasks.simulation import ModelSimulator, simulator
from ballgym.tasks.stimuli import Stimuli, episode_trials, shuffled_rounds

POOL_SIZE = 1 << 17
_MOST_BYTES = 1 << 26
_FEW_STIMULI = 2000
_FIRST_ROWS, _MOST_ROWS_AT_ONCE = 2, 1 << 12
# Rows of one width share their compiled code, and the hole task's then fill two cache lines.
_FEWEST_FEATURES = 15
_EPISODES, _SAMPLES = 512, 8
_TILES_KEPT, _BLOCKS_KEPT = 2039, 291  # The tiles of a whole pool, 7 deep, share no place.
_TILES_A_BLOCK = 128  # Enough for the most simulations that an episode can have.


def make_simulator(settings: Settings, trials: Stimuli, stream: Stream) -> Simulator:
    """The simulator that the envs use for these of the settings' trials."""
    few = isinstance(settings.trials, Stimuli) and len(settings.trials) <= _FEW_STIMULI
    return simulator(settings.task, settings.model, trials, stream, few)


def trial_features(settings: Settings, trials: Stimuli, stream: Stream, first: int = 0) -> Floats:
    """The entries of each trial's observation that stay the same throughout its episode."""
    keys = stream.keys(Use.PERCEPTS, first, len(trials))
    return features(settings.task, trials, settings.observation, settings.model, keys)


class Pool:
    """The trials of the episodes from `first_episode` on. Rows are filled as they are needed.

    A row holds a `scene` for the kernel, a `target` and `features`. After `size` episodes the
    trials come again.
    """

    def __init__(self, settings: Settings, stream: Stream, first_episode: int = 0) -> None:
        self.settings, self.first_episode, self.size = settings, first_episode, POOL_SIZE
        self.noise: Floats = np.empty((0, 0), np.float32)
        self._filler = (make := settings.task.physics.filler) and make(settings)
        self.restart(stream)
        row = self._drawn_rows(first_episode, 1).dtype
        if isinstance(stimuli := settings.trials, Stimuli):
            most = min(POOL_SIZE, _MOST_BYTES // row.itemsize)
            self.size = max(most - most % len(stimuli), len(stimuli))  # Whole rounds.
        self.trials: Records = np.empty(self.size, row)
        self._is_fed = row["scene"] == SAMPLE

    def restart(self, stream: Stream) -> None:
        """Become the pool of another stream, in the same memory."""
        self.stream, self._filled = stream, 0
        self.ready_before: float = self.first_episode
        """Every episode before this one has its trial."""
        self._by_stimulus: Records | None = None
        vars(self).pop("feed", None)

    @cached_property
    def feed(self) -> "SampleFeed | None":
        """What supplies the samples of a model that has no kernel."""
        return SampleFeed(self) if self._is_fed else None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy fills its own rows again, so it is small to send."""
        return Pool, (self.settings, self.stream, self.first_episode)

    def prepare(self, episode: int) -> None:
        """Fill the rows up to this episode's, and some beyond."""
        while episode >= self.ready_before:
            first, filled = self.first_episode + self._filled, self._filled
            wanted = max(episode + 1 - first, 3 * filled, _FIRST_ROWS)
            rows = self.trials[filled : filled + min(wanted, _MOST_ROWS_AT_ONCE)]
            if self._filler:
                self._filler(self.stream, first, rows)
            else:
                rows[:] = self._drawn_rows(first, len(rows))
            self._filled += len(rows)
            self.ready_before = math.inf if self._filled == self.size else first + len(rows)

    def stimuli(self, row: int, count: int = 1) -> Stimuli:
        return episode_trials(self.settings.trials, self.stream, self.first_episode + row, count)

    def _drawn_rows(self, first: int, count: int) -> Records:
        source = self.settings.trials
        if not isinstance(source, Stimuli):
            return self._rows(source.episodes(self.stream, first, count), first)
        if self._by_stimulus is None:
            self._by_stimulus = self._rows(source, 0)
        rows = self._by_stimulus.take(
            order := shuffled_rounds(len(source), self.stream, first, count)
        )
        if self.settings.observation == "scene":  # Each episode has a percept of its own.
            seen = trial_features(self.settings, source.take(order), self.stream, first)
            rows["features"][:, : seen.shape[1]] = seen
        return rows

    def _rows(self, trials: Stimuli, first: int) -> Records:
        at_work, answer = (
            make_simulator(self.settings, trials, self.stream),
            self.settings.task.answer,
        )
        scenes = np.zeros(len(trials), SAMPLE)
        if isinstance(at_work, KernelSimulator):
            scenes, self.noise = at_work.scenes, at_work.noise
        seen = trial_features(self.settings, trials, self.stream, first)
        width = max(seen.shape[1], _FEWEST_FEATURES)
        fields = [("scene", scenes.dtype), ("target", TARGET), ("features", np.float32, (width,))]
        rows = np.zeros(len(trials), np.dtype(fields, align=True))
        rows["scene"], rows["features"][:, : seen.shape[1]], targets = scenes, seen, rows["target"]
        (targets["low"], targets["high"]), targets["extent"] = (
            answer.target(trials),
            answer.extent(trials),
        )
        return rows


class SampleFeed:
    """How a model that is written in Python reaches the compiled episode core.

    Its samples are drawn ahead, in tiles of so many episodes by so many samples. Each tile has its
    own generator, so a sample follows from its episode and its number alone, as a kernel's does.
    Before each step every slot's next sample is put where a kernel's scene would be.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._blocks_a_lap = -(-pool.size // _EPISODES)
        self._tiles = np.empty((_TILES_KEPT, _EPISODES, _SAMPLES), SAMPLE)
        self._held = np.full(_TILES_KEPT, -1)
        self._simulator: Callable[[int], ModelSimulator] = lru_cache(256)(self._make_simulator)
        self._paths = lru_cache(16)(partial(self._run, ModelSimulator.drawn_paths))

    def samples(self, episodes: Ints, numbers: Ints) -> Records:
        """The sample with each of these numbers in each of these episodes."""
        tiles, down, across = self._find(episodes, numbers)
        places = _place(tiles)
        samples: Records = self._tiles[places, down, across]
        for tile in np.unique(tiles[self._held[places] != tiles]).tolist():
            own = np.flatnonzero(tiles == tile)
            samples[own] = self._draw(tile)[down[own], across[own]]
        return samples

    def paths(self, episodes: Ints, numbers: Ints) -> list[Floats]:
        """Their paths, if the model gives any. These take room, so their tiles are drawn again."""
        places = np.transpose(self._find(episodes, numbers)).tolist()
        return [own[down][across] for tile, down, across in places if (own := self._paths(tile))]

    def _find(self, episodes: Ints, numbers: Ints) -> tuple[Ints, Ints, Ints]:
        lap, row = np.divmod(episodes - self._pool.first_episode, self._pool.size)
        (block, down), (depth, across) = np.divmod(row, _EPISODES), np.divmod(numbers, _SAMPLES)
        return (lap * self._blocks_a_lap + block) * _TILES_A_BLOCK + depth, down, across

    def _draw(self, tile: int) -> Any:
        drawn, place = self._run(ModelSimulator.draw, tile), _place(tile)
        self._tiles[place, : len(drawn)], self._held[place] = drawn, tile
        return drawn

    def _run(self, method: Callable[..., Any], tile: int) -> Any:
        pool = self._pool
        key = child(pool.stream.keys(Use.SAMPLES, pool.first_episode, 1), np.array([tile]))[0]
        return method(self._simulator(tile // _TILES_A_BLOCK % self._blocks_a_lap), key, _SAMPLES)

    def _make_simulator(self, block: int) -> ModelSimulator:
        pool, row = self._pool, block * _EPISODES
        stimuli = pool.stimuli(row, min(_EPISODES, pool.size - row))
        return ModelSimulator(pool.settings.model, pool.settings.task, stimuli)


@compiled
def _hand_over(samples: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    for job in range(len(keys)):
        out[job] = samples[rows[job]]


use_kernel(_hand_over, "vote")


def _place(tiles: Any) -> Any:
    block, depth = divmod(tiles, _TILES_A_BLOCK)
    return (block + depth * _BLOCKS_KEPT) % _TILES_KEPT
