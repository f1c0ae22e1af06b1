"""Stimulus files: one row a stimulus, in the columns of some task."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.tables.reading import TableSource, read_table
from ballgym.data.tables.writing import write_csv
from ballgym.errors import InputError, checks_keywords
from ballgym.tasks.base import Task
from ballgym.tasks.registry import TaskLike, all_tasks, get_task
from ballgym.tasks.sources import task_with
from ballgym.tasks.stimuli import Stimuli


@checks_keywords
def read_stimuli(
    source: TableSource, columns: Mapping[str, str] | None = None, *, task: TaskLike | None = None
) -> Stimuli:
    """Read and check a stimulus file or DataFrame.

    Args:
        columns: Our column names, mapped to the headers in your file.
        task: By default, the task whose columns the file has.
    """
    return read_task_and_stimuli(source, None if task is None else get_task(task), columns)[1]


def write_stimuli(trials: Stimuli, path: str | PathLike[str]) -> None:
    write_csv(trials.to_frame(), Path(path))


def stimulus_columns(task: Task[Any] | None = None) -> list[str]:
    """The columns that a task's stimulus file can have, or any task's."""
    tasks = [task] if task else all_tasks()
    own = [name for each in tasks for name in (*each.columns, *each.optional_columns)]
    return list(dict.fromkeys(["stimulus", "group", *own]))


def read_task_and_stimuli(
    source: TableSource | Mapping[str, Any],
    task: Task[Any] | None,
    columns: Mapping[str, str] | None = None,
) -> tuple[Task[Any], Stimuli]:
    if isinstance(source, str | PathLike):
        for each in [task] if task else all_tasks():
            if (stimuli := each.read_scene_files(Path(source))) is not None:
                return each, each.check_stimuli(stimuli)
    source = pd.DataFrame(source) if isinstance(source, Mapping) else source
    table = read_table(source, stimulus_columns(task), columns)
    table.require(["stimulus"])
    own = task_with(table.cells, task, f"{table.source} (with {', '.join(table.all_headers)})")
    table = table.among(stimulus_columns(own))
    table.refuse(table.labels("stimulus") == "", "stimulus", "is no name; name every stimulus")
    if "group" in table:
        table.refuse(table.labels("group") == "", "group", "is no group; name one in every row")
    stimuli = own.read_stimuli(table)
    try:
        return own, own.check_stimuli(stimuli)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
