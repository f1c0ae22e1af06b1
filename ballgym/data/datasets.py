"""From a data set's name, a folder, a file or a DataFrame to `People`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from glob import glob
from inspect import signature
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, read_responses
from ballgym.data.sittings import carried_stimuli, carries_stimuli
from ballgym.data.stimulus_file import read_task_and_stimuli, stimulus_columns
from ballgym.data.tables.reading import SUFFIXES, TableSource
from ballgym.errors import InputError, check_choice, checks_keywords
from ballgym.tasks.base import Task
from ballgym.tasks.registry import DEFAULT_TASK, TaskLike, all_tasks, get_task
from ballgym.tasks.sources import task_with
from ballgym.tasks.stimuli import Stimuli

RESPONSES_FILE, STIMULI_FILE = "responses.csv", "stimuli.csv"
_NOT_RESPONSES = re.compile(r"\.|~\$|__MACOSX|readme|stimuli\.", re.IGNORECASE)

DataLike = People | TableSource | Sequence[str | PathLike[str]]
StimuliLike = Stimuli | TableSource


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
        far_out: Whether far-out times are left out of `responses` and `means`.
    """
    given = None if task is None else get_task(task)
    _check_types(stimuli, columns, answers, where, far_out)
    people = _ready_made(data, given)
    if people is None:
        source, stimuli, given = _with_stimuli(data, stimuli, given)
        columns, of_stimuli = columns or {}, stimulus_columns(given)
        for name in columns:
            check_choice(
                "a mapped column's name", name, dict.fromkeys([*RESPONSE_COLUMNS, *of_stimuli])
            )
        return read_responses(
            source,
            *load_stimuli(stimuli, given, _among(columns, of_stimuli)),
            columns=_among(columns, RESPONSE_COLUMNS),
            missing=[missing] if isinstance(missing, str | int | float) else missing,
            answers=answers,
            where=where or {},
            far_out=far_out,
        )
    if stimuli is not None or columns or missing or answers or where or not far_out:
        raise InputError(
            f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
            "--missing, --answers, --where and --keep-far-out go with a response file, given as "
            "--data."
        )
    if given not in (None, people.task):
        raise InputError(
            f"The data {people.name!r} are of the {people.task} task; pass --task {people.task}."
        )
    return people


READING_KEYWORDS = tuple(name for name in signature(load_people).parameters if name != "task")


def reading_keywords(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that say which people to load, and how."""
    return {name: arguments[name] for name in READING_KEYWORDS}


def load_stimuli(
    stimuli: StimuliLike, task: Task[Any] | None = None, columns: Mapping[str, str] | None = None
) -> tuple[Task[Any], Stimuli]:
    """The task, and the stimuli of a file, of a DataFrame, or of a data set that is named."""
    if isinstance(stimuli, Stimuli):
        own = task_with(stimuli.columns(), task, "The stimuli")
        return own, own.check_stimuli(stimuli)
    if isinstance(stimuli, str) and (people := _named(stimuli, task)):
        return task or people.task, people.stimuli
    return read_task_and_stimuli(stimuli, task, columns)


def _check_types(
    stimuli: object, columns: object, answers: object, where: object, far_out: object
) -> None:
    if not isinstance(stimuli, Stimuli | str | PathLike | pd.DataFrame | None):
        raise InputError(f"stimuli is {stimuli!r}; give one stimulus file.")
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns is {columns!r}; map our names to your headers.")
    if not isinstance(where, Mapping | None):
        raise InputError(f"where is {where!r}; map your headers to the values of the rows to read.")
    if not isinstance(far_out, bool):
        raise InputError(f"far_out is {far_out!r}; give True or False.")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f"answers is {answers!r}; give a list of two labels, for yes and for no.")


def _ready_made(data: DataLike | None, task: Task[Any] | None) -> People | None:
    if isinstance(data, People):
        return data
    if data is None:
        own = task or get_task(DEFAULT_TASK)
        if not own.datasets:
            raise InputError(f"The {own} task comes with no human data; give some as --data.")
        return next(iter(own.datasets.values()))()
    if isinstance(data, str) and (people := _named(data, task)):
        return people
    if isinstance(data, str | PathLike) and Path(data).is_dir():
        return next(
            filter(None, (each.read_people_folder(Path(data)) for each in all_tasks())), None
        )
    return None


def _named(name: str, task: Task[Any] | None) -> People | None:
    """The data set of this name: the task's own, or else the first task's that has one."""
    tasks = chain([task] if task else [], all_tasks())
    return next((each.datasets[name]() for each in tasks if name in each.datasets), None)


def _among(columns: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    return {name: header for name, header in columns.items() if name in known}


def _with_stimuli(
    data: object, stimuli: StimuliLike | None, task: Task[Any] | None
) -> tuple[pd.DataFrame | list[Path], StimuliLike, Task[Any] | None]:
    """The response files, and the stimuli: those given, or that the files or their folders hold."""
    source: pd.DataFrame | list[Path]
    given = stimuli
    if isinstance(data, pd.DataFrame):
        source = data
    else:
        named = data if isinstance(data, Iterable) and not isinstance(data, str) else [data]
        paths = [path for each in named for path in _matches(each)]
        own = [path / STIMULI_FILE for path in paths]
        if stimuli is None and all(map(Path.is_file, own)):
            stimuli = own[0] if len({path.read_bytes() for path in own}) == 1 else None
        source = _response_files(paths, stimuli)
    if given is None and carries_stimuli(source):
        return source, *carried_stimuli(source, task)
    if stimuli is None:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    return source, stimuli, task


def _matches(data: object) -> list[Path]:
    if isinstance(data, pd.DataFrame):
        raise InputError("data is a list with a DataFrame; join your frames with pandas.concat.")
    if isinstance(data, str | PathLike) and data != "":
        pattern = str(Path(data).expanduser())
        found = [data] if Path(data).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if found:
            return [Path(each) for each in found]
    names = dict.fromkeys(name for task in all_tasks() for name in task.datasets)
    raise InputError(
        f"data is {data!r}; give {', '.join(names)}, or the path of a "
        "response file or a folder, or a pattern that matches some."
    )


def _response_files(paths: list[Path], stimuli: StimuliLike | None) -> list[Path]:
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    if isinstance(stimuli, str | PathLike) and len(files) > 1:
        files.pop(Path(stimuli).resolve(), None)
    if not files:
        raise InputError(
            f"{', '.join(map(str, paths)) or 'data'} holds neither {RESPONSES_FILE} nor other "
            "response files; give a folder that does, or a response file."
        )
    stems: dict[Path, Path] = {}
    for file in files.values():
        if (twin := stems.setdefault(file.with_suffix(""), file)) != file:
            raise InputError(
                f"{twin} and {file.name} look like the same trials saved twice; choose one kind "
                f'with a pattern, such as --data "{file.parent / "*"}{twin.suffix}".'
            )
    return list(files.values())


def _files_in(path: Path) -> list[Path]:
    """A file itself. Of a folder: responses.csv, else its tables, else those of its folders."""
    if not path.is_dir():
        return [path]
    if (path / RESPONSES_FILE).is_file():
        return [path / RESPONSES_FILE]
    inside = sorted(each for each in path.iterdir() if not _NOT_RESPONSES.match(each.name))
    tables = [each for each in inside if each.suffix.lower() in SUFFIXES and each.is_file()]
    folders = (each for each in inside if each.is_dir() and not each.is_symlink())
    return tables or [file for folder in folders for file in _files_in(folder)]
