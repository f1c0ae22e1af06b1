"""Writing stimulus files."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.files import ARCHIVE_SUFFIXES, JSON_SUFFIXES, WORKBOOK_SUFFIXES
from ballgym.tables.writing import write_csv
from ballgym.tasks.stimuli import Stimuli


def write_stimuli(trials: Stimuli, path: str | PathLike[str]) -> None:
    """Write stimuli as a CSV stimulus file, replacing any file at that path.

    Stimuli that were read from a file keep that file's own columns. One whose header was blank or
    repeated gets the name under which pandas reads it, such as "Unnamed: 0" or "note.1".
    """
    path = Path(path)
    if path.suffix.lower() in (*WORKBOOK_SUFFIXES, *JSON_SUFFIXES, *ARCHIVE_SUFFIXES):
        raise InputError(
            f"write_stimuli writes CSV, and {path.name} names another format; give a name that "
            "ends in .csv."
        )
    columns = trials.columns()
    for header, cells in trials.extras.items():
        columns.setdefault(header, cells)
    write_csv(pd.DataFrame(columns), path)
