"""Response times: their column, their unit, and those that cannot be real."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.screening import BLANKS, CHOOSE_ROWS, Absences, Screening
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
_WRONG_UNIT_SHARE_IF_EARLY = 0.8
# People could answer early if each of these spans holds so many times, and such a share of all.
_EARLY_SPANS_MS, _EARLY_TRIALS, _EARLY_SHARE = (20, 100, 200, 300), 3, 0.01
# A time is unusual beyond this many robust SDs of log RT, and this factor, from a person's median.
_UNUSUAL_SDS, _UNUSUAL_FACTOR = 3.5, 5
# A long one is far out past a gap of this factor, which no tail has, or at this many medians.
_GAP_FACTOR, _FAR_FACTOR, _LEAST_MEDIAN_MS = 3, 30, 500
# So many different negative times, and such a share of all, are neither codes nor slips.
_SIGNED_TIMES, _SIGNED_SHARE = 3, 0.02
_SD_PER_MAD = 1.4826


def time_column(table: Table, mapped: Collection[str]) -> str | None:
    """The column that holds times, if any does. One that the user mapped comes first."""
    present = [name for name in [*mapped, *MS_PER_UNIT] if name in MS_PER_UNIT and name in table]
    if not present and (headers := table.unread_like(_LOOKS_LIKE_RT)):
        header = headers[0]
        raise InputError(
            f"{table.source}: column {header!r} looks like response times, with no unit that "
            f'ballgym knows; pass --column "rt_ms={header}" or --column "rt_s={header}", or '
            "remove it to score without times."
        )
    return next((name for name in present if not table.is_among(name, BLANKS).all()), None)


def read_times(rows: Screening, column: str) -> tuple[Floats, Absences]:
    """The times in ms, with the rows that have none."""
    unit = MS_PER_UNIT[column]
    times = rows.table.numbers(column, (_SHORTEST_MS / unit, _LONGEST_LOGGED_MS / unit))
    return times * unit, rows.absent(column, times)


def positive_times(rows: Screening, column: str, rt_ms: Floats, response: Floats) -> Floats:
    """The times without a sign that repeats the answer. Other times up to 0 are left out."""
    fault = f"is not a time; give one plain number, declare a code with --missing, or {CHOOSE_ROWS}"
    rows.refuse(~np.isfinite(rt_ms), column, fault)
    negative, positive = rows.kept & (rt_ms < 0), rows.kept & (rt_ms > 0)
    sizes = np.unique(-rt_ms[negative])
    answers = np.unique(response[negative])
    if len(sizes) > 1 and len(answers) == 1 and answers[0] not in response[positive]:
        rt_ms = np.abs(rt_ms)
    elif len(sizes) >= _SIGNED_TIMES and negative[rows.kept].mean() > _SIGNED_SHARE:
        # Presses just before the clock starts are negative too, but small.
        large = np.median(sizes) > np.median(np.abs(rt_ms[rows.kept])) / 2
        rows.refuse(
            negative & large,
            column,
            "looks like a signed RT, but the signs do not follow the answers; give the times "
            "without signs, and declare any code with --missing",
        )
    rows.leave_out("zero or negative time", rt_ms <= 0)
    return rt_ms


def check_unit(rows: Screening, column: str, rt_ms: Floats, person: Ints) -> None:
    odd = (rt_ms < _SHORTEST_MS) | (rt_ms > _LONGEST_MS)
    own = pd.Series(np.where(rows.kept, odd, np.nan)).groupby(person)
    count, share = own.transform("sum").to_numpy(), own.transform("mean").to_numpy()
    most = (
        _WRONG_UNIT_SHARE_IF_EARLY if _could_answer_early(rt_ms[rows.kept]) else _WRONG_UNIT_SHARE
    )
    often = ((count >= _WRONG_UNIT_TRIALS) & (share > most)) | (odd[rows.kept].mean() > 0.5)
    unit, other = ("milliseconds", "rt_s") if column == "rt_ms" else ("seconds", "rt_ms")
    rows.refuse(
        odd & often,
        column,
        f"is implausible in {unit}, as are many of this participant's times; if the unit is wrong, "
        f'pass --column "{other}={rows.table.headers[column]}", and if it is a code, --missing',
    )


def far_out_times(rt_ms: Floats, person: Ints) -> Bools:
    """Which of some positive times stand apart from the rest of their person's."""
    logs = pd.Series(np.log(rt_ms)).sort_values()
    who = pd.Series(person)
    median = logs.groupby(who).transform("median")
    distance = (logs - median).abs()
    spread = _SD_PER_MAD * distance.groupby(who).transform("median")
    unusual = distance > np.maximum(_UNUSUAL_SDS * spread, np.log(_UNUSUAL_FACTOR))

    medians = np.exp(logs - median.clip(lower=np.log(_LEAST_MEDIAN_MS)))
    long = unusual & (medians > _UNUSUAL_FACTOR)
    gap = logs.groupby(who).diff() > np.log(_GAP_FACTOR)
    far = (long & (gap | (medians > _FAR_FACTOR))).groupby(who).cummax()
    far |= logs > np.log(_LONGEST_MS)
    if not _could_answer_early(rt_ms):
        far |= (unusual & (logs < median)) | (logs < np.log(_SHORTEST_MS))
    return np.asarray(far.sort_index(), bool)


def _could_answer_early(rt_ms: Floats) -> bool:
    """Whether the times run on down to zero, as when people decide before the clock starts."""
    counts = np.histogram(rt_ms, _EARLY_SPANS_MS)[0]
    return bool(counts.min() >= max(_EARLY_TRIALS, _EARLY_SHARE * len(rt_ms)))
