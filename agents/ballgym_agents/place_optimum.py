"""The best stopping policy on the evidence, for a task whose answer is a place."""

from copy import copy

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs.pool import POOL_SIZE, make_simulator
from ballgym.envs.settings import Settings
from ballgym.envs.steps import effort_cost
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.stimuli import episode_trials
from ballgym_agents.rules import PlaceRule

_MOST_SAMPLES = 1 << 23
_LEVELS = 24
_PASSES = 2
# A state that the policy never reaches is judged by all the episodes that could.
_WEIGHT_OF_THE_REST = 1e-6


class PlaceEpisodes:
    """The first "tune" episodes, each run to the cap. Arrays are indexed [samples, episode].

    A state is a count of samples and a level of their standard error. The levels of each count
    hold equal shares of the episodes.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        task, cap, stream = settings.task, settings.max_simulations, Stream(seed, "tune")
        self.task, self.cost = task, settings.single_cost
        trials = episode_trials(settings.trials, stream, 0, min(POOL_SIZE, _MOST_SAMPLES // cap))
        rows, n = np.arange(len(trials))[:, None], np.arange(1, cap + 1)

        def follow(samples: Records, part: slice) -> Floats:
            ends = samples["end_y"].astype(float)
            mean = ends.cumsum(axis=1) / n
            variance = ((ends**2).cumsum(axis=1) / n - mean**2).clip(0)
            effort = effort_cost(settings, samples["bounces"], samples["duration_s"])
            earned = task.answer.is_right(trials, rows[part], mean) - effort.cumsum(axis=1)
            error = np.sqrt(variance / np.maximum(n - 1, 1))
            return np.stack([earned, error], axis=1).astype(np.float32)

        keys = stream.keys(Use.SAMPLES, 0, len(trials))
        followed = make_simulator(settings, trials, stream).reduce(keys, cap, follow)
        # With no sample there is no answer, and nothing is earned.
        self.earned, errors = np.pad(followed.transpose(1, 2, 0), [(0, 0), (1, 0), (0, 0)]).copy()
        """What answering there earns, before the flat cost of the simulations."""
        self.errors = errors
        ordered = np.sort(errors, axis=1)
        self.edges = ordered[:, np.arange(1, _LEVELS) * len(trials) // _LEVELS].round(3) + 5e-4
        """Between the levels, and just above any error that many episodes share, such as 0."""
        self.levels = np.array(list(map(np.searchsorted, self.edges, errors)), np.uint8)

    def at_cost(self, cost: float) -> "PlaceEpisodes":
        other = copy(self)
        other.cost = cost
        return other

    def returns_by_count(self) -> Floats:
        """Return the mean return from always answering after 0, 1, 2, ... samples."""
        counts = np.arange(len(self.earned))
        returns: Floats = self.earned.mean(axis=1, dtype=float) - self.cost * counts
        return returns

    def mean_return(self, rule: PlaceRule) -> float:
        """Return the mean return in these episodes of a rule that leaves nothing to chance."""
        cap = len(self.earned) - 1
        under_way = np.arange(self.earned.shape[1])
        total = 0.0
        for n in range(cap + 1):
            counts = np.full(len(under_way), n)
            stops = np.asarray(rule.stop(counts, self.errors[n, under_way])) | (n == cap)
            ended = under_way[stops]
            total += self.earned[n, ended].sum(dtype=float) - self.cost * n * len(ended)
            under_way = under_way[~stops]
            if len(under_way) == 0:
                break
        return float(total / self.earned.shape[1])


class PlaceOptimum(PlaceRule):
    """The best policy on the count and the spread, for these episodes. `value` is its return.

    Backward induction compares, in each state, what its episodes earn by answering and by going
    on. Which episodes reach a state depends on the policy, so the induction is repeated.
    """

    def __init__(self, episodes: PlaceEpisodes) -> None:
        self.task, self._edges, levels = episodes.task, episodes.edges, episodes.levels
        self._stops = np.ones((len(levels), _LEVELS), bool)
        stopped_at = np.full(levels.shape[1], len(levels) - 1)
        for _ in range(_PASSES):
            reached_until, stopped_at = stopped_at, np.full(levels.shape[1], len(levels) - 1)
            returns = episodes.earned[-1] - episodes.cost * stopped_at
            for n in reversed(range(len(levels) - 1)):
                gain = episodes.earned[n] - episodes.cost * n - returns
                weights = (reached_until >= n) + _WEIGHT_OF_THE_REST
                self._stops[n] = np.bincount(levels[n], weights * gain, _LEVELS) >= 0
                stops = self._stops[n, levels[n]]
                returns += stops * gain
                stopped_at = np.where(stops, n, stopped_at)
        self.value = float(returns.mean())

    def __repr__(self) -> str:
        return "optimal"

    def stop(self, n: Ints, standard_error: Floats) -> Bools:
        n = np.minimum(n, len(self._stops) - 1)
        stops: Bools = self._stops[n, (self._edges[n] < standard_error[:, None]).sum(axis=1)]
        return stops
