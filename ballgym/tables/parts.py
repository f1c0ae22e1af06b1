"""Parts of a file: the runs of rows that stand under one header.

Most files are one part. Files that were joined end to end are several.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.cells import label
from ballgym.tables.columns import LIKELY_HEADER, SURE_HEADER, KnownColumns
from ballgym.tables.limits import MAX_ROWS, check_size

Row = Sequence[Any]

ROWS_SAMPLED = 50
_ROWS_IN_A_BATCH = 512


class TablePart(NamedTuple):
    """The cells under one header, indexed by row number, and the text that separated them."""

    cells: pd.DataFrame
    delimiter: str = ""

    @property
    def headers(self) -> list[str]:
        return list(self.cells.columns)


class HeaderRow(NamedTuple):
    """A row that may be the header: its place, and its counts of known and of filled cells."""

    place: int = 0
    known_cells: int = 0
    filled_cells: int = 0

    @property
    def merit(self) -> tuple[int, int]:
        return self.known_cells, self.filled_cells


def part_of_frame(frame: pd.DataFrame, source: str) -> TablePart:
    """Return a DataFrame as a part. A named index counts as a column."""
    check_size(len(frame), MAX_ROWS, "rows", source)
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    frame = frame.dropna(how="all")
    frame = frame.set_axis([label(name) for name in frame.columns], axis="columns")
    for place, dtype in enumerate(frame.dtypes):
        if dtype == "object":
            # A list, such as PsychoPy's keys, cannot be hashed, and is read as its text is.
            cells = [cell if cell.__hash__ else str(cell) for cell in frame.iloc[:, place]]
            frame.isetitem(place, pd.Series(cells, frame.index, object))  # type: ignore[arg-type]
    return TablePart(frame.set_axis(frame.index.to_flat_index()))


def find_header(rows: Iterable[Row], columns: KnownColumns) -> HeaderRow:
    """Return the first row that surely is the header, or else the row that is most like one."""
    candidates = []
    for place, row in enumerate(islice(rows, ROWS_SAMPLED)):
        candidate = HeaderRow(place, columns.count(row), sum(cell != "" for cell in row))
        if candidate.known_cells >= SURE_HEADER:
            return candidate
        candidates.append(candidate)
    return max(candidates, key=lambda candidate: candidate.merit, default=HeaderRow())


def split_at_headers(
    rows: Iterator[Row],
    header_place: int,
    columns: KnownColumns,
    source: str,
    delimiter: str = "",
    has_row_names: bool = False,
) -> list[TablePart]:
    """Return the parts of a file, which begin at `header_place` and at each later header.

    Args:
        delimiter: What separated the cells, if the file is text.
        has_row_names: Whether the first column has no cell in the header, as R writes it.
    """
    padding = [""] if has_row_names else []
    header = [*padding, *next(islice(rows, header_place, None), [])]
    if delimiter == " " and header[:1] in (["#"], ["%"]):
        del header[0]  # NumPy and MATLAB write the header as a comment.
    known_headers = {cell for cell in header if columns.count([cell])}
    needed_for_a_header = max(LIKELY_HEADER, min(SURE_HEADER, len(known_headers)))

    part = _PartBuilder(header, delimiter)
    builders = [part]
    width = len(header)
    for number, row in enumerate(rows, start=header_place + 2):
        first_is_filled = row and str(row[0]).strip()
        if not first_is_filled and _is_blank(row):
            continue
        if not known_headers.isdisjoint(row):
            if len(row) > width and not columns.count(row[: width - 1]):
                raise InputError(
                    f"{source}, row {number} runs on into a header, as when files are joined and "
                    "one has no final newline; break the line there, or give the files themselves."
                )
            if columns.count(row) >= needed_for_a_header:
                part = _PartBuilder([*padding, *row], delimiter)
                builders.append(part)
                width = len(part.header)
                continue
        if len(row) != width:
            row = _fitted(row, width, delimiter, f"{source}, row {number}")
        part.cells += row
        part.numbers.append(number)
        if delimiter and number % _ROWS_IN_A_BATCH == 0:
            part.share_equal_cells()
    return [builder.finish() for builder in builders if builder.numbers]


@dataclass
class _PartBuilder:
    """A part that is being read. `cells` holds its rows end to end, and `numbers` counts them."""

    header: Row
    delimiter: str
    cells: list[Any] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)

    def share_equal_cells(self) -> None:
        """Make equal texts in the latest rows one object (string interning).

        Most columns have few distinct cells, so a large file then needs far less memory.
        """
        latest = np.fromiter(self.cells[-_ROWS_IN_A_BATCH * len(self.header) :], object)
        codes, distinct = pd.factorize(latest)
        self.cells[-len(latest) :] = distinct[codes].tolist()

    def finish(self) -> TablePart:
        grid = np.fromiter(self.cells, object, len(self.cells)).reshape(len(self.numbers), -1)
        headers = [label(cell) for cell in self.header]
        frame = pd.DataFrame(grid, np.array(self.numbers), headers, dtype=object, copy=False)
        return TablePart(frame, self.delimiter)


def _fitted(row: Row, width: int, delimiter: str, place: str) -> Row:
    """Return a row with blanks added or removed at its end, so that it has `width` cells."""
    has_too_many = not _is_blank(row[width:])
    # Between spaces an empty cell leaves no trace, so the later cells would shift.
    has_too_few = delimiter == " " and len(row) < width
    if has_too_many or has_too_few:
        raise InputError(
            f"{place} has {len(row)} cells under {width} headers; give each header a cell, and "
            f"quotation marks to any that holds a {delimiter!r}."
        )
    blanks = [""] * (width - len(row))
    return [*row[:width], *blanks]


def _is_blank(row: Row) -> bool:
    return not any(str(cell).strip() for cell in row)
