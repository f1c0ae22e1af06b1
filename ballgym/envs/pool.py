"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.observations import feature_count, trial_features
from ballgym.envs.rules import TARGET
from ballgym.envs.settings import Settings
from ballgym.physics.kernel import LAUNCH
from ballgym.physics.noise import noise_table
from ballgym.physics.simulator import BELIEF_ROLLOUTS, Simulator
from ballgym.physics.streams import Stream, Use
from ballgym.trials.sources import episode_trials, shuffled_rounds
from ballgym.trials.trial_set import TrialSet

POOL_SIZE = 1 << 17
# A prior's beliefs take Smith & Vul's 500 rollouts where there are too many trials for 10,000.
_FEW_STIMULI, _QUICK_BELIEF_ROLLOUTS = 2000, 500
_FIRST_ROWS, _MOST_ROWS_AT_ONCE = 32, 1 << 14


def pool_size(settings: Settings) -> int:
    """How many episodes pass before a trial comes again. Stimuli fill whole rounds."""
    if isinstance(settings.trials, TrialSet):
        return POOL_SIZE - POOL_SIZE % len(settings.trials)
    return POOL_SIZE


def make_simulator(settings: Settings, trials: TrialSet, stream: Stream) -> Simulator:
    """The simulator that the envs use for these of the settings' trials."""
    few = isinstance(settings.trials, TrialSet) and len(settings.trials) <= _FEW_STIMULI
    rollouts = BELIEF_ROLLOUTS if few else _QUICK_BELIEF_ROLLOUTS
    return Simulator.of(settings.model, trials, stream, rollouts)


class Pool:
    """The trials of the episodes from `first_episode` on. Rows are filled as they are needed."""

    def __init__(self, settings: Settings, stream: Stream, first_episode: int = 0) -> None:
        self.settings, self.stream, self.first_episode = settings, stream, first_episode
        self.size = pool_size(settings)
        self.launches = np.empty(self.size, LAUNCH)
        self.targets = np.empty(self.size, TARGET)
        self.features = np.empty((self.size, feature_count(settings)), np.float32)
        has_prior = settings.model.prior_sd is not None
        self.simulator = Simulator(self.launches, noise_table(settings.model), has_prior)
        self.ready_before: float = first_episode
        """Every episode before this one has its trial."""
        self._filled = 0
        stimuli = settings.trials
        self._by_stimulus = self._rows(stimuli, 0) if isinstance(stimuli, TrialSet) else None

    def prepare(self, episode: int) -> None:
        """Fill the rows up to this episode's, and some beyond."""
        while episode >= self.ready_before:
            wanted = max(episode - self.first_episode + 1 - self._filled, self._filled, _FIRST_ROWS)
            self._fill(min(wanted, _MOST_ROWS_AT_ONCE, self.size - self._filled))
            full = self._filled == self.size
            self.ready_before = math.inf if full else self.first_episode + self._filled

    def trial(self, row: int) -> TrialSet:
        return episode_trials(self.settings.trials, self.stream, self.first_episode + row, 1)

    def _fill(self, count: int) -> None:
        source, first = self.settings.trials, self.first_episode + self._filled
        if self._by_stimulus is None:
            parts = self._rows(episode_trials(source, self.stream, first, count), first)
        else:
            order = shuffled_rounds(len(self._by_stimulus[0]), self.stream, first, count)
            parts = [part.take(order, axis=0) for part in self._by_stimulus]
            if self.settings.observation == "scene":  # Each episode has a percept of its own.
                parts[2] = self._features(episode_trials(source, self.stream, first, count), first)
        for whole, part in zip((self.launches, self.targets, self.features), parts, strict=True):
            whole[self._filled : self._filled + count] = part
        self._filled += count

    def _rows(self, trials: TrialSet, first: int) -> list[Records]:
        """The launches, targets and features of some trials."""
        targets = np.zeros(len(trials), TARGET)
        targets["height"] = trials.height
        targets["low"], targets["high"] = target_edges(self.settings, trials)
        if self.settings.task == "hole":
            targets["goes_in"] = trials.goes_in
        launches = make_simulator(self.settings, trials, self.stream).launches
        return [launches, targets, self._features(trials, first)]

    def _features(self, trials: TrialSet, first: int) -> Floats:
        keys = self.stream.keys(Use.PERCEPTS, first, len(trials))
        return trial_features(self.settings, trials, keys)


def target_edges(settings: Settings, trials: TrialSet) -> tuple[Floats, Floats]:
    """Between which heights a sample votes "in", or a paddle catches."""
    if settings.task == "hole":
        return trials.hole_edges(settings.model.edge_tolerance)
    return trials.catch_edges()
