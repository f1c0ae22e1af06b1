"""What a picture shows differently for each kind of answer: its marks, its words and its plot."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from ballgym.render.canvas import FAINT, Canvas
from ballgym.render.snapshot import AnySnapshot, FinalAnswer, ScenesSnapshot
from ballgym.tasks.scene import BLUE, Choice, Colour, Point

YES = 1
NO = -1
UNDECIDED = 0


class EvidenceAxis(NamedTuple):
    """The vertical axis of the plot of the evidence.

    Attributes:
        start: The evidence before any simulation, or NaN if there is none.
        step: Every tick is at a multiple of this.
        least_reach: The axis reaches at least this far from 0.
        is_signed: Whether it reaches as far below 0 as above.
    """

    heading: str
    start: float
    step: int
    least_reach: int
    is_signed: bool


class AnswerStyle(ABC):
    """How one kind of answer is drawn.

    Attributes:
        legend: The words for the mark of each vote.
    """

    axis: EvidenceAxis
    legend: dict[int | None, str]

    @abstractmethod
    def colour(self, vote: int | None) -> Colour:
        """Return the colour of a simulation that cast this vote."""

    @abstractmethod
    def draw_mark(self, canvas: Canvas, vote: int | None, place: Point, size: float) -> None:
        """Draw the mark of a simulation that cast this vote."""

    @abstractmethod
    def draw_threshold(self, canvas: Canvas, name: str, points: list[Point]) -> None:
        """Draw the line at which the agent gives the named answer, with its label."""

    @abstractmethod
    def announcement(self, answer: FinalAnswer) -> str:
        """Return a sentence that says what the agent answered."""

    @abstractmethod
    def verdict(self, answer: FinalAnswer) -> str:
        """Return a word that says whether the answer was right."""


class ChoiceStyle(AnswerStyle):
    """Each simulation votes, and the plot shows the lead of yes over no."""

    def __init__(self, no: Choice, yes: Choice) -> None:
        self._no = no
        self._yes = yes
        heading = f'lead of "{yes.name}" votes'
        self.axis = EvidenceAxis(heading, start=0, step=1, least_reach=4, is_signed=True)
        self.legend = {YES: f'simulation votes "{yes.name}"', NO: f'votes "{no.name}"'}

    def colour(self, vote: int | None) -> Colour:
        if vote == YES:
            return self._yes.colour
        return self._no.colour if vote == NO else FAINT

    def draw_mark(self, canvas: Canvas, vote: int | None, place: Point, size: float) -> None:
        """Draw a dot for yes, a cross for no or else a ring, so that colour is not needed."""
        colour = self.colour(vote)
        if vote == YES:
            canvas.disc(colour, place, size)
        elif vote == NO:
            x, y = place
            canvas.line(colour, [(x - size, y - size), (x + size, y + size)], size / 2)
            canvas.line(colour, [(x - size, y + size), (x + size, y - size)], size / 2)
        else:
            canvas.disc(colour, place, size, outline=2)

    def draw_threshold(self, canvas: Canvas, name: str, points: list[Point]) -> None:
        is_no = name == self._no.name
        colour = self._no.colour if is_no else self._yes.colour
        _draw_labelled_line(canvas, name, points, colour, label_below=is_no)

    def announcement(self, answer: FinalAnswer) -> str:
        choice = self._yes if answer.response > 0 else self._no
        return f'Answers "{choice.name}".'

    def verdict(self, answer: FinalAnswer) -> str:
        return "Right" if answer.correct else "Wrong"


class PickStyle(ChoiceStyle):
    """Each simulation votes on one of several scenes, and the answer is one of the scenes."""

    def announcement(self, answer: FinalAnswer) -> str:
        return f"Picks scene {answer.response:.0f}."


class PlaceStyle(AnswerStyle):
    """Each simulation ends at a place, and the plot shows the standard error of their mean."""

    def __init__(self) -> None:
        heading = "standard error, px"
        self.axis = EvidenceAxis(heading, start=math.nan, step=20, least_reach=80, is_signed=False)
        self.legend = {None: "simulation ends here"}

    def colour(self, vote: int | None) -> Colour:
        return BLUE

    def draw_mark(self, canvas: Canvas, vote: int | None, place: Point, size: float) -> None:
        canvas.disc(BLUE, place, size)

    def draw_threshold(self, canvas: Canvas, name: str, points: list[Point]) -> None:
        _draw_labelled_line(canvas, name, points, BLUE, label_below=False)

    def announcement(self, answer: FinalAnswer) -> str:
        return "Answers with no sample." if math.isnan(answer.response) else "Places the paddle."

    def verdict(self, answer: FinalAnswer) -> str:
        return "Caught" if answer.correct else "Missed"


def style_of(snapshot: AnySnapshot) -> AnswerStyle:
    """Return the style of the snapshot's kind of answer."""
    if isinstance(snapshot, ScenesSnapshot):
        return PickStyle(*snapshot.choices)
    return ChoiceStyle(*snapshot.choices) if snapshot.choices else PlaceStyle()


def _draw_labelled_line(
    canvas: Canvas, label: str, points: list[Point], colour: Colour, *, label_below: bool
) -> None:
    canvas.line(colour, points, 2)
    x, y = points[-1]
    label_y = y + 13 if label_below else y - 13
    canvas.text(label, (x, label_y), 14, colour, "midright", bold=True)
