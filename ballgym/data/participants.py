"""Who did each trial: the participant column says, or else each file is a person."""

import shlex
from dataclasses import replace
from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.screening import BLANKS, Screening
from ballgym.data.tables.cells import listed
from ballgym.data.tables.records import LIST_COLUMN
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

_BY_CHANCE = 0.001
_NOBODYS_NAME = r"(?i)^anonymous-|\{.*\}|%.*%|prolific_pid"
_LIKE_A_PERSON = (
    r"^(prolific_|mturk_)?(participants?|subj(ect)?s?|sub|ss?|ppn?|ppt|pid|vpn?|person|worker|user"
    r"|observer|respondent|observation|run|name|id)(_?(private|public))?"
    rf"(_?(id|idx|nr|no|num|number|code|name))?$|^{LIST_COLUMN}$"
)


def with_participants(table: Table) -> Table:
    """The table with everyone's name, under its commonest spelling if the letter case varies."""
    file = table.files.codes
    names = pd.Series(
        np.array(_file_names(list(table.files.categories)), object)[file], dtype=object
    )
    if "participant" in table:
        given = table.labels("participant")
        nameless = np.bincount(file, given != "") == 0  # Someone left the box for their name empty.
        names = names.where(nameless[file] & (len(nameless) > 1), given)
    if "sitting" in table.all_headers:  # Under a made-up name or a placeholder, each is a person.
        sitting = pd.Series(table.only("sitting").labels("sitting"), dtype=object)
        nobodys = (names.str.contains(_NOBODYS_NAME) | names.isin(BLANKS)) & (sitting != "")
        shared = nobodys & (sitting.groupby(names).transform("nunique") > 1)
        names = names.mask(shared, names + "-" + sitting)
    spellings = names.value_counts().sort_index().sort_values(kind="stable").index
    usual = {name.casefold(): name for name in spellings}
    spelt = names.map({name: usual[name.casefold()] for name in spellings}).to_numpy()
    headers = {"participant": "participant"} | table.headers
    return replace(table, cells=table.cells | {"participant": spelt}, headers=headers)


def _file_names(files: list[str]) -> list[str]:
    """Each file's name without its suffix, with its folders if they are needed to tell it apart."""
    paths = [Path(file).absolute().with_suffix("") for file in files]
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    if len({path.name for path in paths}) == 1:
        paths = [path.parent for path in paths]
    shared = commonpath(paths)
    return [path.relative_to(shared).as_posix() for path in paths]


def check_one_person_a_file(rows: Screening) -> None:
    table, file = rows.table, rows.table.files.codes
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


def one_answer_notes(people: People, header: str = "participant") -> list[str]:
    """Name those who always gave one answer, where someone doing the task would not have."""
    if not people.task.answer.by_votes or people.responses is None:
        return []
    person, names = pd.factorize(people.responses["participant"])
    truth = people.task.answer.is_yes(people.stimuli)[people.responses["stimulus_index"]].astype(
        int
    )
    counts = np.zeros((len(names), 2, 2))  # By person, right answer and given answer.
    np.add.at(counts, (person, truth, people.responses["response"].to_numpy(int)), 1)
    varied = counts.sum(1).all(1)
    # The chance of a person's errors, at the others' rates. With no others, that is guessing.
    others = counts[varied].sum(0) + 1
    chance = ((others / others.sum(1, keepdims=True)) ** counts)[:, [0, 1], [1, 0]].prod(1)
    if not len(odd := names[~varied & counts.sum(2).all(1) & (chance < _BY_CHANCE)]):
        return []
    options = " ".join(f"--where {shlex.quote(f'{header}!={name}')}" for name in odd)
    return [
        f"{listed(odd)} gave the same answer on every trial, which is very unlikely of someone "
        f"doing the task. To leave them out, pass {options}."
    ]
