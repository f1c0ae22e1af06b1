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
# A state that the policy never reaches is judged by all the episodes that could reach it.
_WEIGHT_OF_THE_REST = 1e-6


class PlaceEpisodes:
    """The first "tune" episodes, each run to the cap.

    A state is a count of samples and a level of their standard error. The levels of each count
    hold equal shares of the episodes.

    Attributes:
        earned: What an answer earns before the flat cost of its samples, as [samples, episode].
        errors: The standard error of the samples' mean in px, as [samples, episode].
        edges: The standard errors that lie between the levels, as [samples, edge].
        levels: The level of each of `errors`.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self.task = settings.task
        self.cost = settings.single_cost
        self.earned, self.errors = _run_to_the_cap(settings, Stream(seed, "tune"))

        episodes = self.errors.shape[1]
        ranks = np.arange(1, _LEVELS) * episodes // _LEVELS
        quantiles = np.sort(self.errors, axis=1)[:, ranks]
        # An edge lies just above any error that many episodes share, such as 0.
        self.edges = quantiles.round(3) + 5e-4
        self.levels = np.empty(self.errors.shape, np.uint8)
        for n, edges in enumerate(self.edges):
            self.levels[n] = np.searchsorted(edges, self.errors[n])

    def at_cost(self, cost: float) -> "PlaceEpisodes":
        """Return the same episodes, with another price on a simulation."""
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
        episodes = self.earned.shape[1]
        under_way = np.arange(episodes)
        total = 0.0
        for n in range(cap + 1):
            counts = np.full(len(under_way), n)
            stops = np.asarray(rule.stop(counts, self.errors[n, under_way])) | (n == cap)
            ended = under_way[stops]
            total += self.earned[n, ended].sum(dtype=float) - self.cost * n * len(ended)
            under_way = under_way[~stops]
        return float(total / episodes)


def _run_to_the_cap(settings: Settings, stream: Stream) -> tuple[Floats, Floats]:
    """Return what an answer earns, and the standard error, each as [samples, episode]."""
    cap = settings.max_simulations
    trials = episode_trials(settings.trials, stream, 0, min(POOL_SIZE, _MOST_SAMPLES // cap))
    rows = np.arange(len(trials))[:, np.newaxis]
    counts = np.arange(1, cap + 1)

    # With no sample there is no answer, and nothing is earned.
    earned = np.zeros((cap + 1, len(trials)), np.float32)
    errors = np.zeros((cap + 1, len(trials)), np.float32)

    def follow(samples: Records, part: slice) -> Floats:
        ends = samples["end_y"].astype(float)
        means = ends.cumsum(axis=1) / counts
        variances = ((ends**2).cumsum(axis=1) / counts - means**2).clip(0)
        efforts = effort_cost(settings, samples["bounces"], samples["duration_s"])
        is_caught = settings.task.answer.is_right(trials, rows[part], means)
        standard_errors = np.sqrt(variances / np.maximum(counts - 1, 1))
        return np.stack([is_caught - efforts.cumsum(axis=1), standard_errors], 1, dtype=np.float32)

    keys = stream.keys(Use.SAMPLES, 0, len(trials))
    followed = make_simulator(settings, trials, stream).reduce(keys, cap, follow)
    earned[1:] = followed[:, 0].T
    errors[1:] = followed[:, 1].T
    return earned, errors


class PlaceOptimum(PlaceRule):
    """The best policy on the count and the spread, for these episodes. `value` is its return.

    Backward induction compares, in each state, what its episodes earn by answering and by going
    on, as in the Longstaff-Schwartz method. Which episodes reach a state depends on the policy, so
    the induction is repeated with those that the previous policy let through.
    """

    def __init__(self, episodes: PlaceEpisodes) -> None:
        self.task = episodes.task
        self._edges = episodes.edges
        cap = len(episodes.levels) - 1
        self._stops = np.ones((cap + 1, _LEVELS), bool)
        stopped_at = np.full(len(episodes.levels[0]), cap)
        for _ in range(_PASSES):
            stopped_at, self.value = self._improve(episodes, stopped_at)

    def _improve(self, episodes: PlaceEpisodes, reached_until: Ints) -> tuple[Ints, float]:
        """Decide every state anew, and return where each episode now stops and the mean return."""
        cap = len(episodes.levels) - 1
        stopped_at = np.full(len(reached_until), cap)
        returns = episodes.earned[cap] - episodes.cost * stopped_at
        for n in reversed(range(cap)):
            levels = episodes.levels[n]
            gain_by_stopping = episodes.earned[n] - episodes.cost * n - returns
            weights = (reached_until >= n) + _WEIGHT_OF_THE_REST
            self._stops[n] = np.bincount(levels, weights * gain_by_stopping, _LEVELS) >= 0
            stops = self._stops[n, levels]
            returns += stops * gain_by_stopping
            stopped_at = np.where(stops, n, stopped_at)
        return stopped_at, float(returns.mean())

    def __repr__(self) -> str:
        return "optimal"

    def stop(self, n: Ints, standard_error: Floats) -> Bools:
        n = np.minimum(n, len(self._stops) - 1)
        levels = (self._edges[n] < standard_error[:, np.newaxis]).sum(axis=1)
        stops: Bools = self._stops[n, levels]
        return stops
