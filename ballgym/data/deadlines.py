"""Deadlines, and the trials on which they passed with no answer."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.far_out import LONGEST_MS, SHORTEST_MS
from ballgym.data.left_out import TIME_OUT
from ballgym.data.screening import Absences, Screening
from ballgym.data.times import Times, read_times, refuse_without_unit, refuse_wrong_unit
from ballgym.tables.cells import listed

DEADLINE_COLUMNS = ("deadline_ms", "deadline_s")

_LIKE_A_DEADLINE_HEADER = r"^(resp(onse)?_)?(deadline|time_?limit)(_(m?s|m?secs?))?$"

# Answers contradict a deadline if such a share of them took this many times as long.
_LATE_SHARE = 0.1
_LATE_FACTOR = 1.1

# A pile has this many times as many answers as the two times below it. It is also this unlikely
# by chance, at the rate of answers among so many of the times below it.
_PILE_FACTOR = 2.5
_PILE_P_VALUE = 1e-4
_PILE_NEIGHBOURS = 5


def leave_out_unanswered(
    rows: Screening, no_answer: Absences, times: Times | None, has_stimulus: Bools
) -> Bools:
    """Leave out the rows that lack an answer or a time, and return those that are time-outs.

    Args:
        has_stimulus: Whether each row's stimulus is in the stimulus file. Only such a row can
            be a trial.
    """
    stated = no_answer.time_out
    implied = np.zeros_like(stated)
    has_missing_code = np.zeros_like(stated)
    if times is not None:
        stated = stated | times.absences.time_out
        implied = _implied_time_outs(rows, no_answer, times)
        has_missing_code = no_answer.declared_missing | times.absences.declared_missing

    looks_timed_out = rows.kept & (stated | implied)
    _note_unknown_stimuli(rows, looks_timed_out & ~has_stimulus, stated)
    rows.leave_out("unknown stimulus", stated & ~has_stimulus)

    timed_out = looks_timed_out & has_stimulus
    rows.leave_out(TIME_OUT, no_answer.time_out | (timed_out & ~has_missing_code))
    if times is not None:
        rows.leave_out_absent(times.absences)
    rows.leave_out_absent(no_answer)
    return timed_out


def _implied_time_outs(rows: Screening, no_answer: Absences, times: Times) -> Bools:
    """Return the rows with no answer whose time is what software logs for a time-out.

    That is no time at all, a time of zero or less, or the deadline.
    """
    unanswered = no_answer.for_any_reason
    untimed = times.absences.for_any_reason | (times.ms == 0)
    answered = rows.kept & ~unanswered & ~untimed & np.isfinite(times.ms)
    longest_answer_ms = times.ms[answered].max(initial=0)
    at_the_deadline = times.ms >= longest_answer_ms
    return np.asarray(unanswered & (untimed | (times.ms < 0) | at_the_deadline))


def _note_unknown_stimuli(rows: Screening, unknown: Bools, stated: Bools) -> None:
    """Say that some time-outs are lost, since their stimuli are not in the stimulus file."""
    if not unknown.any():
        return
    names = rows.table.labels("stimulus")
    # A row with no stimulus, no answer and no time is some other screen, such as a break.
    lost = unknown & (stated | (names != ""))
    if lost.any():
        rows.notes.append(
            f"Some rows with no answer ({lost.sum():,} in all) are not counted as time-outs, "
            f"since the stimulus file lacks their stimuli: {listed(names[lost])}. If they are "
            "trials, add the stimuli to it."
        )


def read_deadlines(
    rows: Screening, mapped: Collection[str], rt_ms: Floats, any_timed_out: bool
) -> Floats:
    """Return each row's deadline in ms, which is infinite if it had none."""
    table = rows.table
    present = [name for name in DEADLINE_COLUMNS if name in table]
    if any_timed_out and not present:
        candidates = table.unread(_LIKE_A_DEADLINE_HEADER)
        numeric = [column for column in candidates if (table.numbers(column) > 0).any()]
        refuse_without_unit(table, numeric, "deadline", "deadlines")

    # Files that were joined may each have their deadlines in another of the two columns.
    deadlines = np.full(len(table), np.inf)
    for column in [name for name in present if name in mapped] or present:
        in_column = _read_deadline_column(rows, column, rt_ms, any_timed_out)
        deadlines = np.minimum(deadlines, in_column)
    return deadlines


def _read_deadline_column(
    rows: Screening, column: str, rt_ms: Floats, any_timed_out: bool
) -> Floats:
    times = read_times(rows, column)
    is_infinite = rows.table.is_among(column, ["inf", "infinity"])
    has_none = times.absences.for_any_reason | is_infinite | (times.ms <= 0)
    deadlines = np.where(has_none, np.inf, times.ms)
    fault = "is not a deadline; give one plain number, or a blank"
    rows.table.refuse(np.isnan(deadlines), column, fault)

    implausible = deadlines < SHORTEST_MS
    # A very long deadline in ms is a way to set none, unless someone reached it.
    if any_timed_out or column == "deadline_s":
        implausible |= ~has_none & (deadlines > LONGEST_MS)
    refuse_wrong_unit(rows, column, implausible, "for a deadline")

    late = rows.kept & (rt_ms > _LATE_FACTOR * deadlines)
    if late.sum() > _LATE_SHARE * (rows.kept & ~has_none).sum():
        rows.refuse(late, column, "is a deadline that the answer came long after; correct it")
    return deadlines


def leave_out_piles(rows: Screening, rt_ms: Floats, deadlines: Floats) -> Bools:
    """Leave out and return the time-outs that were logged as answers at the deadline.

    The time at which they pile up is written into `deadlines`.
    """
    piled = np.zeros(len(rt_ms), bool)
    kept_times = pd.Series(rt_ms)[rows.kept]
    for deadline, times in kept_times.groupby(deadlines[rows.kept]):
        if not _ends_in_a_pile(times.to_numpy()):
            continue
        longest_ms = times.max()
        has_this_deadline = deadlines == deadline
        pile = rows.kept & has_this_deadline & (rt_ms == longest_ms)
        piled |= pile
        deadlines[has_this_deadline] = longest_ms
        rows.notes.append(
            f"{pile.sum():,} answers took exactly the longest time, {longest_ms:g} ms. They are "
            "read as time-outs that were logged with the deadline as their time."
        )
    rows.leave_out(TIME_OUT, piled)
    return piled


def _ends_in_a_pile(rt_ms: Floats) -> bool:
    """Return whether the longest time is too common for chance, by a one-sided Poisson test."""
    times, counts = np.unique(rt_ms, return_counts=True)
    if len(times) <= _PILE_NEIGHBOURS or times[-1] > LONGEST_MS:
        return False
    at_longest = counts[-1]
    if at_longest < _PILE_FACTOR * counts[-3:-1].mean():
        return False
    from scipy.special import pdtrc  # Slow to load, and seldom needed.

    last_times = times[-_PILE_NEIGHBOURS - 1 :]
    clock_step_ms = np.diff(last_times).min()
    answers_per_ms = counts[-_PILE_NEIGHBOURS - 1 : -1].sum() / np.ptp(last_times)
    p_value = pdtrc(at_longest - 1, answers_per_ms * clock_step_ms)
    return bool(p_value < _PILE_P_VALUE)
