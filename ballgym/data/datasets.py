"""From a data set's name, a folder, a file or a DataFrame to `People`."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, read_responses
from ballgym.data.tables.reading import TableSource
from ballgym.envs.settings import ENV_IDS, Settings
from ballgym.errors import InputError, check_choice
from ballgym.tasks.box.checks import check_trials
from ballgym.tasks.box.stimulus_file import STIMULUS_COLUMNS, read_stimuli
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.catch import smith_vul2013
from ballgym.tasks.hole import hamrick2015

RESPONSES_FILE, STIMULI_FILE = "responses.csv", "stimuli.csv"

DataLike = People | TableSource
StimuliLike = TrialSet | TableSource


def load_people(
    data: DataLike = hamrick2015.NAME,
    stimuli: StimuliLike | None = None,
    *,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
) -> People:
    """Load human data.

    Args:
        data: "hamrick2015", "smith-vul2013", a folder with Smith & Vul's two files, a folder that
            `play` wrote, or a response file or DataFrame.
        stimuli: The stimulus file or DataFrame that goes with a response file, or "hamrick2015".
        task: "hole" or "catch". By default, the hole task if the stimuli have holes.
        columns: Our column names, mapped to the headers in your files.
        missing: Your own codes for a missing response or time.
        answers: Your own labels for "in" and "miss".
    """
    if task is not None:
        check_choice("task", task, ENV_IDS)
    _check_types(stimuli, columns, answers)
    people = _ready_made(data, task)
    if people is None:
        assert not isinstance(data, People)
        return _users_own(data, stimuli, task, columns or {}, missing, answers)
    if stimuli is not None or columns or missing or answers:
        raise InputError(
            f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
            "--missing and --answers go with a response file, given as --data."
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


def _check_types(stimuli: object, columns: object, answers: object) -> None:
    if not isinstance(stimuli, TrialSet | str | PathLike | pd.DataFrame | None):
        raise InputError(f"stimuli is {stimuli!r}; give one stimulus file.")
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns is {columns!r}; map our names to your headers.")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f'answers is {answers!r}; give a list of two labels, for "in" and "miss".')


def _ready_made(data: DataLike, task: str | None) -> People | None:
    if isinstance(data, People):
        return data
    if isinstance(data, pd.DataFrame):
        return None
    if data == hamrick2015.NAME:
        return hamrick2015.people(task or "hole")
    if data == smith_vul2013.NAME:
        return smith_vul2013.people(smith_vul2013.download())
    if not isinstance(data, str | PathLike) or not Path(data).exists():
        raise InputError(
            f"data is {data!r}; give {hamrick2015.NAME}, {smith_vul2013.NAME}, or the path of a "
            "response file or a folder."
        )
    return smith_vul2013.people(Path(data)) if smith_vul2013.is_their_folder(Path(data)) else None


def _users_own(
    data: TableSource,
    stimuli: StimuliLike | None,
    task: str | None,
    columns: Mapping[str, str],
    missing: Collection[object],
    answers: tuple[str, str] | None,
) -> People:
    if not isinstance(data, pd.DataFrame) and Path(data).is_dir():
        folder = Path(data)
        data = folder / RESPONSES_FILE
        if not data.is_file():
            raise InputError(
                f"{folder} holds neither {RESPONSES_FILE} nor {smith_vul2013.RESPONSES}; "
                "give a folder that does, or a response file."
            )
        stimuli = folder / STIMULI_FILE if stimuli is None else stimuli
    if stimuli is None:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    for name in columns:
        check_choice(
            "a mapped column's name", name, dict.fromkeys(RESPONSE_COLUMNS + STIMULUS_COLUMNS)
        )

    def mapped(known: Collection[str]) -> dict[str, str]:
        return {name: header for name, header in columns.items() if name in known}

    trials = load_stimuli(stimuli, task, mapped(STIMULUS_COLUMNS))
    task = Settings.of(task or trials.task, trials=trials).task
    codes = [missing] if isinstance(missing, str | int | float) else missing
    return read_responses(
        data, trials, task, columns=mapped(RESPONSE_COLUMNS), missing=codes, answers=answers
    )
