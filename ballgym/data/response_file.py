"""Response files: one row a trial."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Ints
from ballgym.data.answers import read_choices, read_paddle_places
from ballgym.data.people import People
from ballgym.data.screening import Screening
from ballgym.data.tables.cells import folded
from ballgym.data.tables.reading import TableSource, read_table
from ballgym.data.tables.table import Table
from ballgym.data.times import MS_PER_UNIT, leave_out_far_times, read_times, time_column
from ballgym.tasks.box.trial_set import TrialSet

FORMAT_VERSION = 1
NO_SUCH_STIMULUS = "is not in the stimulus file; add it there"

_ANSWER_COLUMNS = {"hole": "response", "catch": "paddle_y"}
_OPTIONAL_COLUMNS = (*MS_PER_UNIT, "phase", "format_version")
RESPONSE_COLUMNS = ("participant", "stimulus", *_ANSWER_COLUMNS.values(), *_OPTIONAL_COLUMNS)


def read_responses(
    source: TableSource,
    stimuli: TrialSet,
    task: str,
    *,
    columns: Mapping[str, str],
    missing: Collection[object],
    answers: tuple[str, str] | None,
) -> People:
    """Read a response file or DataFrame. `load_people` documents the options."""
    table = read_table(source, RESPONSE_COLUMNS, columns)
    _check_columns(table, task)
    rows, rt_column = Screening(table, missing), time_column(table, columns)
    if "phase" in table:
        rows.leave_out("practice or control", table.is_among("phase", ["practice", "control"]))
    rows.leave_out_time_outs(_ANSWER_COLUMNS[task])  # Before their times count as blank.
    rt_ms = read_times(rows, rt_column) if rt_column else np.full(len(table), np.nan)

    stimulus = match_stimuli(table, "stimulus", stimuli)
    if task == "hole":
        response = read_choices(rows, answers)
    else:
        response = read_paddle_places(rows, stimuli.height[stimulus])
    rows.refuse(stimulus < 0, "stimulus", NO_SUCH_STIMULUS)
    participant = _participants(rows)
    if rt_column:
        leave_out_far_times(rows, rt_column, rt_ms, participant)

    frame = {"participant": participant, "stimulus": stimulus, "response": response, "rt_ms": rt_ms}
    kept = pd.DataFrame(frame)[rows.kept]
    return People.from_responses(table.source, task, stimuli, kept, dict(rows.left_out))


def match_stimuli(table: Table, column: str, stimuli: TrialSet) -> Ints:
    """Each row's position among the stimuli, by its exact name or one spelt alike, or else -1."""
    names = pd.Series([str(name) for name in stimuli.stimulus])
    alike = names.map(folded).drop_duplicates(keep=False)
    exact = pd.Index(names).get_indexer(pd.Index(table.labels(column)))
    nearly = pd.Index(alike).get_indexer(pd.Index(table.convert(column, folded, object)))
    return np.where(exact >= 0, exact, np.append(alike.index, -1)[nearly])


def _check_columns(table: Table, task: str) -> None:
    if "format_version" in table:
        newer = table.numbers("format_version") > FORMAT_VERSION
        table.refuse(newer, "format_version", "is a later format than this; upgrade ballgym")
    fix = "name your own header with --column NAME=THEIRS"
    for other, column in _ANSWER_COLUMNS.items():
        if column in table and _ANSWER_COLUMNS[task] not in table:
            fix += f", or pass --task {other} to read {column}"
    table.require(["participant", "stimulus", _ANSWER_COLUMNS[task]], fix)


def _participants(rows: Screening) -> NDArray[Any]:
    """Names, with those that differ only in letter case under their commonest spelling."""
    names = pd.Series(rows.table.labels("participant"), dtype=object)
    rows.refuse((names == "").to_numpy(), "participant", "names nobody; fill in every row")
    spellings = names.value_counts().sort_index().sort_values(kind="stable").index
    usual = {name.casefold(): name for name in spellings}
    return names.map({name: usual[name.casefold()] for name in spellings}).to_numpy()
