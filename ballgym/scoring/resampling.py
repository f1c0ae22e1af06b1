"""Folds and bootstrap intervals. Both treat a trajectory, with all its holes, as one unit."""

import math
from collections.abc import Callable

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.tasks.box.trial_set import TrialSet

FOLDS = 6
_RESAMPLES = 1000
_TINY_VARIANCE = 1e-12

Interval = tuple[float, float]


def trajectory_folds(stimuli: TrialSet, seed: int, folds: int = FOLDS) -> Ints:
    """Each stimulus's fold, with every kind of trajectory dealt evenly among the folds."""
    _, first, trajectory = np.unique(stimuli.trajectory, return_index=True, return_inverse=True)
    hidden_px = np.round((stimuli.path_px - stimuli.visible_px)[first] / 200)
    shuffle = np.random.default_rng(seed).random(len(first))
    ranks = np.argsort(np.lexsort([shuffle, hidden_px, stimuli.true_bounces[first]]))
    return ranks[trajectory] % folds


def held_out(folds: Ints, predict_from: Callable[[Bools], Floats]) -> Floats:
    """Predict each fold from the others. `predict_from` gets a mask, and predicts every row."""
    predictions = np.full(len(folds), np.nan)
    if len(np.unique(folds)) > 1:
        for fold in np.unique(folds):
            predictions[folds == fold] = predict_from(folds != fold)[folds == fold]
    return predictions


class Statistic:
    """A function of some sums over stimuli, with its value in each resampling of trajectories.

    Statistics of one seed and one set of stimuli share their resamples, so they subtract in pairs.
    """

    def __init__(self, value: float, resampled: Floats) -> None:
        self.value, self.resampled = value, resampled

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value - other.value, self.resampled - other.resampled)

    @property
    def interval(self) -> Interval:
        """The central 95% of the resampled values."""
        defined = self.resampled[np.isfinite(self.resampled)]
        if math.isnan(self.value) or len(defined) < len(self.resampled) / 2:
            return math.nan, math.nan
        low, high = np.percentile(defined, [2.5, 97.5])
        return float(low), float(high)


class Bootstrap:
    """Makes `Statistic`s over some stimuli. A row with a NaN in it is left out."""

    def __init__(self, stimuli: TrialSet, seed: int) -> None:
        self._trajectory = stimuli.trajectory
        count = self._trajectory.max() + 1
        generator = np.random.default_rng(seed)
        self._weights = np.ones((_RESAMPLES + 1, count), np.uint8)
        for resample in self._weights[1:]:
            resample[:] = np.bincount(generator.integers(count, size=count), minlength=count)

    def correlation(self, x: Floats, y: Floats) -> Statistic:
        return self._statistic(_correlation_terms(x, y), _correlation_of)

    def rmse(self, x: Floats, y: Floats) -> Statistic:
        return self._statistic(
            np.array([(x - y) ** 2, np.ones_like(x)]), lambda s: np.sqrt(s[0] / s[1])
        )

    def ratio(self, above: Floats, below: Floats) -> Statistic:
        return self._statistic(np.array([above, below]), lambda sums: sums[0] / sums[1])

    def _statistic(self, terms: Floats, of_sums: Callable[[Floats], Floats]) -> Statistic:
        terms = np.where(np.isfinite(terms).all(axis=0), terms, 0)
        by_trajectory = np.array([np.bincount(self._trajectory, term) for term in terms])
        sums = np.array([by_trajectory @ weights for weights in self._weights]).T
        with np.errstate(invalid="ignore", divide="ignore"):
            values = of_sums(sums)
        one_trajectory = by_trajectory.shape[1] == 1
        return Statistic(float(values[0]), values[1:] * (math.nan if one_trajectory else 1))


def correlation(x: Floats, y: Floats) -> float:
    """Pearson's r over the rows with no NaN. NaN if there are under three, or one side is flat."""
    terms = _correlation_terms(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(_correlation_of(terms[:, np.isfinite(terms).all(axis=0)].sum(axis=1)))


def _correlation_terms(x: Floats, y: Floats) -> Floats:
    x, y = np.asarray(x, float), np.asarray(y, float)
    both = np.isfinite(x) & np.isfinite(y)
    if both.any():
        x, y = x - x[both].mean(), y - y[both].mean()
    return np.array([np.ones_like(x), x, y, x * x, y * y, x * y])


def _correlation_of(sums: Floats) -> Floats:
    _, x, y, xx, yy, xy = sums / sums[0]
    variance_x, variance_y = xx - x * x, yy - y * y
    defined = (sums[0] >= 3) & (np.minimum(variance_x, variance_y) > _TINY_VARIANCE)
    return np.where(
        defined, np.clip((xy - x * y) / np.sqrt(variance_x * variance_y), -1, 1), np.nan
    )
