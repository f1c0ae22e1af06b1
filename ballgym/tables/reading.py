"""Finding the table in text, JSON, xlsx or zip files, or in a DataFrame."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import chardet
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ballgym.errors import InputError
from ballgym.tables.cells import label, listed
from ballgym.tables.records import read_records
from ballgym.tables.table import LIKELY_HEADER, SURE_HEADER, Columns, Table

TableSource = str | PathLike[str] | pd.DataFrame
Row = Sequence[Any]
Part = pd.DataFrame
"""The rows under one header, by their numbers. Files that are joined end to end have several."""

MAX_ROWS = 2_000_000
MAX_BYTES = 300_000_000
# Excel's encodings that can be told apart. Offered every code page, the guess garbles names.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_DELIMITERS, _ROWS_SAMPLED, _ROWS_AT_ONCE = ",;\t|", 50, 512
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
            files[str(file)] = read(data, file, columns)
            _check_size(rows := rows + sum(map(len, files[str(file)])), MAX_ROWS, "rows", name)
    counts = {file: columns.count(x[0]) for file, x in files.items() if sum(map(len, x))}
    if not counts:
        raise InputError(f"{name} has no rows under a header; give a table with both.")
    if not (most := max(counts.values())):
        raise InputError(
            f"{min(counts)} has no header with a column that ballgym knows: it starts with "
            f"{listed(files[min(counts)][0].columns)}. Add a header row, or name yours with "
            "--column NAME=THEIRS."
        )
    fewest = max(min(most, LIKELY_HEADER), most / 2)
    kept = {file: files[file] for file in counts if counts[file] >= fewest}
    skipped = listed((file for file in files if file not in kept), 200)
    note = f"These files are empty or hold another table, and were skipped: {skipped}."
    table = Table(
        name,
        *_stacked(kept, columns, optional),
        known,
        joined=[file for file, parts in kept.items() if len(parts) > 1],
        delimiters={parts[0].attrs.get("delimiter", "") for parts in kept.values()},
        notes=(note,) if skipped else (),
    )
    for column, header in columns.theirs.items():
        table.require([column], f"it is mapped to {header!r}, so check that header")
    return table


def _stacked(
    files: dict[str, list[Part]], columns: Columns, optional: Collection[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The cells and headers of parts that have the same ones of our columns, but the `optional`."""
    parts = [(file, x, columns.places([*x.columns], file)) for file in files for x in files[file]]
    headers = {name: part.columns[own[name]] for _, part, own in parts for name in own}
    needed = [name for name in headers if name in columns.known and name not in optional]
    for file, _, own in parts:
        if lacking := ", ".join(headers[name] for name in needed if name not in own):
            raise InputError(
                f"{file}, row {files[file][1].index[0] - 1} is a second header, and the parts "
                f"differ in {lacking}; give every part the same columns."
                if len(files[file]) > 1
                else f"{file} lacks the column {lacking}, which other files have; add it, or "
                "name the files to read with a pattern."
            )
    named = [x.iloc[:, list(own.values())].set_axis(list(own), axis=1) for _, x, own in parts]
    return pd.concat(named, keys=[file for file, _, _ in parts]), headers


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
        try:
            if path.suffix.lower() in _ARCHIVES or zipfile.is_zipfile(path):  # So is a workbook.
                with zipfile.ZipFile(path) as archive:
                    members = {Path(each.filename): each for each in archive.infolist()}
                    size += sum(each.file_size for each in members.values())
                    _check_size(size, MAX_BYTES, "bytes unpacked", source)
                    if path.suffix.lower() in _ARCHIVES:
                        tables = tables_among(members)
                        yield from ((path / name, archive.read(members[name])) for name in tables)
                        continue
            _check_size(size := size + path.stat().st_size, MAX_BYTES, "bytes", source)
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
    frame = frame.dropna(how="all").set_axis([label(name) for name in frame.columns], axis=1)
    for place in (n for n, dtype in enumerate(frame.dtypes) if dtype == "object"):
        # A list, as PsychoPy logs keys, is read as its text is.
        cells = [x if x.__hash__ else str(x) for x in frame.iloc[:, place]]
        frame.isetitem(place, pd.Series(cells, frame.index, object))  # type: ignore[arg-type]
    return frame.set_axis(frame.index.to_flat_index())


def _from_workbook(data: bytes, path: Path, columns: Columns) -> list[Part]:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            found = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in found}
    except CalamineError as error:
        raise InputError(f"{path} is not a workbook ({error}); save it again as xlsx.") from None
    headers = {name: _find_header(rows, columns) for name, rows in sheets.items()}
    sure = [name for name, ((known, _), _) in headers.items() if known >= SURE_HEADER]
    if len(sure) > 1:
        raise InputError(
            f"{path} has such a table on each of the sheets {', '.join(sure)}; "
            "put the rows to read on one sheet, and remove the others."
        )
    best = max(headers, key=lambda name: headers[name][0])
    return _parts(str(path), iter(sheets[best]), headers[best][1], columns)


def encoding_of(data: bytes) -> str | None:
    return chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]


def _from_text(data: bytes, path: Path, columns: Columns) -> list[Part]:
    is_json = path.suffix.lower() == ".json"  # Indented, it has many lines to a row.
    if not is_json:
        _check_size(max(data.count(b"\n"), data.count(b"\r")) - 1, MAX_ROWS, "rows", str(path))
    lines = io.TextIOWrapper(io.BytesIO(data), encoding_of(data) or "utf-8", newline="")
    try:
        is_json = is_json or bool(_JSON_START.match(lines.read(1000)))
        lines.seek(0)
        if is_json:
            return [_from_frame(read_records(lines.read(), str(path), columns), str(path))]
        return _from_delimited(lines, str(path), columns)
    except UnicodeError:
        raise InputError(
            f"{path} is not text in an encoding that we know; save it as CSV UTF-8."
        ) from None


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

    found = {delimiter: _find_header(rows(delimiter), columns) for delimiter in _DELIMITERS}
    # Spaces come last, as titles and headers are full of them.
    spaced = _find_header(rows(" "), columns)
    if max(found.values())[0][0] < LIKELY_HEADER <= spaced[0][0]:
        found[" "] = spaced
    delimiter, (_, header_at) = max(found.items(), key=lambda each: each[1][0])
    first = list(islice(rows(delimiter), header_at, header_at + _ROWS_SAMPLED))
    if first and not columns.count(first[0]):  # Prose or another table: its shape is no fault.
        return [_from_frame(pd.DataFrame(first[:1], columns=list(first[0])), source)]
    lines.seek(0)
    # An unquoted decimal comma also makes one cell too many, but R quotes its row names.
    may_be_named = delimiter != "," or lines.read(1) == '"'
    named = may_be_named and _has_row_names(first, columns)
    return _parts(source, rows(delimiter, True), header_at, columns, delimiter, [""] * named)


def _find_header(rows: Iterable[Row], columns: Columns) -> tuple[tuple[int, int], int]:
    """The merit and the place of the first sure header, or else of the row most like one."""
    merits = []
    for row in islice(rows, _ROWS_SAMPLED):
        merits.append((columns.count(row), sum(cell != "" for cell in row)))
        if merits[-1][0] >= SURE_HEADER:
            break
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def _parts(
    source: str,
    rows: Iterator[Row],
    header_at: int,
    columns: Columns,
    delimiter: str = "",
    unnamed: Row = (),
) -> list[Part]:
    """Split the rows at each header. `unnamed` is the header that a column of row names lacks."""
    header = [*unnamed, *next(islice(rows, header_at, None), [])]
    if delimiter == " " and header[:1] in (["#"], ["%"]):  # NumPy and MATLAB comment a header out.
        del header[0]
    ours, width = {cell for cell in header if columns.count([cell])}, len(header)
    cells, numbers = list[Any](), list[int]()
    runs = [(header, cells, numbers)]
    for number, row in enumerate(rows, start=header_at + 2):
        if not (row and str(row[0]).strip()) and _is_blank(row):  # The first cell mostly tells.
            continue
        if not ours.isdisjoint(row):
            if len(row) > width and not columns.count(row[: width - 1]):
                raise InputError(
                    f"{source}, row {number} runs on into a header, as when files are joined and "
                    "one has no final newline; break the line there, or give the files themselves."
                )
            if columns.count(row) >= max(LIKELY_HEADER, min(SURE_HEADER, len(ours))):
                cells, numbers, width = [], [], len(unnamed) + len(row)
                runs.append(([*unnamed, *row], cells, numbers))
                continue
        if len(row) != width:
            # Between spaces an empty cell leaves no trace, so the later ones would shift.
            if not _is_blank(row[width:]) or (delimiter == " " and len(row) < width):
                raise InputError(
                    f"{source}, row {number} has {len(row)} cells under {width} headers; give "
                    f"each header a cell, and quotation marks to any that holds a {delimiter!r}."
                )
            row = (*row[:width], *[""] * (width - len(row)))
        cells += row
        numbers.append(number)
        # Equal texts share their memory, which is quick while they are in the processor's cache.
        if len(numbers) % _ROWS_AT_ONCE == 0 and delimiter:
            places, distinct = pd.factorize(np.fromiter(cells[-_ROWS_AT_ONCE * width :], object))
            cells[-len(places) :] = distinct[places].tolist()
    return [_part(*run, delimiter) for run in runs if run[1]]


def _part(header: Row, cells: list[Any], numbers: list[int], delimiter: str) -> Part:
    grid = np.fromiter(cells, object, len(cells)).reshape(len(numbers), -1)
    part = pd.DataFrame(grid, np.array(numbers), [*map(label, header)], object, copy=False)
    part.attrs["delimiter"] = delimiter
    return part


def _is_blank(row: Row) -> bool:
    return not any(str(cell).strip() for cell in row)


def _has_row_names(rows: Sequence[Row], columns: Columns) -> bool:
    """Whether each row starts with a number of its own that has no header, as R writes them."""
    body = list(takewhile(lambda row: columns.count(row) < LIKELY_HEADER, filter(None, rows[1:])))
    return (
        any(row[-1] for row in body)
        and all(len(row) == len(rows[0]) + 1 and row[0][:1].isdigit() for row in body)
        and len({row[0] for row in body}) == len(body)
    )
