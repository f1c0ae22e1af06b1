"""The kinds of answer that a task can ask for: a choice between two words, or a place."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.physics.samples import lands_between
from ballgym.tasks.scene import Choice
from ballgym.tasks.stimuli import Stimuli


@dataclass(frozen=True, kw_only=True)
class Answer(ABC):
    """How a task's question is answered. Every response is held as one number.

    Attributes:
        column: The response's column in a response file.
        actions: What each action of the task's plain env does, in words.
        target: Gives the lowest and the highest response that is right for each of some stimuli.
        extent: Gives the highest possible response to each of some stimuli. The lowest is 0.
        mean_column: The name, in any table, of the mean response.
        choices: No and then yes, each with its colour in pictures. A place has none.
        tie: The probability of yes when the majority must answer and the votes are level.
        shows_undecided: Whether a simulation may cast no vote, and an agent sees how many did.
    """

    column: str
    actions: tuple[str, ...]
    target: Callable[[Any], tuple[Floats, Floats]]
    extent: Callable[[Any], Floats]
    mean_column: str
    choices: tuple[Choice, ...] = ()
    tie: float = 0
    shows_undecided: bool = False

    @property
    def names(self) -> list[str]:
        """The words for no and for yes."""
        return [choice.name for choice in self.choices]

    @property
    @abstractmethod
    def mean_label(self) -> str:
        """The mean response in words, as the label of an axis."""

    def is_right(self, stimuli: Stimuli, rows: Ints, responses: Floats) -> Bools:
        """Return whether each response is right for the stimulus at its row."""
        low, high = self.target(stimuli)
        return np.asarray(lands_between(responses, low[rows], high[rows]))

    def is_yes(self, stimuli: Stimuli) -> Bools:
        """Return whether yes is right for each stimulus."""
        low, _ = self.target(stimuli)
        return low > 0


@dataclass(frozen=True, kw_only=True)
class ChoiceAnswer(Answer):
    """A choice between yes, which is 1, and no, which is 0. Each simulation votes for one."""

    @property
    def mean_label(self) -> str:
        _, yes = self.names
        return f'share saying "{yes}"'


@dataclass(frozen=True, kw_only=True)
class PlaceAnswer(Answer):
    """A place along a line, in px. Each simulation gives a place at which the ball may arrive."""

    @property
    def mean_label(self) -> str:
        return "mean place, px"
