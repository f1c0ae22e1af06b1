"""The columns of a response file that ballgym keeps for the user, and does not score."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Floats
from ballgym.data.screening import BLANKS
from ballgym.data.tables.columns import find_column
from ballgym.data.tables.table import Table

_OURS = {"participant", "stimulus", "stimulus_index", "response", "rt_ms", "trial"}
_NO_NUMBER = ["", "NA", "None", "null"]
_EXACT_IN_A_FLOAT = 2**53


def trial_numbers(table: Table) -> tuple[str, Floats] | None:
    """The header and the numbers of the column `trial`, if there is one that holds numbers."""
    mapped, unread = "trial" in table, table.unread_headers
    found = (
        [table.headers["trial"]] if mapped else [unread[p] for p in find_column(unread, "trial")]
    )
    if not found:
        return None
    header, column = found[0], table.only(found[0])
    numbers = column.numbers(header, (1000, np.inf))
    text = np.isnan(numbers) & ~column.is_among(header, BLANKS)
    column.refuse(text & mapped, header, "is not a trial's number; map another column to trial")
    return None if text.any() else (header, numbers)


def other_columns(table: Table, used: Collection[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each column under its own header, with "file_" before one that a column of ours has."""
    headers = table.all_headers
    for header in headers:
        if header not in used:
            name = header
            while name in _OURS or (name != header and name in headers):
                name = f"file_{name}"
            yield name, _typed(table.under(header))


def _typed(cells: NDArray[Any]) -> NDArray[Any]:
    """Numbers if every cell is one or is empty, and otherwise the cells as they are."""
    if cells.dtype != object:
        return cells
    if (numbers := _numbers(cells)) is not None:  # The usual case, and the quickest.
        return numbers
    codes, distinct = pd.factorize(cells)
    distinct = np.append(distinct, "")  # A NaN's code is -1.
    values = _numbers(np.where(pd.Index(distinct).isin(_NO_NUMBER), np.nan, distinct))
    if values is None:
        values = np.where(distinct == "", np.nan, distinct)
    return values[codes]


def _numbers(cells: NDArray[Any]) -> NDArray[Any] | None:
    # Python reads 1_2 as twelve and True as one, and a long ID would lose its last digits.
    if any(isinstance(cell, bool) or "_" in str(cell) for cell in cells[:: len(cells) // 500 + 1]):
        return None
    try:
        numbers = cells.astype(float)
    except (ValueError, TypeError, OverflowError):
        return None
    if (np.abs(numbers) > _EXACT_IN_A_FLOAT).any():
        return None
    return numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers
