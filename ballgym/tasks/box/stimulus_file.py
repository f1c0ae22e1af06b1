"""Stimulus files: one row a stimulus, with the columns of a `TrialSet`."""

from ballgym.data.tables.table import Table
from ballgym.tasks.box.checks import MAX_SPEED
from ballgym.tasks.box.trial_set import HOLE_COLUMNS, NUMBER_COLUMNS, TrialSet
from ballgym.tasks.near_headers import refuse_near_headers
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
    refuse_near_headers(table, NUMBER_COLUMNS)
    numbers = {
        column: table.complete_numbers(column, _PLAUSIBLE.get(column, (0, MAX_BOX_PX)))
        for column in NUMBER_COLUMNS
        if column in table
    }
    groups = table.labels("group") if "group" in table else ""
    return TrialSet.from_columns(table.labels("stimulus"), group=groups, **numbers)
