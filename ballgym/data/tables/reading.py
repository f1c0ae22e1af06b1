"""Finding the table in text, JSON, xlsx or zip files, or in a DataFrame."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ballgym.data.tables.cells import label, listed
from ballgym.data.tables.parts import LIKELY_HEADER, SURE_HEADER, Columns, Part, Row, parts_of_rows
from ballgym.data.tables.records import read_records
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

TableSource = str | PathLike[str] | pd.DataFrame

MAX_ROWS = 2_000_000
MAX_BYTES = 300_000_000
# Excel's encodings that can be told apart. Offered every code page, the guess garbles names.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_DELIMITERS, _ROWS_SAMPLED = ",;\t|", 50
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ARCHIVES = (".zip", ".jrzip")
_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", *_WORKBOOKS, *_ARCHIVES)
_NOT_TRIALS = re.compile(r"\.|~\$|__MACOSX|readme|stimuli\.|metadata\.json", re.IGNORECASE)
_JSON_START = re.compile(r'[\s\[]*(\{\s*["}]|\[\s*(\]|null|\[\s*"))')


def read_table(
    source: TableSource | list[Path],
    known: Collection[str],
    theirs: Mapping[str, str] | None = None,
    optional: Collection[str] = (),
) -> Table:
    """Read a table, or several files as one. `theirs` maps `known` columns to users' headers.

    Only some of the files need have the `optional` columns. Those that are empty, or that hold
    some other table, are skipped with a note.
    """
    columns = Columns(known, theirs or {})
    if isinstance(source, pd.DataFrame):
        name = "The DataFrame"
        files = {name: [_from_frame(source, name)]}
    else:
        paths = source if isinstance(source, list) else [Path(source)]
        name = str(paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
        files, rows = {}, 0
        for file, data in _contents(paths, name):
            read = _from_workbook if file.suffix.lower() in _WORKBOOKS else _from_text
            files[str(file)] = [part for part in read(data, file, columns) if part]
            rows += sum(map(len, files[str(file)]))
            _check_size(rows, MAX_ROWS, "rows", name)
    counts = {file: columns.count(parts[0].headers) for file, parts in files.items() if any(parts)}
    if not counts:
        raise InputError(f"{name} has no rows under a header; give a table with both.")
    if not (most := max(counts.values())):
        first = files[next(iter(counts))][0]
        raise InputError(
            f"{first.source} has no header with a column that ballgym knows: it starts with "
            f"{listed(first.headers)}. Add a header row, or name yours with --column NAME=THEIRS."
        )
    fewest = max(min(most, LIKELY_HEADER), most / 2)
    skipped = [file for file in files if counts.get(file, 0) < fewest]
    parts = [part for file in counts if counts[file] >= fewest for part in files[file]]
    table = Table.of(name, parts, columns, optional)
    for column, header in columns.theirs.items():
        table.require([column], f"it is mapped to {header!r}, so check that header")
    note = f"These files are empty or hold another table, and were skipped: {listed(skipped, 200)}."
    return replace(table, notes=(note,)) if skipped else table


def tables_among(files: Iterable[Path]) -> list[Path]:
    """Those files of a folder or an archive that may hold trials, with 2 before 10."""
    shown = (file for file in files if not any(map(_NOT_TRIALS.match, file.parts)))
    tables = (file for file in shown if file.suffix.lower() in _SUFFIXES)
    return sorted(tables, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _contents(paths: list[Path], source: str) -> Iterator[tuple[Path, bytes]]:
    """Each file's bytes, with an archive's files in its place."""
    size = 0
    for path in paths:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}; give a CSV, JSON or xlsx file.")
        is_archive = path.suffix.lower() in _ARCHIVES
        try:
            if not (is_archive or zipfile.is_zipfile(path)):
                _check_size(size := size + path.stat().st_size, MAX_BYTES, "bytes", source)
                yield path, path.read_bytes()
                continue
            with zipfile.ZipFile(path) as archive:
                members = {Path(each.filename): each for each in archive.infolist()}
                size += sum(each.file_size for each in members.values())
                _check_size(size, MAX_BYTES, "bytes unpacked", source)
                if is_archive:
                    yield from ((path / n, archive.read(members[n])) for n in tables_among(members))
                else:
                    yield path, path.read_bytes()
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}); save it again.") from None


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


def _from_workbook(data: bytes, path: Path, columns: Columns) -> list[Part]:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            found = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in found}
    except CalamineError as error:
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


def _from_text(data: bytes, path: Path, columns: Columns) -> list[Part]:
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
    if known < LIKELY_HEADER:  # Spaces come last, as titles and headers are full of them.
        (spaced, _), spaced_at = columns.find_header(rows(" "))
        if spaced >= LIKELY_HEADER:
            delimiter, header_at = " ", spaced_at
    first = list(islice(rows(delimiter), header_at, header_at + _ROWS_SAMPLED))
    if first and not columns.count(first[0]):  # Prose or another table: its shape is no fault.
        return [_from_frame(pd.DataFrame(first[:1], columns=list(first[0])), source)]
    lines.seek(0)
    # An unquoted decimal comma also makes one cell too many, but R quotes its row names.
    may_be_named = delimiter != "," or lines.read(1) == '"'
    named = may_be_named and _has_row_names(first, columns)
    body = rows(delimiter, True)
    return list(parts_of_rows(source, body, header_at, columns, delimiter, row_names=named))


def _has_row_names(rows: Sequence[Row], columns: Columns) -> bool:
    """Whether each row starts with a number of its own that has no header, as R writes them."""
    body = list(takewhile(lambda row: columns.count(row) < LIKELY_HEADER, filter(None, rows[1:])))
    return (
        any(row[-1] for row in body)
        and all(len(row) == len(rows[0]) + 1 and row[0][:1].isdigit() for row in body)
        and len({row[0] for row in body}) == len(body)
    )
