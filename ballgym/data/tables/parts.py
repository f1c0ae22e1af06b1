"""Our columns among a user's headers, and the runs of rows under each header of a file."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.data.tables.cells import header_key, label
from ballgym.errors import InputError, check_choice

Row = Sequence[Any]

LIKELY_HEADER, SURE_HEADER = 2, 3
"""How many of our columns' names make a row a header."""
_HEADER_WITHIN_ROWS = 50
# Two files have this column, and a user's own header for it may stand in just one of them.
_SHARED_COLUMN = "stimulus"
_CELLS_IN_A_PART = 20_000
_SEPARATOR = "\0"


def _key(cell: object) -> str:
    return header_key(cell).replace("_", "")


def find_column(headers: Sequence[str], wanted: str) -> list[int]:
    """The places of the headers that are spelt as `wanted`, or else of those spelt alike."""
    exact = [place for place, header in enumerate(headers) if header == label(wanted)]
    key = _key(wanted)
    return exact or [place for place, header in enumerate(headers) if key and _key(header) == key]


class Columns:
    """The columns that we know, of which `theirs` maps some to the user's own headers."""

    def __init__(self, known: Collection[str], theirs: Mapping[str, str]) -> None:
        for name in theirs:
            check_choice("a mapped column's name", name, known)
        self.known, self.theirs = known, theirs
        self._keys = {_key(header) for header in [*known, *theirs.values()]} - {""}

    def count(self, row: Iterable[Any]) -> int:
        texts = (str(cell)[:200] for cell in row)  # A piece of JSON, with its ":, is no header.
        return len(self._keys.intersection(_key(text) for text in texts if '":' not in text))

    def find_header(self, rows: Iterable[Row]) -> tuple[tuple[int, int], int]:
        """The merit and the place of the first sure header, or else of the row most like one."""
        merits = []
        for row in islice(rows, _HEADER_WITHIN_ROWS):
            merits.append((self.count(row), sum(cell != "" for cell in row)))
            if merits[-1][0] >= SURE_HEADER:
                break
        best = max(merits, default=(0, 0))
        return best, merits.index(best) if merits else 0

    def positions(self, headers: Sequence[str], source: str) -> dict[str, int]:
        found = {name: find_column(headers, header) for name, header in self.theirs.items()}
        taken = {place for places in found.values() for place in places}
        free = ["" if place in taken else _key(header) for place, header in enumerate(headers)]
        for name in self.known:
            if name not in found or (name == _SHARED_COLUMN and not found[name]):
                found[name] = [place for place, key in enumerate(free) if key == _key(name)]
        for name, places in found.items():
            if len(places) > 1:
                raise InputError(
                    f"{source} has {len(places)} columns for {name} "
                    f"({', '.join(headers[place] for place in places)}); keep one, or name it "
                    f"with --column {name}=THEIRS."
                )
        return {name: places[0] for name, places in found.items() if places}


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
    row_names: bool = False,
) -> Iterator[Part]:
    """Split rows at each header, as files joined end to end have several."""
    unnamed = [""] * row_names
    header = [*unnamed, *next(islice(rows, header_at, None), [])]
    if delimiter == " " and header[:1] in (["#"], ["%"]):  # NumPy and MATLAB comment a header out.
        del header[0]
    ours = {cell for cell in header if columns.count([cell])}
    sure, joined = max(LIKELY_HEADER, min(SURE_HEADER, len(ours))), False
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
        if not (row and str(row[0]).strip()) and _is_blank(row):  # The first cell mostly tells.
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
    return not any(str(cell).strip() for cell in row)


def _packed(column: Row) -> str | NDArray[Any]:
    try:
        text = _SEPARATOR.join(column)
    except TypeError:  # A workbook's cells have types.
        return np.array(column, object)
    return text if text.count(_SEPARATOR) < len(column) else np.array(column, object)
