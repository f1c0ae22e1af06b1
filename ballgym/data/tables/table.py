"""The columns that we know in a user's table, with errors that point to a row and a column."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats
from ballgym.data.tables.cells import (
    evident_marks,
    folded,
    has_two_readings,
    header_key,
    label,
    number_text,
    to_number,
)
from ballgym.errors import InputError


@dataclass(frozen=True)
class Table:
    """Raw cells under our column names, with the user's own headers and row numbers."""

    source: str
    cells: dict[str, NDArray[Any]]
    headers: dict[str, str]
    row_numbers: Sequence[Any]
    all_headers: Sequence[str]
    delimiter: str = ""
    _folded: dict[str, "pd.Series[Any]"] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def require(self, columns: Collection[str], fix: str = "add it") -> None:
        if missing := [column for column in columns if column not in self]:
            found = ", ".join(header for header in self.all_headers if header)
            raise InputError(
                f"{self.source} has no column {' or '.join(missing)} (it has {found}); {fix}."
            )

    def unread_header(self, pattern: str) -> str | None:
        """The first header that we do not read, and whose key matches `pattern`."""
        unread = (header for header in self.all_headers if header not in self.headers.values())
        return next((header for header in unread if re.search(pattern, header_key(header))), None)

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """Raise an error about the first of the `bad` rows, if there is one."""
        if bad.any():
            row, others = int(bad.argmax()), int(bad.sum()) - 1
            cell = label(self.cells[column][row])
            raise InputError(
                f"{self.source}, row {self.row_numbers[row]}, column {self.headers[column]!r}: "
                f"{repr(cell[:60]) if cell else 'a blank or NaN'} {fault}."
                + (
                    f" {others:,} more {'row is' if others == 1 else 'rows are'} like it."
                    * (others > 0)
                )
            )

    def convert(self, column: str, function: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
        """Apply `function` to a column, once for each distinct cell."""
        codes, distinct = pd.factorize(self.cells[column], use_na_sentinel=False)
        converted: NDArray[Any] = np.array([function(cell) for cell in distinct], dtype)[codes]
        return converted

    def labels(self, column: str) -> NDArray[Any]:
        return self.convert(column, label, object)

    def numbers(
        self, column: str, plausible: tuple[float, float] = (-math.inf, math.inf)
    ) -> Floats:
        """A column as floats, NaN where a cell is no number.

        `plausible` settles whether 1,234 is about one or about a thousand, if nothing else does.
        """
        mark = self._decimal_mark(column, plausible)

        def read(cell: object) -> float:
            if isinstance(cell, str):
                return to_number(number_text(cell), mark)
            return (
                float(cell) if isinstance(cell, Real) and not isinstance(cell, bool) else math.nan
            )

        return self.convert(column, read, float)

    def complete_numbers(self, column: str, plausible: tuple[float, float]) -> Floats:
        """As `numbers`, for a column in which every cell must be one."""
        numbers = self.numbers(column, plausible)
        self.refuse(np.isnan(numbers), column, "is not a number; give a plain number")
        return numbers

    def is_among(self, column: str, codes: Collection[str]) -> Bools:
        """Which cells, once folded, are among `codes`."""
        if column not in self._folded:
            self._folded[column] = pd.Series(self.convert(column, folded, object), dtype=object)
        return self._folded[column].isin(codes).to_numpy(copy=True)

    def _number_texts(self, column: str) -> list[str]:
        cells = pd.unique(self.cells[column])
        return [number_text(c) for c in cells if isinstance(c, str) and ("." in c or "," in c)]

    def _decimal_mark(self, column: str, plausible: tuple[float, float]) -> str:
        texts = self._number_texts(column)
        marks = evident_marks(texts)
        if len(marks) == 1 or not texts:
            return marks.pop() if marks else "."
        if marks:
            with_comma = self.convert(column, lambda cell: "," in str(cell), bool)
            self.refuse(with_comma, column, "has a decimal comma, and others a point; use one")

        doubtful = [text for text in texts if has_two_readings(text)]
        low, high = plausible
        marks = {m for m in ".," if all(low <= to_number(text, m) <= high for text in doubtful)}
        if len(marks) != 1:
            marks = evident_marks(text for name in self.cells for text in self._number_texts(name))
        if len(marks) == 1:
            return marks.pop()
        if self.delimiter == ";" or any("," in text for text in doubtful):
            self.refuse(
                self.convert(column, lambda cell: has_two_readings(number_text(cell)), bool),
                column,
                "could have a decimal mark or a thousands mark; save the file with decimal "
                "points, no thousands marks, and commas between the columns",
            )
        return "."
