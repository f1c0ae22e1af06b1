"""Response files: one row a trial."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.catalogue import all_tasks
from ballgym.data import participants, screening, times
from ballgym.data.answers import check_choices, check_paddle_places, one_answer_notes, read_choices
from ballgym.data.people import People
from ballgym.data.screening import BLANKS, CHOOSE_ROWS, Absences, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import find_column, folded, label, only_item
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Table
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import MAX_BOX_PX, Stimuli

FORMAT_VERSION = 1

_MEASURED = ("response", "paddle_y", *times.RT_COLUMNS)
_OPTIONAL = (*times.DEADLINE_COLUMNS, "phase", "trial", "format_version")
RESPONSE_COLUMNS = ("participant", "stimulus", *_MEASURED, *_OPTIONAL)
_OURS = {"participant", "stimulus", "stimulus_index", "response", "rt_ms", "trial", "deadline_ms"}


def read_rows(
    source: TableSource | list[Path],
    columns: Mapping[str, str],
    missing: Collection[object] = (),
    where: Mapping[str, object] | None = None,
    keep_unfinished: bool = False,
) -> Screening:
    """The rows that are wanted, before any cell is judged. `load_people` documents the options."""
    # Unless it is mapped, `trial` may be any lab's word for anything, so it cannot be refused.
    known = [name for name in RESPONSE_COLUMNS if name != "trial" or name in columns]
    table = read_table(source, known, columns, optional=times.DEADLINE_COLUMNS)
    from_the_web = participants.holds_sittings(table)
    if "format_version" in table:
        latest = participants.SITTING_VERSION if from_the_web else FORMAT_VERSION
        newer = table.numbers("format_version") > latest
        table.refuse(newer, "format_version", "is a later format than this; upgrade ballgym")
    rows = Screening(participants.with_participants(table), missing)
    screening.choose_rows(rows, where or {})
    if from_the_web:
        participants.screen_sittings(rows, keep_unfinished)
    else:
        _leave_out_copies(rows, table)
    participants.leave_out_spoilt(rows)
    table = rows.table.take(rows.kept)
    rows.table, rows.kept = table, rows.kept[rows.kept]
    for name in _MEASURED:
        if name in table and any(only_item(x) is not x for x in table.distinct(name)[1]):
            rows.table = rows.table.assign(**{name: table.convert(name, only_item, object)})
    return rows


def _leave_out_copies(rows: Screening, table: Table) -> None:
    """A backup, or a file that merges the others, repeats all of a person's trials."""
    file, ours = pd.Series(table.files.codes), [name for name in table.known if name in table]
    # With neither names nor times, two people may well have the same file.
    if file.any() and {*ours} - {"stimulus", "response", "phase"}:
        cells = pd.DataFrame({name: table.labels(name) for name in ours}, dtype=object)
        hashes = pd.util.hash_pandas_object(cells, index=False)
        digest = hashes.groupby([file, rows.table.labels("participant")]).transform("sum")
        first = file.where(rows.kept).groupby(digest).transform("min")
        rows.leave_out("saved twice", (file > first).to_numpy())


def read_responses(
    rows: Screening,
    task: Task[Any],
    stimuli: Stimuli,
    mapped: Collection[str] = (),
    answers: tuple[str, str] | None = None,
    far_out: bool = True,
) -> People:
    """Judge the rows' cells, and make `People` of the trials."""
    table = rows.table
    _check_columns(table, task)
    if "phase" in table and table.headers["phase"] not in rows.chosen_by:
        rows.leave_out("practice or control", table.is_among("phase", ["practice", "control"]))

    stimulus = _match_stimuli(table, stimuli)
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

    (person, names), nobody = table.distinct("participant"), table.is_among("participant", [""])
    rows.refuse(nobody, "participant", "names nobody; fill in every row")
    if "participant" not in table.headers:
        participants.check_one_person_a_file(rows)
    is_trial = rows.kept | (timed_out & ~nobody)
    if rt_column:
        times.check_unit(rows, rt_column, rt_ms, person)
    deadlines = times.read_deadlines(rows, mapped, rt_ms, bool(timed_out.any()))
    if rt_column and task.answer.by_votes:
        timed_out |= times.leave_out_piles(rows, rt_ms, deadlines)
    if rt_column and far_out:
        far = np.zeros(len(table), bool)
        far[rows.kept] = times.far_out_times(rt_ms[rows.kept], person[rows.kept])
        rows.leave_out("far-out time", far)

    trials = pd.DataFrame({"participant": names[person], "stimulus_index": stimulus})
    trials["response"], trials["rt_ms"] = np.where(timed_out, np.nan, [response, rt_ms])
    if np.isfinite(deadlines).any() or any(name in table for name in times.DEADLINE_COLUMNS):
        trials["deadline_ms"] = deadlines
    used = {"participant", "stimulus", task.answer.column, rt_column, *_OPTIONAL} - {"phase"}
    used = used.intersection(table.known) | {participants.STIMULUS_COLUMNS}
    table, trials = table.take(is_trial), trials[is_trial]
    if numbered := _trial_numbers(table):
        used.add(numbered[0])
        trials = trials.assign(trial=numbered[1])
    others = {_own_name(table, n): table.typed(n) for n in table.headers if n not in used}
    trials = trials.join(pd.DataFrame(others, trials.index, copy=False))
    people = People.from_responses(table.source, task, stimuli, trials, rows.kept[is_trial])
    notes = one_answer_notes(people, table.headers.get("participant", "participant"))
    return replace(people, left_out=dict(rows.left_out), notes=(*rows.notes, *notes))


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
    part = People.from_responses(people.name, people.task, people.stimuli, trials, scored)
    own = {name: getattr(part, name) for name in ("stimuli", "means", "responses", "unscored")}
    notes = [note for note in people.notes if note not in one_answer_notes(people)]
    notes += [*rows.notes, *one_answer_notes(part)]
    return replace(people, **own, left_out=dict(rows.left_out), published={}, notes=tuple(notes))


def _match_stimuli(table: Table, stimuli: Stimuli) -> Ints:
    """Each row's position among the stimuli, by its exact name or one spelt alike, or else -1."""
    names = pd.Series([str(name) for name in stimuli.stimulus])
    exact, alike = (
        dict(zip(each, each.index, strict=True))
        for each in (names, names.map(folded).drop_duplicates(keep=False))
    )
    return table.convert(
        "stimulus", lambda x: exact.get(label(x), alike.get(folded(only_item(x)), -1)), int
    )


def _check_columns(table: Table, task: Task[Any]) -> None:
    fix = "name your own header with --column NAME=THEIRS"
    if task.answer.column not in table:
        others = [each for each in all_tasks() if each.answer.column in table][:1]
        fix += "".join(f", or pass --task {each} to read {each.answer.column}" for each in others)
    table.require(["stimulus", task.answer.column], fix)


def _trial_numbers(table: Table) -> tuple[str, Floats] | None:
    """The name and the numbers of the column `trial`, if there is one that holds numbers."""
    names = list(table.headers)
    for name in (names[place] for place in find_column(names, "trial")[:1]):
        numbers = table.numbers(name, (1000, np.inf))
        text = np.isnan(numbers) & ~table.is_among(name, BLANKS)
        mapped = name in table.known
        table.refuse(text & mapped, name, "is not a trial's number; map another column")
        if not text.any():
            return name, numbers
    return None


def _own_name(table: Table, column: str) -> str:
    """A column's header, with "file_" before one that a column of ours has."""
    name = header = table.headers[column]
    while name in _OURS or (name != header and name in table.headers.values()):
        name = f"file_{name}"
    return name
