"""How a person gives each kind of answer: a choice by a key, and a place with the mouse."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from ballgym.data.answers import written
from ballgym.experiments.schedule import AnswerKeys, Schedule, SittingPart, Trial
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import Task

if TYPE_CHECKING:  # Writing a web page need not load pygame.
    from ballgym.experiments.screens import Screens


class AnswerMethod(ABC):
    """One way of answering. The web page has a counterpart of each, in page/answers.js.

    Attributes:
        is_timed: Whether an answer has a response time, and can come too late.
        rival: A simple agent for a player to measure up against.
        rival_title: That agent in words.
    """

    is_timed: bool
    rival: str
    rival_title: str

    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self._procedure = task.procedure

    @abstractmethod
    def prompt(self, keys: AnswerKeys) -> str:
        """Return what is shown while the answer is awaited."""

    @abstractmethod
    def page_settings(self) -> dict[str, Any]:
        """Return the name of the web page's counterpart, and what that needs to know."""

    @abstractmethod
    def collect(
        self, screens: "Screens", trial: Trial, part: SittingPart, schedule: Schedule
    ) -> dict[str, Any]:
        """Get the answer to a trial in a window, and return the columns that record it."""


class ByKey(AnswerMethod):
    """A timed choice between two keys."""

    is_timed = True
    rival = "sprt:2"
    rival_title = "SPRT (T = 2)"

    def __init__(self, task: Task[Any]) -> None:
        super().__init__(task)
        # What a response file holds for no and for yes.
        self._codes = written(task, np.arange(2)).tolist()

    def prompt(self, keys: AnswerKeys) -> str:
        no, yes = self._procedure.labels or self._task.answer.names
        # Q comes before P, as on the keyboard.
        meanings = sorted([f"{keys.no}: {no}", f"{keys.yes}: {yes}"], reverse=True)
        return "   ".join([self._procedure.prompt, *meanings]).strip()

    def page_settings(self) -> dict[str, Any]:
        return {"method": "key", "codes": self._codes}

    def collect(
        self, screens: "Screens", trial: Trial, part: SittingPart, schedule: Schedule
    ) -> dict[str, Any]:
        press = screens.ask_for_key(schedule.prompt, schedule.keys, part.deadline_s)
        columns: dict[str, Any]
        if press is None:
            columns = {"response": "timeout", "rt_ms": np.nan, "correct": 0, "key": None}
        else:
            response = 1 - press.key if trial.swapped else press.key
            columns = {
                "response": self._codes[response],
                "rt_ms": round(1000 * press.seconds, 1),
                "correct": int(trial.is_right(response)),
                "key": schedule.keys[press.key],
            }
        columns["yes_key"] = schedule.keys.yes
        if part.points is not None:
            correct = bool(columns["correct"])
            columns["points"] = part.points.earned(correct, press.seconds) if press else 0
        return columns


class ByPaddle(AnswerMethod):
    """A paddle that follows the mouse, and freezes at the deadline."""

    is_timed = False
    rival = "precision:35,7"
    rival_title = "the precision rule"

    def prompt(self, keys: AnswerKeys) -> str:
        return self._procedure.prompt

    def page_settings(self) -> dict[str, Any]:
        return {"method": "paddle"}

    def collect(
        self, screens: "Screens", trial: Trial, part: SittingPart, schedule: Schedule
    ) -> dict[str, Any]:
        paddle = screens.ask_for_paddle(schedule.prompt, part.deadline_s or 0)
        y = round(paddle.y, 1)
        return {"paddle_y": y, "correct": int(trial.is_right(y)), "mouse_moved": paddle.moved}


_METHODS: dict[type[Answer], type[AnswerMethod]] = {ChoiceAnswer: ByKey, PlaceAnswer: ByPaddle}


def answer_method(task: Task[Any]) -> AnswerMethod:
    """Return the way in which people answer in a task."""
    return _METHODS[type(task.answer)](task)
