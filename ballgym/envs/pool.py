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
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.sources import episode_trials, shuffled_rounds
from ballgym.tasks.stimuli import Stimuli

POOL_SIZE = 1 << 17
_MOST_BYTES = 1 << 26
_FEW_STIMULI = 2000
_FIRST_ROWS, _MOST_ROWS_AT_ONCE = 32, 1 << 14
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
        self.settings, self.stream, self.first_episode = settings, stream, first_episode
        self.ready_before: float = first_episode
        """Every episode before this one has its trial."""
        self.noise, self._filled = NO_NOISE, 0
        self._feature_count = len(View.of(settings).features)
        source = settings.trials
        if isinstance(source, Stimuli):
            self._by_stimulus = first_rows = self._rows(source, 0)
            most = min(POOL_SIZE, _MOST_BYTES // first_rows.itemsize)
            self.size = max(most - most % len(source), len(source))  # Whole rounds.
        else:
            first_rows = self._drawn_rows(first_episode, _FIRST_ROWS)
            self.size = POOL_SIZE
        self.trials = np.empty(self.size, first_rows.dtype)
        self.feed = SampleFeed(self) if first_rows.dtype["scene"] == SAMPLE else None
        if not isinstance(source, Stimuli):
            self._add(first_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy fills its own rows again, so it is small to send."""
        return Pool, (self.settings, self.stream, self.first_episode)

    def prepare(self, episode: int) -> None:
        """Fill the rows up to this episode's, and some beyond."""
        while episode >= self.ready_before:
            wanted = max(episode - self.first_episode + 1 - self._filled, self._filled, _FIRST_ROWS)
            count = min(wanted, _MOST_ROWS_AT_ONCE, self.size - self._filled)
            self._add(self._drawn_rows(self.first_episode + self._filled, count))

    def stimuli(self, row: int, count: int = 1) -> Stimuli:
        return episode_trials(self.settings.trials, self.stream, self.first_episode + row, count)

    def _add(self, rows: Records) -> None:
        self.trials[self._filled : self._filled + len(rows)] = rows
        self._filled += len(rows)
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
            targets["truth"] = task.truth(trials)
        elif isinstance(task, PlaceTask):
            (targets["low"], targets["high"]), targets["extent"] = (
                task.target(trials),
                task.extent(trials),
            )
        return rows

    def _set_features(self, rows: Records, trials: Stimuli, first: int) -> None:
        features = trial_features(self.settings, trials, self.stream, first)
        rows["features"][:, : self._feature_count] = features
