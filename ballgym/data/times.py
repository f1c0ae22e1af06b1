"""Response times: their column, their unit, and those that cannot be real."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats
from ballgym.data.screening import BLANKS, Screening
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

MS_PER_UNIT = {"rt_ms": 1, "rt_s": 1000}

_LOOKS_LIKE_RT = (
    r"(^|_)(rt(\d|s|m?secs?)?|latency|(reaction|response|resp|decision)_?time)(_|$)|^time_m?s$"
)
_SHORTEST_MS, _LONGEST_MS = 20, 100_000
_LONGEST_LOGGED_MS = 900_000
# So many implausible times, and such a share of one person's, point to another unit.
_WRONG_UNIT_TRIALS, _WRONG_UNIT_SHARE = 3, 0.2
# A time is far out beyond this many robust SDs of log RT, and beyond this factor, from the median.
_OUTLIER_SDS, _OUTLIER_FACTOR = 3.5, 5
_SD_PER_MAD = 1.4826


def time_column(table: Table, mapped: Collection[str]) -> str | None:
    """The column that holds times, if any does. One that the user mapped comes first."""
    present = [name for name in [*mapped, *MS_PER_UNIT] if name in MS_PER_UNIT and name in table]
    if not present and (header := table.unread_header(_LOOKS_LIKE_RT)):
        raise InputError(
            f"{table.source}: column {header!r} looks like response times, with no unit that "
            f'ballgym knows; pass --column "rt_ms={header}" or --column "rt_s={header}", or '
            "remove it to score without times."
        )
    return next((name for name in present if not table.is_among(name, BLANKS).all()), None)


def read_times(rows: Screening, column: str) -> Floats:
    """The times in ms. Rows with none, or with an impossible one, are left out."""
    unit = MS_PER_UNIT[column]
    times = rows.table.numbers(column, (_SHORTEST_MS / unit, _LONGEST_LOGGED_MS / unit))
    rows.leave_out_absent(column, times)
    fault = "is not a time; give a plain number, or declare it as a code with --missing"
    rows.refuse(~np.isfinite(times), column, fault)
    rows.leave_out("zero or negative time", times <= 0)
    return times * unit


def leave_out_far_times(
    rows: Screening, column: str, rt_ms: Floats, participant: NDArray[Any]
) -> None:
    implausible = rows.kept & ((rt_ms < _SHORTEST_MS) | (rt_ms > _LONGEST_MS))
    unit, other = ("milliseconds", "rt_s") if column == "rt_ms" else ("seconds", "rt_ms")
    rows.refuse(
        implausible & _too_many_to_be_slips(implausible, rows.kept, participant),
        column,
        f"is implausible in {unit}, as are many of this participant's times; if the unit is wrong, "
        f'pass --column "{other}={rows.table.headers[column]}", and if it is a code, --missing',
    )
    rows.leave_out("far-out time", implausible)

    logs = np.log(np.where(rows.kept, rt_ms, np.nan))
    distance = np.abs(logs - np.nanmedian(logs))
    limit = max(_OUTLIER_SDS * _SD_PER_MAD * np.nanmedian(distance), np.log(_OUTLIER_FACTOR))
    rows.leave_out("far-out time", distance > limit)


def _too_many_to_be_slips(odd: Bools, kept: Bools, participant: NDArray[Any]) -> Bools:
    own = pd.Series(np.where(kept, odd, np.nan)).groupby(participant)
    count, share = own.transform("sum").to_numpy(), own.transform("mean").to_numpy()
    often: Bools = (count >= _WRONG_UNIT_TRIALS) & (share > _WRONG_UNIT_SHARE)
    return often | bool(odd[kept].mean() > 0.5)
