"""Finding the table in text, JSON or xlsx files, or in a DataFrame."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ballgym.data.tables.cells import label
from ballgym.data.tables.columns import HEADER_WITHIN_ROWS, SURE_HEADER, Columns, Row
from ballgym.data.tables.parts import Part, parts_of_rows
from ballgym.data.tables.records import read_records
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

TableSource = str | PathLike[str] | pd.DataFrame

MAX_ROWS = 2_000_000
MAX_BYTES = 300_000_000
# Excel's encodings that can be told apart. Offered every code page, the guess garbles names.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_DELIMITERS = ",;\t|"
_FEWEST_COLUMNS = 2
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", *_WORKBOOKS)
_JSON_START = re.compile(r'[\s\[]*(\{\s*["}]|\[\s*(\]|null|\[\s*"))')


def read_table(
    source: TableSource | list[Path],
    known: Collection[str],
    theirs: Mapping[str, str] | None = None,
) -> Table:
    """Read a table, or several files as one. `theirs` maps `known` columns to users' headers."""
    columns = Columns(known, theirs or {})
    if isinstance(source, pd.DataFrame):
        name = "The DataFrame"
        parts = [_from_frame(source, name)]
    else:
        paths = source if isinstance(source, list) else [Path(source)]
        name = str(paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
        for path in paths:
            if not path.is_file():
                raise InputError(f"There is no file {str(path)!r}; give a CSV, JSON or xlsx file.")
        _check_size(sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes", name)
        parts = []
        for path in paths:
            read = _from_workbook if path.suffix.lower() in _WORKBOOKS else _from_text
            parts += read(path, columns)
            _check_size(sum(map(len, parts)), MAX_ROWS, "rows", name)
    if not any(parts):
        raise InputError(f"{name} has no rows under a header; give a table with both.")
    table = Table.of(name, [part for part in parts if part], columns)
    for column, header in columns.theirs.items():
        table.require([column], f"it is mapped to {header!r}, so check that header")
    return table


def _check_size(size: int, limit: int, unit: str, source: str) -> None:
    if size > limit:
        raise InputError(
            f"{source} holds {size:,} {unit}, and the limit is {limit:,}; "
            "split it, or drop what ballgym does not read."
        )


def _from_frame(frame: pd.DataFrame, source: str) -> Part:
    _check_size(len(frame), MAX_ROWS, "rows", source)
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    frame = frame.dropna(how="all")
    columns = []
    for _, series in frame.items():
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        cells = series.to_numpy() if plain else series.to_numpy(object, True, "")
        if series.dtype == object:  # A list, as PsychoPy logs keys, is read as its text is.
            lists = np.fromiter((not isinstance(cell, Hashable) for cell in cells), bool)
            cells[lists] = [str(cell) for cell in cells[lists]]
        columns.append(cells)
    return Part(source, [label(name) for name in frame.columns], frame.index.to_numpy(), columns)


def _from_workbook(path: Path, columns: Columns) -> list[Part]:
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
    sure = [name for name, ((known, _), _) in headers.items() if known >= SURE_HEADER]
    if len(sure) > 1:
        raise InputError(
            f"{path} has such a table on each of the sheets {', '.join(sure)}; "
            "put the rows to read on one sheet, and remove the others."
        )
    best = max(headers, key=lambda name: headers[name][0])
    return list(parts_of_rows(str(path), iter(sheets[best]), headers[best][1], columns))


def encoding_of(data: bytes) -> str | None:
    return chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]


def _from_text(path: Path, columns: Columns) -> list[Part]:
    data = path.read_bytes()
    is_json = path.suffix.lower() == ".json"  # Indented, it has many lines to a row.
    if not is_json:
        _check_size(max(data.count(b"\n"), data.count(b"\r")) - 1, MAX_ROWS, "rows", str(path))
    encoding = encoding_of(data)
    unknown = InputError(f"{path} is not text in an encoding that we know; save it as CSV UTF-8.")
    if encoding is None:
        raise unknown
    lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        is_json = is_json or bool(_JSON_START.match(lines.read(1000)))
        lines.seek(0)
        if is_json:
            return [_from_frame(read_records(lines.read(), str(path), columns), str(path))]
        return _from_delimited(lines, str(path), columns)
    except UnicodeError:
        raise unknown from None


def _from_delimited(lines: TextIO, source: str, columns: Columns) -> list[Part]:
    csv.field_size_limit(MAX_BYTES)  # A column of mouse tracks can be very wide.

    def rows(delimiter: str, strict: bool = False) -> Iterator[Row]:
        lines.seek(0)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(
                f"{source}, line {reader.line_num}: {error}; look for a stray quotation mark, or "
                "for files that were joined with no newline between them."
            ) from None

    headers = {delimiter: columns.find_header(rows(delimiter)) for delimiter in _DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each][0])
    (known, _), header_at = headers[delimiter]
    if known < _FEWEST_COLUMNS:  # Spaces come last, as titles and headers are full of them.
        (spaced, _), spaced_at = columns.find_header(rows(" "))
        if spaced >= _FEWEST_COLUMNS:
            delimiter, header_at = " ", spaced_at
    first = list(islice(rows(delimiter), header_at, header_at + HEADER_WITHIN_ROWS))
    lines.seek(0)
    # An unquoted decimal comma also makes one cell too many, but R quotes its row names.
    may_be_named = delimiter != "," or lines.read(1) == '"'
    named = may_be_named and _has_row_names(first, columns)
    body = rows(delimiter, True)
    return list(parts_of_rows(source, body, header_at, columns, delimiter, row_names=named))


def _has_row_names(rows: Sequence[Row], columns: Columns) -> bool:
    """Whether each row starts with a number of its own that has no header, as R writes them."""
    body = list(takewhile(lambda row: columns.count(row) < _FEWEST_COLUMNS, filter(None, rows[1:])))
    return (
        any(row[-1] for row in body)
        and all(len(row) == len(rows[0]) + 1 and row[0][:1].isdigit() for row in body)
        and len({row[0] for row in body}) == len(body)
    )
