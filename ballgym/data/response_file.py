"""Response files, which have one row for each trial.

Reading has two steps. `read_rows` finds the rows that are wanted, which needs no stimuli.
`read_responses` then judges their cells, and makes `People` of them.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data import participants, phases, sittings
from ballgym.data.answers import response_column
from ballgym.data.deadlines import (
    DEADLINE_COLUMNS,
    leave_out_piles,
    leave_out_unanswered,
    read_deadlines,
)
from ballgym.data.far_out import far_out_times
from ballgym.data.left_out import FAR_OUT, SAVED_TWICE
from ballgym.data.people import People
from ballgym.data.screening import CHOOSE_ROWS, Screening
from ballgym.data.sequence import read_trial_order
from ballgym.data.shown_stimuli import STIMULUS_COLUMNS
from ballgym.data.times import RT_COLUMNS, check_unit, positive_times, read_response_times
from ballgym.data.where import choose_rows
from ballgym.errors import InputError
from ballgym.tables.cells import folded, label, only_item
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Table
from ballgym.tasks.base import Task
from ballgym.tasks.registry import all_tasks
from ballgym.tasks.stimuli import Stimuli

FORMAT_VERSION = 1

_MEASURED_COLUMNS = ("response", "paddle_y", *RT_COLUMNS)
RESPONSE_COLUMNS = (
    "participant",
    "stimulus",
    *_MEASURED_COLUMNS,
    *DEADLINE_COLUMNS,
    "phase",
    "trial",
    "format_version",
)
# The columns of `People.trials` that ballgym fills.
_RESERVED_NAMES = {
    *("participant", "stimulus", "stimulus_index"),
    *("response", "rt_ms", "trial", "deadline_ms"),
}


def read_rows(
    source: TableSource | list[Path],
    columns: Mapping[str, str],
    missing: Collection[object] = (),
    where: Mapping[str, object] | None = None,
    keep_unfinished: bool = False,
) -> Screening:
    """Return the wanted rows, before any cell is judged. `load_people` explains the options."""
    table = _read_table(source, columns)
    holds_sittings = sittings.holds_sittings(table)
    if "format_version" in table:
        latest = sittings.SITTING_VERSION if holds_sittings else FORMAT_VERSION
        is_newer = table.numbers("format_version") > latest
        table.refuse(is_newer, "format_version", "is a later format than this; upgrade ballgym")

    rows = Screening(participants.with_participants(table), missing)
    choose_rows(rows, where or {})
    if holds_sittings:
        sittings.screen_sittings(rows, keep_unfinished)
    else:
        _leave_out_copies(rows, table)
    sittings.leave_out_spoilt(rows)
    rows.drop_left_out()
    rows.table = _without_lists_of_one(rows.table)
    return rows


def _read_table(source: TableSource | list[Path], columns: Mapping[str, str]) -> Table:
    # Unless it is mapped, `trial` may be a lab's word for anything, so nothing is demanded of it.
    known = [name for name in RESPONSE_COLUMNS if name != "trial" or name in columns]
    try:
        return read_table(source, known, columns, optional=DEADLINE_COLUMNS)
    except InputError as error:
        advice = sittings.text_export_advice(source) if isinstance(source, list) else ""
        if advice:
            raise InputError(f"{error} {advice}") from None
        raise


def _leave_out_copies(rows: Screening, as_saved: Table) -> None:
    """Leave out a person's trials in a file, if an earlier file has all the same ones.

    A backup does that, and so does a file that merges the others.

    Args:
        as_saved: The table from before people were named after their files.
    """
    file = pd.Series(as_saved.files.codes)
    columns = [name for name in as_saved.known if name in as_saved]
    # With neither names nor times, two people may well have the same file.
    could_be_chance = set(columns) <= {"stimulus", "response", "phase"}
    if could_be_chance or file.max() == 0:
        return
    cells = pd.DataFrame({name: as_saved.labels(name) for name in columns}, dtype=object)
    row_hashes = pd.util.hash_pandas_object(cells, index=False)
    person_hashes = row_hashes.groupby([file, rows.table.labels("participant")]).transform("sum")
    first_file = file.where(rows.kept).groupby(person_hashes).transform("min")
    rows.leave_out(SAVED_TWICE, (file > first_file).to_numpy())


def _without_lists_of_one(table: Table) -> Table:
    """Replace a response or a time such as ['q'] with the item in it."""
    for column in _MEASURED_COLUMNS:
        if column in table:
            _, cells = table.distinct(column)
            if any(only_item(cell) is not cell for cell in cells):
                table = table.assign(**{column: table.convert(column, only_item, object)})
    return table


def read_responses(
    rows: Screening,
    task: Task[Any],
    stimuli: Stimuli,
    mapped: Collection[str] = (),
    answers: tuple[str, str] | None = None,
    far_out: bool = True,
) -> People:
    """Judge the cells of the rows, and return the people whose trials they are.

    Args:
        mapped: The names of the columns that the user has mapped to their own headers.
        answers: The user's labels for yes and for no.
        far_out: Whether far-out times are left out of the means.
    """
    table = rows.table
    _require_columns(table, task)
    phases.leave_out_practice(rows)

    # The stimuli, the answers and the times.
    column = response_column(task, answers)
    shown = match_stimuli(table, stimuli.stimulus)
    times = read_response_times(rows, mapped)
    responses, no_answer = column.read(rows)
    timed_out = leave_out_unanswered(rows, no_answer, times, has_stimulus=shown >= 0)
    column.check(rows, responses, stimuli, shown)
    if times:
        times = positive_times(rows, times, responses)
    fault = f"is not in the stimulus file; add it there, or {CHOOSE_ROWS}"
    rows.refuse(shown < 0, "stimulus", fault)
    phases.check_phases(rows)

    # The people.
    person, names = table.distinct("participant")
    is_nameless = table.is_among("participant", [""])
    rows.refuse(is_nameless, "participant", "names nobody; fill in every row")
    if "participant" not in table.headers:
        participants.check_one_person_a_file(rows)
    is_trial = rows.kept | (timed_out & ~is_nameless)

    # What is left out from here on is still a trial, but plays no part in the means.
    rt_ms = times.ms if times else np.full(len(table), np.nan)
    if times:
        check_unit(rows, times, person)
    deadlines = read_deadlines(rows, mapped, rt_ms, any_timed_out=bool(timed_out.any()))
    if times and column.has_modelled_times:
        timed_out |= leave_out_piles(rows, rt_ms, deadlines)
    if times and far_out:
        _leave_out_far_out(rows, rt_ms, person)

    trials = pd.DataFrame({"participant": names[person], "stimulus_index": shown})
    trials["response"] = np.where(timed_out, np.nan, responses)
    trials["rt_ms"] = np.where(timed_out, np.nan, rt_ms)
    if np.isfinite(deadlines).any() or any(name in table for name in DEADLINE_COLUMNS):
        trials["deadline_ms"] = deadlines
    measured = [task.answer.column, times.column] if times else [task.answer.column]
    trials = _with_other_columns(rows, trials, is_trial, person, measured)

    people = People.from_responses(table.source, task, stimuli, trials, rows.kept[is_trial])
    assert people.responses is not None
    notes = column.notes(people.responses, people.stimuli, table.header_of("participant"))
    return replace(people, left_out=dict(rows.left_out), notes=(*rows.notes, *notes))


def _require_columns(table: Table, task: Task[Any]) -> None:
    fix = "name your own header with --column NAME=THEIRS"
    if task.answer.column not in table:
        for other in all_tasks():
            if other.answer.column in table:
                fix += f", or pass --task {other} to read {other.answer.column}"
                break
    table.require(["stimulus", task.answer.column], fix)


def match_stimuli(table: Table, stimulus_names: Iterable[object]) -> Ints:
    """Return each row's place among the names, by its exact name or one spelt alike, or -1."""
    names = pd.Series([str(name) for name in stimulus_names])
    by_exact_name = {name: place for place, name in enumerate(names)}
    unambiguous = names.map(folded).drop_duplicates(keep=False)
    by_folded_name = {name: place for place, name in unambiguous.items()}

    def place_of(cell: object) -> object:
        if label(cell) in by_exact_name:
            return by_exact_name[label(cell)]
        return by_folded_name.get(folded(only_item(cell)), -1)

    return table.convert("stimulus", place_of, int)


def _leave_out_far_out(rows: Screening, rt_ms: Floats, person: Ints) -> None:
    is_far_out = np.zeros(len(rt_ms), bool)
    is_far_out[rows.kept] = far_out_times(rt_ms[rows.kept], person[rows.kept])
    rows.leave_out(FAR_OUT, is_far_out)


def _with_other_columns(
    rows: Screening, trials: pd.DataFrame, is_trial: Bools, person: Ints, measured: list[str]
) -> pd.DataFrame:
    """Return the rows that are trials, with `trial` and the file's other columns added.

    Args:
        measured: The columns from which the responses and the times were read.
    """
    table = rows.table.take(is_trial)
    trials = trials[is_trial]
    used = {"participant", "stimulus", *measured, *DEADLINE_COLUMNS}
    used |= {"format_version", STIMULUS_COLUMNS}

    order = read_trial_order(table, person[is_trial])
    if order.places is not None:
        trials = trials.assign(trial=order.places)
    if order.same_as:
        used.add(order.same_as)
    if order.note:
        rows.notes.append(order.note)

    others = {}
    for column in table.headers:
        if column not in used:
            others[_free_name(table, column)] = table.typed(column)
    return trials.join(pd.DataFrame(others, trials.index, copy=False))


def _free_name(table: Table, column: str) -> str:
    """Return a column's header, with "file_" before it if ballgym uses that name itself."""
    name = table.header_of(column)
    if name in _RESERVED_NAMES:
        while name in _RESERVED_NAMES or name in table.headers.values():
            name = f"file_{name}"
    return name
