"""Runs of rows under one header, which every kind of file is read into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.data.tables.cells import label
from ballgym.data.tables.columns import SURE_HEADER, Columns, Row
from ballgym.errors import InputError

_CELLS_IN_A_PART = 20_000
_SEPARATOR = "\0"


@dataclass(frozen=True)
class Part:
    """Some rows of one file. A column of text is kept as one string, in a tenth of the memory."""

    source: str
    headers: Sequence[str]
    row_numbers: NDArray[Any]
    columns: Sequence[str | NDArray[Any]]
    delimiter: str = ""
    follows_a_second_header: bool = False

    def __len__(self) -> int:
        return len(self.row_numbers)

    def cells(self, place: int | None) -> NDArray[Any]:
        """A column, or blanks for one that these rows lack."""
        column = np.full(len(self), "", object) if place is None else self.columns[place]
        return np.array(column.split(_SEPARATOR), object) if isinstance(column, str) else column


def parts_of_rows(
    source: str,
    rows: Iterator[Row],
    header_at: int,
    columns: Columns,
    delimiter: str = "",
    *,
    row_names: bool = False,
) -> Iterator[Part]:
    """Split rows at each header, as files joined end to end have several."""
    unnamed = [""] * row_names
    header = [*unnamed, *next(islice(rows, header_at, None), [])]
    if delimiter == " " and header[:1] in (["#"], ["%"]):  # NumPy and MATLAB comment a header out.
        del header[0]
    ours = {cell for cell in header if columns.count([cell])}
    sure, joined = max(2, min(SURE_HEADER, len(ours))), False
    body: list[Row] = []
    numbers: list[int] = []

    def part() -> Part:
        cells = [_packed(column) for column in zip(*body, strict=True)] or [""] * len(header)
        headers = [label(cell) for cell in header]
        made = Part(source, headers, np.array(numbers, int), cells, delimiter, joined)
        body.clear()
        numbers.clear()
        return made

    for number, row in enumerate(rows, start=header_at + 2):
        if _is_blank(row):
            continue
        width = len(header)
        if not ours.isdisjoint(row):
            if len(row) > width and not columns.count(row[: width - 1]):
                raise InputError(
                    f"{source}, row {number} runs on into a header, as when files are joined and "
                    "one has no final newline; break the line there, or give the files themselves."
                )
            if columns.count(row) >= sure:
                yield part()
                header, joined = [*unnamed, *row], True
                continue
        if len(row) != width:
            # Between spaces an empty cell leaves no trace, so the later ones would shift.
            if not _is_blank(row[width:]) or (delimiter == " " and len(row) < width):
                raise InputError(
                    f"{source}, row {number} has {len(row)} cells under {width} headers; give "
                    f"each header a cell, and quotation marks to any that holds a {delimiter!r}."
                )
            row = [*row[:width], *[""] * (width - len(row))]
        body.append(row)
        numbers.append(number)
        if len(body) * width >= _CELLS_IN_A_PART:
            yield part()
    yield part()


def _is_blank(row: Row) -> bool:
    return not (row and str(row[0]).strip()) and not any(str(cell).strip() for cell in row)


def _packed(column: Row) -> str | NDArray[Any]:
    try:
        text = _SEPARATOR.join(column)
    except TypeError:  # A workbook's cells have types.
        return np.array(column, object)
    return text if text.count(_SEPARATOR) < len(column) else np.array(column, object)
