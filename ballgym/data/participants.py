"""Who did each trial. The participant column says who, or else each file is one person."""

from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.screening import BLANKS, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import label
from ballgym.tables.records import LIST_COLUMN
from ballgym.tables.table import Objects, Table

# A name that the web page made up, or a recruiter's placeholder that was never filled in. A browser
# takes the "%ca" of %caseNumber% for an escaped byte, and turns it into U+FFFD.
_NOBODYS_NAME = "(?i)^anonymous-|[{}%\N{REPLACEMENT CHARACTER}]|\\[.*\\]|<.*>$|^\\$|prolific_pid"
_LIKE_A_PERSON_HEADER = (
    r"^(prolific_|mturk_)?(participants?|subj(ect)?s?|sub|ss?|ppn?|ppt|pid|vpn?|person|worker|user"
    r"|observer|respondent|observation|run|name|id)(_?(private|public))?"
    rf"(_?(id|idx|nr|no|num|number|code|name))?$|^{LIST_COLUMN}$"
)


def with_participants(table: Table) -> Table:
    """Return the table with a name in the column `participant` for each person."""
    names = _named_after_files(table, table.labels("participant"))
    if "sitting" in table:
        names = _told_apart_by_sitting(names, table.labels("sitting"))
    return table.assign(participant=_commonest_spellings(names))


def _named_after_files(table: Table, names: Objects) -> Objects:
    """Give a file's own name to its rows, if the file names nobody."""
    file_of_row = table.files.codes
    has_name = table.convert("participant", lambda cell: label(cell) != "", bool)
    is_nameless = np.bincount(file_of_row, has_name) == 0
    is_one_file_with_the_column = len(is_nameless) == 1 and "participant" in table
    if is_one_file_with_the_column or not is_nameless.any():
        return names
    file_names = np.array(_short_names(list(table.files.categories)), object)
    return np.where(is_nameless[file_of_row], file_names[file_of_row], names)


def _short_names(files: list[str]) -> list[str]:
    """Return each file's name without its suffix, and with any folders that tell it apart."""
    paths = [Path(file).absolute().with_suffix("") for file in files]
    names = [path.name for path in paths]
    if len(set(names)) == len(paths):
        return names
    if len(set(names)) == 1:
        paths = [path.parent for path in paths]
    common_folder = commonpath(paths)
    return [path.relative_to(common_folder).as_posix() for path in paths]


def _told_apart_by_sitting(names: Objects, sittings: Objects) -> Objects:
    """Add the sitting to a name that is nobody's own, if several sittings have that name."""
    name = pd.Series(names, dtype=object)
    sitting = pd.Series(sittings, dtype=object)
    is_nobodys = name.str.contains(_NOBODYS_NAME) | name.str.casefold().isin(BLANKS)
    is_shared = sitting.groupby(name).transform("nunique") > 1
    needs_sitting = is_nobodys & is_shared & (sitting != "")
    return name.mask(needs_sitting, name + "-" + sitting).to_numpy()


def _commonest_spellings(names: Objects) -> Objects:
    """Replace names that differ only in letter case with the commonest of them."""
    codes, spellings = pd.factorize(names, sort=True)
    rarest_first = spellings[np.bincount(codes).argsort(kind="stable")]
    commonest = {spelling.casefold(): spelling for spelling in rarest_first}
    replacements = np.array([commonest[spelling.casefold()] for spelling in spellings], object)
    return replacements[codes]


def check_one_person_a_file(rows: Screening) -> None:
    """Refuse files with no participant column that seem to hold several people each."""
    table = rows.table
    for header in table.unread(_LIKE_A_PERSON_HEADER):
        labels = pd.Series(table.labels(header)[rows.kept])
        by_file = labels.groupby(table.files.codes[rows.kept])
        distinct = by_file.nunique()
        # A column that differs on every row numbers the trials, and not the people.
        if ((distinct > 1) & (distinct < by_file.size())).any():
            raise InputError(
                f"{table.source} has no column participant, and {header!r} seems to tell several "
                f'people apart; pass --column "participant={header}", or add that column.'
            )
    if table.joined:
        raise InputError(
            f"{table.joined[0]} is several files joined, with no column participant; name yours "
            "with --column participant=THEIRS, or give the files themselves, one a person."
        )
