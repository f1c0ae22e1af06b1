"""Checking that a study's stimulus files agree with each other."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ballgym.errors import InputError
from ballgym.stimulus_file import StimuliLike, read_task_and_stimuli
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

_ROUNDING = 0.01


class _Disagreement(NamedTuple):
    stimulus: str
    column: str


def agreed_stimuli(
    sources: Sequence[StimuliLike], task: Task[Any] | None, columns: Mapping[str, str]
) -> tuple[Task[Any], Stimuli]:
    """Return the first source's task and stimuli, unless another source contradicts them."""
    if not sources:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    first, *others = sources
    task, stimuli = read_task_and_stimuli(first, task, columns)

    for source in others:
        try:
            _, other_stimuli = read_task_and_stimuli(source, task, columns)
        except InputError:
            continue  # A file that cannot be read says nothing against another.
        disagreement = _first_disagreement(task, stimuli, other_stimuli)
        if disagreement:
            first_name = first if isinstance(first, str | PathLike) else "stimuli"
            other_name = source if isinstance(source, Path) else "the sittings"
            raise InputError(
                f"Stimulus {disagreement.stimulus!r} has one {disagreement.column} in "
                f"{first_name} and another in {other_name}, which came with the responses; give "
                "the files of one experiment, without --stimuli."
            )
    return task, stimuli


def _first_disagreement(task: Task[Any], one: Stimuli, other: Stimuli) -> _Disagreement | None:
    """Find a stimulus that is in both sets under one name, and differs between them."""
    left = one.to_frame().set_axis(one.stimulus.astype(str)).drop(columns="stimulus")
    right = other.to_frame().set_axis(other.stimulus.astype(str)).drop(columns="stimulus")
    left, right = left.align(right, join="inner")
    for column in left.columns:
        if left[column].dtype.kind in "iuf":
            same = np.isclose(left[column], right[column], rtol=0, atol=_ROUNDING, equal_nan=True)
        elif column in task.columns:
            same = (left[column] == right[column]).to_numpy()
        else:
            continue  # A label, such as a group, may be changed.
        if not same.all():
            return _Disagreement(left.index[~same][0], column)
    return None
