"""The columns that we know in a user's table, with errors that point to a row and a column."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.tables import cells as spelling
from ballgym.data.tables.cells import folded, header_key, label, to_number
from ballgym.data.tables.parts import Columns, Part
from ballgym.errors import InputError


@dataclass(frozen=True)
class Table:
    """The `rows` of some `parts`: raw `cells` under our column names, and the user's `headers`."""

    source: str
    parts: Sequence[Part]
    rows: Ints
    cells: dict[str, NDArray[Any]]
    headers: dict[str, str]
    notes: tuple[str, ...] = ()
    _distinct: dict[str, tuple[Ints, NDArray[Any]]] = field(default_factory=dict, init=False)
    _folded: dict[str, "pd.Index[Any]"] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, source: str, parts: Sequence[Part], columns: Columns, optional: Collection[str]
    ) -> "Table":
        """Every part must have the same ones of our columns, but for the `optional` ones."""
        kinds = {tuple(part.headers): part for part in reversed(parts)}
        found = {key: columns.positions(key, part.source) for key, part in kinds.items()}
        headers = {name: key[place] for key in found for name, place in found[key].items()}
        pieces: dict[str, list[NDArray[Any]]] = {name: [] for name in headers}
        for part in parts:
            own = found[tuple(part.headers)]
            if lacking := [headers[n] for n in headers if n not in own and n not in optional]:
                other = next((each for each in parts if each.follows_a_second_header), None)
                raise InputError(
                    f"{other.source}, row {other.row_numbers[0] - 1} is a second header, and the "
                    f"parts differ in {', '.join(lacking)}; give every part the same columns."
                    if other and other.source == part.source
                    else f"{part.source} lacks the column {', '.join(lacking)}, which other files "
                    "have; add it, or name the files to read with a pattern."
                )
            for name in headers:
                codes, distinct = pd.factorize(part.cells(own.get(name)), use_na_sentinel=False)
                pieces[name].append(distinct.astype(object)[codes])  # Equal cells are stored once.
        cells = {name: np.concatenate(each) for name, each in pieces.items()}
        return cls(source, parts, np.arange(sum(map(len, parts))), cells, headers)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def all_headers(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts for name in part.headers if name))

    @property
    def unread_headers(self) -> list[str]:
        return [header for header in self.all_headers if header not in self.headers.values()]

    @property
    def files(self) -> "pd.Categorical[str]":
        """Each row's file."""
        names = [part.source for part in self.parts]
        sources = pd.Categorical(names, list(dict.fromkeys(names)))
        return sources.repeat([len(part) for part in self.parts])[self.rows]

    def take(self, chosen: Bools) -> "Table":
        if chosen.all():
            return self
        cells = {name: column[chosen] for name, column in self.cells.items()}
        return replace(self, rows=self.rows[chosen], cells=cells)

    def among(self, known: Collection[str]) -> "Table":
        """The table with only these of our columns. The others count as unread."""
        cells = {name: column for name, column in self.cells.items() if name in known}
        return replace(self, cells=cells, headers={name: self.headers[name] for name in cells})

    def under(self, header: str) -> NDArray[Any]:
        """The raw cells under any of the user's headers, and blanks where a file lacks it."""
        columns = [
            part.cells(part.headers.index(header) if header in part.headers else None)
            for part in self.parts
        ]
        return np.concatenate(columns)[self.rows]

    def only(self, *headers: str) -> "Table":
        """A table of some of the user's columns, under their own headers."""
        cells = {header: self.under(header) for header in headers}
        return replace(self, cells=cells, headers={header: header for header in headers})

    def require(self, columns: Collection[str], fix: str = "add it") -> None:
        if missing := [column for column in columns if column not in self]:
            found = ", ".join(self.all_headers)
            raise InputError(
                f"{self.source} has no column {' or '.join(missing)} (it has {found}); {fix}."
            )

    def unread_like(self, pattern: str) -> list[str]:
        """The headers that we do not read, and whose key matches `pattern`."""
        return [header for header in self.unread_headers if re.search(pattern, header_key(header))]

    def refuse(self, bad: Bools, column: str, fault: str) -> None:
        """Raise an error about the first of the `bad` rows, if there is one."""
        if bad.any():
            row, others = int(bad.argmax()), int(bad.sum()) - 1
            cell = label(self.cells[column][row])
            shown = repr(cell[:60]) if cell else "a blank or NaN"
            number = [number for part in self.parts for number in part.row_numbers][self.rows[row]]
            more = f" {others:,} more {'row is' if others == 1 else 'rows are'} like it."
            raise InputError(
                f"{self.files[row]}, row {number}, column {self.headers[column]!r}: {shown} "
                f"{fault}.{more if others else ''}"
            )

    def _factorized(self, column: str) -> tuple[Ints, NDArray[Any]]:
        if column not in self._distinct:
            self._distinct[column] = pd.factorize(self.cells[column], use_na_sentinel=False)
        return self._distinct[column]

    def convert(self, column: str, function: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
        """Apply `function` to a column, once for each distinct cell."""
        codes, distinct = self._factorized(column)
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
        return self.convert(column, lambda cell: to_number(cell, mark), float)

    def complete_numbers(self, column: str, plausible: tuple[float, float]) -> Floats:
        """As `numbers`, for a column in which every cell must be one."""
        numbers = self.numbers(column, plausible)
        self.refuse(np.isnan(numbers), column, "is not a number; give a plain number")
        return numbers

    def is_among(self, column: str, codes: Collection[str]) -> Bools:
        """Which cells, once folded, are among `codes`."""
        places, distinct = self._factorized(column)
        if column not in self._folded:
            self._folded[column] = pd.Index([folded(cell) for cell in distinct], dtype=object)
        return self._folded[column].isin(codes)[places]

    def _decimal_mark(self, column: str, plausible: tuple[float, float]) -> str:
        distinct = self._factorized(column)[1]
        if len(marks := spelling.evident_marks(distinct)) > 1:
            with_comma = self.convert(column, lambda cell: "," in str(cell), bool)
            self.refuse(with_comma, column, "has a decimal comma, and others a point; use one")
        if marks or not (doubtful := [*filter(spelling.has_two_readings, distinct)]):
            return marks.pop() if marks else "."

        low, high = plausible
        marks = {m for m in ".," if all(low <= abs(to_number(c, m)) <= high for c in doubtful)}
        if len(marks) != 1:
            marks = spelling.evident_marks(c for n in self.cells for c in self._factorized(n)[1])
        if len(marks) == 1:
            return marks.pop()
        if any(part.delimiter == ";" for part in self.parts) or "," in "".join(doubtful):
            self.refuse(
                self.convert(column, spelling.has_two_readings, bool),
                column,
                "could have a decimal mark or a thousands mark; save the file with decimal "
                "points, no thousands marks, and commas between the columns",
            )
        return "."
