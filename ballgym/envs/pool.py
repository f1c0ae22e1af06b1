"""Trials prepared ahead of their episodes, so that a step never waits for one."""

import math

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.observations import feature_count, trial_features
from ballgym.envs.settings import Settings
from ballgym.envs.steps import TRIAL
from ballgym.physics.noise import noise_table
from ballgym.physics.simulator import BELIEF_ROLLOUTS, Simulator
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.sources import episode_trials, shuffled_rounds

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
        self.trials = np.empty(self.size, TRIAL)
        self.targets = self.trials["target"]
        self.features = self.trials["features"][:, : feature_count(settings)]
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

    def simulator(self) -> Simulator:
        """The model at work on every row."""
        self.prepare(self.first_episode + self.size - 1)
        model = self.settings.model
        return Simulator(
            self.trials["launch"].copy(), noise_table(model), model.prior_sd is not None
        )

    def _fill(self, count: int) -> None:
        source, first = self.settings.trials, self.first_episode + self._filled
        rows = slice(self._filled, self._filled + count)
        if self._by_stimulus is None:
            self.trials[rows] = self._rows(episode_trials(source, self.stream, first, count), first)
        else:
            order = shuffled_rounds(len(self._by_stimulus), self.stream, first, count)
            self.trials[rows] = self._by_stimulus.take(order)
            if self.settings.observation == "scene":  # Each episode has a percept of its own.
                trials = episode_trials(source, self.stream, first, count)
                self.features[rows] = self._features(trials, first)
        self._filled += count

    def _rows(self, trials: TrialSet, first: int) -> Records:
        rows = np.zeros(len(trials), TRIAL)
        rows["launch"] = make_simulator(self.settings, trials, self.stream).launches
        rows["features"][:, : self.features.shape[1]] = self._features(trials, first)
        targets = rows["target"]
        targets["height"] = trials.height
        targets["low"], targets["high"] = target_edges(self.settings, trials)
        if self.settings.task == "hole":
            targets["goes_in"] = trials.goes_in
        return rows

    def _features(self, trials: TrialSet, first: int) -> Floats:
        keys = self.stream.keys(Use.PERCEPTS, first, len(trials))
        return trial_features(self.settings, trials, keys)


def target_edges(settings: Settings, trials: TrialSet) -> tuple[Floats, Floats]:
    """Between which heights a sample votes "in", or a paddle catches."""
    if settings.task == "hole":
        return trials.hole_edges(settings.model.edge_tolerance)
    return trials.catch_edges()
