"""Stimulus files: one row a stimulus, with the columns of a `TrialSet`."""

import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import pandas as pd

from ballgym.data.tables.reading import TableSource, read_table
from ballgym.data.tables.table import Table
from ballgym.data.tables.writing import write_csv
from ballgym.errors import InputError
from ballgym.tasks.box.checks import MAX_BOX_PX, MAX_SPEED, check_trials
from ballgym.tasks.box.near_headers import resembles
from ballgym.tasks.box.trial_set import HOLE_COLUMNS, NUMBER_COLUMNS, REQUIRED_COLUMNS, TrialSet

STIMULUS_COLUMNS = ("stimulus", *NUMBER_COLUMNS)

_PLAUSIBLE = {
    "heading_deg": (-720, 720),
    "visible_s": (0, 10),
    "speed": (20, MAX_SPEED),
    "width": (50, MAX_BOX_PX),
    "height": (50, MAX_BOX_PX),
}


def read_stimuli(source: TableSource, columns: Mapping[str, str] | None = None) -> TrialSet:
    """Read and check a stimulus file or DataFrame. `columns` maps our names to its headers."""
    table = read_table(source, STIMULUS_COLUMNS, columns)
    table.require(["stimulus", *REQUIRED_COLUMNS])
    if any(column in table for column in HOLE_COLUMNS):
        table.require(HOLE_COLUMNS, "a hole needs both hole_y and hole_size")
    _refuse_near_headers(table)
    names = table.labels("stimulus")
    table.refuse(names == "", "stimulus", "is no name; name every stimulus")
    numbers = {
        column: table.complete_numbers(column, _PLAUSIBLE.get(column, (0, MAX_BOX_PX)))
        for column in NUMBER_COLUMNS
        if column in table
    }
    try:
        return check_trials(TrialSet.from_columns(names, **numbers))
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def _refuse_near_headers(table: Table) -> None:
    """Refuse numbers under other words for a column that the file lacks."""
    absent = [column for column in NUMBER_COLUMNS if column not in table]
    for header, column in product(table.unread_headers, absent):
        if resembles(header, column) and any(
            re.match(r"\W*\d", cell) for cell in table.only(header).labels(header)
        ):
            raise InputError(
                f"{table.source}: column {header!r} looks like {column}, which would otherwise "
                f"take its default. If it is, in px and seconds, rename it or pass --column "
                f'"{column}={header}"; if not, add a column {column}.'
            )


def write_stimuli(trials: TrialSet, path: str | Path) -> None:
    write_csv(pd.DataFrame(trials.columns()), Path(path))
