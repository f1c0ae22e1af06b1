"""The best stopping policy on the evidence, for a task whose answer is a place."""

from copy import copy

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs.pool import POOL_SIZE, make_simulator
from ballgym.envs.settings import Settings
from ballgym.envs.steps import effort_cost
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.stimuli import Stimuli, episode_trials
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
        means: The samples' mean, from -1 at the top to 1 at the bottom, as [samples, episode].
        target_sizes: The range in px of the places that catch each episode's ball.
        edges: The standard errors that lie between the levels, as [samples, edge].
        levels: The level of each of `errors`.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self.task = settings.task
        self.cost = settings.single_cost
        stream = Stream(seed, "tune")
        count = min(POOL_SIZE, _MOST_SAMPLES // settings.max_simulations)
        trials = episode_trials(settings.trials, stream, 0, count)
        self.earned, self.errors, self.means = _run_to_the_cap(settings, trials, stream)

        low, high = self.task.answer.target(trials)
        extent = self.task.answer.extent(trials)
        self.target_sizes = (high - low).astype(np.float32)
        self._low = (2 * low / extent - 1).astype(np.float32)
        self._high = (2 * high / extent - 1).astype(np.float32)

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

    def with_errors(self, errors: Floats) -> "PlaceEpisodes":
        """Return the same episodes, in which `mean_return` shows a rule these errors."""
        other = copy(self)
        other.errors = errors
        return other

    def aimed_at(self, places: Floats) -> "PlaceEpisodes":
        """Return the same episodes, with the paddle at these places and not at the `means`."""
        other = copy(self)
        other.earned = self.earned - self.is_caught(self.means) + self.is_caught(places)
        return other

    def is_caught(self, places: Floats) -> Bools:
        """Return whether a paddle at each place catches the ball. The last axis is the episode."""
        return np.asarray(lands_between(places, self._low, self._high))

    def returns_by_count(self) -> Floats:
        """Return the mean return from always answering after 0, 1, 2, ... samples."""
        counts = np.arange(len(self.earned))
        returns: Floats = self.earned.mean(axis=1, dtype=float) - self.cost * counts
        return returns

    def stopping_counts(self, rule: PlaceRule) -> Ints:
        """Return each episode's number of samples, under a rule that leaves nothing to chance."""
        cap = len(self.earned) - 1
        stopped_at = np.full(self.earned.shape[1], cap)
        under_way = np.arange(len(stopped_at))
        for n in range(cap):
            counts = np.full(len(under_way), n)
            stops = np.asarray(rule.stop(counts, self.errors[n, under_way]))
            stopped_at[under_way[stops]] = n
            under_way = under_way[~stops]
        return stopped_at

    def mean_return(self, rule: PlaceRule) -> float:
        """Return the mean return of such a rule in these episodes."""
        counts = self.stopping_counts(rule)
        earned = self.earned[counts, np.arange(len(counts))]
        return float(earned.mean(dtype=float) - self.cost * counts.mean())


def _run_to_the_cap(settings: Settings, trials: Stimuli, stream: Stream) -> Floats:
    """Return what an answer earns, the standard error and the mean, each as [samples, episode]."""
    cap = settings.max_simulations
    extents = settings.task.answer.extent(trials)[:, np.newaxis]
    rows = np.arange(len(trials))[:, np.newaxis]
    counts = np.arange(1, cap + 1)

    def follow(samples: Records, part: slice) -> Floats:
        ends = samples["end_y"].astype(float)
        means = ends.cumsum(axis=1) / counts
        variances = ((ends**2).cumsum(axis=1) / counts - means**2).clip(0)
        efforts = effort_cost(settings, samples["bounces"], samples["duration_s"])
        is_caught = settings.task.answer.is_right(trials, rows[part], means)
        standard_errors = np.sqrt(variances / np.maximum(counts - 1, 1))
        earned = is_caught - efforts.cumsum(axis=1)
        places = 2 * means / extents[part] - 1
        return np.stack([earned, standard_errors, places], 1, dtype=np.float32)

    keys = stream.keys(Use.SAMPLES, 0, len(trials))
    followed = make_simulator(settings, trials, stream).reduce(keys, cap, follow)
    tables = np.zeros((3, cap + 1, len(trials)), np.float32)
    tables[:, 1:] = followed.transpose(1, 2, 0)
    tables[2, 0] = np.nan  # With no sample there is no paddle, and nothing is earned.
    return tables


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
