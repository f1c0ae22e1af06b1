"""Which sittings of a web experiment count.

A sitting is one pass through the experiment by one person. A site is one copy of the experiment on
the web, and a study is all the sites that are evidently the same experiment.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.arrays import Bools
from ballgym.data.left_out import SAVED_TWICE
from ballgym.data.phases import UNSCORED_PHASES
from ballgym.data.screening import Screening
from ballgym.data.shown_stimuli import STIMULUS_COLUMNS, appearances
from ballgym.tables.cells import listed
from ballgym.tables.table import Table

SITTING_VERSION = 2

_TRUE = ("true", "1")
_FALSE = ("false", "0")
_LAUNCH_COLUMNS = ("start_x", "start_y", "heading_deg")
_LONGEST_NAME = 80


def holds_sittings(table: Table) -> bool:
    """Return whether a table comes from our web experiment."""
    return STIMULUS_COLUMNS in table or ("sitting" in table and "prolific_study" in table)


def text_export_advice(files: list[Path]) -> str:
    """Return what to do if one of these unreadable files is JATOS's export as text, or else ""."""
    for file in files:
        if file.suffix.lower() == ".txt" and f'"{STIMULUS_COLUMNS}":'.encode() in file.read_bytes():
            return (
                f"{file.name} holds sittings of a web experiment. If it is a plain text export "
                "from JATOS, the data of another component may be mixed in; export the results "
                "as a JATOS Results Archive, and give that file."
            )
    return ""


def screen_sittings(rows: Screening, keep_unfinished: bool) -> None:
    """Keep each person's first finished sitting of each study, and each of its trials once."""
    trials = _trials(rows)
    in_a_sitting = (trials["sitting"] != "").to_numpy()
    file_of_row = rows.table.files.codes
    beside_a_sitting = np.isin(file_of_row, file_of_row[in_a_sitting])
    rows.leave_out("not from the experiment", beside_a_sitting & ~in_a_sitting)
    is_copy = trials.duplicated(["sitting", "trial"]).to_numpy()
    rows.leave_out(SAVED_TWICE, in_a_sitting & is_copy)

    sittings = _sittings(trials[in_a_sitting])
    abandoned = sittings["chosen"] & sittings["unfinished"] & sittings["marks_the_end"]
    if keep_unfinished:
        abandoned[:] = False
    eligible = sittings["chosen"] & ~abandoned
    finished_first = sittings[eligible].sort_values("unfinished", kind="stable")
    is_repeat = finished_first.duplicated(["person", "study"])
    repeated = is_repeat.reindex(sittings.index, fill_value=False)

    def rows_of(selected: "pd.Series[bool]") -> Bools:
        return trials["sitting"].isin(sittings.index[selected]).to_numpy()

    _note(rows, sittings[abandoned], "were not finished, and count only with --keep-unfinished")
    rows.leave_out("unfinished sitting", rows_of(abandoned))
    _note(rows, sittings[repeated], "are left out, since a person's first finished one counts")
    rows.leave_out("repeated sitting", rows_of(repeated))
    _note_doubts(rows, sittings, counted=eligible & ~repeated)


def leave_out_spoilt(rows: Screening) -> None:
    """Leave out second looks, and paddles that stayed where they began, unless they are chosen."""
    spoilt = [
        ("shown_again", _TRUE, "shown again after a reload"),
        ("mouse_moved", _FALSE, "mouse never moved"),
    ]
    for header, values, reason in spoilt:
        if header in rows.table and header not in rows.chosen_by:
            rows.leave_out(reason, rows.table.is_among(header, values))


def _trials(rows: Screening) -> pd.DataFrame:
    """Return what each row says about its sitting.

    Two sites that have a `link` in common have shown the same thing, and so are one study.
    """
    table = rows.table
    fields = ["sitting", "trial", "prolific_study", "started_at", "list"]
    trials = pd.DataFrame({name: table.labels(name) for name in fields}, dtype=object)
    trials["person"] = table.labels("participant")
    trials["chosen"] = rows.kept
    trials["finished"] = table.is_among("finished", _TRUE)
    trials["marks_the_end"] = table.is_among("finished", _TRUE + _FALSE)
    trials["scored"] = ~table.is_among("phase", UNSCORED_PHASES)

    site = table.labels("study")
    site = np.where(site != "", site, trials["prolific_study"])
    link = appearances(table) if STIMULUS_COLUMNS in table else table.labels("stimulus")
    is_nameless = (site == "") & (trials["sitting"] != "")
    if is_nameless.any() and STIMULUS_COLUMNS in table:
        # Format version 1 names no site, so each sitting stands for one. Two lists of one study
        # may share no stimulus, but they show the same launches of the ball.
        site = np.where(is_nameless, trials["sitting"], site)
        trials["launch"] = appearances(table, _LAUNCH_COLUMNS)
        trials["launch"] = trials["launch"].where(is_nameless & trials["scored"], "")
    trials["site"] = site
    trials["link"] = np.where(trials["scored"], link, "")
    return trials


def _sittings(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each sitting, in the order in which they started."""
    by_sitting = trials.groupby("sitting", sort=False)
    sittings = by_sitting[["person", "site", "started_at", "list"]].first()
    sittings = sittings.join(by_sitting[["chosen", "scored", "finished", "marks_the_end"]].any())
    sittings["study"] = sittings["site"].map(_studies_of_sites(trials))

    # Format version 1 does not mark the last trial, so there a short sitting is unfinished.
    length = by_sitting["trial"].nunique()
    is_short = length < length.groupby(sittings["study"]).transform("max")
    sittings["unfinished"] = ~sittings["finished"] & (sittings["marks_the_end"] | is_short)
    return sittings.sort_values("started_at", kind="stable")


def _studies_of_sites(trials: pd.DataFrame) -> dict[str, str]:
    """Return a name for each site's study: the connected components of sites that are linked.

    A site that was rebuilt or moved has a new name, but the same stimuli or Prolific study.
    """
    study_of_site = {site: site for site in trials["site"].unique()}

    def root(site: str) -> str:
        while study_of_site[site] != site:
            site = study_of_site[site]
        return site

    for column in trials.columns.intersection(["prolific_study", "link", "launch"]):
        links = trials.loc[trials[column] != "", ["site", column]]
        first_site = links.groupby(column)["site"].transform("first")
        for site, other in set(zip(links["site"], first_site, strict=True)):
            earlier, later = sorted([root(site), root(other)])
            study_of_site[later] = earlier
    return {site: root(site) for site in study_of_site}


def _note_doubts(rows: Screening, sittings: pd.DataFrame, counted: "pd.Series[bool]") -> None:
    """Add a note for each doubt about the sittings that count."""
    person = sittings["person"]
    short = counted & sittings["unfinished"]
    _note(rows, sittings[short], "are short, and their trials count all the same")

    wasted = (sittings["unfinished"] | ~counted).astype(int)
    wasted_before = wasted.groupby(person).cumsum() - wasted
    primed = counted & (wasted_before > 0)
    _note(
        rows,
        sittings[primed],
        "follow an unfinished or left-out one, so the stimuli may not have been new",
    )

    scored = sittings[counted & sittings["scored"]]
    several = scored[scored["person"].duplicated(keep=False)]
    people = several["person"].nunique()
    _note(
        rows, several, f"are of different studies, so {people} of the people count more than once"
    )

    for _, lists in scored.groupby("study")["list"]:
        if len(lists) > 1 and lists.nunique() == 1 and lists.iloc[0] != "":
            rows.notes.append(
                f"All {len(lists):,} sittings of a study have list {lists.iloc[0]}, so its keys, "
                "stimuli and order of blocks were not counterbalanced. Look for list= in the "
                "link, and on DataPipe set the number of conditions."
            )


def _note(rows: Screening, sittings: pd.DataFrame, predicate: str) -> None:
    """Add a note that names these sittings, if there are any."""
    names = [f"{person} ({sitting})" for sitting, person in sittings["person"].items()]
    if names:
        rows.notes.append(f"These sittings {predicate}: {listed(names, _LONGEST_NAME)}.")
