"""How each kind of answer is read from a response file, checked and summarised."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Floats, Ints
from ballgym.data import choices
from ballgym.data.screening import Absences, Screening
from ballgym.tables.cells import folded
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import MAX_BOX_PX, Stimuli


@dataclass(frozen=True)
class ResponseColumn(ABC):
    """The column of a response file that holds one task's answers.

    Attributes:
        labels: The user's own labels for yes and for no, if they gave any.
        has_modelled_times: Whether ballgym has a model of how long such an answer takes.
        is_continuous: Whether an answer is one of very many values.
    """

    task: Task[Any]
    labels: tuple[str, str] | None = None
    has_modelled_times: ClassVar[bool]
    is_continuous: ClassVar[bool]

    @abstractmethod
    def read(self, rows: Screening) -> tuple[Floats, Absences]:
        """Return each row's response as a number or NaN, and the rows that have none."""

    @abstractmethod
    def check(self, rows: Screening, responses: Floats, stimuli: Stimuli, shown: Ints) -> None:
        """Refuse responses that cannot be right. `shown` has each row's place in `stimuli`."""

    @abstractmethod
    def means(self, responses: pd.DataFrame) -> pd.DataFrame:
        """Return `count` and the plain means of the responses, indexed by `stimulus_index`."""

    def notes(self, responses: pd.DataFrame, stimuli: Stimuli, header: str) -> list[str]:
        """Return notes on people whose responses are suspect. `header` is that of their names."""
        return []


class ChoiceColumn(ResponseColumn):
    """A choice, which is read as 1 for yes and 0 for no."""

    has_modelled_times = True
    is_continuous = False

    def read(self, rows: Screening) -> tuple[Floats, Absences]:
        if self.labels:
            yes_label, no_label = self.labels
            spellings = choices.Spellings(yes={folded(yes_label)}, no={folded(no_label)})
        else:
            spellings = choices.spellings_in_use(rows, self.task)
        says_yes = rows.table.is_among("response", spellings.yes)
        says_no = rows.table.is_among("response", spellings.no)
        responses = np.select([says_yes, says_no], [1.0, 0.0], np.nan)
        return responses, rows.absences("response", answers=spellings.yes | spellings.no)

    def check(self, rows: Screening, responses: Floats, stimuli: Stimuli, shown: Ints) -> None:
        choices.refuse_unknown_choices(rows, self.task, responses)
        written_by_us = "format_version" in rows.table
        if not self.labels and not written_by_us:
            truth = self.task.answer.is_yes(stimuli)[shown]
            choices.refuse_reversed_labels(rows, self.task, responses, truth)

    def means(self, responses: pd.DataFrame) -> pd.DataFrame:
        stimulus = responses["stimulus_index"]
        answers = responses["response"].groupby(stimulus)
        log_rt = pd.Series(np.log(responses["rt_ms"])).groupby(stimulus)
        return pd.DataFrame(
            {
                "count": answers.size(),
                self.task.answer.mean_column: answers.mean(),
                "rt_ms": np.exp(log_rt.mean()),
            }
        )

    def notes(self, responses: pd.DataFrame, stimuli: Stimuli, header: str) -> list[str]:
        truth = self.task.answer.is_yes(stimuli)[responses["stimulus_index"]]
        return choices.one_answer_notes(responses, truth, header)


class PlaceColumn(ResponseColumn):
    """The paddle's place, in px from the top of the box."""

    has_modelled_times = False
    is_continuous = True

    def read(self, rows: Screening) -> tuple[Floats, Absences]:
        places = rows.table.numbers("paddle_y", (0, MAX_BOX_PX))
        return places, rows.absences("paddle_y", places)

    def check(self, rows: Screening, responses: Floats, stimuli: Stimuli, shown: Ints) -> None:
        if not (responses[rows.kept] > 1).any():
            rows.refuse(responses > 0, "paddle_y", "looks like a share of the box; give px")
        heights = self.task.answer.extent(stimuli)[shown]
        in_the_box = (responses >= 0) & (responses <= heights)
        fault = "is not a place in the box; give px from its top, or declare a code with --missing"
        rows.refuse(~in_the_box, "paddle_y", fault)

    def means(self, responses: pd.DataFrame) -> pd.DataFrame:
        places = responses.groupby("stimulus_index")["response"]
        return pd.DataFrame({"count": places.size(), "mean_y": places.mean(), "sd_y": places.std()})


_COLUMN_OF_ANSWER: dict[type[Answer], type[ResponseColumn]] = {
    ChoiceAnswer: ChoiceColumn,
    PlaceAnswer: PlaceColumn,
}


def response_column(task: Task[Any], labels: tuple[str, str] | None = None) -> ResponseColumn:
    """Return the reader of a task's responses."""
    return _COLUMN_OF_ANSWER[type(task.answer)](task, labels)


def written(task: Task[Any], says_yes: Ints) -> NDArray[Any]:
    """Return choices as a response file holds them: 1 and 0 if it may, and otherwise words."""
    if "1" in choices.known_spellings(task).yes:
        return says_yes
    return np.take(task.answer.names, says_yes)
