"""Far-out response times, which stand apart from the rest of their person's."""

from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints

SHORTEST_MS = 20
LONGEST_MS = 100_000

# A time is unusual beyond this many robust SDs of log RT, and this factor, from a person's median.
_UNUSUAL_SDS = 3.5
_UNUSUAL_FACTOR = 5
_SD_PER_MAD = 1.4826  # In a normal distribution. MAD is the median absolute deviation.

# A long time is far out past a gap of this factor, which no tail has, or at this many medians.
_GAP_FACTOR = 3
_FAR_FACTOR = 30
_LEAST_MEDIAN_MS = 500

# People could answer early if each of these bins holds so many times, and such a share of all.
_EARLY_BIN_EDGES_MS = (20, 100, 200, 300)
_EARLY_TRIALS = 3
_EARLY_SHARE = 0.01


def far_out_times(rt_ms: Floats, person: Ints) -> Bools:
    """Return which of some positive times are far out. docs/your-data.md gives the rule."""
    log_rt = pd.Series(np.log(rt_ms)).sort_values()
    people: Any = pd.Categorical(person[log_rt.index])

    def by_person(values: "pd.Series[Any]") -> Any:
        return values.groupby(people, observed=True)

    log_median = by_person(log_rt).transform("median")
    distance = (log_rt - log_median).abs()
    robust_sd = _SD_PER_MAD * by_person(distance).transform("median")
    unusual = distance > np.maximum(_UNUSUAL_SDS * robust_sd, np.log(_UNUSUAL_FACTOR))

    in_medians = np.exp(log_rt - log_median.clip(lower=np.log(_LEAST_MEDIAN_MS)))
    unusually_long = unusual & (in_medians > _UNUSUAL_FACTOR)
    after_a_gap = by_person(log_rt).diff() > np.log(_GAP_FACTOR)
    stands_apart = unusually_long & (after_a_gap | (in_medians > _FAR_FACTOR))
    # The times are sorted, so this also takes in every longer time of the same person.
    far_out = by_person(stands_apart).cummax()
    far_out |= log_rt > np.log(LONGEST_MS)

    if not could_answer_early(rt_ms):
        far_out |= unusual & (log_rt < log_median)
        far_out |= log_rt < np.log(SHORTEST_MS)

    in_given_order = np.empty(len(rt_ms), bool)
    in_given_order[far_out.index] = far_out
    return in_given_order


def could_answer_early(rt_ms: Floats) -> bool:
    """Return whether the times run on down to zero, as when people decide before the clock runs."""
    counts, _ = np.histogram(rt_ms, _EARLY_BIN_EDGES_MS)
    return bool(counts.min() >= max(_EARLY_TRIALS, _EARLY_SHARE * len(rt_ms)))
