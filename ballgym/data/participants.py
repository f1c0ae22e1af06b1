"""Who did each trial: the participant column says, or else each file is a person."""

from os.path import commonpath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.data.screening import Screening
from ballgym.data.tables.records import LIST_COLUMN
from ballgym.errors import InputError

_LIKE_A_PERSON = (
    r"^(prolific_|mturk_)?(participants?|subj(ect)?s?|sub|ss?|ppn?|ppt|pid|vpn?|person|worker|user"
    r"|observer|respondent|observation|run|name|id)(_?(private|public))?"
    rf"(_?(id|idx|nr|no|num|number|code|name))?$|^{LIST_COLUMN}$"
)


def read_participants(rows: Screening) -> NDArray[Any]:
    """Names, with those that differ only in letter case under their commonest spelling."""
    table = rows.table
    sources = np.array([part.source for part in table.parts], object)
    file_of_part, files = pd.factorize(sources)
    file = file_of_part[table.part_of_row]
    if "participant" not in table:
        _check_one_person_a_file(rows, file)
        return _file_names(list(files))[file]
    names = table.labels("participant")
    if len(files) > 1:  # Someone left the box for their name empty.
        nameless = np.bincount(file, names != "") == 0
        names = np.where(nameless[file], _file_names(list(files))[file], names)
    rows.refuse(names == "", "participant", "names nobody; fill in every row")
    spelt = pd.Series(names, dtype=object)
    spellings = spelt.value_counts().sort_index().sort_values(kind="stable").index
    usual = {name.casefold(): name for name in spellings}
    return spelt.map({name: usual[name.casefold()] for name in spellings}).to_numpy()


def _file_names(files: list[str]) -> NDArray[Any]:
    """Each file's name without its suffix, with its folders if they are needed to tell it apart."""
    paths = [Path(file).absolute().with_suffix("") for file in files]
    if len({path.name for path in paths}) == len(paths):
        return np.array([path.name for path in paths], object)
    if len({path.name for path in paths}) == 1:
        paths = [path.parent for path in paths]
    shared = commonpath(paths)
    return np.array([path.relative_to(shared).as_posix() for path in paths], object)


def _check_one_person_a_file(rows: Screening, file: NDArray[Any]) -> None:
    table = rows.table
    for header in table.unread_like(_LIKE_A_PERSON):
        own = pd.Series(table.only(header).labels(header)[rows.kept]).groupby(file[rows.kept])
        # A column that differs on every row numbers the trials.
        if ((own.nunique() > 1) & (own.nunique() < own.size())).any():
            raise InputError(
                f"{table.source} has no column participant, and {header!r} seems to tell several "
                f'people apart; pass --column "participant={header}", or add that column.'
            )
    for part in table.parts:
        if part.follows_a_second_header:
            raise InputError(
                f"{part.source} is several files joined, with no column participant; name yours "
                "with --column participant=THEIRS, or give the files themselves, one a person."
            )
