"""Each trial's place in its person's whole sequence of trials."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.data.screening import BLANKS
from ballgym.tables.cells import find_column
from ballgym.tables.table import Table

_LIKE_A_TRIAL_NUMBER_HEADER = r"^trial_?(index|idx|number|num|nr|no)$"
# Numbered parts of a study in which the trial numbers may start again, from the largest down.
_LIKE_A_PART_HEADER = [
    rf"^{part}(_?(index|idx|number|num|nr|no|n))?$" for part in ("day", "session", "run", "block")
]
_LIKE_A_CLOCK_HEADER = r"time_?stamp|elapsed|onset|^(date_?|clock_?|start_?)?time$"
# No trial number has decimals, so 1,234 is over a thousand.
_PLAUSIBLE_NUMBERS = (1000, np.inf)


class TrialOrder(NamedTuple):
    """The order of each person's trials.

    Attributes:
        places: A number for each row that rises through its person's whole sequence, or None if
            the order is unknown.
        same_as: The table's column `trial`, if `places` only repeats it.
        note: What the user should know about how the order was found.
    """

    places: Floats | None = None
    same_as: str | None = None
    note: str = ""


def read_trial_order(table: Table, person: Ints) -> TrialOrder:
    """Find the order from the trial numbers, and from the blocks if those numbers start again."""
    trial_column = _trial_column(table)
    candidates = _numbered_columns(table, trial_column)
    if not candidates:
        return TrialOrder()
    for column, numbers in candidates.items():
        if not _numbered_rows(person, numbers).duplicated().any():
            return TrialOrder(numbers, column if column == trial_column else None)

    column, numbers = next(iter(candidates.items()))
    rows = _numbered_rows(person, numbers)
    people_who_repeat = rows["person"][rows.duplicated()]
    rows = rows[rows["person"].isin(people_who_repeat)]
    repeats = f"The numbers in column {table.header_of(column)!r} repeat within a person"

    parts = _numbered_parts(table).iloc[rows.index]
    if not parts.columns.empty:
        rows["block"] = parts.groupby(list(parts), dropna=False).ngroup()
        if not rows.duplicated().any():
            return _order_of_blocks(table, numbers, rows, list(parts.columns), repeats)

    starts_again = rows.groupby("person")["number"].diff() < 0
    rows["block"] = starts_again.groupby(rows["person"]).cumsum()
    if not _look_like_blocks(rows):
        note = (
            f"{repeats}, and the rows are not in order, so the order of the trials is unknown. "
            "To allow for practice, add a column block that numbers each person's blocks."
        )
        return TrialOrder(note=note)
    if not starts_again.any():  # A few trials were repeated at once, as after an error.
        return TrialOrder(numbers, column if column == trial_column else None)
    note = f"{repeats}, so their blocks are taken to have come in the order of the rows."
    return TrialOrder(_counted_on(numbers, rows), note=note)


def _order_of_blocks(
    table: Table, numbers: Floats, rows: pd.DataFrame, part_columns: list[str], repeats: str
) -> TrialOrder:
    """Return the order of trials whose blocks are told apart by the numbers in `part_columns`.

    Those numbers may count the blocks, or may only name blocks that came in a counterbalanced
    order. Timestamps settle that. Without them, the numbers count unless the rows say otherwise.

    Args:
        rows: The `person`, `number` and `block` of each trial, indexed by its row in the table.
        repeats: The words with which the note opens.
    """
    headers = " and ".join(repr(table.header_of(column)) for column in part_columns)
    taken = f"{repeats}, so their blocks are taken to have come in the order of"
    if part_columns == ["started_at"]:  # These are timestamps already.
        return TrialOrder(_counted_on(numbers, rows), note=f"{taken} {headers}.")

    for column in table.unread(_LIKE_A_CLOCK_HEADER):
        starts = _block_starts(rows, _clock_readings(table, column))
        if starts is not None:
            places = _counted_on(numbers, rows.assign(block=starts))
            return TrialOrder(places, note=f"{taken} {table.header_of(column)!r}.")

    if _rows_contradict_blocks(rows.assign(file=table.files.codes[rows.index])):
        note = (
            f"{repeats}, and the rows have some blocks in another order than that of {headers}, so "
            "the order of the trials is unknown. To allow for practice, add a column timestamp, or "
            "number each person's trials through all their blocks."
        )
        return TrialOrder(note=note)
    return TrialOrder(_counted_on(numbers, rows), note=f"{taken} {headers}.")


def _clock_readings(table: Table, column: str) -> Floats:
    """Return a column of numbers or of ISO 8601 times as floats, with NaN for any other cell."""
    values = table.typed(column)
    if values.dtype.kind in "iuf":
        return values.astype(float)
    times = pd.to_datetime(table.labels(column), format="ISO8601", utc=True, errors="coerce")
    return np.asarray((times - times.min()) / pd.Timedelta(seconds=1), float)


def _block_starts(rows: pd.DataFrame, clock: Floats) -> "pd.Series[float] | None":
    """Return when each row's block began, or None unless the clock runs through all the blocks.

    Such a clock rises with the trial numbers, and does not start again in the next block.
    """
    timed = rows.assign(time=clock[rows.index]).sort_values("number", kind="stable")
    times_by_block = timed.groupby(["person", "block"])["time"]
    ticks = times_by_block.diff().dropna()
    if (ticks < 0).any() or not (ticks > 0).any():
        return None
    spans = times_by_block.agg(["min", "max"]).sort_values("min")
    previous_end = spans.groupby("person")["max"].shift()
    if spans["min"].isna().any() or (spans["min"] <= previous_end).any():
        return None
    return times_by_block.transform("min")


def _rows_contradict_blocks(rows: pd.DataFrame) -> bool:
    """Return whether the rows seem to be in the order of time, and yet a block's number falls.

    They seem so if each block's rows stand together, with rising trial numbers. Rows are compared
    only within a file, since the order of files is just that of their names.
    """
    changes = rows.groupby(["file", "person"])[["block", "number"]].diff()
    if not (changes["block"] < 0).any():
        return False
    goes_on = changes["block"] == 0
    blocks_stand_together = not rows[~goes_on].duplicated(["file", "person", "block"]).any()
    return blocks_stand_together and bool((changes["number"][goes_on] > 0).all())


def _trial_column(table: Table) -> str | None:
    columns = list(table.headers)
    places = find_column(columns, "trial")
    return columns[places[0]] if places else None


def _numbered_columns(table: Table, trial_column: str | None) -> dict[str, Floats]:
    """Return the columns that may number the trials, with the likeliest first."""
    is_mapped = trial_column in table.known
    columns = [] if trial_column is None else [trial_column]
    if not is_mapped:
        columns += table.unread(_LIKE_A_TRIAL_NUMBER_HEADER)

    numbered = {}
    for column in columns:
        numbers = table.numbers(column, _PLAUSIBLE_NUMBERS)
        is_text = np.isnan(numbers) & ~table.is_among(column, BLANKS)
        if is_mapped:
            table.refuse(is_text, column, "is not a trial's number; map another column")
        if not is_text.any() and not np.isnan(numbers).all():
            numbered[column] = numbers
    return numbered


def _numbered_rows(person: Ints, numbers: Floats) -> pd.DataFrame:
    return pd.DataFrame({"person": person, "number": numbers}).dropna()


def _numbered_parts(table: Table) -> pd.DataFrame:
    """Return the columns that put a person's sittings, sessions and blocks in order."""
    parts = pd.DataFrame(index=range(len(table)))
    if "sitting" in table and "started_at" in table:
        parts["started_at"] = table.labels("started_at")
        return parts  # Our own trial numbers run through a whole sitting.
    for pattern in _LIKE_A_PART_HEADER:
        for column in table.unread(pattern):
            values = table.typed(column)
            if values.dtype.kind in "iuf":
                parts[column] = values
    return parts


def _look_like_blocks(rows: pd.DataFrame) -> bool:
    """Return whether the runs of rising numbers are blocks, and not the result of a sort.

    In rows that are in the order of the trials, there are about as many runs as there are uses
    of the commonest number, and a number seldom repeats within a run.
    """
    runs = rows.groupby("person")["block"].nunique()
    most_uses = rows.groupby(["person", "number"]).size().groupby("person").max()
    return bool((runs <= 2 * most_uses).all() and rows.duplicated().mean() < 1 / 3)


def _counted_on(numbers: Floats, rows: pd.DataFrame) -> Floats:
    """Return the numbers with each block of `rows` counting on from the end of the one before."""
    blocks = rows.groupby(["person", "block"])["number"].agg(["min", "max"])
    lengths = blocks["max"] - blocks["min"] + 1
    trials_before = lengths.groupby("person").cumsum() - lengths
    shifts = (trials_before + 1 - blocks["min"]).rename("shift")

    places = numbers.copy()
    places[rows.index] += rows.join(shifts, on=["person", "block"])["shift"].to_numpy()
    return places
