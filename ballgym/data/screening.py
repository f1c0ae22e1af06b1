"""Which rows of a response file are kept, and why the others are not."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.errors import InputError
from ballgym.tables.cells import find_column, folded, listed, readings
from ballgym.tables.table import Table

BLANKS = {
    *("", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "undefined"),
    *("-", "\N{EN DASH}", "\N{EM DASH}"),
}
TIME_OUTS = {
    words.replace(" ", between)
    for words in ("time out", "timed out", "no response", "too slow")
    for between in (" ", "", "-", "_")
}
CHOOSE_ROWS = "choose the rows that are trials with --where COLUMN=VALUE"

_LIKE_PRACTICE = r"(?<![a-z])(?:prac|train|warm.?up|demo(?![a-z])|tutorial|familiari|example|übung)"
_LIKE_A_PHASE = (
    r"(^|_)(phase|block|procedure|running|stage|part|display|task|sender|trial_?type|practice"
    r"|json_list)(_|$)"
)

Absences = dict[str, Bools]


class Screening:
    """A table, the rows still `kept`, and the count of the others by the first reason found."""

    def __init__(self, table: Table, missing: Collection[object] = ()) -> None:
        self.table = table
        self.codes = {folded(code) for code in missing}
        self.kept = np.ones(len(table), bool)
        self.left_out: Counter[str] = Counter()
        self.notes = list(table.notes)
        self.chosen_by: set[str] = set()

    def leave_out(self, reason: str, rows: Bools) -> None:
        self.left_out += Counter({reason: int((rows & self.kept).sum())})
        self.kept &= ~rows
        if not self.kept.any():
            counts = ", ".join(f"{count:,} {why}" for why, count in self.left_out.items())
            message = f"{self.table.source} has no trial to score. Left out: {counts}."
            raise InputError(" ".join([message, *self.notes]))

    def absent(
        self, column: str, numbers: Floats | None = None, spared: Collection[str] = ()
    ) -> Absences:
        """A column's time-outs, codes and blanks, unless they are `spared` as an answer."""
        words = {"time-out": TIME_OUTS, "declared missing": self.codes, "blank": BLANKS}
        absent = {why: self.table.is_among(column, words[why] - {*spared}) for why in words}
        if numbers is not None:  # However the cell spells the number.
            values = [comma if np.isnan(x) else x for x, comma in map(readings, self.codes)]
            absent["declared missing"] |= np.isin(numbers, values)
        return absent

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """As `Table.refuse`, for the rows that are still kept."""
        self.table.refuse(bad & self.kept, column, fault)


def choose_rows(rows: Screening, where: Mapping[str, object]) -> None:
    """Keep the rows that have one of the values in each column, or none if its name ends in !=."""
    table = rows.table
    # The participants are as ballgym names them, which may be after their files.
    columns = {table.headers.get(name, name): name for name in map(str, table.cells)}
    for key, wanted in where.items():
        name, negated = str(key).removesuffix("!="), str(key).endswith("!=")
        found = [[*columns][place] for place in find_column([*columns], name)]
        if not found and name in table:
            found = [table.headers[name]]
        if len(found) != 1:
            raise InputError(
                f"{table.source} has no column {name!r} for --where; name one of "
                f"{', '.join(columns)}."
            )
        rows.leave_out("not chosen by --where", ~_meets(rows, columns[found[0]], wanted, negated))
        rows.chosen_by.add(found[0])


def _meets(rows: Screening, column: str, wanted: object, negated: bool) -> Bools:
    table, header = rows.table, rows.table.headers.get(column, column)
    values = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    codes: list[str] = []
    for code in (folded("" if value is None else value) for value in values):
        codes += [code] if table.is_among(column, [code]).any() else map(folded, code.split(","))
    chosen = table.is_among(column, codes) ^ negated
    for code in [code for code in codes if not table.is_among(column, [code]).any()]:
        # A count or a flag may just not have come up, but a word is likely misspelt.
        if not (chosen.any() and (code.isdigit() or code in ("true", "false"))):
            raise InputError(
                f"{table.source}: no row has {code!r} in column {header!r}; give --where some "
                f"of {listed(table.labels(column))}."
            )
        rows.notes.append(f"--where lists {code} for the column {header!r}, and no row has it.")
    return chosen


def check_phases(rows: Screening) -> None:
    """Refuse trials of several phases, unless it is plain that none of them is practice."""
    table = rows.table
    for column in ["phase"] * ("phase" in table) + table.unread(_LIKE_A_PHASE):
        if (header := table.headers[column]) in rows.chosen_by:
            continue
        labels = pd.Series(pd.unique(table.labels(column)[rows.kept]))
        codes = labels.map(folded).drop_duplicates()
        practice = codes.str.contains(_LIKE_PRACTICE)
        if column == "phase":
            marked = table.is_among("phase", ["practice"]).any()
            doubtful = practice.any() or ((~codes.isin(BLANKS)).sum() > 1 and not marked)
        else:
            is_flag = folded(header).endswith("practice") and len(codes) == 2
            doubtful = is_flag or (practice.any() and not practice.all())
        if doubtful:
            example = ",".join(labels[codes.index[~practice]][-1:]) or "VALUE"
            raise InputError(
                f"{table.source}: column {header!r} has the labels {listed(labels)}, and some may "
                f'be practice; name those to score, as in --where "{header}={example}", with '
                "commas between several."
            )
