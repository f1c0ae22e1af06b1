"""From a data set's name, a folder, a file or a DataFrame to `People`."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.folders import agreed_stimuli, carried_stimuli, find_files
from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, chosen_trials, read_responses, read_rows
from ballgym.errors import InputError, check_choice, checks_keywords
from ballgym.papers import hamrick2015, smith2017, smith_vul2013, sosa2025
from ballgym.papers.download import Source
from ballgym.stimulus_file import StimuliLike, read_task_and_stimuli, stimulus_columns
from ballgym.tables.reading import TableSource
from ballgym.tasks.base import DEFAULT_TASK, Task, TaskLike, get_task
from ballgym.tasks.stimuli import Stimuli

DataLike = People | TableSource | Sequence[str | PathLike[str]]
_STIMULI = Stimuli, str, PathLike, pd.DataFrame, NoneType
SOURCES = [*hamrick2015.SOURCES, smith_vul2013.SOURCE, smith2017.SOURCE, sosa2025.SOURCE]


def datasets(task: object = None) -> dict[str, Source]:
    """The data sets of a task, by name, with its default first. With no task, the first of each."""
    own = [each for each in SOURCES if task in (None, each.task)]
    return {each.name: next(x for x in own if x.name == each.name) for each in own}


@checks_keywords
def load_people(
    data: DataLike | None = None,
    stimuli: StimuliLike | None = None,
    *,
    task: TaskLike | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    far_out: bool = True,
    keep_unfinished: bool = False,
) -> People:
    """Load human data.

    Args:
        data: A data set's name, a folder with Smith & Vul's two files, a DataFrame, or response
            files: a path, a folder, a pattern such as `data/*.csv`, or a list of these. By default,
            the task's own data set.
        stimuli: The stimulus file or DataFrame that goes with a response file, or a data set.
        task: By default, the task whose columns the stimuli have.
        columns: Our column names, mapped to the headers in your files.
        missing: Your own codes for a missing response or time.
        answers: Your own labels for yes ("in", "red") and for no.
        where: Your headers, each with the value, or a list of the values, of the rows to read.
            With `!=` after a header, those rows are left out.
        far_out: Whether far-out times are left out of `responses` and `means`.
        keep_unfinished: Whether to read the sittings of a web experiment that were not finished.
    """
    given = None if task is None else get_task(task)
    for name, value, kinds, fix in [
        ("stimuli", stimuli, _STIMULI, "give one stimulus file"),
        ("columns", columns, Mapping | None, "map our names to your headers"),
        ("where", where, Mapping | None, "map your headers to the values of the rows to read"),
        ("far_out", far_out, bool, "give True or False"),
        ("keep_unfinished", keep_unfinished, bool, "give True or False"),
    ]:
        if not isinstance(value, kinds):
            raise InputError(f"{name} is {value!r}; {fix}.")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f"answers is {answers!r}; give a list of two labels, for yes and for no.")

    if people := _ready_made(data, given):
        if stimuli is not None or columns or missing or answers or not far_out:
            raise InputError(
                f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
                "--missing, --answers and --keep-far-out go with a response file, given as --data."
            )
        if given not in (None, own := people.task):
            raise InputError(f"The data {people.name!r} are of the {own} task; pass --task {own}.")
        return chosen_trials(people, where) if where else people

    columns, of_stimuli = columns or {}, stimulus_columns(given)
    known = dict.fromkeys([*RESPONSE_COLUMNS, *of_stimuli])
    for name in columns:
        check_choice("a mapped column's name", name, known)
    missing = [missing] if isinstance(missing, str | int | float) else missing
    source, beside = (
        (data, []) if isinstance(data, pd.DataFrame) else find_files(data, stimuli, datasets())
    )
    mapped = _among(columns, RESPONSE_COLUMNS)
    rows = read_rows(source, mapped, missing, where, keep_unfinished)
    carried, given = carried_stimuli(rows.table, given, needed=stimuli is None)
    if isinstance(stimuli, str) and stimuli in datasets():
        given, stimuli = load_stimuli(stimuli, given)
    sources = [each for each in (stimuli, *(carried or beside)) if each is not None]
    own, shown = agreed_stimuli(sources, given, _among(columns, of_stimuli))
    return read_responses(rows, own, shown, mapped, answers, far_out)


def load_stimuli(
    stimuli: StimuliLike, task: Task[Any] | None = None, columns: Mapping[str, str] | None = None
) -> tuple[Task[Any], Stimuli]:
    """The task, and the stimuli of a file, of a DataFrame, or of a data set that is named."""
    if isinstance(stimuli, str) and stimuli in datasets():
        people = (datasets() | datasets(task))[stimuli].people()
        return task or people.task, people.stimuli
    return read_task_and_stimuli(stimuli, task, columns)


def _ready_made(data: DataLike | None, task: Task[Any] | None) -> People | None:
    if data is None and not (data := next(iter(datasets(task or DEFAULT_TASK)), "")):
        raise InputError(f"The {task} task comes with no human data; give some as --data.")
    if isinstance(data, str) and data in datasets():
        return (datasets() | datasets(task))[data].people()
    if isinstance(data, str | PathLike) and Path(data).is_dir():
        return next((each.people(Path(data)) for each in SOURCES if each.is_in(Path(data))), None)
    return data if isinstance(data, People) else None


def _among(columns: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    return {name: header for name, header in columns.items() if name in known}
