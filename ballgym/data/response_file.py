"""Response files: one row a trial."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.answers import (
    check_choices,
    check_paddle_places,
    read_choices,
    read_paddle_places,
)
from ballgym.data.other_columns import other_columns, trial_numbers
from ballgym.data.participants import read_participants
from ballgym.data.people import People
from ballgym.data.screening import CHOOSE_ROWS, Absences, Screening
from ballgym.data.selection import check_phases, choose_rows, leave_out_practice
from ballgym.data.sittings import SITTING_VERSION, STIMULUS_COLUMNS, leave_out_repeats
from ballgym.data.tables.cells import folded, only_item
from ballgym.data.tables.reading import read_table
from ballgym.data.tables.table import Table
from ballgym.data.times import (
    MS_PER_UNIT,
    check_unit,
    far_out_times,
    positive_times,
    read_times,
    time_column,
)
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.registry import all_tasks
from ballgym.tasks.stimuli import Stimuli

FORMAT_VERSION = 1
NO_SUCH_STIMULUS = "is not in the stimulus file; add it there"

_ANSWER_COLUMNS = (ChoiceTask.response_column, PlaceTask.response_column)
_OPTIONAL_COLUMNS = (*MS_PER_UNIT, "phase", "trial", "format_version")
RESPONSE_COLUMNS = ("participant", "stimulus", *_ANSWER_COLUMNS, *_OPTIONAL_COLUMNS)


def read_responses(
    source: pd.DataFrame | list[Path],
    task: Task[Any],
    stimuli: Stimuli,
    *,
    columns: Mapping[str, str],
    missing: Collection[object],
    answers: tuple[str, str] | None,
    where: Mapping[str, object],
    far_out: bool,
) -> People:
    """Read response files or a DataFrame. `load_people` documents the options."""
    # Unless it is mapped, `trial` may be any lab's word for anything, so it cannot be refused.
    known = [name for name in RESPONSE_COLUMNS if name != "trial" or name in columns]
    whole = read_table(source, known, columns)
    _check_columns(whole, task)
    table, chosen_by = choose_rows(whole, where)
    for name in table.cells.keys() & {*_ANSWER_COLUMNS, *MS_PER_UNIT}:
        table.cells[name] = table.convert(name, only_item, object)
    rows, rt_column = Screening(table, missing), time_column(table, columns)
    rows.left_out += Counter({"not chosen by --where": len(whole) - len(table)})
    leave_out_repeats(rows)
    leave_out_practice(rows, chosen_by)

    stimulus = match_stimuli(table, "stimulus", stimuli)
    if isinstance(task, ChoiceTask):
        response, no_answer = read_choices(rows, task, answers)
        labels_known = bool(answers) or "format_version" in table
        truth = task.is_yes(stimuli)[stimulus]
        check = partial(check_choices, task=task, truth=truth, labels_known=labels_known)
    else:
        assert isinstance(task, PlaceTask)
        response, no_answer = read_paddle_places(rows)
        check = partial(check_paddle_places, heights=task.extent(stimuli)[stimulus])
    rt_ms, no_time = read_times(rows, rt_column) if rt_column else (np.full(len(table), np.nan), {})
    timed_out = _leave_out_absent(rows, no_answer, no_time, rt_ms, stimulus >= 0)
    check(rows, response)
    if rt_column:
        rt_ms = positive_times(rows, rt_column, rt_ms, response)
    rows.refuse(stimulus < 0, "stimulus", f"{NO_SUCH_STIMULUS}, or {CHOOSE_ROWS}")
    check_phases(rows, chosen_by)

    participant = read_participants(rows)
    is_trial = rows.kept | (timed_out & (participant != ""))
    if rt_column:
        person, far = pd.factorize(participant)[0], np.zeros(len(table), bool)
        check_unit(rows, rt_column, rt_ms, person)
        if far_out:
            far[rows.kept] = far_out_times(rt_ms[rows.kept], person[rows.kept])
        rows.leave_out("far-out time", far)

    trials = pd.DataFrame({"participant": participant, "stimulus_index": stimulus})
    trials["response"], trials["rt_ms"] = np.where(timed_out, np.nan, [response, rt_ms])
    used = ["participant", "stimulus", task.response_column, rt_column, "trial", "format_version"]
    headers = {table.headers[name] for name in used if name and name in table}
    table = table.take(is_trial)
    trials = trials[is_trial]
    if numbered := trial_numbers(table):
        headers.add(numbered[0])
        trials = trials.assign(trial=numbered[1])
    others = other_columns(table, {*headers, STIMULUS_COLUMNS})
    left_out = dict(rows.left_out)
    return People.from_responses(
        table.source, task, stimuli, trials, left_out, rows.kept[is_trial], others
    )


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


def match_stimuli(table: Table, column: str, stimuli: Stimuli) -> Ints:
    """Each row's position among the stimuli, by its exact name or one spelt alike, or else -1."""
    names = pd.Series([str(name) for name in stimuli.stimulus])
    alike = names.map(folded).drop_duplicates(keep=False)
    exact = pd.Index(names).get_indexer(pd.Index(table.labels(column)))
    spellings = table.convert(column, lambda cell: folded(only_item(cell)), object)
    nearly = pd.Index(alike).get_indexer(pd.Index(spellings))
    return np.where(exact >= 0, exact, np.append(alike.index, -1)[nearly])


def _check_columns(table: Table, task: Task[Any]) -> None:
    if "format_version" in table:
        known = SITTING_VERSION if "sitting" in table.all_headers else FORMAT_VERSION
        newer = table.numbers("format_version") > known
        table.refuse(newer, "format_version", "is a later format than this; upgrade ballgym")
    fix = "name your own header with --column NAME=THEIRS"
    if task.response_column not in table:
        others = [each for each in all_tasks() if each.response_column in table][:1]
        fix += "".join(f", or pass --task {each} to read {each.response_column}" for each in others)
    table.require(["stimulus", task.response_column], fix)
