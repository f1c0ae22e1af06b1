"""The stimuli that the rows of a web experiment carry with them."""

import hashlib
import json
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.screening import Screening
from ballgym.errors import InputError
from ballgym.tables.cells import listed
from ballgym.tables.table import Objects, Table
from ballgym.tasks.base import Task
from ballgym.tasks.registry import get_task

STIMULUS_COLUMNS = "stimulus_columns"
"""The column that holds the trial's row of the stimulus file, as JSON."""

# These columns say what a stimulus is called, and not what was on the screen.
_LABELS = {"stimulus", "group", "outcome"}
_DECIMALS = 2
_DIGEST_LENGTH = 12

Record = dict[str, Any]


def appearances(table: Table, columns: Collection[str] | None = None) -> Objects:
    """Return a digest of what each row showed, or "" for a row that does not say.

    Two rows have one digest if their stimuli agree in `columns`, whatever they are called. By
    default, those are all the columns that every stimulus of the same task has.
    """
    codes, cells = table.distinct(STIMULUS_COLUMNS)
    records = pd.Series([_parse(cell) for cell in cells], dtype=object).dropna()
    tasks = np.full(len(cells), "", object)
    tasks[codes] = table.labels("task")

    digests = np.full(len(cells), "", object)
    for _, of_one_task in records.groupby(tasks[records.index]):
        common = set.intersection(*map(set, of_one_task)) - _LABELS
        compared = sorted(common if columns is None else common.intersection(columns))
        digests[of_one_task.index] = [_digest(record, compared) for record in of_one_task]
    return digests[codes]


def _parse(cell: Any) -> Record | None:
    try:
        record = json.loads(cell)
    except (ValueError, TypeError, RecursionError):
        return None
    return record if isinstance(record, dict) and "stimulus" in record else None


def _digest(record: Record, columns: list[str]) -> str:
    values = []
    for column in columns:
        value = record[column]
        values.append(round(float(value), _DECIMALS) if isinstance(value, int | float) else value)
    return hashlib.sha256(repr(values).encode()).hexdigest()[:_DIGEST_LENGTH]


def carried_task(table: Table, task: Task[Any] | None) -> Task[Any] | None:
    """Return the task of rows that are to be read with no stimulus file, after checking them."""
    if STIMULUS_COLUMNS not in table:
        return task
    has_stimulus = table.convert(STIMULUS_COLUMNS, lambda cell: _parse(cell) is not None, bool)
    is_damaged = ~has_stimulus & (table.labels(STIMULUS_COLUMNS) != "")
    table.refuse(is_damaged, STIMULUS_COLUMNS, "is damaged; pass the stimulus file as --stimuli")
    if not has_stimulus.any():
        raise InputError(f"{table.source} has only practice; give scored trials too.")

    task_names = table.labels("task")
    task = task or get_task(task_names[has_stimulus][0])
    is_another = has_stimulus & (task_names != task.name)
    table.refuse(is_another, "task", f"is not the {task} task; give one task's files")
    return task


def carried_stimuli(rows: Screening, may_rename: bool) -> pd.DataFrame | None:
    """Return the stimuli that the rows carry, as a stimulus file, or None if they carry none.

    Two studies may use one name for different stimuli. With `may_rename`, each of those gets a
    name of its own, both here and in `rows`.
    """
    table = rows.table
    if STIMULUS_COLUMNS not in table:
        return None
    trials = pd.DataFrame({"name": table.labels("stimulus"), "appearance": appearances(table)})
    distinct = trials[trials["appearance"] != ""].drop_duplicates()
    if distinct.empty:
        return None
    cells = table.cells[STIMULUS_COLUMNS].to_numpy()[distinct.index]
    stimuli = pd.DataFrame([json.loads(cell) for cell in cells])

    shared_names = distinct["name"][distinct["name"].duplicated()]
    if shared_names.empty:
        return stimuli
    if not may_rename:
        raise InputError(
            f"{table.source} show different stimuli under the name {shared_names.iloc[0]!r}; "
            "leave out --stimuli, or give the files of one experiment."
        )
    is_shared = trials["name"].isin(shared_names)
    names = trials["name"].mask(is_shared, trials["name"] + "-" + trials["appearance"]).to_numpy()
    rows.table = table.assign(stimulus=names)
    rows.notes.append(
        "These sittings are of several studies, which gave the same names to different stimuli: "
        f"{listed(shared_names)}. Each of those stimuli has a code after its name."
    )
    return stimuli.assign(stimulus=names[distinct.index])
