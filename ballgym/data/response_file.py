"""Response files: one row a trial."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.catalogue import all_tasks
from ballgym.data import screening, sittings, times
from ballgym.data.answers import check_choices, check_paddle_places, read_choices
from ballgym.data.participants import check_one_person_a_file, one_answer_notes, with_participants
from ballgym.data.people import People
from ballgym.data.screening import BLANKS, CHOOSE_ROWS, Absences, Screening
from ballgym.data.tables.cells import folded, only_item
from ballgym.data.tables.parts import find_column
from ballgym.data.tables.reading import TableSource, read_table
from ballgym.data.tables.table import Table
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import MAX_BOX_PX, Stimuli

FORMAT_VERSION = 1

_MEASURED = ("response", "paddle_y", *times.RT_COLUMNS)
_OPTIONAL = (*times.DEADLINE_COLUMNS, "phase", "trial", "format_version")
RESPONSE_COLUMNS = ("participant", "stimulus", *_MEASURED, *_OPTIONAL)
_OURS = {"participant", "stimulus", "stimulus_index", "response", "rt_ms", "trial", "deadline_ms"}
_NO_NUMBER = ["", "NA", "None", "null"]
_EXACT_IN_A_FLOAT = 2**53


def read_rows(
    source: TableSource | list[Path],
    columns: Mapping[str, str],
    missing: Collection[object],
    where: Mapping[str, object],
    keep_unfinished: bool,
) -> Screening:
    """The rows that are wanted, before any cell is judged. `load_people` documents the options."""
    # Unless it is mapped, `trial` may be any lab's word for anything, so it cannot be refused.
    known = [name for name in RESPONSE_COLUMNS if name != "trial" or name in columns]
    table = read_table(source, known, columns, optional=times.DEADLINE_COLUMNS)
    from_the_web = sittings.holds_sittings(table)
    if "format_version" in table:
        latest = sittings.SITTING_VERSION if from_the_web else FORMAT_VERSION
        newer = table.numbers("format_version") > latest
        table.refuse(newer, "format_version", "is a later format than this; upgrade ballgym")
    rows = Screening(with_participants(table), missing)
    screening.choose_rows(rows, where)
    if from_the_web:
        sittings.screen_sittings(rows, keep_unfinished)
    else:
        _leave_out_copies(rows, table)
    sittings.leave_out_spoilt(rows)
    table = rows.table.take(rows.kept)
    items = {name: table.convert(name, only_item, object) for name in _MEASURED if name in table}
    rows.table, rows.kept = replace(table, cells=table.cells | items), rows.kept[rows.kept]
    return rows


def _leave_out_copies(rows: Screening, table: Table) -> None:
    """A backup, or a file that merges the others, repeats all of a person's trials."""
    file = pd.Series(table.files.codes)
    # With neither names nor times, two people may well have the same file.
    if file.any() and table.cells.keys() - {"stimulus", "response", "phase"}:
        cells = pd.DataFrame({name: table.labels(name) for name in table.cells}, dtype=object)
        hashes = pd.util.hash_pandas_object(cells, index=False)
        digest = hashes.groupby([file, rows.table.cells["participant"]]).transform("sum")
        first = file.where(rows.kept).groupby(digest).transform("min")
        rows.leave_out("saved twice", (file > first).to_numpy())


def read_responses(
    rows: Screening,
    task: Task[Any],
    stimuli: Stimuli,
    mapped: Collection[str],
    answers: tuple[str, str] | None,
    far_out: bool,
) -> People:
    """Judge the rows' cells, and make `People` of the trials."""
    table = rows.table
    _check_columns(table, task)
    if "phase" in table and table.headers["phase"] not in rows.chosen_by:
        rows.leave_out("practice or control", table.is_among("phase", ["practice", "control"]))

    stimulus = _match_stimuli(table, "stimulus", stimuli)
    rt_column, untimed = times.time_column(table, mapped), np.full(len(table), np.nan)
    rt_ms, no_time = times.read_times(rows, rt_column) if rt_column else (untimed, {})
    if task.answer.by_votes:
        response, no_answer = read_choices(rows, task, answers)
    else:
        response = table.numbers("paddle_y", (0, MAX_BOX_PX))
        no_answer = rows.absent("paddle_y", response)
    timed_out = _leave_out_absent(rows, no_answer, no_time, rt_ms, stimulus >= 0)
    if task.answer.by_votes:
        labels_known = bool(answers) or "format_version" in table
        check_choices(rows, response, task, task.answer.is_yes(stimuli)[stimulus], labels_known)
    else:
        check_paddle_places(rows, response, task.answer.extent(stimuli)[stimulus])
    if rt_column:
        rt_ms = times.positive_times(rows, rt_column, rt_ms, response)
    unknown = f"is not in the stimulus file; add it there, or {CHOOSE_ROWS}"
    rows.refuse(stimulus < 0, "stimulus", unknown)
    screening.check_phases(rows)

    participant = table.cells["participant"]
    rows.refuse(participant == "", "participant", "names nobody; fill in every row")
    if table.headers["participant"] not in table.all_headers:
        check_one_person_a_file(rows)
    is_trial, person = rows.kept | (timed_out & (participant != "")), pd.factorize(participant)[0]
    if rt_column:
        times.check_unit(rows, rt_column, rt_ms, person)
    deadlines = times.read_deadlines(rows, mapped, rt_ms, bool(timed_out.any()))
    if rt_column and task.answer.by_votes:
        timed_out |= times.leave_out_piles(rows, rt_ms, deadlines)
    if rt_column and far_out:
        far = np.zeros(len(table), bool)
        far[rows.kept] = times.far_out_times(rt_ms[rows.kept], person[rows.kept])
        rows.leave_out("far-out time", far)

    trials = pd.DataFrame({"participant": participant, "stimulus_index": stimulus})
    trials["response"], trials["rt_ms"] = np.where(timed_out, np.nan, [response, rt_ms])
    if np.isfinite(deadlines).any() or table.cells.keys() & times.DEADLINE_COLUMNS:
        trials["deadline_ms"] = deadlines
    used = {"participant", "stimulus", task.answer.column, rt_column, *_OPTIONAL} - {"phase"}
    headers = {header for name, header in table.headers.items() if name in used}
    table, trials = table.take(is_trial), trials[is_trial]
    if numbered := _trial_numbers(table):
        headers.add(numbered[0])
        trials = trials.assign(trial=numbered[1])
    others = _other_columns(table, {*headers, sittings.STIMULUS_COLUMNS})
    people = People.from_responses(
        table.source, task, stimuli, trials, dict(rows.left_out), rows.kept[is_trial], others
    )
    notes = (*rows.notes, *one_answer_notes(people, table.headers["participant"]))
    return replace(people, notes=notes)


def _leave_out_absent(
    rows: Screening, no_answer: Absences, no_time: Absences, rt_ms: Floats, shown: Bools
) -> Bools:
    """Leave out the rows that lack an answer or a time, and return those that are time-outs."""
    timed_out = no_answer["time-out"].copy()
    unanswered = np.logical_or.reduce(list(no_answer.values()))
    coded = np.zeros_like(timed_out)
    if no_time:
        # For a time-out, software logs no time, a zero, or the deadline.
        untimed = np.logical_or.reduce([*no_time.values(), rt_ms == 0])
        answered = rows.kept & ~unanswered & ~untimed & np.isfinite(rt_ms)
        late = rt_ms >= rt_ms[answered].max(initial=0)
        timed_out |= no_time["time-out"] | (shown & unanswered & (untimed | late | (rt_ms < 0)))
        coded = no_answer["declared missing"] | no_time["declared missing"]
    trials: Bools = rows.kept & shown & timed_out
    rows.leave_out("time-out", no_answer["time-out"] | (timed_out & ~coded))
    for absences in (no_time, no_answer):
        for reason, absent in absences.items():
            rows.leave_out(reason, absent)
    return trials


def chosen_trials(people: People, where: Mapping[str, object]) -> People:
    """Some trials of a data set, chosen by their own columns or by their stimuli's."""
    if people.responses is None:
        raise InputError(f"The data {people.name!r} have only means; --where needs single trials.")
    trials = pd.concat([people.responses, people.unscored], ignore_index=True)
    shown = people.stimuli.to_frame().iloc[trials["stimulus_index"]].reset_index(drop=True)
    table = read_table(pd.DataFrame(dict(shown) | dict(trials)), ["stimulus"])
    rows = Screening(replace(table, source=people.name))
    screening.choose_rows(rows, where)
    chosen = rows.kept.copy()
    rows.leave_out("time-out", trials["response"].isna().to_numpy())
    rows.leave_out("far-out time", np.arange(len(trials)) >= len(people.responses))
    trials, scored = trials[chosen].drop(columns="stimulus"), rows.kept[chosen]
    part = People.from_responses(people.name, people.task, people.stimuli, trials, None, scored)
    own = {name: getattr(part, name) for name in ("stimuli", "means", "responses", "unscored")}
    notes = [note for note in people.notes if note not in one_answer_notes(people)]
    notes += [*rows.notes, *one_answer_notes(part)]
    return replace(people, **own, left_out=dict(rows.left_out), published={}, notes=tuple(notes))


def _match_stimuli(table: Table, column: str, stimuli: Stimuli) -> Ints:
    """Each row's position among the stimuli, by its exact name or one spelt alike, or else -1."""
    names = pd.Series([str(name) for name in stimuli.stimulus])
    alike = names.map(folded).drop_duplicates(keep=False)
    exact = pd.Index(names).get_indexer(pd.Index(table.labels(column)))
    spellings = table.convert(column, lambda cell: folded(only_item(cell)), object)
    nearly = pd.Index(alike).get_indexer(pd.Index(spellings))
    return np.where(exact >= 0, exact, np.append(alike.index, -1)[nearly])


def _check_columns(table: Table, task: Task[Any]) -> None:
    fix = "name your own header with --column NAME=THEIRS"
    if task.answer.column not in table:
        others = [each for each in all_tasks() if each.answer.column in table][:1]
        fix += "".join(f", or pass --task {each} to read {each.answer.column}" for each in others)
    table.require(["stimulus", task.answer.column], fix)


def _trial_numbers(table: Table) -> tuple[str, Floats] | None:
    """The header and the numbers of the column `trial`, if there is one that holds numbers."""
    unread = table.unread_headers
    alike = (unread[place] for place in find_column(unread, "trial"))
    if not (header := table.headers.get("trial") or next(alike, None)):
        return None
    column = table.only(header)
    numbers = column.numbers(header, (1000, np.inf))
    text = np.isnan(numbers) & ~column.is_among(header, BLANKS)
    column.refuse(text & ("trial" in table), header, "is not a trial's number; map another column")
    return None if text.any() else (header, numbers)


def _other_columns(table: Table, used: Collection[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each column under its own header, with "file_" before one that a column of ours has."""
    headers = table.all_headers
    for header in headers:
        if header not in used:
            name = header
            while name in _OURS or (name != header and name in headers):
                name = f"file_{name}"
            yield name, _typed(table.under(header))


def _typed(cells: NDArray[Any]) -> NDArray[Any]:
    """Numbers if every cell is one or is empty, and otherwise the cells as they are."""
    if cells.dtype != object:
        return cells
    if (numbers := _numbers(cells)) is not None:  # The usual case, and the quickest.
        return numbers
    codes, distinct = pd.factorize(cells)
    distinct = np.append(distinct, "")  # A NaN's code is -1.
    values = _numbers(np.where(pd.Index(distinct).isin(_NO_NUMBER), np.nan, distinct))
    if values is None:
        values = np.where(distinct == "", np.nan, distinct)
    return values[codes]


def _numbers(cells: NDArray[Any]) -> NDArray[Any] | None:
    # Python reads 1_2 as twelve and True as one, and a long ID would lose its last digits.
    if any(isinstance(cell, bool) or "_" in str(cell) for cell in cells[:: len(cells) // 500 + 1]):
        return None
    try:
        numbers = cells.astype(float)
    except (ValueError, TypeError, OverflowError):
        return None
    if (np.abs(numbers) > _EXACT_IN_A_FLOAT).any():
        return None
    return numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers
