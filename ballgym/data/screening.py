"""The record of which rows of a response file are kept, and of why the others are not."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.data.left_out import TIME_OUT, describe_left_out
from ballgym.errors import InputError
from ballgym.tables.cells import folded
from ballgym.tables.numbers import readings
from ballgym.tables.table import Table

BLANKS = {
    *("", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "undefined"),
    *("-", "\N{EN DASH}", "\N{EM DASH}"),
}
TIME_OUTS = {
    words.replace(" ", separator)
    for words in ("time out", "timed out", "no response", "too slow")
    for separator in (" ", "", "-", "_")
}
CHOOSE_ROWS = "choose the rows that are trials with --where COLUMN=VALUE"


class Absences(NamedTuple):
    """The rows that have no value in one column, by what the cell holds in its place."""

    time_out: Bools
    declared_missing: Bools
    blank: Bools

    @property
    def for_any_reason(self) -> Bools:
        return self.time_out | self.declared_missing | self.blank


class Screening:
    """A table whose rows are being checked.

    Attributes:
        missing_codes: The user's codes for a missing value, folded.
        kept: Whether each row has passed every check so far.
        left_out: How many rows have failed, by the first reason that was found.
        notes: Sentences about what the user should know.
        chosen_by: The headers of the columns by which the user has chosen rows.
    """

    def __init__(self, table: Table, missing: Collection[object] = ()) -> None:
        self.table = table
        self.missing_codes = {folded(code) for code in missing}
        self.kept = np.ones(len(table), bool)
        self.left_out: Counter[str] = Counter()
        self.notes = list(table.notes)
        self.chosen_by: set[str] = set()

    def leave_out(self, reason: str, rows: Bools) -> None:
        """Leave out some rows, and raise an error if no row is left."""
        count = int((rows & self.kept).sum())
        if count:
            self.left_out[reason] += count
        self.kept &= ~rows
        if not self.kept.any():
            counts = describe_left_out(self.left_out)
            message = f"{self.table.source} has no trial to score. Left out: {counts}."
            raise InputError(" ".join([message, *self.notes]))

    def leave_out_absent(self, absences: Absences) -> None:
        """Leave out the rows that have no value, each for its own reason."""
        self.leave_out(TIME_OUT, absences.time_out)
        self.leave_out("declared missing", absences.declared_missing)
        self.leave_out("blank", absences.blank)

    def drop_left_out(self) -> None:
        """Remove the rows that are left out from the table, so that no later check sees them."""
        self.table = self.table.take(self.kept)
        self.kept = np.ones(len(self.table), bool)

    def absences(
        self, column: str, numbers: Floats | None = None, answers: Collection[str] = ()
    ) -> Absences:
        """Return the rows that have no value in a column.

        Args:
            numbers: The column as numbers. With them, a missing code is found however the cell
                spells it.
            answers: Labels that are answers, and so are never taken for a blank or a code.
        """
        time_out = self.table.is_among(column, TIME_OUTS.difference(answers))
        declared = self.table.is_among(column, self.missing_codes.difference(answers))
        blank = self.table.is_among(column, BLANKS.difference(answers))
        if numbers is not None:
            declared |= np.isin(numbers, [_as_number(code) for code in self.missing_codes])
        return Absences(time_out, declared, blank)

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """Raise an error about the first of the `bad` rows that is still kept, if there is one."""
        self.table.refuse(bad & self.kept, column, fault)


def _as_number(code: str) -> float:
    with_point, with_comma = readings(code)
    return with_comma if math.isnan(with_point) else with_point
