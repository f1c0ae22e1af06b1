"""The files that a web experiment saves. A sitting is one run through it, by one person."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.screening import Screening
from ballgym.data.tables.cells import listed
from ballgym.data.tables.table import Table
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.registry import get_task

SITTING_VERSION = 2
STIMULUS_COLUMNS = "stimulus_columns"
"""Holds a row of the stimulus file, as JSON."""
_FIELDS = ("sitting", "trial", "study", "prolific_study", "started_at", "finished")
_TRUE, _FALSE = ("true", "1"), ("false", "0")
# A second look, or a paddle left where it began, is not the judgement that the task asks for.
_SPOILT = {
    "shown_again": (_TRUE, "shown again after a reload"),
    "mouse_moved": (_FALSE, "mouse never moved"),
}


def holds_sittings(table: Table) -> bool:
    headers = table.all_headers
    return STIMULUS_COLUMNS in headers or {"sitting", "prolific_study"} <= {*headers}


def carried_stimuli(
    table: Table, task: Task[Any] | None, needed: bool
) -> tuple[list[pd.DataFrame], Task[Any] | None]:
    """The stimuli that the rows say were shown, if any do, and their task."""
    if STIMULUS_COLUMNS not in table.all_headers:
        return [], task
    table = table.only("task", STIMULUS_COLUMNS)
    rows, tasks = table.convert(STIMULUS_COLUMNS, _parsed, object), table.labels("task")
    shown = pd.notna(rows)
    damaged = needed & ~shown & (table.labels(STIMULUS_COLUMNS) != "")
    table.refuse(damaged, STIMULUS_COLUMNS, "is damaged; pass the stimulus file as --stimuli")
    if not shown.any():
        if needed:
            raise InputError(f"{table.source} has only practice; give scored trials too.")
        return [], task
    if needed:
        task = task or get_task(tasks[shown][0])
        other = shown & (tasks != task.name)
        table.refuse(other, "task", f"is not the {task} task; give one task's files")
    stimuli = pd.DataFrame(rows[shown].tolist())
    stimuli = stimuli[~stimuli.astype(str).duplicated()]
    if (twice := stimuli["stimulus"].duplicated()).any():
        raise InputError(
            f"{table.source} show different stimuli under the name "
            f"{stimuli['stimulus'][twice].iloc[0]!r}; give the files of one experiment."
        )
    return [stimuli], task


def _parsed(cell: Any) -> dict[str, Any] | None:
    try:
        row = json.loads(cell)
    except (ValueError, TypeError, RecursionError):
        return None
    return row if isinstance(row, dict) and "stimulus" in row else None


def screen_sittings(rows: Screening, keep_unfinished: bool) -> None:
    """Keep each person's first finished sitting of each study, and each of its trials once."""
    table = rows.table.only(*_FIELDS)
    trials = pd.DataFrame({name: table.labels(name) for name in _FIELDS}).assign(
        person=rows.table.cells["participant"],
        marked=table.is_among("finished", _TRUE + _FALSE),
        finished=table.is_among("finished", _TRUE),
        kept=rows.kept,
    )
    own, file = table.labels("sitting") != "", table.files.codes
    rows.leave_out("not from the experiment", ~own & np.isin(file, file[own]))
    rows.leave_out("saved twice", own & trials.duplicated(["sitting", "trial"]).to_numpy())

    trials["study"] = trials["study"].where(trials["study"] != "", trials["prolific_study"])
    by_sitting = trials[own].groupby("sitting", sort=False)
    sittings = by_sitting[["person", "study", "started_at"]].first()
    sittings = sittings.join(by_sitting[["marked", "finished", "kept"]].any())
    # Version 1 has no mark, so a sitting looks finished if it is as long as any.
    length = by_sitting["trial"].nunique()
    short = length < length.groupby(sittings["study"]).transform("max")
    sittings["unfinished"] = ~sittings["finished"] & (sittings["marked"] | short)
    sittings = sittings[sittings["kept"]].sort_values(["unfinished", "started_at"], kind="stable")
    dropped = sittings["unfinished"] & sittings["marked"] & (not keep_unfinished)
    repeated = ~dropped & sittings.assign(out=dropped).duplicated(["person", "study", "out"])
    counted = sittings["unfinished"] & ~dropped & ~repeated

    for which, reason, note in [
        (dropped, "unfinished sitting", "were not finished, and count only with --keep-unfinished"),
        (repeated, "repeated sitting", "are left out, since a person's first finished one counts"),
        (counted, "", "are short, and their trials count all the same"),
    ]:
        if names := [f"{who} ({sitting})" for sitting, who in sittings["person"][which].items()]:
            rows.notes.append(f"These sittings {note}: {listed(names, 80)}.")
        if reason:
            rows.leave_out(reason, trials["sitting"].isin(sittings.index[which]).to_numpy())


def leave_out_spoilt(rows: Screening) -> None:
    for header, (codes, reason) in _SPOILT.items():
        if header in rows.table.all_headers and header not in rows.chosen_by:
            rows.leave_out(reason, rows.table.only(header).is_among(header, codes))
