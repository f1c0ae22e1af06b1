"""Stimulus files: one row a stimulus, with the columns of a `TrialSet`."""

import re
from itertools import product

from ballgym.data.tables.table import Table
from ballgym.errors import InputError
from ballgym.tasks.box.checks import MAX_SPEED
from ballgym.tasks.box.near_headers import resembles
from ballgym.tasks.box.trial_set import HOLE_COLUMNS, NUMBER_COLUMNS, TrialSet
from ballgym.tasks.stimuli import MAX_BOX_PX

_PLAUSIBLE = {
    "heading_deg": (-720, 720),
    "visible_s": (0, 10),
    "speed": (20, MAX_SPEED),
    "width": (50, MAX_BOX_PX),
    "height": (50, MAX_BOX_PX),
}


def read_trials(table: Table) -> TrialSet:
    if any(column in table for column in HOLE_COLUMNS):
        table.require(HOLE_COLUMNS, "a hole needs both hole_y and hole_size")
    _refuse_near_headers(table)
    numbers = {
        column: table.complete_numbers(column, _PLAUSIBLE.get(column, (0, MAX_BOX_PX)))
        for column in NUMBER_COLUMNS
        if column in table
    }
    groups = table.labels("group") if "group" in table else ""
    return TrialSet.from_columns(table.labels("stimulus"), group=groups, **numbers)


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
