"""From a data set's name, a folder, a file or a DataFrame to `People`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.folders import find_files
from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, read_responses, read_rows
from ballgym.data.shown_stimuli import carried_stimuli, carried_task
from ballgym.data.stimulus_sources import agreed_stimuli
from ballgym.data.subsets import chosen_trials
from ballgym.errors import InputError, check_choice, checks_keywords
from ballgym.papers import hamrick2015, smith2017, smith_vul2013, sosa2025
from ballgym.papers.download import Source
from ballgym.stimulus_file import StimuliLike, read_task_and_stimuli, stimulus_columns
from ballgym.tables.reading import TableSource
from ballgym.tasks.base import Task
from ballgym.tasks.registry import DEFAULT_TASK, TaskLike, get_task
from ballgym.tasks.stimuli import Stimuli

DataLike = People | TableSource | Sequence[str | PathLike[str]]
SOURCES = [*hamrick2015.SOURCES, smith_vul2013.SOURCE, smith2017.SOURCE, sosa2025.SOURCE]

_STIMULI_TYPES = (Stimuli, str, PathLike, pd.DataFrame, NoneType)


def datasets(task: object = None) -> dict[str, Source]:
    """Return the data sets of a task by name, with its default first.

    With no task, return them all. A name that serves several tasks then stands for the first.
    """
    by_name: dict[str, Source] = {}
    for source in SOURCES:
        if task is None or task == source.task:
            by_name.setdefault(source.name, source)
    return by_name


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
        data: A data set's name, a folder with a copy of its authors' files, a DataFrame, or
            response files: a path, a folder, a pattern such as `data/*.csv`, or a list of these.
            By default, the task's own data set.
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
    given_task = None if task is None else get_task(task)
    _check_type("stimuli", stimuli, _STIMULI_TYPES, "give one stimulus file")
    _check_type("columns", columns, Mapping | None, "map our names to your headers")
    _check_type(
        "where", where, Mapping | None, "map your headers to the values of the rows to read"
    )
    _check_type("far_out", far_out, bool, "give True or False")
    _check_type("keep_unfinished", keep_unfinished, bool, "give True or False")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f"answers is {answers!r}; give a list of two labels, for yes and for no.")

    people = _ready_made(data, given_task)
    if people is not None:
        if stimuli is not None or columns or missing or answers or not far_out:
            raise InputError(
                f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
                "--missing, --answers and --keep-far-out go with a response file, given as --data."
            )
        if given_task not in (None, people.task):
            raise InputError(
                f"The data {people.name!r} are of the {people.task} task; "
                f"pass --task {people.task}."
            )
        return chosen_trials(people, where) if where else people

    columns = columns or {}
    stimulus_names = stimulus_columns(given_task)
    for name in columns:
        check_choice(
            "a mapped column's name", name, dict.fromkeys([*RESPONSE_COLUMNS, *stimulus_names])
        )
    response_mapping = {name: columns[name] for name in columns if name in RESPONSE_COLUMNS}
    stimulus_mapping = {name: columns[name] for name in columns if name in stimulus_names}
    if isinstance(missing, str | int | float):
        missing = [missing]

    if isinstance(data, pd.DataFrame):
        rows = read_rows(data, response_mapping, missing, where, keep_unfinished)
        saved_stimuli: Sequence[StimuliLike] = []
    else:
        files = find_files(data, stimuli, datasets())
        rows = read_rows(files.responses, response_mapping, missing, where, keep_unfinished)
        saved_stimuli = files.stimuli

    # The stimuli that the user gives come first, and must agree with those saved with the data.
    if stimuli is None:
        given_task = carried_task(rows.table, given_task)
    carried = carried_stimuli(rows, may_rename=stimuli is None)
    if carried is not None:
        saved_stimuli = [carried]
    design = None
    if isinstance(stimuli, str) and stimuli in datasets():
        published = _named_people(stimuli, given_task)
        given_task = given_task or published.task
        stimuli = published.stimuli
        design = published.design if given_task == published.task else None
    sources = saved_stimuli if stimuli is None else [stimuli, *saved_stimuli]
    found_task, shown = agreed_stimuli(sources, given_task, stimulus_mapping)
    people = read_responses(rows, found_task, shown, response_mapping, answers, far_out)
    return replace(people, design=design)


def load_stimuli(
    stimuli: StimuliLike, task: Task[Any] | None = None, columns: Mapping[str, str] | None = None
) -> tuple[Task[Any], Stimuli]:
    """Return the task and the stimuli of a file, of a DataFrame, or of a data set that is named."""
    if isinstance(stimuli, str) and stimuli in datasets():
        people = _named_people(stimuli, task)
        return task or people.task, people.stimuli
    return read_task_and_stimuli(stimuli, task, columns)


def _check_type(name: str, value: object, kinds: Any, fix: str) -> None:
    if not isinstance(value, kinds):
        raise InputError(f"{name} is {value!r}; {fix}.")


def _ready_made(data: DataLike | None, task: Task[Any] | None) -> People | None:
    """Return the people of a published data set, or None if `data` stands for response files."""
    if isinstance(data, People):
        return data
    if data is None:
        sources = list(datasets(task or DEFAULT_TASK).values())
        if not sources:
            raise InputError(f"The {task} task comes with no human data; give some as --data.")
        return sources[0].people()
    if isinstance(data, str) and data in datasets():
        return _named_people(data, task)
    if isinstance(data, str | PathLike) and Path(data).is_dir():
        for source in SOURCES:
            if source.is_in(Path(data)):
                return source.people(Path(data))
    return None


def _named_people(name: str, task: Task[Any] | None) -> People:
    """Load a data set, in its version for the task if it has one."""
    source = datasets(task).get(name) or datasets()[name]
    return source.people()
