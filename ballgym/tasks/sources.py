"""Which trial each episode shows."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from ballgym.arrays import Ints
from ballgym.errors import InputError
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.checks import check_trials
from ballgym.tasks.box.designs import DESIGNS, Design
from ballgym.tasks.box.trial_set import TrialSet

if TYPE_CHECKING:
    import pandas as pd

TrialSource: TypeAlias = Design | TrialSet
TrialsLike: TypeAlias = Union[TrialSource, str, PathLike[str], "pd.DataFrame"]


def load_trials(trials: TrialsLike) -> TrialSource:
    """The trials that a design's name, a stimulus file, a DataFrame or a `TrialSet` stands for."""
    if isinstance(trials, Design):
        return trials
    if isinstance(trials, TrialSet):
        return check_trials(trials)
    if isinstance(trials, str) and trials in DESIGNS:
        return DESIGNS[trials]
    is_file = isinstance(trials, str | PathLike) and Path(trials).is_file()
    if not is_file and not hasattr(trials, "columns"):
        raise InputError(
            f"trials is {trials!r}; give a design ({', '.join(DESIGNS)}), the path of a stimulus "
            "file, or a TrialSet."
        )
    from ballgym.tasks.box.stimulus_file import read_stimuli  # Loads pandas.

    return read_stimuli(trials)


def episode_trials(source: TrialSource, stream: Stream, first: int, count: int) -> TrialSet:
    """The trials of `count` episodes, from episode `first` on."""
    if isinstance(source, Design):
        return source.draw(stream.keys(Use.TRIALS, first, count))
    return source.take(shuffled_rounds(len(source), stream, first, count))


def shuffled_rounds(stimuli: int, stream: Stream, first: int, count: int) -> Ints:
    """The stimulus of each episode, where each round shows every stimulus once, in a new order."""
    skipped = first % stimuli
    rounds = -(-(skipped + count) // stimuli)
    keys = stream.keys(Use.TRIALS, first - skipped, rounds * stimuli)
    return np.argsort(keys.reshape(rounds, stimuli)).ravel()[skipped : skipped + count]
