"""The stimuli of a study, and the columns of its stimulus file that are copied into the data."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.response_file import RESPONSE_COLUMNS
from ballgym.envs.settings import load_trials
from ballgym.errors import InputError
from ballgym.papers.datasets import datasets, load_people, load_stimuli
from ballgym.physics.streams import Stream
from ballgym.stimulus_file import stimulus_columns
from ballgym.tables.cells import find_column
from ballgym.tables.reading import read_table
from ballgym.tasks.base import Task
from ballgym.tasks.registry import TaskLike, get_task
from ballgym.tasks.stimuli import Stimuli

_FRESH_TRIALS = 48
# What a sitting records, beside the columns of any response file.
_RECORDED = """
    block colours_swapped condition_number consent_at correct dropped_frames finished frame_ms
    group key list list_from lost_focus mouse_moved points prolific_session prolific_study reloads
    scale shown_again simulations sitting started_at stimulus_columns study task trial_type yes_key
"""


def load_study_stimuli(
    settings: Mapping[str, Any], named_task: TaskLike | None, seed: int
) -> tuple[Task[Any], Stimuli]:
    """Return the task and the named stimuli, or fresh ones from a design, or its data set's."""
    if "stimuli" in settings:
        known_task = None if named_task is None else get_task(named_task)
        task, stimuli = load_stimuli(settings["stimuli"], known_task)
    else:
        task, source = load_trials(settings.get("trials"), named_task)
        if "trials" not in settings and datasets(task):
            stimuli = load_people(task=task).stimuli
        elif isinstance(source, Stimuli):
            stimuli = source
        else:
            count = settings.get("length", _FRESH_TRIALS)
            drawn = source.episodes(Stream(seed, "evaluate"), 0, count)
            stimuli = drawn.named(np.array([f"seed{seed}-{name}" for name in drawn.stimulus]))
    return task, stimuli.without(task.procedure.unseen)


def extra_columns(settings: Mapping[str, Any], task: Task[Any], stimuli: Stimuli) -> pd.DataFrame:
    """Return the stimulus file's columns that the task does not use, with a row a stimulus.

    A column gets "stimulus_" before its name if the data have one that is spelt alike.
    """
    extras = pd.DataFrame(index=range(len(stimuli)))
    source = settings.get("stimuli", settings.get("trials"))
    if not isinstance(source, str | PathLike | pd.DataFrame):
        return extras
    try:
        table = read_table(source, stimulus_columns(task))
    except InputError:  # A data set's name and a folder of scenes are no tables.
        return extras
    if "stimulus" not in table:
        return extras

    taken = [*RESPONSE_COLUMNS, *_RECORDED.split()]
    if settings.get("block"):
        taken.append("condition")
    for header in table.unread():
        cells = table.typed(header)
        if cells.dtype in (object, bool):
            cells = table.labels(header)
        name = f"stimulus_{header}" if find_column(taken, header) else header
        extras[name] = pd.Series(cells).convert_dtypes()
    return extras
