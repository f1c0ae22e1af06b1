"""Our columns among a user's headers, and their cells, with errors that name a row and a column."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError, check_choice
from ballgym.tables.cells import find_column, folded, header_key, label, letters_of, readings

Objects = NDArray[Any]
LIKELY_HEADER, SURE_HEADER = 2, 3
"""How many of our columns' names make a row a header."""
# Two files have this column, and a user's own header for it may stand in just one of them.
_SHARED_COLUMN = "stimulus"
_NO_NUMBER = ["", "NA", "NaN", "nan", "None", "null"]
_NOT_NUMBERS, _EXACT_IN_A_FLOAT = (ValueError, TypeError, OverflowError), 2**53


class Columns:
    """The columns that we know, of which `theirs` maps some to the user's own headers."""

    def __init__(self, known: Collection[str], theirs: Mapping[str, str]) -> None:
        self.known = known
        self.theirs = {check_choice("a mapped column's name", n, known): theirs[n] for n in theirs}
        self._spellings = {letters_of(header) for header in [*known, *theirs.values()]} - {""}

    def count(self, row: Iterable[Any]) -> int:
        """How many of them a row names."""
        texts = (str(cell)[:200] for cell in row)  # A piece of JSON, with its ":, is no header.
        return len(self._spellings & {letters_of(text) for text in texts if '":' not in text})

    def places(self, headers: Sequence[str], source: str) -> dict[str, int]:
        """Each column's place, in order, under our name for it or else under its own header."""
        found = {name: find_column(headers, header) for name, header in self.theirs.items()}
        taken = {place for places in found.values() for place in places}
        free = ["" if place in taken else letters_of(x) for place, x in enumerate(headers)]
        for name in self.known:
            if name not in found or (name == _SHARED_COLUMN and not found[name]):
                found[name] = [place for place, each in enumerate(free) if each == letters_of(name)]
            if len(found[name]) > 1:
                raise InputError(
                    f"{source} has {len(found[name])} columns for {name} "
                    f"({', '.join(headers[place] for place in found[name])}); keep one, or name it "
                    f"with --column {name}=THEIRS."
                )
        ours = {name: places[0] for name, places in found.items() if places}
        others = {
            f"{header} (unread)" if header in self.known else header: headers.index(header)
            for place, header in enumerate(headers)
            if header and place not in ours.values()
        }
        return dict(sorted((ours | others).items(), key=lambda column: column[1]))


@dataclass(frozen=True)
class Table:
    """The raw cells of some files.

    Attributes:
        cells: Indexed by file and row number. A column goes by our name for it, if it is among
            the `known` ones, and otherwise by its header.
        headers: The user's header for each column.
        joined: The files that are several files joined end to end.
        delimiters: What stands between the cells of the files that are text.
    """

    source: str
    cells: pd.DataFrame
    headers: dict[str, str]
    known: Collection[str]
    joined: Sequence[str]
    delimiters: set[str]
    notes: tuple[str, ...]
    _distinct: dict[str, tuple[Ints, NDArray[Any]]] = field(default_factory=dict, init=False)
    _folded: dict[str, "pd.Index[Any]"] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def files(self) -> "pd.Categorical[str]":
        """Each row's file."""
        index: Any = self.cells.index
        return pd.Categorical.from_codes(index.codes[0], index.levels[0])

    def take(self, chosen: Bools) -> "Table":
        return self if chosen.all() else replace(self, cells=self.cells[chosen])

    def assign(self, **columns: NDArray[Any]) -> "Table":
        raw = {name: pd.Series(x, self.cells.index, object) for name, x in columns.items()}
        return replace(self, cells=self.cells.assign(**raw))

    def header_of(self, column: str) -> str:
        return self.headers.get(column, column)

    def unread(self, pattern: str = "") -> list[str]:
        """The columns that we do not know, if their headers' keys match `pattern`."""
        others = (column for column in self.headers if column not in self.known)
        return [column for column in others if re.search(pattern, header_key(column))]

    def require(self, columns: Collection[str], fix: str = "add it") -> None:
        if missing := [column for column in columns if column not in self]:
            found = ", ".join(self.headers.values())
            raise InputError(
                f"{self.source} has no column {' or '.join(missing)} (it has {found}); {fix}."
            )

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """Raise an error about the first of the `bad` rows, if there is one."""
        if bad.any():
            row, others = int(bad.argmax()), int(bad.sum()) - 1
            (file, number), cell = self.cells.index[row], self.labels(column)[row]
            shown = repr(cell[:60]) if cell else "a blank or NaN"
            more = f" {others:,} more {'row is' if others == 1 else 'rows are'} like it."
            raise InputError(
                f"{file}, row {number}, column {self.headers.get(column, column)!r}: {shown} "
                f"{fault}.{more if others else ''}"
            )

    def distinct(self, column: str) -> tuple[Ints, NDArray[Any]]:
        """Each row's place among a column's distinct cells, and those. An absent one is blank."""
        if column not in self._distinct:
            cells = self.cells[column].to_numpy() if column in self else np.full(len(self), "")
            places, distinct = pd.factorize(cells)  # A NaN's place is -1.
            self._distinct[column] = places, np.array([*distinct.tolist(), ""], object)
        return self._distinct[column]

    def convert(self, column: str, function: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
        """Apply `function` to a column, once for each distinct cell."""
        places, distinct = self.distinct(column)
        return np.array([function(cell) for cell in distinct], dtype).take(places, axis=0)

    def labels(self, column: str) -> NDArray[Any]:
        return self.convert(column, label, object)

    def is_among(self, column: str, codes: Collection[str]) -> Bools:
        """Which cells, once folded, are among `codes`."""
        places, distinct = self.distinct(column)
        if column not in self._folded:
            self._folded[column] = pd.Index([folded(cell) for cell in distinct], dtype=object)
        return self._folded[column].isin(codes)[places]

    def numbers(self, column: str, plausible: tuple[float, float] = (0, math.inf)) -> Floats:
        """A column as floats, NaN where a cell is no number.

        `plausible` settles whether 1,234 is about one or about a thousand, if nothing else does.
        """
        both = self.convert(column, readings, float)
        marks, doubtful = (
            _evident_marks(both),
            (both[:, 0] < both[:, 1]) | (both[:, 0] > both[:, 1]),
        )
        if marks.all():
            with_comma = self.convert(column, lambda cell: "," in str(cell), bool)
            self.refuse(with_comma, column, "has a decimal comma, and others a point; use one")
        if doubtful.any() and not marks.any():
            sizes = abs(both[doubtful])
            marks = ((plausible[0] <= sizes) & (sizes <= plausible[1])).all(axis=0)
            if marks.sum() != 1:
                marks = self._marks
            if marks.sum() != 1 and (";" in self.delimiters or sizes.argmin(axis=1).any()):
                self.refuse(
                    doubtful,
                    column,
                    "could have a decimal mark or a thousands mark; save the file with decimal "
                    "points, no thousands marks, and commas between the columns",
                )
        return both[:, marks.argmax()].copy()

    def complete_numbers(self, column: str, plausible: tuple[float, float]) -> Floats:
        """As `numbers`, for a column in which every cell must be one."""
        numbers = self.numbers(column, plausible)
        self.refuse(np.isnan(numbers), column, "is not a number; give a plain number")
        return numbers

    def typed(self, column: str) -> NDArray[Any]:
        """Numbers if every cell is one or is empty, and otherwise the cells as they are."""
        if (cells := self.cells[column].to_numpy()).dtype != object:
            return cells
        with suppress(*_NOT_NUMBERS):  # The usual case, and the quickest.
            return _exact(cells.astype(float), cells)
        places, distinct = self.distinct(column)
        empty = pd.Series(distinct).isin(_NO_NUMBER).to_numpy()
        has_commas = any("," in str(cell) for cell in distinct)
        with suppress(*_NOT_NUMBERS):
            # 1,2 is a number only in a file that has no other use for commas.
            if has_commas and (self.delimiters & {";", "\t"} or self._marks[1]):
                numbers = self.numbers(column)
            else:
                numbers = np.where(empty, np.nan, distinct).astype(float)[places]
            if (np.isnan(numbers) == empty[places]).all():
                return _exact(numbers, distinct)
        return np.where(distinct == "", np.nan, distinct).take(places)

    @cached_property
    def _marks(self) -> Any:
        """The decimal marks that our columns evidently have."""
        cells = [cell for n in self.known if n in self for cell in self.distinct(n)[1]]
        return _evident_marks(np.array([readings(cell) for cell in cells]))


def _exact(numbers: Floats, cells: NDArray[Any]) -> NDArray[Any]:
    """Python reads 1_2 as twelve and True as one, and a long ID would lose its last digits."""
    odd = any(isinstance(x, bool) or "_" in str(x) for x in cells[:: len(cells) // 500 + 1])
    if odd or (abs(numbers) > _EXACT_IN_A_FLOAT).any():
        raise ValueError
    return numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers


def _evident_marks(both: Floats) -> Any:
    """From `readings`: whether some cell is a number only with a point, and only with a comma."""
    fails = np.isnan(both)
    return np.array([(fails[:, 1] > fails[:, 0]).any(), (fails[:, 0] > fails[:, 1]).any()])
