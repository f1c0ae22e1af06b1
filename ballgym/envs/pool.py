"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs import lineups
from ballgym.envs.evidence import evidence_for
from ballgym.envs.feed import SampleFeed
from ballgym.envs.settings import Settings
from ballgym.envs.state import TARGET
from ballgym.physics.samples import SAMPLE, KernelSimulator, Simulator
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import RowFiller, features
from ballgym.tasks.simulation import row_filler, simulator
from ballgym.tasks.stimuli import Design, Stimuli, shuffled_rounds

POOL_SIZE = 1 << 17
"""The most trials that a pool holds."""

_MOST_BYTES = 1 << 26
_FEW_STIMULI = 2000
_FEWEST_EPISODES_AT_ONCE = 2
_MOST_EPISODES_AT_ONCE = 1 << 12
# Rows of one width share their compiled code, and the hole task's then fill two cache lines.
_FEWEST_FEATURES = 13


def make_simulator(settings: Settings, trials: Stimuli, stream: Stream) -> Simulator:
    """Return the simulator that the envs use for these of the settings' trials."""
    few = isinstance(settings.trials, Stimuli) and len(settings.trials) <= _FEW_STIMULI
    return simulator(settings.task, settings.model, trials, stream, few)


def trial_features(settings: Settings, trials: Stimuli, stream: Stream, first: int = 0) -> Floats:
    """Return the entries of each trial's observation that stay the same throughout its episode."""
    if settings.observation not in settings.task.observations:
        return np.empty((len(trials), 0), np.float32)
    keys = stream.keys(Use.PERCEPTS, first, len(trials))
    return features(settings.task, trials, settings.observation, settings.model, keys)


def episode_stimuli(settings: Settings, stream: Stream, first: int, count: int) -> Stimuli:
    """Return the trials of `count` episodes from episode `first` on, with a row for each scene."""
    source = settings.trials
    if isinstance(source, Stimuli):
        return source.take(_rows_of_file(settings, source, stream, first, count))
    if settings.scenes == 1:
        return source.episodes(stream, first, count)
    return lineups.lineups_from_design(settings.task, source, settings.scenes, stream, first, count)


def _rows_of_file(
    settings: Settings, stimuli: Stimuli, stream: Stream, first: int, count: int
) -> Ints:
    if settings.scenes == 1:
        return shuffled_rounds(len(stimuli), stream, first, count)
    return lineups.lineups_from_file(settings.task, stimuli, settings.scenes, stream, first, count)


class Pool:
    """The trials of the episodes from `first_episode` on, which are drawn as they are needed.

    Attributes:
        trials: A record for each scene of each episode. It holds the `kernel_input`, the `target`
            that judges an answer, and the `features` that an agent sees.
        size: The number of episodes. After so many, the trials come again with fresh samples.
        noise: The table from which the kernel draws the model's noise. It depends on the model
            alone, so it is the same for every trial and every stream.
    """

    def __init__(self, settings: Settings, stream: Stream, first_episode: int = 0) -> None:
        self.settings = settings
        self.first_episode = first_episode
        self.noise: Floats = np.empty((0, 0), np.float32)
        self._filler = self._find_filler()
        self.restart(stream)

        record_type = self._example_record().dtype
        self._block = self._episodes_drawn_together()
        self.size = self._choose_size(record_type.itemsize)
        self.trials: Records = np.empty(self.size * settings.scenes, record_type)
        self._needs_feed = record_type["kernel_input"] == SAMPLE

    def _find_filler(self) -> RowFiller | None:
        """Return the task's compiled way of writing records, if it has one for these settings."""
        settings = self.settings
        # A percept follows from its trial's place in a line-up, which a filler does not know.
        if settings.scenes > 1 and settings.observation == "scene":
            return None
        return row_filler(settings.task, settings.model, settings.trials, settings.observation)

    def _example_record(self) -> Records:
        source = self.settings.trials
        if isinstance(source, Stimuli):
            return self._records_by_stimulus
        return self._make_records(source.episodes(self.stream, self.first_episode, 1), 0)

    def _episodes_drawn_together(self) -> int:
        if self.settings.scenes > 1 and isinstance(self.settings.trials, Design):
            return lineups.episodes_a_block(self.settings.scenes)
        return 1

    def _choose_size(self, record_bytes: int) -> int:
        source = self.settings.trials
        scenes = self.settings.scenes
        if isinstance(source, Design):
            return POOL_SIZE // scenes // self._block * self._block
        most = min(POOL_SIZE, _MOST_BYTES // record_bytes)
        if scenes > 1:
            return most // scenes
        whole_rounds = max(1, most // len(source))  # So that every stimulus is shown as often.
        return whole_rounds * len(source)

    def restart(self, stream: Stream) -> None:
        """Become the pool of another stream, in the same memory."""
        self.stream = stream
        self._filled = 0
        self._ready_before: float = self.first_episode
        for cached in ("feed", "_records_by_stimulus"):
            vars(self).pop(cached, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make a copy draw its own trials again, so that it is small to send."""
        return Pool, (self.settings, self.stream, self.first_episode)

    @cached_property
    def feed(self) -> SampleFeed | None:
        """What supplies the samples of a model that has no kernel."""
        if not self._needs_feed:
            return None
        first_trial = self.first_episode * self.settings.scenes
        return SampleFeed(self.settings, self.stream, first_trial, len(self.trials), self.stimuli)

    def stimuli(self, row: int, count: int = 1) -> Stimuli:
        """Return the stimuli behind `count` records of `trials`, from this row on."""
        scenes = self.settings.scenes
        episode, skipped = divmod(row, scenes)
        episodes = math.ceil((skipped + count) / scenes)
        shown = episode_stimuli(self.settings, self.stream, self.first_episode + episode, episodes)
        return shown.take(slice(skipped, skipped + count))

    def prepare(self, episode: int) -> None:
        """Draw the trials up to this episode's, and some beyond."""
        while episode >= self._ready_before:
            first = self.first_episode + self._filled
            # Growing geometrically keeps a seeded reset quick, and a long run's draws few.
            count = max(episode + 1 - first, 3 * self._filled, _FEWEST_EPISODES_AT_ONCE)
            count = min(count, _MOST_EPISODES_AT_ONCE)
            end = self._filled + count
            # A draw that starts inside a block must draw that block again. So draws end with a
            # block, once they have passed the first, which is all that a seeded reset needs.
            if end > self._block:
                end = math.ceil(end / self._block) * self._block
            count = min(end, self.size) - self._filled
            self._fill(first, count)
            self._filled += count
            self._ready_before = math.inf if self._filled == self.size else first + count

    def _fill(self, first: int, count: int) -> None:
        """Write the records of `count` episodes, from episode `first` on."""
        settings = self.settings
        start = (first - self.first_episode) * settings.scenes
        records = self.trials[start : start + count * settings.scenes]
        first_trial = first * settings.scenes
        source = settings.trials
        if self._filler and settings.scenes == 1:
            self._filler(self.stream, first, records)
        elif self._filler:
            blocks = lineups.lineups_by_block(
                self._draw_records, settings.scenes, self.stream, first, count
            )
            np.concatenate(list(blocks), out=records)
        elif isinstance(source, Design):
            trials = episode_stimuli(settings, self.stream, first, count)
            records[:] = self._make_records(trials, first_trial)
        else:
            rows = _rows_of_file(settings, source, self.stream, first, count)
            self._records_by_stimulus.take(rows, out=records)
            if settings.observation == "scene":  # Each showing has a percept of its own.
                seen = trial_features(settings, source.take(rows), self.stream, first_trial)
                records["features"][:, : seen.shape[1]] = seen

    def _draw_records(self, first_trial: int, count: int) -> tuple[Records, Bools]:
        """Return the records of some of the design's trials, and whether yes is right in each."""
        assert self._filler
        records = np.empty(count, self.trials.dtype)
        self._filler(self.stream, first_trial, records)
        return records, records["target"]["low"] > 0

    @cached_property
    def _records_by_stimulus(self) -> Records:
        assert isinstance(self.settings.trials, Stimuli)
        return self._make_records(self.settings.trials, 0)

    def _make_records(self, trials: Stimuli, first_trial: int) -> Records:
        task = self.settings.task
        model_at_work = make_simulator(self.settings, trials, self.stream)
        if isinstance(model_at_work, KernelSimulator):
            kernel_inputs = model_at_work.scenes
            self.noise = model_at_work.noise
        else:
            kernel_inputs = np.zeros(len(trials), SAMPLE)  # The feed puts each sample there.
        seen = trial_features(self.settings, trials, self.stream, first_trial)

        fields = [
            ("kernel_input", kernel_inputs.dtype),
            ("target", TARGET),
            ("features", np.float32, (max(seen.shape[1], _FEWEST_FEATURES),)),
        ]
        records = np.zeros(len(trials), np.dtype(fields, align=True))
        records["kernel_input"] = kernel_inputs
        records["features"][:, : seen.shape[1]] = seen
        targets = records["target"]
        targets["low"], targets["high"] = task.answer.target(trials)
        targets["extent"] = task.answer.extent(trials)
        if evidence_for(task.answer, self.settings.observation).needs_zone:
            top, bottom = task.landing_zone(trials)  # type: ignore[misc]
            targets["zone_centre"] = (top + bottom) / 2
            targets["zone_size"] = bottom - top
        return records
