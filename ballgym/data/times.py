"""Reading response times, and checking their unit and their sign."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.far_out import LONGEST_MS, SHORTEST_MS, could_answer_early
from ballgym.data.screening import BLANKS, CHOOSE_ROWS, Absences, Screening
from ballgym.errors import InputError
from ballgym.tables.table import Table

RT_COLUMNS = ("rt_ms", "rt_s")

_LIKE_AN_RT_HEADER = (
    r"(^|_)(rt(\d|s|m?secs?)?|latency|(reaction|response|resp|decision)_?time)(_|$)|^time_m?s$"
)
_LONGEST_LOGGED_MS = 900_000

# So many implausible times, and such a share of one person's, point to another unit.
_WRONG_UNIT_TRIALS = 3
_WRONG_UNIT_SHARE = 0.2
_WRONG_UNIT_SHARE_IF_EARLY = 0.8

# So many different negative times, and such a share of all times, are neither codes nor slips.
_SIGNED_TIMES = 3
_SIGNED_SHARE = 0.02


class Times(NamedTuple):
    """A column of times: its name, its values in ms, and the rows that have none."""

    column: str
    ms: Floats
    absences: Absences


def read_times(rows: Screening, column: str) -> Times:
    """Read a column whose name ends in its unit, which is `_ms` or `_s`."""
    ms_per_unit = 1000 if column.endswith("_s") else 1
    plausible = (SHORTEST_MS / ms_per_unit, _LONGEST_LOGGED_MS / ms_per_unit)
    numbers = rows.table.numbers(column, plausible)
    return Times(column, numbers * ms_per_unit, rows.absences(column, numbers))


def read_response_times(rows: Screening, mapped: Collection[str]) -> Times | None:
    """Read the response times, if there are any. A column that the user mapped comes first."""
    table = rows.table
    present = [name for name in [*mapped, *RT_COLUMNS] if name in RT_COLUMNS and name in table]
    if not present:
        refuse_without_unit(table, table.unread(_LIKE_AN_RT_HEADER), "rt", "response times")
    for column in present:
        if not table.is_among(column, BLANKS).all():
            return read_times(rows, column)
    return None


def refuse_without_unit(table: Table, columns: list[str], stem: str, meaning: str) -> None:
    """Refuse the first of these columns, if there is one, since its unit would be a guess."""
    if columns:
        header = table.header_of(columns[0])
        raise InputError(
            f"{table.source}: column {header!r} looks like {meaning}, with no unit that ballgym "
            f'knows; pass --column "{stem}_ms={header}" or --column "{stem}_s={header}", '
            "or remove it to score without them."
        )


def refuse_wrong_unit(rows: Screening, column: str, implausible: Bools, why: str) -> None:
    """Refuse the first implausible time, with the option that reads it in the other unit."""
    stem, _, suffix = column.partition("_")
    unit = "seconds" if suffix == "s" else "milliseconds"
    other_column = f"{stem}_ms" if suffix == "s" else f"{stem}_s"
    fix = f'pass --column "{other_column}={rows.table.header_of(column)}", or --missing for a code'
    rows.refuse(
        implausible, column, f"is implausible in {unit}, {why}; if the unit is wrong, {fix}"
    )


def positive_times(rows: Screening, times: Times, responses: Floats) -> Times:
    """Remove a sign that only repeats the answer, and leave out any other time of 0 or less."""
    rt_ms = times.ms
    fault = f"is not a time; give one plain number, declare a code with --missing, or {CHOOSE_ROWS}"
    rows.refuse(~np.isfinite(rt_ms), times.column, fault)

    negative = rows.kept & (rt_ms < 0)
    if _sign_is_the_answer(rt_ms[rows.kept], responses[rows.kept]):
        rt_ms = np.abs(rt_ms)
    elif _look_signed(rt_ms[rows.kept]):
        rows.refuse(
            negative,
            times.column,
            "looks like a signed RT, but the signs do not follow the answers; give the times "
            "without signs, and declare any code with --missing",
        )
    rows.leave_out("zero or negative time", rt_ms <= 0)
    return times._replace(ms=rt_ms)


def _sign_is_the_answer(rt_ms: Floats, responses: Floats) -> bool:
    """Return whether the times of one answer, and only those, are negative, as HDDM has them."""
    negative = rt_ms < 0
    answers = np.unique(responses[negative])
    is_one_code = len(np.unique(rt_ms[negative])) == 1
    return len(answers) == 1 and not is_one_code and answers[0] not in responses[rt_ms > 0]


def _look_signed(rt_ms: Floats) -> bool:
    """Return whether many of the times are negative, and about as large as the others."""
    negative = rt_ms < 0
    sizes = np.unique(-rt_ms[negative])
    if len(sizes) < _SIGNED_TIMES or negative.mean() <= _SIGNED_SHARE:
        return False
    # Presses just before the clock starts are negative too, but they are small.
    return bool(np.median(sizes) > np.median(np.abs(rt_ms)) / 2)


def check_unit(rows: Screening, times: Times, person: Ints) -> None:
    """Refuse the times if many of one person's, or most of everyone's, are implausible."""
    implausible = (times.ms < SHORTEST_MS) | (times.ms > LONGEST_MS)
    by_person = pd.Series(np.where(rows.kept, implausible, np.nan)).groupby(person)
    count = by_person.transform("sum").to_numpy()
    share = by_person.transform("mean").to_numpy()

    is_early = could_answer_early(times.ms[rows.kept])
    largest_share = _WRONG_UNIT_SHARE_IF_EARLY if is_early else _WRONG_UNIT_SHARE
    often_for_the_person = (count >= _WRONG_UNIT_TRIALS) & (share > largest_share)
    often_for_everyone = implausible[rows.kept].mean() > 0.5
    refused = implausible & (often_for_the_person | often_for_everyone)
    refuse_wrong_unit(rows, times.column, refused, "as are many of this participant's times")
