"""From a data set's name, a folder, a file or a DataFrame to `People`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from glob import glob
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, read_responses
from ballgym.data.tables.reading import SUFFIXES, TableSource
from ballgym.envs.settings import ENV_IDS, Settings
from ballgym.errors import InputError, check_choice
from ballgym.tasks.box.checks import check_trials
from ballgym.tasks.box.stimulus_file import STIMULUS_COLUMNS, read_stimuli
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.catch import smith_vul2013
from ballgym.tasks.hole import hamrick2015

RESPONSES_FILE, STIMULI_FILE = "responses.csv", "stimuli.csv"
_NOT_RESPONSES = re.compile(r"\.|~\$|__MACOSX|readme|stimuli\.", re.IGNORECASE)

DataLike = People | TableSource | Sequence[str | PathLike[str]]
StimuliLike = TrialSet | TableSource


def load_people(
    data: DataLike = hamrick2015.NAME,
    stimuli: StimuliLike | None = None,
    *,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    far_out: bool = True,
) -> People:
    """Load human data.

    Args:
        data: "hamrick2015", "smith-vul2013", a folder with Smith & Vul's two files, a DataFrame, or
            response files: a path, a folder, a pattern such as "data/*.csv", or a list of these.
        stimuli: The stimulus file or DataFrame that goes with a response file, or "hamrick2015".
        task: "hole" or "catch". By default, the hole task if the stimuli have holes.
        columns: Our column names, mapped to the headers in your files.
        missing: Your own codes for a missing response or time.
        answers: Your own labels for "in" and "miss".
        where: Your headers, each with the value, or a list of the values, of the rows to read.
        far_out: Whether far-out times are left out of `responses` and `means`.
    """
    if task is not None:
        check_choice("task", task, ENV_IDS)
    _check_types(stimuli, columns, answers, where, far_out)
    people = _ready_made(data, task)
    if people is None:
        assert not isinstance(data, People)
        source, stimuli = _with_stimuli(data, stimuli)
        columns = columns or {}
        known = dict.fromkeys(RESPONSE_COLUMNS + STIMULUS_COLUMNS)
        for name in columns:
            check_choice("a mapped column's name", name, known)
        trials = load_stimuli(stimuli, task, _among(columns, STIMULUS_COLUMNS))
        return read_responses(
            source,
            trials,
            Settings.of(task or trials.task, trials=trials).task,
            columns=_among(columns, RESPONSE_COLUMNS),
            missing=[missing] if isinstance(missing, str | int | float) else missing,
            answers=answers,
            where=where or {},
            far_out=far_out,
        )
    if stimuli is not None or columns or missing or answers or where or not far_out:
        raise InputError(
            f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
            "--missing, --answers, --where and --keep-far-out go with a response file, given as "
            "--data."
        )
    if task not in (None, people.task):
        raise InputError(
            f"The data {people.name!r} are of the {people.task} task; pass --task {people.task}."
        )
    return people


def load_stimuli(
    stimuli: StimuliLike, task: str | None = None, columns: Mapping[str, str] | None = None
) -> TrialSet:
    """The stimuli of a file or a DataFrame, or the bundled ones for "hamrick2015"."""
    if isinstance(stimuli, TrialSet):
        return check_trials(stimuli)
    if isinstance(stimuli, str) and stimuli == hamrick2015.NAME:
        return hamrick2015.people(task or "hole").stimuli
    return read_stimuli(stimuli, columns)


def _check_types(
    stimuli: object, columns: object, answers: object, where: object, far_out: object
) -> None:
    if not isinstance(stimuli, TrialSet | str | PathLike | pd.DataFrame | None):
        raise InputError(f"stimuli is {stimuli!r}; give one stimulus file.")
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns is {columns!r}; map our names to your headers.")
    if not isinstance(where, Mapping | None):
        raise InputError(f"where is {where!r}; map your headers to the values of the rows to read.")
    if not isinstance(far_out, bool):
        raise InputError(f"far_out is {far_out!r}; give True or False.")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f'answers is {answers!r}; give a list of two labels, for "in" and "miss".')


def _ready_made(data: DataLike, task: str | None) -> People | None:
    if isinstance(data, People):
        return data
    if not isinstance(data, str | PathLike):
        return None
    if data == hamrick2015.NAME:
        return hamrick2015.people(task or "hole")
    if data == smith_vul2013.NAME:
        return smith_vul2013.people(smith_vul2013.download())
    return smith_vul2013.people(Path(data)) if smith_vul2013.is_their_folder(Path(data)) else None


def _among(columns: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    return {name: header for name, header in columns.items() if name in known}


def _with_stimuli(
    data: object, stimuli: StimuliLike | None
) -> tuple[pd.DataFrame | list[Path], StimuliLike]:
    """The response files, and the stimuli: those given, or else those that their folders hold."""
    source: pd.DataFrame | list[Path]
    if isinstance(data, pd.DataFrame):
        source = data
    else:
        named = data if isinstance(data, Iterable) and not isinstance(data, str) else [data]
        paths = [path for each in named for path in _matches(each)]
        own = [path / STIMULI_FILE for path in paths]
        if stimuli is None and all(map(Path.is_file, own)):
            stimuli = own[0] if len({path.read_bytes() for path in own}) == 1 else None
        source = _response_files(paths, stimuli)
    if stimuli is None:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    return source, stimuli


def _matches(data: object) -> list[Path]:
    if isinstance(data, pd.DataFrame):
        raise InputError("data is a list with a DataFrame; join your frames with pandas.concat.")
    if isinstance(data, str | PathLike) and data != "":
        pattern = str(Path(data).expanduser())
        found = [data] if Path(data).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if found:
            return [Path(each) for each in found]
    raise InputError(
        f"data is {data!r}; give {hamrick2015.NAME}, {smith_vul2013.NAME}, or the path of a "
        "response file or a folder, or a pattern that matches some."
    )


def _response_files(paths: list[Path], stimuli: StimuliLike | None) -> list[Path]:
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    if isinstance(stimuli, str | PathLike) and len(files) > 1:
        files.pop(Path(stimuli).resolve(), None)
    if not files:
        raise InputError(
            f"{', '.join(map(str, paths)) or 'data'} holds neither {RESPONSES_FILE} nor other "
            "response files; give a folder that does, or a response file."
        )
    stems: dict[Path, Path] = {}
    for file in files.values():
        if (twin := stems.setdefault(file.with_suffix(""), file)) != file:
            raise InputError(
                f"{twin} and {file.name} look like the same trials saved twice; choose one kind "
                f'with a pattern, such as --data "{file.parent / "*"}{twin.suffix}".'
            )
    return list(files.values())


def _files_in(path: Path) -> list[Path]:
    """A file itself. Of a folder: responses.csv, else its tables, else those of its folders."""
    if not path.is_dir():
        return [path]
    if (path / RESPONSES_FILE).is_file():
        return [path / RESPONSES_FILE]
    inside = sorted(each for each in path.iterdir() if not _NOT_RESPONSES.match(each.name))
    tables = [each for each in inside if each.suffix.lower() in SUFFIXES and each.is_file()]
    folders = (each for each in inside if each.is_dir() and not each.is_symlink())
    return tables or [file for folder in folders for file in _files_in(folder)]
