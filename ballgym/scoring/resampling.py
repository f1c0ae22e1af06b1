"""Folds and intervals, which treat a group of stimuli as one, and split-half ceilings."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ballgym.arrays import Floats, Ints
from ballgym.data.people import People
from ballgym.tasks.stimuli import Stimuli

FOLDS = 6
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_RESAMPLES, _SPLITS = 1000, 20
_TINY_VARIANCE = 1e-12


def group_folds(stimuli: Stimuli, seed: int, folds: int = FOLDS) -> Ints:
    """Each stimulus's fold, with every kind of group dealt evenly among the folds."""
    _, first, group = np.unique(stimuli.group_index, return_index=True, return_inverse=True)
    shuffle = np.random.default_rng(seed).random(len(first))
    ranks = np.argsort(np.lexsort([shuffle, *(each[first] for each in stimuli.strata())]))
    return ranks[group] % folds


def own_fold(by_fold: Floats, folds: Ints) -> Floats:
    """Each stimulus's value from the row of its own fold, or from the only row."""
    return by_fold[folds % len(by_fold), np.arange(len(folds))]


def stitch(tables: Sequence[pd.DataFrame], folds: Ints) -> pd.DataFrame:
    """Each stimulus's row from the table of its own fold, or from the only table."""
    own = folds % len(tables)
    parts: list[pd.DataFrame] = [table[own == fold] for fold, table in enumerate(tables)]
    return pd.concat(parts).sort_index()


class Statistic:
    """A function of some sums over stimuli, with its value in each resampling of groups.

    Statistics of one seed and one set of stimuli share their resamples, so they subtract in pairs.
    """

    def __init__(self, value: float, resampled: Floats) -> None:
        self.value, self.resampled = value, resampled

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value - other.value, self.resampled - other.resampled)

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95% of the resampled values."""
        defined = self.resampled[np.isfinite(self.resampled)]
        if math.isnan(self.value) or len(defined) < len(self.resampled) / 2:
            return math.nan, math.nan
        return tuple(np.percentile(defined, [2.5, 97.5]).tolist())


@lru_cache(maxsize=1)
def _resamples(groups: int, seed: int) -> NDArray[np.uint8]:
    """How often each group is drawn, in the data themselves and then in each resampling."""
    generator, draws = np.random.default_rng(seed), np.ones((_RESAMPLES + 1, groups), np.uint8)
    for resample in draws[1:]:
        resample[:] = np.bincount(generator.integers(groups, size=groups), minlength=groups)
    return draws


class Bootstrap:
    """Makes `Statistic`s over some stimuli, weighted by `counts`. A row with a NaN is left out."""

    def __init__(self, stimuli: Stimuli, seed: int, counts: Floats | float = 1) -> None:
        self._group, self._counts = stimuli.group_index, counts
        self._draws = _resamples(int(self._group.max()) + 1, seed)

    def correlation(self, x: Floats, y: Floats) -> Statistic:
        return self._statistic(_moments(self._group, x, y, self._counts), _correlation_of)

    def rmse(self, x: Floats, y: Floats) -> Statistic:
        mean = self.ratio(self._counts * (x - y) ** 2, self._counts * np.ones_like(x))
        return Statistic(math.sqrt(mean.value), np.sqrt(mean.resampled))

    def ratio(self, above: Floats, below: Floats) -> Statistic:
        terms = np.where(np.isfinite(above + below), [above, below], 0)
        by_group = np.array([np.bincount(self._group, each) for each in terms], float)
        return self._statistic(by_group, lambda sums: sums[0] / sums[1])

    @np.errstate(invalid="ignore", divide="ignore")
    def _statistic(self, by_group: Floats, of_sums: Callable[[Floats], Floats]) -> Statistic:
        values = of_sums(np.hstack([by_group @ part.T for part in np.array_split(self._draws, 16)]))
        one_group = by_group.shape[1] == 1
        return Statistic(float(values[0]), values[1:] * (math.nan if one_group else 1))


def correlation(x: Floats, y: Floats, counts: Floats | float = 1) -> float:
    """Pearson's r over the rows with no NaN. NaN if there are under three, or one side is flat."""
    return float(_correlation_of(_moments(np.zeros(len(x), int), x, y, counts))[0])


def correlations_within(group: Ints, x: Floats, y: Floats) -> Floats:
    """`correlation` in each group of rows."""
    return _correlation_of(_moments(group, x, y, 1))


def _moments(group: Ints, x: Floats, y: Floats, counts: Floats | float) -> Floats:
    """[sum, group]: of the rows, their weights, and the weighted x, y, x x, y y and x y."""
    both = np.isfinite(x) & np.isfinite(y)
    x, y = (np.where(both, each - each[both].sum() / max(both.sum(), 1), 0) for each in (x, y))
    wx, wy = counts * x, counts * y
    terms = both, counts * both, wx, wy, wx * x, wy * y, wx * y
    return np.array([np.bincount(group, each, 1) for each in terms])


@np.errstate(invalid="ignore", divide="ignore")
def _correlation_of(sums: Floats) -> Floats:
    x, y, xx, yy, xy = sums[2:] / sums[1]
    variance_x, variance_y = xx - x * x, yy - y * y
    defined = (sums[0] >= 3) & (np.minimum(variance_x, variance_y) > _TINY_VARIANCE)
    return np.where(defined, ((xy - x * y) / np.sqrt(variance_x * variance_y)).clip(-1, 1), np.nan)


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
