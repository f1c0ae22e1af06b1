"""Response times: their unit, their deadline, and those that cannot be real."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.screening import BLANKS, CHOOSE_ROWS, Absences, Screening
from ballgym.errors import InputError
from ballgym.tables.table import Table

RT_COLUMNS, DEADLINE_COLUMNS = ("rt_ms", "rt_s"), ("deadline_ms", "deadline_s")

_LOOKS_LIKE_RT = (
    r"(^|_)(rt(\d|s|m?secs?)?|latency|(reaction|response|resp|decision)_?time)(_|$)|^time_m?s$"
)
_LOOKS_LIKE_DEADLINE = r"^(resp(onse)?_)?(deadline|time_?limit)(_(m?s|m?secs?))?$"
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
# Answers contradict a deadline if such a share of them took this many times as long.
_LATE_SHARE, _LATE_FACTOR = 0.1, 1.1
# A pile has this many times the answers of the next two times, and comes so rarely by chance at
# the rate of so many next times.
_PILE_FACTOR, _PILE_BY_CHANCE, _PILE_NEIGHBOURS = 2.5, 1e-4, 5


def time_column(table: Table, mapped: Collection[str]) -> str | None:
    """The column that holds times, if any does. One that the user mapped comes first."""
    present = [name for name in [*mapped, *RT_COLUMNS] if name in RT_COLUMNS and name in table]
    if not present:
        _refuse_no_unit(table, table.unread(_LOOKS_LIKE_RT), "rt", "response times")
    return next((name for name in present if not table.is_among(name, BLANKS).all()), None)


def _refuse_no_unit(table: Table, columns: list[str], stem: str, what: str) -> None:
    for header in (table.headers[column] for column in columns):
        raise InputError(
            f"{table.source}: column {header!r} looks like {what}, with no unit that ballgym "
            f'knows; pass --column "{stem}_ms={header}" or --column "{stem}_s={header}", '
            "or remove it to score without them."
        )


def read_times(rows: Screening, column: str) -> tuple[Floats, Absences]:
    """The times in ms, with the rows that have none."""
    unit = 1000 if column.endswith("_s") else 1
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
    _refuse_unit(rows, column, odd & often, "as are many of this participant's times")


def _refuse_unit(rows: Screening, column: str, bad: Bools, why: str) -> None:
    stem, _, suffix = column.partition("_")
    unit, other = ("seconds", "ms") if suffix == "s" else ("milliseconds", "s")
    fix = f'pass --column "{stem}_{other}={rows.table.headers[column]}", or --missing for a code'
    rows.refuse(bad, column, f"is implausible in {unit}, {why}; if the unit is wrong, {fix}")


def read_deadlines(
    rows: Screening, mapped: Collection[str], rt_ms: Floats, any_timed_out: bool
) -> Floats:
    """Each row's deadline in ms, or inf. Joined files may each have their own column for it."""
    table, deadlines = rows.table, np.full(len(rt_ms), np.inf)
    present = [name for name in DEADLINE_COLUMNS if name in table]
    if any_timed_out and not present:
        numeric = [n for n in table.unread(_LOOKS_LIKE_DEADLINE) if (table.numbers(n) > 0).any()]
        _refuse_no_unit(table, numeric, "deadline", "deadlines")
    for column in [name for name in present if name in mapped] or present:
        own, absent = read_times(rows, column)
        none = np.any([*absent.values(), own <= 0, table.is_among(column, ["inf", "infinity"])], 0)
        own[none] = np.inf
        table.refuse(np.isnan(own), column, "is not a deadline; give one plain number, or a blank")
        # A very long deadline in ms is a way to set none, unless someone reached it.
        long = ~none & (own > _LONGEST_MS) & (any_timed_out or column == "deadline_s")
        _refuse_unit(rows, column, (own < _SHORTEST_MS) | long, "for a deadline")
        late = rows.kept & (rt_ms > _LATE_FACTOR * own)
        if late.sum() > _LATE_SHARE * (rows.kept & ~none).sum():
            rows.refuse(late, column, "is a deadline that the answer came long after; correct it")
        deadlines = np.minimum(deadlines, own)
    return deadlines


def leave_out_piles(rows: Screening, rt_ms: Floats, deadlines: Floats) -> Bools:
    """Find the time-outs that were logged as answers at the deadline, and fill in `deadlines`."""
    piled = np.zeros(len(rt_ms), bool)
    for deadline, times in pd.Series(rt_ms)[rows.kept].groupby(deadlines[rows.kept]):
        if _ends_in_a_pile(times.to_numpy()):
            under, longest = deadlines == deadline, times.max()
            pile = rows.kept & under & (rt_ms == longest)
            piled, deadlines[under] = piled | pile, longest
            rows.notes.append(
                f"{pile.sum():,} answers took exactly the longest time, {longest:g} ms. They are "
                "read as time-outs that were logged with the deadline as their time."
            )
    rows.leave_out("time-out", piled)
    return piled


def _ends_in_a_pile(rt_ms: Floats) -> bool:
    """Whether the longest time is commoner than the next ones and the clock's step explain."""
    times, counts = (each[-_PILE_NEIGHBOURS - 1 :] for each in np.unique(rt_ms, return_counts=True))
    if len(times) <= _PILE_NEIGHBOURS or counts[-1] < _PILE_FACTOR * counts[-3:-1].mean():
        return False
    from scipy.special import pdtrc  # Slow to load, and seldom needed.

    in_one_step = counts[:-1].sum() * np.diff(times).min() / np.ptp(times)
    return bool(times[-1] <= _LONGEST_MS and pdtrc(counts[-1] - 1, in_one_step) < _PILE_BY_CHANCE)


def far_out_times(rt_ms: Floats, person: Ints) -> Bools:
    """Which of some positive times stand apart from the rest of their person's."""
    logs = pd.Series(np.log(rt_ms)).sort_values()
    who: Any = pd.Categorical(person[logs.index])
    median = logs.groupby(who, observed=True).transform("median")
    distance = (logs - median).abs()
    spread = _SD_PER_MAD * distance.groupby(who, observed=True).transform("median")
    unusual = distance > np.maximum(_UNUSUAL_SDS * spread, np.log(_UNUSUAL_FACTOR))

    medians = np.exp(logs - median.clip(lower=np.log(_LEAST_MEDIAN_MS)))
    long = unusual & (medians > _UNUSUAL_FACTOR)
    gap = logs.groupby(who, observed=True).diff() > np.log(_GAP_FACTOR)
    far = (long & (gap | (medians > _FAR_FACTOR))).groupby(who, observed=True).cummax()
    far |= logs > np.log(_LONGEST_MS)
    if not _could_answer_early(rt_ms):
        far |= (unusual & (logs < median)) | (logs < np.log(_SHORTEST_MS))
    return np.bincount(far.index, far) > 0


def _could_answer_early(rt_ms: Floats) -> bool:
    """Whether the times run on down to zero, as when people decide before the clock starts."""
    counts = np.histogram(rt_ms, _EARLY_SPANS_MS)[0]
    return bool(counts.min() >= max(_EARLY_TRIALS, _EARLY_SHARE * len(rt_ms)))
