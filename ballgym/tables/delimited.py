"""Reading CSV, and other text whose cells are separated by one character."""

import csv
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import TextIO

import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.columns import LIKELY_HEADER, KnownColumns
from ballgym.tables.limits import MAX_BYTES
from ballgym.tables.parts import (
    ROWS_SAMPLED,
    HeaderRow,
    Row,
    TablePart,
    find_header,
    part_of_frame,
    split_at_headers,
)

_DELIMITERS = ",;\t|"


def read_delimited(text: TextIO, source: str, columns: KnownColumns) -> list[TablePart]:
    """Return the parts of a text file."""
    csv.field_size_limit(MAX_BYTES)  # A cell with a mouse track can be very long.
    delimiter, header = _find_delimiter(text, source, columns)
    rows = _rows(text, delimiter, source)
    first_rows = list(islice(rows, header.place, header.place + ROWS_SAMPLED))
    if first_rows and not header.known_cells:
        # This is prose or another kind of table, so its shape is no fault. A stub stands for it.
        stub = pd.DataFrame(first_rows[:1], columns=list(first_rows[0]))
        return [part_of_frame(stub, source)]

    # An unquoted decimal comma also makes one cell too many, but R quotes its headers.
    text.seek(0)
    may_be_from_r = delimiter != "," or text.read(1) == '"'
    has_row_names = may_be_from_r and _has_row_names(first_rows, columns)
    rows = _rows(text, delimiter, source, strict=True)
    return split_at_headers(rows, header.place, columns, source, delimiter, has_row_names)


def _rows(text: TextIO, delimiter: str, source: str, strict: bool = False) -> Iterator[Row]:
    """Yield the rows from the start of the text."""
    text.seek(0)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f"{source}, line {reader.line_num}: {error}; look for a stray quotation mark, or "
            "for files that were joined with no newline between them."
        ) from None


def _find_delimiter(text: TextIO, source: str, columns: KnownColumns) -> tuple[str, HeaderRow]:
    """Return the delimiter under which a row names the most known columns, and that row."""
    headers = {
        delimiter: find_header(_rows(text, delimiter, source), columns) for delimiter in _DELIMITERS
    }
    best = max(headers, key=lambda delimiter: headers[delimiter].merit)
    # Spaces are the last resort, since titles and headers are full of them.
    if headers[best].known_cells < LIKELY_HEADER:
        between_spaces = find_header(_rows(text, " ", source), columns)
        if between_spaces.known_cells >= LIKELY_HEADER:
            return " ", between_spaces
    return best, headers[best]


def _has_row_names(first_rows: list[Row], columns: KnownColumns) -> bool:
    """Return whether each row starts with a number that has no header, as R writes them."""
    filled_rows = (row for row in first_rows[1:] if row)
    body = list(takewhile(lambda row: columns.count(row) < LIKELY_HEADER, filled_rows))
    # A delimiter at the end of every row also makes one cell too many.
    if not any(row[-1] for row in body):
        return False
    names = [row[0] for row in body]
    return (
        all(len(row) == len(first_rows[0]) + 1 for row in body)
        and all(name[:1].isdigit() for name in names)
        and len(set(names)) == len(names)
    )
