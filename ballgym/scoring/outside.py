"""Scoring a model from outside ballgym, which is given as a table of its predictions."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypeGuard

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.data.people import People
from ballgym.data.response_file import match_stimuli
from ballgym.errors import InputError
from ballgym.scoring.means import ChoiceScorer
from ballgym.scoring.participants import with_participants
from ballgym.scoring.places import score_places
from ballgym.scoring.score import Score
from ballgym.tables.cells import listed
from ballgym.tables.files import WORKBOOK_SUFFIXES
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Table
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import ChoiceTask, Task
from ballgym.tasks.registry import all_tasks

_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_USUAL_RT_MS = (50, 60_000)
_USUAL_PX = (0, 5000)


class _Predictions(ABC):
    """How the predictions of one kind of answer are read and scored.

    Attributes:
        optional_column: What a table may predict beside the mean response.
        need_it: The figures that cannot be computed without that column.
    """

    optional_column: ClassVar[str]
    need_it: ClassVar[tuple[str, ...]]

    @abstractmethod
    def read_mean(self, table: Table, column: str) -> Floats:
        """Return the mean response in each row."""

    @abstractmethod
    def read_optional(self, table: Table) -> Floats:
        """Return the optional column's number in each row."""

    @abstractmethod
    def score(self, people: People, predictions: pd.DataFrame, seed: int) -> Score:
        """Return the score of a row for each of people's stimuli."""


class _ChoicePredictions(_Predictions):
    optional_column = "rt_ms"
    need_it = ("rt_r", "rt_r_within_bounces", "rt_r_by_bounces")

    def read_mean(self, table: Table, column: str) -> Floats:
        shares = table.complete_numbers(column, (0, 1))
        table.refuse((shares < 0) | (shares > 1), column, "is no probability; give one from 0 to 1")
        return shares

    def read_optional(self, table: Table) -> Floats:
        rt_ms = table.complete_numbers("rt_ms", _USUAL_RT_MS)
        table.refuse(rt_ms <= 0, "rt_ms", "is no time; give one over 0, in ms")
        return rt_ms

    def score(self, people: People, predictions: pd.DataFrame, seed: int) -> Score:
        assert isinstance(people.task, ChoiceTask)
        score = ChoiceScorer(people, people.task, seed).of_folds([predictions])
        del score.figures["beta_ms"]  # Only an agent's times have coefficients.
        return score


class _PlacePredictions(_Predictions):
    optional_column = "sd_y"
    need_it = ("sd_r", "log_likelihood_share")

    def read_mean(self, table: Table, column: str) -> Floats:
        return table.complete_numbers(column, _USUAL_PX)

    def read_optional(self, table: Table) -> Floats:
        sd = table.complete_numbers("sd_y", _USUAL_PX)
        table.refuse(sd < 0, "sd_y", "is no SD; give one of 0 or more, in px")
        return sd

    def score(self, people: People, predictions: pd.DataFrame, seed: int) -> Score:
        return score_places(people, predictions, seed)


_KINDS: dict[type[Answer], _Predictions] = {
    ChoiceAnswer: _ChoicePredictions(),
    PlaceAnswer: _PlacePredictions(),
}


def is_table(given: object) -> TypeGuard[TableSource]:
    """Return whether something that was given as an agent is a table, or the path of one."""
    if isinstance(given, str | PathLike):
        return Path(given).suffix.lower() in _SUFFIXES and not Path(given).is_dir()
    return isinstance(given, pd.DataFrame)


def read_predictions(source: TableSource, task: Task[Any] | None = None) -> Table:
    """Read a table of predictions for this task, or for any."""
    tasks = all_tasks() if task is None else [task]
    columns = ["stimulus"]
    columns += [candidate.answer.mean_column for candidate in tasks]
    columns += [kind.optional_column for kind in _KINDS.values()]
    table = read_table(source, list(dict.fromkeys(columns)))
    table.require(["stimulus"], "name each row's stimulus in it")
    return table


def task_of_predictions(table: Table) -> Task[Any] | None:
    """Return the first task whose mean response the table has, if there is one."""
    return next((task for task in all_tasks() if task.answer.mean_column in table), None)


def score_predictions(table: Table, people: People, seed: int) -> Score:
    """Return the figures for means. Nothing is fitted to the data."""
    answer = people.task.answer
    kind = _KINDS[type(answer)]
    table.require([answer.mean_column], f"add it, with each stimulus's {answer.mean_label}")
    rows = _row_of_each_stimulus(table, people)
    predictions = pd.DataFrame({"stimulus": people.stimuli.stimulus})
    predictions[answer.mean_column] = kind.read_mean(table, answer.mean_column)[rows]

    optional = kind.optional_column
    reasons = {}
    if optional in table and table.labels(optional).any():
        predictions[optional] = kind.read_optional(table)[rows]
    else:
        predictions[optional] = math.nan
        reasons = dict.fromkeys(kind.need_it, f"the predictions have no {optional}")

    score = with_participants(kind.score(people, predictions, seed))
    note = "The predictions are taken as they are, with nothing fitted or held out."
    return replace(
        score,
        title=f"{table.source} against people",
        notes=(*table.notes, note),
        reasons=reasons,
    )


def _row_of_each_stimulus(table: Table, people: People) -> Ints:
    """Return the table's row for each of people's stimuli. Rows for unseen stimuli are ignored."""
    names = [str(name) for name in people.stimuli.stimulus]
    stimulus = match_stimuli(table, [*names, *people.unseen])
    table.refuse(
        stimulus < 0,
        "stimulus",
        f"is not a stimulus of {people.name}, which has {listed(names)}; give predictions for "
        "those, or name the people who saw yours with --data",
    )
    is_repeat = pd.Index(stimulus).duplicated()
    table.refuse(is_repeat, "stimulus", "has a row already; give one row for each stimulus")

    rows = pd.Index(stimulus).get_indexer(pd.RangeIndex(len(names)))
    missing = [names[index] for index in np.flatnonzero(rows < 0)]
    if missing:
        raise InputError(
            f"{table.source} has no row for {listed(missing)}; give one for every stimulus that "
            "people saw, or choose their trials with --where."
        )
    return rows
