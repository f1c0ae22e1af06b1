"""Which rows of a response file are kept, and why the others are not."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.data.tables.cells import evident_marks, folded, to_number
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

_DASHES = {"-", "\N{EN DASH}", "\N{EM DASH}"}
BLANKS = {
    "",
    ".",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "missing",
    "undefined",
    *_DASHES,
}
TIME_OUTS = {"timeout", "time out", "time-out", "time_out", "timed out", "no response", "too slow"}
TIME_OUTS |= {"timedout", "timed_out", "noresponse", "no_response", "too_slow"}

CHOOSE_ROWS = "choose the rows that are trials with --where COLUMN=VALUE"

Absences = dict[str, Bools]


class Screening:
    """A table, the rows still `kept`, and the count of the others by the first reason found."""

    def __init__(self, table: Table, missing: Collection[object]) -> None:
        self.table = table
        self.codes = {folded(code) for code in missing}
        self.kept = np.ones(len(table), bool)
        self.left_out: Counter[str] = Counter()

    def leave_out(self, reason: str, rows: Bools) -> None:
        self.left_out += Counter({reason: int((rows & self.kept).sum())})
        self.kept &= ~rows
        if not self.kept.any():
            counts = ", ".join(f"{count:,} {why}" for why, count in self.left_out.items())
            raise InputError(f"{self.table.source} has no trial to score. Left out: {counts}.")

    def declared(
        self, column: str, numbers: Floats | None = None, spared: Collection[str] = ()
    ) -> Bools:
        """Which cells hold one of the user's codes, unless it is `spared` as an answer."""
        declared = self.table.is_among(column, self.codes.difference(spared))
        if numbers is not None:  # However the cell spells the number.
            values = [to_number(c, mark) for c in self.codes for mark in evident_marks([c]) or "."]
            declared |= np.isin(numbers, values)
        return declared

    def absent(
        self, column: str, numbers: Floats | None = None, spared: Collection[str] = ()
    ) -> Absences:
        """A column's time-outs, codes and blanks, under the reason to leave each out."""
        return {
            "time-out": self.table.is_among(column, TIME_OUTS.difference(spared)),
            "declared missing": self.declared(column, numbers, spared),
            "blank": self.table.is_among(column, BLANKS.difference(spared)),
        }

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """As `Table.refuse`, for the rows that are still kept."""
        self.table.refuse(bad & self.kept, column, fault)
