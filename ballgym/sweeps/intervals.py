"""The mean of a figure over training seeds, with its 95% interval."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ballgym.results import Z_95, with_span

FEWEST_SEEDS = 3
"""With two seeds a t interval is 25 standard errors wide, and says nothing."""

NOTE = f"Means over seeds, with 95% t intervals where there are {FEWEST_SEEDS} seeds or more."


class SeedMean(NamedTuple):
    """A mean over seeds. The ends of its interval are NaN if there are too few seeds."""

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def columns(self, name: str) -> dict[str, float]:
        """Return the mean and the ends of its interval, as three columns of a table."""
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}

    def text(self, digits: int) -> str:
        """Return the mean and any interval, as a table shows them."""
        return with_span(self.mean, (self.low, self.high), digits=digits)


def mean_over_seeds(
    values: ArrayLike,
    shared_error: float = 0.0,
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> SeedMean:
    """Return the mean of one value for each seed, with Student's t interval.

    Args:
        shared_error: The standard error that comes from the episodes. All seeds meet the same
            ones, so more seeds do not shrink it.
        limits: The lowest and the highest value that the figure can have.
    """
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if len(known) == 0:
        return SeedMean()
    mean = float(known.mean())
    if len(known) < FEWEST_SEEDS:
        return SeedMean(mean)

    standard_error = known.std(ddof=1) / math.sqrt(len(known))
    t_quantile = stats.t.ppf(0.975, len(known) - 1)
    half_width = math.hypot(t_quantile * standard_error, Z_95 * shared_error)
    lowest, highest = limits
    return SeedMean(mean, max(mean - half_width, lowest), min(mean + half_width, highest))


def regret_over_seeds(regrets: ArrayLike, shared_error: float, *, has_optimum: bool) -> SeedMean:
    """Return the mean of one regret for each seed, with its interval.

    An optimum is solved on a sample of episodes, so a policy can pass it, but only by a little. The
    interval therefore goes below zero no further than the best seed does, with the episodes' error.
    """
    if not has_optimum:
        return mean_over_seeds(regrets, shared_error)
    best_seed = float(np.fmin.reduce(np.asarray(regrets, float)))
    lowest = min(0.0, best_seed - Z_95 * shared_error)
    return mean_over_seeds(regrets, shared_error, limits=(lowest, math.inf))
