"""The deadline of each trial, which the likelihood of a time-out needs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_number

_LARGEST_LATE_SHARE = 0.1
_MOST_MEDIAN_TIMES = 200
# With this many answers in the last tenth of the time allowed, some trials must have timed out.
_NEARLY_LATE = 0.9
_MANY_NEARLY_LATE = 15


class Deadlines(NamedTuple):
    """Each trial's deadline, which is infinite where it had none, and what was assumed."""

    seconds: Floats
    notes: tuple[str, ...] = ()


def find_deadlines(trials: pd.DataFrame, given_s: float | None, data_set_s: float) -> Deadlines:
    """Return the deadlines: the one given, the trials' own, the data set's, or else an estimate.

    `trials` is a table from `People.numbered`.
    """
    rt_s = trials["rt_ms"] / 1000
    if given_s is not None:
        _check_given_deadline(rt_s, given_s)
        stated = np.full(len(trials), float(given_s))
    elif "deadline_ms" in trials:
        in_file = trials["deadline_ms"].to_numpy(float) / 1000
        stated = np.where(np.isfinite(in_file), in_file, data_set_s)
    else:
        stated = np.full(len(trials), data_set_s)
    _refuse_missing_time_outs(rt_s, stated)

    lacks_deadline = rt_s.isna() & np.isinf(stated)
    if not lacks_deadline.any():
        return Deadlines(stated)
    return _estimate_deadlines(trials, stated, lacks_deadline)


def _check_given_deadline(rt_s: "pd.Series[float]", deadline_s: float) -> None:
    """Refuse a deadline that does not suit the times, as when it is given in ms."""
    check_number("deadline", deadline_s, 0.001)
    is_too_short = (rt_s.dropna() > deadline_s).mean() > _LARGEST_LATE_SHARE
    is_too_long = _MOST_MEDIAN_TIMES * rt_s.median() < deadline_s < np.inf
    if is_too_short or is_too_long:
        raise InputError(
            f"deadline is {deadline_s:g} s, and the answers took from {rt_s.min():.3g} to "
            f"{rt_s.max():.3g} s; give the time allowed, in seconds."
        )


def _refuse_missing_time_outs(rt_s: "pd.Series[float]", deadlines: Floats) -> None:
    """Refuse data without their time-outs, in which slow trials would seem never to happen."""
    nearly_late = (rt_s / deadlines).between(_NEARLY_LATE, 1).groupby(deadlines).sum()
    all_in_time = (rt_s <= deadlines).groupby(deadlines).all()
    suspicious = nearly_late[(nearly_late >= _MANY_NEARLY_LATE) & all_in_time]
    if len(suspicious):
        raise InputError(
            f"{suspicious.iloc[0]} answers came just before the deadline of "
            f"{suspicious.index[0]:g} s, and there is no time-out, so those rows seem to be "
            "missing, which would bias every time; put them back, with an empty response. If "
            "there were none, pass --deadline inf."
        )


def _estimate_deadlines(
    trials: pd.DataFrame, stated: Floats, lacks_deadline: "pd.Series[bool]"
) -> Deadlines:
    """Take the longest answer's time as the deadline of a condition and block that lack one.

    No answer outlasts a deadline, and where there are time-outs the longest come close to it.
    """
    rt_s = trials["rt_ms"] / 1000
    parts = [trials[name] for name in ("condition_index", "condition", "block") if name in trials]
    longest = rt_s.where(~trials["is_far_out"]).groupby(parts, dropna=False).transform("max")
    part_lacks_one = lacks_deadline.groupby(parts, dropna=False).transform("any")
    is_estimated = part_lacks_one & np.isinf(stated)
    deadlines = np.where(is_estimated, longest.fillna(rt_s.max()), stated)

    lowest = f"{deadlines[is_estimated].min():.3g}"
    highest = f"{deadlines[is_estimated].max():.3g}"
    estimates = lowest if lowest == highest else f"{lowest} to {highest}"
    note = (
        f"The deadline of {lacks_deadline.sum():,} time-outs is not given, so it is taken as the "
        f"longest answer's time, {estimates} s. If you know it, pass --deadline."
    )
    return Deadlines(deadlines, (note,))
