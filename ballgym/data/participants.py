"""Who did each trial, and which of their sittings count.

The participant column says who, or else each file is a person. A sitting is one run through a web
experiment, by one person.
"""

from itertools import combinations
from os.path import commonpath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.screening import BLANKS, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import label, listed
from ballgym.tables.records import LIST_COLUMN
from ballgym.tables.table import Table

SITTING_VERSION = 2
STIMULUS_COLUMNS = "stimulus_columns"
"""Holds a row of the stimulus file, as JSON."""
_FIELDS = ("sitting", "trial", "study", "prolific_study", "started_at", "finished")
_TRUE, _FALSE = ("true", "1"), ("false", "0")
# A second look, or a paddle left where it began, is not the judgement that the task asks for.
_SPOILT = {
    "shown_again": (_TRUE, "shown again after a reload"),
    "mouse_moved": (_FALSE, "mouse never moved"),
}
_NOBODYS_NAME = r"(?i)^anonymous-|\{.*\}|%.*%|prolific_pid"
_LIKE_A_PERSON = (
    r"^(prolific_|mturk_)?(participants?|subj(ect)?s?|sub|ss?|ppn?|ppt|pid|vpn?|person|worker|user"
    r"|observer|respondent|observation|run|name|id)(_?(private|public))?"
    rf"(_?(id|idx|nr|no|num|number|code|name))?$|^{LIST_COLUMN}$"
)


def with_participants(table: Table) -> Table:
    """The table with everyone's name, under its commonest spelling if the letter case varies."""
    file, names = table.files.codes, pd.Series(table.labels("participant"), dtype=object)
    # Without the column, or where someone left the box for their name empty, a file names them.
    nameless = np.bincount(file, table.convert("participant", lambda x: label(x) != "", bool)) == 0
    if nameless.any() and (len(nameless) > 1 or "participant" not in table):
        own = np.array(_file_names(list(table.files.categories)), object)
        names = names.mask(nameless[file], own[file])
    if "sitting" in table:  # Under a made-up name or a placeholder, each is a person.
        sitting = pd.Series(table.labels("sitting"), dtype=object)
        nobodys = (names.str.contains(_NOBODYS_NAME) | names.isin(BLANKS)) & (sitting != "")
        shared = nobodys & (sitting.groupby(names).transform("nunique") > 1)
        names = names.mask(shared, names + "-" + sitting)
    person, spellings = pd.factorize(names.to_numpy(), sort=True)
    usual = {x.casefold(): x for x in spellings[np.bincount(person).argsort(kind="stable")]}
    spelt = np.array([usual[name.casefold()] for name in spellings], object)
    return table.assign(participant=spelt[person])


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
    for header in table.unread(_LIKE_A_PERSON):
        own = pd.Series(table.labels(header)[rows.kept]).groupby(file[rows.kept])
        # A column that differs on every row numbers the trials.
        if ((own.nunique() > 1) & (own.nunique() < own.size())).any():
            raise InputError(
                f"{table.source} has no column participant, and {header!r} seems to tell several "
                f'people apart; pass --column "participant={header}", or add that column.'
            )
    if table.joined:
        raise InputError(
            f"{table.joined[0]} is several files joined, with no column participant; name yours "
            "with --column participant=THEIRS, or give the files themselves, one a person."
        )


def holds_sittings(table: Table) -> bool:
    return STIMULUS_COLUMNS in table or ("sitting" in table and "prolific_study" in table)


def screen_sittings(rows: Screening, keep_unfinished: bool) -> None:
    """Keep each person's first finished sitting of each study, and each of its trials once."""
    table = rows.table
    trials = pd.DataFrame({name: table.labels(name) for name in _FIELDS}).assign(
        person=table.labels("participant"),
        marked=table.is_among("finished", _TRUE + _FALSE),
        finished=table.is_among("finished", _TRUE),
        kept=rows.kept,
        scored=np.where(
            table.is_among("phase", ["practice", "control"]), "", table.labels("stimulus")
        ),
    )
    own, file = table.labels("sitting") != "", table.files.codes
    rows.leave_out("not from the experiment", ~own & np.isin(file, file[own]))
    rows.leave_out("saved twice", own & trials.duplicated(["sitting", "trial"]).to_numpy())

    trials["study"] = trials["study"].where(trials["study"] != "", trials["prolific_study"])
    by_sitting = trials[own].groupby("sitting", sort=False)
    sittings = by_sitting[["person", "study", "started_at"]].first()
    sittings = sittings.join(by_sitting[["marked", "finished", "kept"]].any())
    # Version 1 has no mark, so a sitting looks finished if it is as long as any.
    length = by_sitting["trial"].nunique()
    short = length < length.groupby(sittings["study"]).transform("max")
    sittings["unfinished"] = ~sittings["finished"] & (sittings["marked"] | short)
    sittings["study"] = sittings["study"].map(_studies_of_sites(trials[own]))
    sittings = sittings.sort_values("started_at", kind="stable")
    unfinished, person, kept = sittings["unfinished"], sittings["person"], sittings["kept"]
    dropped = kept & unfinished & sittings["marked"] & (not keep_unfinished)
    ranked = sittings[kept & ~dropped].sort_values("unfinished", kind="stable")
    counted = ~ranked.duplicated(["person", "study"]).reindex(sittings.index, fill_value=True)
    repeated = kept & ~dropped & ~counted
    primed = counted & ((unfinished | ~counted).groupby(person).cumsum() > unfinished)
    several = counted & (counted.groupby(person).transform("sum") > 1)
    people = person[several].nunique()

    for which, reason, note in [
        (dropped, "unfinished sitting", "were not finished, and count only with --keep-unfinished"),
        (repeated, "repeated sitting", "are left out, since a person's first finished one counts"),
        (counted & unfinished, "", "are short, and their trials count all the same"),
        (primed, "", "follow an unfinished or left-out one, so the stimuli may not have been new"),
        (several, "", f"are of different studies, so {people} of the people count more than once"),
    ]:
        if names := [f"{who} ({sitting})" for sitting, who in person[which].items()]:
            rows.notes.append(f"These sittings {note}: {listed(names, 80)}.")
        if reason:
            rows.leave_out(reason, trials["sitting"].isin(sittings.index[which]).to_numpy())


def _studies_of_sites(trials: pd.DataFrame) -> dict[Any, Any]:
    """A rebuilt or moved site has a new name, but the same stimuli or the same Prolific study."""
    marks = {n: {*x["prolific_study"], *x["scored"]} - {""} for n, x in trials.groupby("study")}
    studies = {site: site for site in marks}
    for one, other in combinations(marks, 2):
        if studies[one] != studies[other] and marks[one] & marks[other]:
            studies |= {site: studies[one] for site in marks if studies[site] == studies[other]}
    return studies


def leave_out_spoilt(rows: Screening) -> None:
    for header, (codes, reason) in _SPOILT.items():
        if header in rows.table and header not in rows.chosen_by:
            rows.leave_out(reason, rows.table.is_among(header, codes))
