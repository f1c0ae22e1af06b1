"""Folds and intervals, which treat a group of stimuli as one, and split-half ceilings."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ballgym.arrays import Floats, Ints
from ballgym.data.people import People
from ballgym.tasks.stimuli import Stimuli

FOLDS = 6
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
NO_CEILING = "too few people saw each stimulus, or their two halves do not agree"
_RESAMPLES, _SPLITS = 1000, 20
_TINY_VARIANCE = 1e-12

Interval = tuple[float, float]


def group_folds(stimuli: Stimuli, seed: int, folds: int = FOLDS) -> Ints:
    """Each stimulus's fold, with every kind of group dealt evenly among the folds."""
    _, first, group = np.unique(stimuli.group_index, return_index=True, return_inverse=True)
    shuffle = np.random.default_rng(seed).random(len(first))
    ranks = np.argsort(np.lexsort([shuffle, *(each[first] for each in stimuli.strata())]))
    return ranks[group] % folds


def own_fold(by_fold: Floats, folds: Ints) -> Floats:
    """Each stimulus's value from the row of its own fold, or from the only row."""
    return by_fold[0] if len(by_fold) == 1 else by_fold[folds, np.arange(len(folds))]


class Statistic:
    """A function of some sums over stimuli, with its value in each resampling of groups.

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


@lru_cache(maxsize=1)
def _resamples(groups: int, seed: int) -> NDArray[np.uint8]:
    """How often each group is drawn, in the data themselves and then in each resampling."""
    generator, draws = np.random.default_rng(seed), np.ones((_RESAMPLES + 1, groups), np.uint8)
    for resample in draws[1:]:
        resample[:] = np.bincount(generator.integers(groups, size=groups), minlength=groups)
    return draws


class Bootstrap:
    """Makes `Statistic`s over some stimuli, weighted by `counts`. A row with a NaN is left out."""

    def __init__(self, stimuli: Stimuli, seed: int, counts: Floats | None = None) -> None:
        self._group, self._counts = stimuli.group_index, counts
        self._draws = _resamples(int(self._group.max()) + 1, seed)

    def correlation(self, x: Floats, y: Floats) -> Statistic:
        return self._statistic(_correlation_terms(x, y, self._counts), _correlation_of)

    def rmse(self, x: Floats, y: Floats) -> Statistic:
        terms = np.array([(x - y) ** 2, np.ones_like(x)]) * _weights(self._counts)
        return self._statistic(terms, lambda sums: np.sqrt(sums[0] / sums[1]))

    def ratio(self, above: Floats, below: Floats) -> Statistic:
        return self._statistic(np.array([above, below]), lambda sums: sums[0] / sums[1])

    def _statistic(self, terms: Floats, of_sums: Callable[[Floats], Floats]) -> Statistic:
        terms = np.where(np.isfinite(terms).all(axis=0), terms, 0)
        by_group = np.array([np.bincount(self._group, term) for term in terms])
        sums = np.hstack([by_group @ part.T for part in np.array_split(self._draws, 16)])
        with np.errstate(invalid="ignore", divide="ignore"):
            values = of_sums(sums)
        one_group = by_group.shape[1] == 1
        return Statistic(float(values[0]), values[1:] * (math.nan if one_group else 1))


def correlation(x: Floats, y: Floats, counts: Floats | None = None) -> float:
    """Pearson's r over the rows with no NaN. NaN if there are under three, or one side is flat."""
    terms = _correlation_terms(x, y, counts)
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(_correlation_of(terms[:, np.isfinite(terms).all(axis=0)].sum(axis=1)))


def correlations_within(group: Ints, x: Floats, y: Floats) -> Floats:
    """`correlation` in each group of rows."""
    both = np.isfinite(x) & np.isfinite(y)
    x, y = (np.where(both, each - each[both].sum() / max(both.sum(), 1), 0) for each in (x, y))
    sums = [np.bincount(group, each) for each in (both, both, x, y, x * x, y * y, x * y)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return _correlation_of(np.array(sums))


def _weights(counts: Floats | None) -> Floats | float:
    return 1.0 if counts is None else counts / counts.mean()


def _correlation_terms(x: Floats, y: Floats, counts: Floats | None) -> Floats:
    x, y = np.asarray(x, float), np.asarray(y, float)
    both, one = np.isfinite(x) & np.isfinite(y), np.ones_like(x)
    if both.any():
        x, y = x - x[both].mean(), y - y[both].mean()
    return np.vstack([one, np.array([one, x, y, x * x, y * y, x * y]) * _weights(counts)])


def _correlation_of(sums: Floats) -> Floats:
    x, y, xx, yy, xy = sums[2:] / sums[1]
    variance_x, variance_y = xx - x * x, yy - y * y
    defined = (sums[0] >= 3) & (np.minimum(variance_x, variance_y) > _TINY_VARIANCE)
    return np.where(
        defined, np.clip((xy - x * y) / np.sqrt(variance_x * variance_y), -1, 1), np.nan
    )


def split_half_ceiling(people: People, measure: str, seed: int) -> float:
    """The highest correlation that any model could expect with means as noisy as these.

    It is the root of the Spearman-Brown reliability, over random halves of the people.
    """
    responses, size = people.responses, len(people.stimuli)
    if responses is None:
        return _estimated_ceiling(people, measure)
    everything, counts = np.ones(size, bool), people.means["count"].to_numpy(float)
    values = (
        people.log_times(everything) if measure == "rt_ms" else responses["response"].to_numpy()
    )
    person, names = people.who
    places, shape = (responses["stimulus_index"].to_numpy(), person), (size, len(names))
    # [stimulus, split and half] for each power of the values that the measure needs.
    generator = np.random.default_rng(seed)
    in_half = np.hstack([np.eye(2)[generator.permutation(len(names)) % 2] for _ in range(_SPLITS)])
    powers = range(3 if measure == "sd_y" else 2)
    sums = (csr_array((values**n, places), shape) @ in_half for n in powers)
    count, total, *squares = map(np.asarray, sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = np.exp(total / count) if measure == "rt_ms" else total / count
        if squares:
            halves = np.sqrt((squares[0] - total * halves) / (count - 1))
    agreements = [correlation(x[:, 0], x[:, 1], counts) for x in np.hsplit(halves, _SPLITS)]
    agreement = float(np.mean(agreements))
    return math.sqrt(2 * agreement / (1 + agreement)) if agreement > 0 else math.nan


def _estimated_ceiling(people: People, measure: str) -> float:
    """For published means, from the noise that so many responses must have."""
    means, count = people.means[measure], people.means["count"]
    if measure.startswith("p_"):
        noise = means * (1 - means) / (count - 1)
    elif measure == "rt_ms" and people.log_rt_sd is not None:
        noise = (means * people.log_rt_sd) ** 2 / count
    else:
        return math.nan
    return math.sqrt(1 - noise.mean() / means.to_numpy().var(ddof=1))
