"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math

import numpy as np

from ballgym.arrays import Records
from ballgym.envs.observations import trial_features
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
        has_prior = settings.model.prior_sd is not None
        self.simulator = Simulator(self.launches, noise_table(settings.model), has_prior)
        self.ready_before: float = first_episode
        """Every episode before this one has its trial."""
        self._filled = 0
        self._stimulus_launches: Records | None = None
        if isinstance(settings.trials, TrialSet):
            self._stimulus_launches = make_simulator(settings, settings.trials, stream).launches
        self.features = np.empty((0, 0), np.float32)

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
        settings, stream, first = self.settings, self.stream, self.first_episode + self._filled
        rows = slice(self._filled, self._filled + count)
        trials = episode_trials(settings.trials, stream, first, count)
        if self._stimulus_launches is None:
            self.launches[rows] = make_simulator(settings, trials, stream).launches
        else:
            order = shuffled_rounds(len(self._stimulus_launches), stream, first, count)
            self.launches[rows] = self._stimulus_launches.take(order)

        targets = self.targets[rows]
        targets["height"] = trials.height
        if settings.task == "hole":
            targets["low"], targets["high"] = trials.hole_edges(settings.model.edge_tolerance)
            targets["goes_in"] = trials.goes_in
        else:
            targets["low"], targets["high"] = trials.catch_edges()

        features = trial_features(settings, trials, stream.keys(Use.PERCEPTS, first, count))
        if not self._filled:
            self.features = np.empty((self.size, features.shape[1]), np.float32)
        self.features[rows] = features
        self._filled += count
