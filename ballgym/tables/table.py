"""A user's table in memory, with errors that name the row and the column of a bad cell."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError
from ballgym.tables.cells import folded, header_key, label
from ballgym.tables.numbers import COMMA, POINT, evident_marks, readings

Objects = NDArray[Any]
"""An array of Python objects, such as strings."""

_EMPTY_CELLS = ["", "NA", "NaN", "nan", "None", "null"]
_LARGEST_EXACT_FLOAT = 2**53
_LONGEST_CELL_SHOWN = 60


class Distinct(NamedTuple):
    """A column without its repeats, so that `cells[codes]` is the column again."""

    codes: Ints
    cells: Objects


@dataclass(frozen=True)
class Table:
    """The raw cells of some files.

    Attributes:
        source: What messages call the files.
        cells: Indexed by file and row number. A column goes by our name for it, if it is among
            the `known` ones, and otherwise by its header.
        headers: The user's header for each column.
        known: The names of the columns that this kind of file may have.
        joined: The files that are several files joined end to end.
        delimiters: What stands between the cells of the files that are text.
        notes: Sentences about what the reader passed over.
    """

    source: str
    cells: pd.DataFrame
    headers: dict[str, str]
    known: Collection[str]
    joined: Sequence[str]
    delimiters: set[str]
    notes: tuple[str, ...]
    # The checks of a response file look at each column many times. Keeping each of these two saves
    # a fifth or more of the time to load a long file.
    _distinct: dict[str, Distinct] = field(default_factory=dict, init=False)
    _folded: dict[str, "pd.Index[Any]"] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def files(self) -> "pd.Categorical[str]":
        """The file of each row."""
        index: Any = self.cells.index
        return pd.Categorical.from_codes(index.codes[0], index.levels[0])

    def take(self, chosen: Bools) -> "Table":
        """Return the table with only the chosen rows."""
        return self if chosen.all() else replace(self, cells=self.cells[chosen])

    def assign(self, **columns: Objects) -> "Table":
        """Return the table with some columns replaced or added."""
        index = self.cells.index
        series = {name: pd.Series(cells, index, object) for name, cells in columns.items()}
        return replace(self, cells=self.cells.assign(**series))

    def header_of(self, column: str) -> str:
        """Return the user's header for a column, or our name if their file lacks the column."""
        return self.headers.get(column, column)

    def unread(self, pattern: str = "") -> list[str]:
        """Return the columns that we do not know, if `pattern` is found in their `header_key`."""
        others = (column for column in self.headers if column not in self.known)
        return [column for column in others if re.search(pattern, header_key(column))]

    # Errors

    def require(self, columns: Collection[str], fix: str = "add it") -> None:
        """Raise an error if the table lacks any of these columns."""
        missing = [column for column in columns if column not in self]
        if missing:
            found = ", ".join(self.headers.values())
            raise InputError(
                f"{self.source} has no column {' or '.join(missing)} (it has {found}); {fix}."
            )

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """Raise an error about the first of the `bad` rows, if there is one."""
        if not bad.any():
            return
        row = int(bad.argmax())
        file, number = self.cells.index[row]
        cell = self.labels(column)[row]
        shown = repr(cell[:_LONGEST_CELL_SHOWN]) if cell else "a blank or NaN"
        message = f"{file}, row {number}, column {self.header_of(column)!r}: {shown} {fault}."
        others = int(bad.sum()) - 1
        if others:
            message += f" {others:,} more {'row is' if others == 1 else 'rows are'} like it."
        raise InputError(message)

    # Columns as text

    def distinct(self, column: str) -> Distinct:
        """Return a column's distinct cells. A column that the table lacks is all blank."""
        if column not in self._distinct:
            cells = self.cells[column].to_numpy() if column in self else np.full(len(self), "")
            codes, values = pd.factorize(cells)
            # A NaN has the code -1, which picks the blank at the end.
            self._distinct[column] = Distinct(codes, np.array([*values.tolist(), ""], object))
        return self._distinct[column]

    def convert(self, column: str, function: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
        """Return `function` of each cell in a column. It is called once for each distinct cell."""
        codes, cells = self.distinct(column)
        return np.array([function(cell) for cell in cells], dtype).take(codes, axis=0)

    def labels(self, column: str) -> Objects:
        """Return a column as tidy text."""
        return self.convert(column, label, object)

    def is_among(self, column: str, values: Collection[str]) -> Bools:
        """Return which of a column's cells, once they are folded, are among `values`."""
        codes, cells = self.distinct(column)
        if column not in self._folded:
            self._folded[column] = pd.Index([folded(cell) for cell in cells], dtype=object)
        return self._folded[column].isin(values)[codes]

    # Columns as numbers

    def numbers(self, column: str, plausible: tuple[float, float] = (0, math.inf)) -> Floats:
        """Return a column as floats, with NaN for each cell that is no number.

        Args:
            plausible: The lowest and the highest likely size. They settle whether 1,234 is about
                one or about a thousand, if no other cell of the column does.
        """
        both_readings = self.convert(column, readings, float)
        mark = self._decimal_mark(column, both_readings, plausible)
        return both_readings[:, mark].copy()

    def complete_numbers(self, column: str, plausible: tuple[float, float]) -> Floats:
        """Return a column as floats, and refuse any cell that is no number."""
        numbers = self.numbers(column, plausible)
        self.refuse(np.isnan(numbers), column, "is not a number; give a plain number")
        return numbers

    def _decimal_mark(
        self, column: str, both_readings: Floats, plausible: tuple[float, float]
    ) -> int:
        """Return `POINT` or `COMMA`: by the column's cells, their sizes, or the other columns."""
        marks = evident_marks(both_readings)
        if marks.all():
            has_comma = self.convert(column, lambda cell: "," in str(cell), bool)
            self.refuse(has_comma, column, "has a decimal comma, and others a point; use one")
        with_point, with_comma = both_readings.T
        is_ambiguous = (with_point < with_comma) | (with_point > with_comma)
        if marks.any() or not is_ambiguous.any():
            return int(marks.argmax())

        low, high = plausible
        sizes = np.abs(both_readings[is_ambiguous])
        marks = ((low <= sizes) & (sizes <= high)).all(axis=0)
        if marks.sum() != 1:
            marks = self._marks_of_known_columns
        if marks.sum() == 1:
            return int(marks.argmax())

        # Semicolons go with decimal commas. In other files, 1.234 has a decimal point.
        has_commas = (sizes[:, COMMA] < sizes[:, POINT]).any()
        if has_commas or ";" in self.delimiters:
            self.refuse(
                is_ambiguous,
                column,
                "could have a decimal mark or a thousands mark; save the file with decimal "
                "points, no thousands marks, and commas between the columns",
            )
        return POINT

    @cached_property
    def _marks_of_known_columns(self) -> Bools:
        columns = [column for column in self.known if column in self]
        cells = [cell for column in columns for cell in self.distinct(column).cells]
        return evident_marks(np.array([readings(cell) for cell in cells]))

    def typed(self, column: str) -> NDArray[Any]:
        """Return a column as numbers if every cell is one or is empty, and otherwise as it is."""
        raw = self.cells[column].to_numpy()
        if raw.dtype != object:
            return raw
        numbers = _plain_numbers(raw)
        if numbers is None:
            numbers = self._numbers_with_gaps(column)
        # As a float, a long ID would lose its last digits.
        if numbers is None or (np.abs(numbers) > _LARGEST_EXACT_FLOAT).any():
            codes, cells = self.distinct(column)
            return np.where(cells == "", np.nan, cells).take(codes)
        is_whole = (numbers == numbers.round()).all()
        return numbers.astype(np.int64) if is_whole else numbers

    def _numbers_with_gaps(self, column: str) -> Floats | None:
        """Return a column as floats, with NaN for an empty cell, or None if it holds text."""
        codes, cells = self.distinct(column)
        all_text = "".join(map(str, cells))
        # Python would read 1_2 as twelve, and True as one.
        if "_" in all_text or "True" in all_text or "False" in all_text:
            return None

        is_empty = pd.Series(cells).isin(_EMPTY_CELLS).to_numpy()
        try:
            if "," in all_text and self._has_decimal_commas():
                numbers = self.numbers(column)
            else:
                numbers = np.where(is_empty, np.nan, cells).astype(float)[codes]
        except (ValueError, TypeError, OverflowError):
            return None
        return numbers if np.array_equal(np.isnan(numbers), is_empty[codes]) else None

    def _has_decimal_commas(self) -> bool:
        """Return whether 1,2 is a number, as it is in a file with no other use for commas."""
        return bool(self.delimiters & {";", "\t"} or self._marks_of_known_columns[COMMA])


def _plain_numbers(cells: Objects) -> Floats | None:
    """Return the cells as floats, if all of them are text that plainly spells a number.

    This is the usual case. It needs no search for the distinct cells, which would add a quarter to
    the time that a wide file takes to load.
    """
    try:
        numbers = cells.astype(float)
        return None if "_" in "".join(cells) else numbers
    except (ValueError, TypeError, OverflowError):
        return None
