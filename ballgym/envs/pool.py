"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.observations import View
from ballgym.envs.sample_feed import NO_NOISE, SampleFeed
from ballgym.envs.settings import Settings
from ballgym.envs.steps import TARGET
from ballgym.physics.samples import SAMPLE
from ballgym.physics.simulator import KernelSimulator, Simulator
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import RowFiller
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.sources import episode_trials, shuffled_rounds
from ballgym.tasks.stimuli import Design, Stimuli

POOL_SIZE = 1 << 17
_MOST_BYTES = 1 << 26
_FEW_STIMULI = 2000
_FIRST_ROWS, _MOST_ROWS_AT_ONCE = 2, 1 << 12
# Rows of one width share their compiled code, and the hole task's then fill two cache lines.
_FEWEST_FEATURES = 14


def make_simulator(settings: Settings, trials: Stimuli, stream: Stream) -> Simulator:
    """The simulator that the envs use for these of the settings' trials."""
    few = isinstance(settings.trials, Stimuli) and len(settings.trials) <= _FEW_STIMULI
    return settings.task.simulator(settings.model, trials, stream, few=few)


def trial_features(settings: Settings, trials: Stimuli, stream: Stream, first: int = 0) -> Floats:
    """The entries of each trial's observation that stay the same throughout its episode."""
    if settings.observation == "evidence":
        return np.empty((len(trials), 0), np.float32)
    keys = stream.keys(Use.PERCEPTS, first, len(trials))
    features = settings.task.features(trials, settings.observation, settings.model, keys)
    return features.astype(np.float32)


class Pool:
    """The trials of the episodes from `first_episode` on. Rows are filled as they are needed.

    A row holds a `scene` for the kernel, a `target` and `features`. After `size` episodes the
    trials come again. `feed` supplies the samples of a model that has no kernel.
    """

    def __init__(self, settings: Settings, stream: Stream, first_episode: int = 0) -> None:
        self.settings, self.first_episode = settings, first_episode
        self.noise, self._feature_count = NO_NOISE, len(View.of(settings).features)
        self._filler: RowFiller | None = None
        self.trials: Records = np.empty(0)
        self.restart(stream)
        if isinstance(design := settings.trials, Design):
            self._filler = settings.task.row_filler(design, settings.model, settings.observation)

    def restart(self, stream: Stream) -> None:
        """Become the pool of another stream, in the same memory."""
        self.stream, self._filled = stream, 0
        self.ready_before: float = self.first_episode
        """Every episode before this one has its trial."""
        if self._filler is not None:
            return
        source = self.settings.trials
        if isinstance(source, Stimuli):
            self._by_stimulus = first_rows = self._rows(source, 0)
            most = min(POOL_SIZE, _MOST_BYTES // first_rows.itemsize)
            self.size = max(most - most % len(source), len(source))  # Whole rounds.
        else:
            first_rows = self._drawn_rows(self.first_episode, _FIRST_ROWS)
            self.size = POOL_SIZE
        if len(self.trials) != self.size:
            self.trials = np.empty(self.size, first_rows.dtype)
        self.feed = SampleFeed(self) if first_rows.dtype["scene"] == SAMPLE else None
        if not isinstance(source, Stimuli):
            self.trials[:_FIRST_ROWS] = first_rows
            self._count_in(_FIRST_ROWS)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy fills its own rows again, so it is small to send."""
        return Pool, (self.settings, self.stream, self.first_episode)

    def prepare(self, episode: int) -> None:
        """Fill the rows up to this episode's, and some beyond."""
        while episode >= self.ready_before:
            first, filled = self.first_episode + self._filled, self._filled
            wanted = max(episode + 1 - first, 3 * filled, _FIRST_ROWS)
            rows = self.trials[filled : filled + min(wanted, _MOST_ROWS_AT_ONCE)]
            if self._filler is None:
                rows[:] = self._drawn_rows(first, len(rows))
            else:
                self._filler(self.stream, first, rows)
            self._count_in(len(rows))

    def stimuli(self, row: int, count: int = 1) -> Stimuli:
        return episode_trials(self.settings.trials, self.stream, self.first_episode + row, count)

    def _count_in(self, count: int) -> None:
        self._filled += count
        full = self._filled == self.size
        self.ready_before = math.inf if full else self.first_episode + self._filled

    def _drawn_rows(self, first: int, count: int) -> Records:
        source = self.settings.trials
        if not isinstance(source, Stimuli):
            return self._rows(source.episodes(self.stream, first, count), first)
        order = shuffled_rounds(len(source), self.stream, first, count)
        rows = self._by_stimulus.take(order)
        if self.settings.observation == "scene":  # Each episode has a percept of its own.
            self._set_features(rows, source.take(order), first)
        return rows

    def _rows(self, trials: Stimuli, first: int) -> Records:
        simulator, task = make_simulator(self.settings, trials, self.stream), self.settings.task
        scenes = np.zeros(len(trials), SAMPLE)
        if isinstance(simulator, KernelSimulator):
            scenes, self.noise = simulator.scenes, simulator.noise
        width = max(self._feature_count, _FEWEST_FEATURES)
        fields = [("scene", scenes.dtype), ("target", TARGET), ("features", np.float32, (width,))]
        rows = np.zeros(len(trials), np.dtype(fields, align=True))
        rows["scene"], targets = scenes, rows["target"]
        self._set_features(rows, trials, first)
        if isinstance(task, ChoiceTask):
            targets["truth"] = task.is_yes(trials)
        elif isinstance(task, PlaceTask):
            (targets["low"], targets["high"]), targets["extent"] = (
                task.target(trials),
                task.extent(trials),
            )
        return rows

    def _set_features(self, rows: Records, trials: Stimuli, first: int) -> None:
        features = trial_features(self.settings, trials, self.stream, first)
        rows["features"][:, : self._feature_count] = features
