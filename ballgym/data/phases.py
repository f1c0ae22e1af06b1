"""Keeping practice trials out of the data."""

import re

import pandas as pd

from ballgym.data.screening import BLANKS, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import folded, listed

UNSCORED_PHASES = ("practice", "control")

_LIKE_PRACTICE = re.compile(
    r"(?<![a-z])(?:prac|train|warm.?up|demo(?![a-z])|tutorial|familiari|example|übung)"
)
_LIKE_A_PHASE_HEADER = (
    r"(^|_)(phase|block|procedure|running|stage|part|display|task|sender|trial_?type|practice"
    r"|json_list)(_|$)"
)


def leave_out_practice(rows: Screening) -> None:
    """Leave out the rows that `phase` marks as unscored, unless the user has chosen phases."""
    table = rows.table
    if "phase" in table and table.header_of("phase") not in rows.chosen_by:
        rows.leave_out("practice or control", table.is_among("phase", UNSCORED_PHASES))


def check_phases(rows: Screening) -> None:
    """Refuse trials of several phases, unless it is plain that none of them is practice."""
    table = rows.table
    columns = table.unread(_LIKE_A_PHASE_HEADER)
    if "phase" in table:
        columns.insert(0, "phase")

    for column in columns:
        header = table.header_of(column)
        if header in rows.chosen_by:
            continue
        labels = pd.unique(table.labels(column)[rows.kept]).tolist()
        if _may_hold_practice(rows, column, {folded(label) for label in labels}):
            others = [label for label in labels if not _LIKE_PRACTICE.search(folded(label))]
            example = others[-1] if others else ""
            raise InputError(
                f"{table.source}: column {header!r} has the labels {listed(labels)}, and some may "
                f'be practice; name those to score, as in --where "{header}={example or "VALUE"}", '
                "with commas between several."
            )


def _may_hold_practice(rows: Screening, column: str, phases: set[str]) -> bool:
    """Return whether the folded labels of the kept rows suggest that some of them are practice."""
    like_practice = {phase for phase in phases if _LIKE_PRACTICE.search(phase)}
    if column == "phase":
        has_several = len(phases - BLANKS) > 1
        practice_is_marked = rows.table.is_among("phase", ["practice"]).any()
        return bool(like_practice) or (has_several and not practice_is_marked)
    is_a_flag = folded(rows.table.header_of(column)).endswith("practice") and len(phases) == 2
    return is_a_flag or 0 < len(like_practice) < len(phases)
