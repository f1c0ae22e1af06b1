"""Finding the table in a CSV, TSV or xlsx file, or in a DataFrame."""

import csv
import io
import zipfile
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ballgym.data.tables.cells import header_key, label
from ballgym.data.tables.table import Table
from ballgym.errors import InputError, check_choice

TableSource = str | PathLike[str] | pd.DataFrame

MAX_ROWS = 2_000_000
MAX_BYTES = 300_000_000
_HEADER_WITHIN_ROWS = 50
_SURE_HEADER = 3
"""A row with so many of our columns' names is a header."""
# Excel's encodings that can be told apart. Offered every code page, the guess garbles names.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_DELIMITERS = ",;\t|"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Two files have this column, and a user's own header for it may stand in just one of them.
_SHARED_COLUMN = "stimulus"

Row = Sequence[Any]


class _Columns:
    """Recognises our columns among a user's headers."""

    def __init__(self, known: Collection[str], theirs: Mapping[str, str]) -> None:
        for name in theirs:
            check_choice("a mapped column's name", name, known)
        self.theirs = theirs
        self._ours = {self._key(name): name for name in known}
        self._mapped = {self._key(header): name for name, header in theirs.items()}

    @staticmethod
    def _key(cell: object) -> str:
        return header_key(cell).replace("_", "")

    def names(self, row: Row) -> list[str | None]:
        keys = [self._key(cell) for cell in row]
        replaced = set(self.theirs)
        if _SHARED_COLUMN not in map(self._mapped.get, keys):
            replaced.discard(_SHARED_COLUMN)
        names = {key: name for key, name in self._ours.items() if name not in replaced}
        return [self._mapped.get(key) or names.get(key) for key in keys]

    def count(self, row: Row) -> int:
        return len(set(self.names(row)) - {None})

    def find_header(self, rows: Iterable[Row]) -> tuple[tuple[int, int], int]:
        """The merit and the place of the first sure header, or else of the row most like one."""
        merits = []
        for row in islice(rows, _HEADER_WITHIN_ROWS):
            merits.append((self.count(row), sum(cell != "" for cell in row)))
            if merits[-1][0] >= _SURE_HEADER:
                break
        best = max(merits, default=(0, 0))
        return best, merits.index(best) if merits else 0

    def positions(self, header: Row, source: str) -> dict[str, int]:
        names = self.names(header)
        for name in names:
            if name and names.count(name) > 1:
                raise InputError(f"{source} has {names.count(name)} columns for {name}; keep one.")
        return {name: position for position, name in enumerate(names) if name}


def read_table(
    source: TableSource, known: Collection[str], theirs: Mapping[str, str] | None = None
) -> Table:
    """Read the `known` columns of a table. `theirs` maps some of them to the user's headers."""
    columns = _Columns(known, theirs or {})
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, columns)
    else:
        path = Path(source)
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}; give a CSV, TSV or xlsx file.")
        _check_size(path.stat().st_size, MAX_BYTES, "bytes", str(path))
        read = _from_workbook if path.suffix.lower() in _WORKBOOKS else _from_text
        table = read(path, columns)
    for name, header in columns.theirs.items():
        table.require([name], f"it is mapped to {header!r}, so check that header")
    if not len(table):
        raise InputError(f"{table.source} has no rows under a header; give a table with both.")
    return table


def _check_size(size: int, limit: int, unit: str, source: str) -> None:
    if size > limit:
        raise InputError(
            f"{source} holds {size:,} {unit}, and the limit is {limit:,}; "
            "split it, or drop what ballgym does not read."
        )


def _from_frame(frame: pd.DataFrame, columns: _Columns) -> Table:
    source = "The DataFrame"
    _check_size(len(frame), MAX_ROWS, "rows", source)
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    frame = frame.dropna(how="all")
    headers = [label(header) for header in frame.columns]
    positions = columns.positions(headers, source)
    cells = {n: frame.iloc[:, p].to_numpy(object, True, "") for n, p in positions.items()}
    for column in cells.values():  # Lists, as PsychoPy logs keys, get the error that text gets.
        lists = np.fromiter((not isinstance(cell, Hashable) for cell in column), bool)
        column[lists] = [str(cell) for cell in column[lists]]
    own_headers = {name: headers[position] for name, position in positions.items()}
    return Table(source, cells, own_headers, frame.index.tolist(), headers)


def _from_workbook(path: Path, columns: _Columns) -> Table:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            _check_size(unpacked, MAX_BYTES, "bytes unpacked", str(path))
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in book.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a workbook ({error}); save it again as xlsx.") from None
    headers = {name: columns.find_header(rows) for name, rows in sheets.items()}
    sure = [name for name, ((known, _), _) in headers.items() if known >= _SURE_HEADER]
    if len(sure) > 1:
        raise InputError(
            f"{path} has such a table on each of the sheets {', '.join(sure)}; "
            "put the rows to read on one sheet, and remove the others."
        )
    best = max(headers, key=lambda name: headers[name][0])
    return _from_rows(str(path), iter(sheets[best]), headers[best][1], columns)


def _from_text(path: Path, columns: _Columns) -> Table:
    data = path.read_bytes()
    _check_size(max(data.count(b"\n"), data.count(b"\r")) - 1, MAX_ROWS, "rows", str(path))
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None:
        raise InputError(f"{path} is not text in an encoding that we know; save it as CSV UTF-8.")
    csv.field_size_limit(MAX_BYTES)  # A column of mouse tracks can be very wide.
    lines = io.StringIO(str(decoded), newline="")

    def rows(delimiter: str, strict: bool = False) -> Iterator[Row]:
        lines.seek(0)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(
                f"{path}, line {reader.line_num}: {error}; look for a stray quotation mark."
            ) from None

    headers = {delimiter: columns.find_header(rows(delimiter)) for delimiter in _DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each][0])
    return _from_rows(str(path), rows(delimiter, True), headers[delimiter][1], columns, delimiter)


def _from_rows(
    source: str, rows: Iterator[Row], header_at: int, columns: _Columns, delimiter: str = ""
) -> Table:
    header = next(islice(rows, header_at, None), [])
    positions = columns.positions(header, source)
    cells: dict[str, list[Any]] = {name: [] for name in positions}
    row_numbers, header_cells = [], {header[position] for position in positions.values()}
    for number, row in enumerate(rows, start=header_at + 2):
        if not any(str(cell).strip() for cell in row):
            continue
        if not header_cells.isdisjoint(row) and columns.count(row) >= _SURE_HEADER:
            header, positions = row, columns.positions(row, source)  # Files joined end to end.
            if positions.keys() != cells.keys():
                raise InputError(
                    f"{source}, row {number} is a second header with other columns; "
                    "give every part the same ones."
                )
            continue
        if any(str(cell).strip() for cell in row[len(header) :]):
            raise InputError(
                f"{source}, row {number} has {len(row)} cells under {len(header)} headers; "
                f"put quotation marks around any cell that holds a {delimiter!r}."
            )
        row_numbers.append(number)
        for name, position in positions.items():
            cells[name].append(row[position] if position < len(row) else "")
    headers = [label(cell) for cell in header]
    return Table(
        source,
        {name: np.array(column, dtype=object) for name, column in cells.items()},
        {name: headers[position] for name, position in positions.items()},
        row_numbers,
        headers,
        delimiter,
    )
