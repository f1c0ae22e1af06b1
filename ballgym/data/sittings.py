"""The files that a web experiment saves. Each row carries its own stimulus."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.screening import Screening
from ballgym.data.tables.reading import read_table
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.registry import get_task

SITTING_VERSION = 2
STIMULUS_COLUMNS = "stimulus_columns"
"""Holds a row of the stimulus file, as JSON."""
_FIRST_ROW_BYTES = 8192


def carries_stimuli(source: pd.DataFrame | list[Path]) -> bool:
    if isinstance(source, pd.DataFrame):
        return STIMULUS_COLUMNS in source
    with source[0].open("rb") as file:
        return STIMULUS_COLUMNS.encode() in file.read(_FIRST_ROW_BYTES)


def carried_stimuli(
    source: pd.DataFrame | list[Path], task: Task[Any] | None
) -> tuple[pd.DataFrame, Task[Any]]:
    """The stimuli that were shown, and their task."""
    table = read_table(source, ["stimulus", "task", STIMULUS_COLUMNS])
    table.require(["task", STIMULUS_COLUMNS], "give the files as the experiment saved them")
    tasks = table.labels("task")
    task = task or get_task(tasks[0])
    table.refuse(tasks != task.name, "task", f"is not the {task} task; give one task's files")
    rows = table.convert(STIMULUS_COLUMNS, _parsed, object)
    damaged = pd.isna(rows) & (table.labels(STIMULUS_COLUMNS) != "")
    table.refuse(damaged, STIMULUS_COLUMNS, "is damaged; pass the stimulus file as --stimuli")
    if pd.isna(rows).all():
        raise InputError(f"{table.source} has only practice; give files with scored trials too.")
    stimuli = pd.DataFrame(rows[pd.notna(rows)].tolist())
    stimuli = stimuli[~stimuli.astype(str).duplicated()]
    if (twice := stimuli["stimulus"].duplicated()).any():
        raise InputError(
            f"{table.source} show different stimuli under the name "
            f"{stimuli['stimulus'][twice].iloc[0]!r}; give the files of one experiment."
        )
    return stimuli, task


def _parsed(cell: Any) -> dict[str, Any] | None:
    try:
        row = json.loads(cell)
    except (ValueError, TypeError, RecursionError):
        return None
    return row if isinstance(row, dict) and "stimulus" in row else None


def leave_out_repeats(rows: Screening) -> None:
    """After a reload or a second download, a sitting's trials are there more than once."""
    table = rows.table
    if {STIMULUS_COLUMNS, "sitting", "trial"} <= set(table.all_headers):
        trials = pd.DataFrame({name: table.under(name) for name in ("sitting", "trial")})
        rows.leave_out("saved twice", trials.astype(str).duplicated().to_numpy())
