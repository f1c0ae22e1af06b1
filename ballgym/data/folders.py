"""Finding the response files and stimulus files of a study."""

from collections.abc import Collection, Iterable
from glob import glob
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ballgym.errors import InputError
from ballgym.tables.files import tables_among

RESPONSES_FILE = "responses.csv"
STIMULI_FILE = "stimuli.csv"


class StudyFiles(NamedTuple):
    """The response files, and the stimulus files that were saved with them."""

    responses: list[Path]
    stimuli: list[Path]


def find_files(data: object, stimuli: object, data_sets: Collection[str]) -> StudyFiles:
    """Return the files that `data` names.

    Args:
        data: A file, a folder or a pattern, or a list of these.
        stimuli: The stimuli that the user gave. If that is a file, it is no response file.
        data_sets: The names that an error offers in place of a file.
    """
    is_list = isinstance(data, Iterable) and not isinstance(data, str)
    entries = list(data) if is_list else [data]  # type: ignore[call-overload]
    named = dict.fromkeys(path for entry in entries for path in _matches(entry, data_sets))

    by_real_path = {file.resolve(): file for path in named for file in _files_in(path)}
    if isinstance(stimuli, str | PathLike) and len(by_real_path) > 1:
        by_real_path.pop(Path(stimuli).resolve(), None)
    files = list(by_real_path.values())
    if not files:
        raise InputError(
            f"{', '.join(map(str, named)) or 'data'} holds neither {RESPONSES_FILE} nor other "
            "response files; give a folder that does, or a response file."
        )
    _refuse_two_formats(files)
    return StudyFiles(files, _stimulus_files(named, files))


def _matches(entry: object, data_sets: Collection[str]) -> list[Path]:
    """Return the path that an entry is, or the paths that it matches as a pattern."""
    if isinstance(entry, str | PathLike) and entry != "":
        path = Path(entry)
        if path.exists():
            return [path]
        # Unlike Path.glob, this takes an absolute pattern.
        matches = glob(str(path.expanduser()), recursive=True)  # noqa: PTH207
        if matches:
            return [Path(match) for match in sorted(matches)]
    raise InputError(
        f"data is {repr(entry)[:200]}; give {', '.join(data_sets)}, one DataFrame, the path of a "
        "response file or a folder, or a pattern that matches some."
    )


def _files_in(path: Path) -> list[Path]:
    """Return a file itself, or the tables in and below a folder.

    A folder with a responses.csv is one that ballgym wrote, and its other tables repeat that one.
    """
    if not path.is_dir():
        return [path]
    tables = tables_among(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    our_folders = {file.parent for file in tables if file.name == RESPONSES_FILE}
    return [
        path / file
        for file in tables
        if file.name == RESPONSES_FILE or file.parent not in our_folders
    ]


def _refuse_two_formats(files: list[Path]) -> None:
    """Refuse two files whose names differ only in the suffix, such as a.csv and a.json."""
    first_with_stem: dict[Path, Path] = {}
    for file in files:
        twin = first_with_stem.setdefault(file.with_suffix(""), file)
        if twin != file:
            raise InputError(
                f"{twin} and {file.name} look like the same trials saved twice; choose one kind "
                f'with a pattern, such as --data "{file.parent / "*"}{twin.suffix}".'
            )


def _stimulus_files(named: Collection[Path], files: list[Path]) -> list[Path]:
    """Return the distinct stimulus files in the named folders, and beside the response files."""
    folders = list(named)
    for file in files:
        # A file that is named by itself may share its folder with other experiments.
        if file not in named or file.name == RESPONSES_FILE:
            folders.append(file.parent)
    candidates = [folder / STIMULI_FILE for folder in dict.fromkeys(folders)]
    by_contents = {file.read_bytes(): file for file in candidates if file.is_file()}
    return list(by_contents.values())
