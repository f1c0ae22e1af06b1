"""Reading files of any format, or a DataFrame, as one `Table`."""

import io
import re
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

import chardet
import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.cells import label, listed
from ballgym.tables.columns import LIKELY_HEADER, KnownColumns
from ballgym.tables.delimited import read_delimited
from ballgym.tables.files import WORKBOOK_SUFFIXES, file_contents
from ballgym.tables.limits import MAX_BYTES, MAX_ROWS, check_size
from ballgym.tables.parts import TablePart, part_of_frame
from ballgym.tables.records import read_records
from ballgym.tables.table import Table
from ballgym.tables.workbooks import read_workbook

TableSource = str | PathLike[str] | pd.DataFrame
PartsByFile = dict[str, list[TablePart]]

# Excel's encodings that can be told apart. Offered every code page, chardet garbles names.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# JSON of trials starts with an object, or with a list that is empty or holds lists of text.
_JSON_START = re.compile(r'[\s\[]*(\{\s*["}]|\[\s*(\]|null|\[\s*"))')
_LONGEST_PATH_SHOWN = 200


def read_table(
    source: TableSource | list[Path],
    known: Collection[str],
    mapped: Mapping[str, str] | None = None,
    optional: Collection[str] = (),
    *,
    keeps_all: bool = False,
) -> Table:
    """Read a table, or several files as one table.

    A file that is empty, or that holds some other kind of table, is skipped with a note.

    Args:
        known: The names of the columns that this kind of table may have.
        mapped: The user's own headers for some of those columns.
        optional: The known columns that some of the files may have while others lack them.
        keeps_all: Whether to keep the columns whose header is blank or repeated, under new names.
    """
    columns = KnownColumns(known, mapped or {})
    if isinstance(source, pd.DataFrame):
        name = "The DataFrame"
        files = {name: [part_of_frame(source, name)]}
    else:
        paths = source if isinstance(source, list) else [Path(source)]
        name = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
        files = _read_files(paths, name, columns)

    kept = _files_of_this_kind(files, name, columns)
    skipped = listed((file for file in files if file not in kept), _LONGEST_PATH_SHOWN)
    note = f"These files are empty or hold another table, and were skipped: {skipped}."
    cells, headers = _stack(kept, columns, optional, keeps_all)
    table = Table(
        source=name,
        cells=cells,
        headers=headers,
        known=known,
        joined=[file for file, parts in kept.items() if len(parts) > 1],
        delimiters={parts[0].delimiter for parts in kept.values()},
        notes=(note,) if skipped else (),
    )
    for column, header in columns.mapped.items():
        table.require([column], f"it is mapped to {header!r}, so check that header")
    return table


def encoding_of(data: bytes) -> str | None:
    """Return the encoding of some text, or None if the bytes are not text."""
    return chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]


def _read_files(paths: list[Path], source: str, columns: KnownColumns) -> PartsByFile:
    files = {}
    total_rows = 0
    for path, data in file_contents(paths, source):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            parts = read_workbook(data, str(path), columns)
        else:
            parts = _read_text(data, path, columns)
        files[str(path)] = parts
        total_rows += _count_rows(parts)
        check_size(total_rows, MAX_ROWS, "rows", source)
    return files


def _count_rows(parts: list[TablePart]) -> int:
    return sum(len(part.cells) for part in parts)


def _read_text(data: bytes, path: Path, columns: KnownColumns) -> list[TablePart]:
    """Return the parts of a file of JSON or of delimited text."""
    source = str(path)
    named_json = path.suffix.lower() == ".json"
    if not named_json:  # Indented JSON has many lines to a row.
        lines = max(data.count(b"\n"), data.count(b"\r"))
        check_size(lines - 1, MAX_ROWS, "rows", source)

    text = io.TextIOWrapper(io.BytesIO(data), encoding_of(data) or "utf-8", newline="")
    try:
        if named_json or _JSON_START.match(text.read(1000)):
            text.seek(0)
            return [part_of_frame(read_records(text.read(), source, columns), source)]
        return read_delimited(text, source, columns)
    except UnicodeError:
        raise InputError(
            f"{path} is not text in an encoding that we know; save it as CSV UTF-8."
        ) from None


def _files_of_this_kind(files: PartsByFile, source: str, columns: KnownColumns) -> PartsByFile:
    """Return the files that have rows, and at least half as many known columns as any other."""
    counts = {
        file: columns.count(parts[0].headers) for file, parts in files.items() if _count_rows(parts)
    }
    if not counts:
        raise InputError(f"{source} has no rows under a header; give a table with both.")
    most = max(counts.values())
    if most == 0:
        file = min(counts)
        raise InputError(
            f"{file} has no header with a column that ballgym knows: it starts with "
            f"{listed(files[file][0].headers)}. Add a header row, or name yours with "
            "--column NAME=THEIRS."
        )
    needed = max(min(most, LIKELY_HEADER), most / 2)
    return {file: files[file] for file in counts if counts[file] >= needed}


def _stack(
    files: PartsByFile, columns: KnownColumns, optional: Collection[str], keeps_all: bool
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return all the parts' cells in one frame, and the user's header for each of its columns."""
    frames = []
    file_of_frame = []
    headers = {}
    for file, parts in files.items():
        for part in parts:
            places = columns.places(part.headers, file)
            headers.update({name: part.cells.columns[place] for name, place in places.items()})
            if keeps_all:
                for name, place in _nameless_columns(part, places).items():
                    places[name] = place
                    headers[name] = name
            frame = part.cells.iloc[:, list(places.values())]
            frames.append(frame.set_axis(list(places), axis="columns"))
            file_of_frame.append(file)

    required = [name for name in headers if name in columns.names and name not in optional]
    for file, frame in zip(file_of_frame, frames, strict=True):
        lacking = ", ".join(headers[name] for name in required if name not in frame)
        if lacking and len(files[file]) > 1:
            second_header = files[file][1].cells.index[0] - 1
            raise InputError(
                f"{file}, row {second_header} is a second header, and the parts differ in "
                f"{lacking}; give every part the same columns."
            )
        if lacking:
            raise InputError(
                f"{file} lacks the column {lacking}, which other files have; add it, or name the "
                "files to read with a pattern."
            )
    return pd.concat(frames, keys=file_of_frame), headers


def _nameless_columns(part: TablePart, named: Mapping[str, int]) -> dict[str, int]:
    """Return the place of each column that is not among the `named`, by pandas' name for it.

    A column with no header and no cells, as trailing commas make, is left out.
    """
    places: dict[str, int] = {}
    for place, header in enumerate(part.headers):
        if place in named.values():
            continue
        if not header and not any(label(cell) for cell in part.cells.iloc[:, place]):
            continue
        stem = header or f"Unnamed: {place}"
        name = stem
        repeats = 0
        while name in part.headers or name in places:
            repeats += 1
            name = f"{stem}.{repeats}"
        places[name] = place
    return places
