"""Cross-validation folds and bootstrap intervals, both of which keep a group of stimuli whole."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.tasks.stimuli import Stimuli

FOLDS = 6
_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 64
_FEWEST_POINTS = 3
_TINY_VARIANCE = 1e-12


def group_folds(stimuli: Stimuli, seed: int, folds: int = FOLDS) -> Ints:
    """Return each stimulus's fold, by stratified k-fold over the groups of stimuli."""
    _, first_of_group, group = np.unique(
        stimuli.group_index, return_index=True, return_inverse=True
    )
    tie_breaker = np.random.default_rng(seed).random(len(first_of_group))
    strata = [stratum[first_of_group] for stratum in stimuli.strata()]
    # The groups are sorted by stratum, and then dealt to the folds like cards.
    order = np.lexsort([tie_breaker, *strata])
    rank = np.argsort(order)
    return rank[group] % folds


def held_out_values(by_fold: Floats, folds: Ints) -> Floats:
    """Return each stimulus's value under the model that held its fold out.

    `by_fold` is [fold, stimulus]. If it has only one row, that serves every fold.
    """
    return by_fold[folds % len(by_fold), np.arange(len(folds))]


def stitch(tables: Sequence[pd.DataFrame], folds: Ints) -> pd.DataFrame:
    """Return each stimulus's row from the table of its fold, or from the only table."""
    table_number = folds % len(tables)
    parts: list[pd.DataFrame] = [
        table[table_number == number] for number, table in enumerate(tables)
    ]
    return pd.concat(parts).sort_index()


@dataclass(frozen=True, eq=False)
class Statistic:
    """A figure's value, with its value in each bootstrap resample of the groups of stimuli.

    Statistics of one seed and one set of stimuli share their resamples, so they subtract in pairs.
    """

    value: float
    resampled: Floats

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value - other.value, self.resampled - other.resampled)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval, which is NaN if most resamples give no value."""
        defined = self.resampled[np.isfinite(self.resampled)]
        if math.isnan(self.value) or len(defined) < len(self.resampled) / 2:
            return math.nan, math.nan
        low, high = np.percentile(defined, [2.5, 97.5])
        return float(low), float(high)


class Bootstrap:
    """A cluster bootstrap over groups of stimuli, which makes `Statistic`s.

    Its methods take arrays with a value for each stimulus, and leave out a stimulus that has a NaN.
    Each statistic is a function of sums over the stimuli. A resample's sums are the groups' sums
    times how often it draws each group, so all the resamples take one matrix product.

    Args:
        weights: Each stimulus's weight in a correlation or an RMSE.
    """

    def __init__(self, stimuli: Stimuli, seed: int, weights: Floats | float = 1) -> None:
        self._group = stimuli.group_index
        self._weights = weights
        group_count = int(self._group.max()) + 1
        generator = np.random.default_rng(seed)
        self._times_drawn = np.empty((_RESAMPLES, group_count), np.uint8)
        for resample in self._times_drawn:
            drawn = generator.integers(group_count, size=group_count)
            resample[:] = np.bincount(drawn, minlength=group_count)

    def correlation(self, x: Floats, y: Floats) -> Statistic:
        """Return the weighted Pearson correlation of x and y."""
        return self._statistic(_moments(self._group, x, y, self._weights), _correlation_of)

    def rmse(self, x: Floats, y: Floats) -> Statistic:
        """Return the weighted root mean squared error between x and y."""
        weights = self._weights * np.ones_like(x)
        mean_square = self.ratio(weights * (x - y) ** 2, weights)
        return Statistic(math.sqrt(mean_square.value), np.sqrt(mean_square.resampled))

    def ratio(self, numerators: Floats, denominators: Floats) -> Statistic:
        """Return the sum of the numerators over the sum of the denominators."""
        is_known = np.isfinite(numerators + denominators)
        terms = np.where(is_known, [numerators, denominators], 0)
        by_group = np.array([np.bincount(self._group, term) for term in terms], float)
        return self._statistic(by_group, lambda sums: sums[0] / sums[1])

    @np.errstate(invalid="ignore", divide="ignore")
    def _statistic(self, by_group: Floats, of_sums: Callable[[Floats], Floats]) -> Statistic:
        """Apply `of_sums` to the sums of `by_group`, [term, group], and to each resample's."""
        value = float(of_sums(by_group.sum(axis=1)))
        if by_group.shape[1] == 1:  # Every resample of one group is the same.
            return Statistic(value, np.full(_RESAMPLES, np.nan))
        # A product turns the counts into floats, which for all at once may take gigabytes.
        batches = np.array_split(self._times_drawn, _RESAMPLES // _RESAMPLES_AT_ONCE)
        sums = np.hstack([by_group @ batch.T for batch in batches])
        return Statistic(value, of_sums(sums))


def correlation(x: Floats, y: Floats, weights: Floats | float = 1) -> float:
    """Return the weighted Pearson correlation over the points that have no NaN.

    It is NaN if there are under three such points, or if x or y does not vary.
    """
    one_group = np.zeros(len(x), int)
    return float(_correlation_of(_moments(one_group, x, y, weights))[0])


def correlations_within(group: Ints, x: Floats, y: Floats) -> Floats:
    """Return the correlation of x and y within each group of points."""
    return _correlation_of(_moments(group, x, y, 1))


def _moments(group: Ints, x: Floats, y: Floats, weights: Floats | float) -> Floats:
    """Return the sums that `_correlation_of` needs, as [term, group]."""
    is_known = np.isfinite(x) & np.isfinite(y)
    count = max(is_known.sum(), 1)
    # Centring keeps the variances from being lost to rounding.
    x = np.where(is_known, x - x[is_known].sum() / count, 0)
    y = np.where(is_known, y - y[is_known].sum() / count, 0)
    weighted_x = weights * x
    weighted_y = weights * y
    terms = [
        is_known,
        weights * is_known,
        weighted_x,
        weighted_y,
        weighted_x * x,
        weighted_y * y,
        weighted_x * y,
    ]
    return np.array([np.bincount(group, term, minlength=1) for term in terms])


@np.errstate(invalid="ignore", divide="ignore")
def _correlation_of(sums: Floats) -> Floats:
    """Return Pearson's r from the sums of `_moments`, whose terms lie along the first axis."""
    count, weight, sum_x, sum_y, sum_xx, sum_yy, sum_xy = sums
    mean_x = sum_x / weight
    mean_y = sum_y / weight
    variance_x = sum_xx / weight - mean_x**2
    variance_y = sum_yy / weight - mean_y**2
    covariance = sum_xy / weight - mean_x * mean_y
    r = np.clip(covariance / np.sqrt(variance_x * variance_y), -1, 1)
    both_vary = np.minimum(variance_x, variance_y) > _TINY_VARIANCE
    return np.where((count >= _FEWEST_POINTS) & both_vary, r, np.nan)
