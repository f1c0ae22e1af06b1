"""Choosing some of the trials of people who are already loaded."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.data.answers import response_column
from ballgym.data.left_out import FAR_OUT, TIME_OUT
from ballgym.data.people import People
from ballgym.data.screening import Screening
from ballgym.data.where import choose_rows
from ballgym.errors import InputError
from ballgym.tables.reading import read_table


def chosen_trials(people: People, where: Mapping[str, object]) -> People:
    """Return the people with only the trials that `where` chooses.

    It may name a column of the trials, or of their stimuli.
    """
    if people.responses is None:
        raise InputError(f"The data {people.name!r} have only means; --where needs single trials.")
    trials = pd.concat([people.responses, people.unscored], ignore_index=True)
    shown = people.stimuli.to_frame().iloc[trials["stimulus_index"]].reset_index(drop=True)
    table = read_table(pd.DataFrame(dict(shown) | dict(trials)), ["stimulus"])

    rows = Screening(replace(table, source=people.name))
    choose_rows(rows, where)
    chosen = rows.kept.copy()
    rows.leave_out(TIME_OUT, trials["response"].isna().to_numpy())
    rows.leave_out(FAR_OUT, np.arange(len(trials)) >= len(people.responses))

    trials = trials[chosen].drop(columns="stimulus")
    part = People.from_responses(
        people.name, people.task, people.stimuli, trials, scored=rows.kept[chosen]
    )
    outdated = _notes_on_answers(people)
    notes = [note for note in people.notes if note not in outdated]
    return replace(
        people,
        stimuli=part.stimuli,
        means=part.means,
        responses=part.responses,
        unscored=part.unscored,
        unseen=people.unseen + part.unseen,
        left_out=dict(rows.left_out),
        published={},
        notes=(*notes, *rows.notes, *_notes_on_answers(part)),
    )


def _notes_on_answers(people: People) -> list[str]:
    assert people.responses is not None
    return response_column(people.task).notes(people.responses, people.stimuli, "participant")
