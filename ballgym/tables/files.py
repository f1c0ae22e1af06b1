"""Which files hold tables, and their bytes, also from inside zip archives."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ballgym.errors import InputError
from ballgym.tables.limits import MAX_BYTES, check_size

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
ARCHIVE_SUFFIXES = (".zip", ".jrzip")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *ARCHIVE_SUFFIXES)

# How the names of hidden files, of Excel's lock files and of a study's other files start.
_NOT_TRIALS = re.compile(r"\.|~\$|__MACOSX|readme|stimuli\.|metadata\.json", re.IGNORECASE)


def tables_among(files: Iterable[Path]) -> list[Path]:
    """Return those files of a folder or an archive that may hold trials, with 2 before 10."""
    tables = [
        file
        for file in files
        if file.suffix.lower() in _TABLE_SUFFIXES
        and not any(_NOT_TRIALS.match(name) for name in file.parts)
    ]
    return sorted(tables, key=_with_padded_numbers)


def _with_padded_numbers(file: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file))


def file_contents(paths: list[Path], source: str) -> Iterator[tuple[Path, bytes]]:
    """Yield each file's path and bytes. The tables in an archive take the archive's place."""
    total_bytes = 0
    for path in paths:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}; give a CSV, JSON or xlsx file.")
        is_archive = path.suffix.lower() in ARCHIVE_SUFFIXES
        try:
            if is_archive or zipfile.is_zipfile(path):  # An xlsx workbook is a zip file too.
                total_bytes += _unpacked_size(path)
                check_size(total_bytes, MAX_BYTES, "bytes unpacked", source)
            else:
                total_bytes += path.stat().st_size
                check_size(total_bytes, MAX_BYTES, "bytes", source)
            if is_archive:
                yield from _tables_in_archive(path)
            else:
                yield path, path.read_bytes()
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"{path} cannot be unpacked ({error}); save it again.") from None


def _unpacked_size(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _tables_in_archive(path: Path) -> Iterator[tuple[Path, bytes]]:
    with zipfile.ZipFile(path) as archive:
        members = {Path(member.filename): member for member in archive.infolist()}
        for name in tables_among(members):
            yield path / name, archive.read(members[name])
