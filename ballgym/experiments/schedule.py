"""One person's sitting as plain data, which a window or a web page carries out."""

from typing import Any, NamedTuple

from ballgym.arrays import Bools, Ints
from ballgym.tasks.scene import Points, Scene


class Trial(NamedTuple):
    """What one trial shows, and what counts as right.

    Attributes:
        phase: "practice", "control", or "test" if it is scored.
        lowest_right: The lowest response that is right, where 1 is yes and 0 is no.
        highest_right: The highest one.
        extras: The cells of the stimulus file's further columns.
        swapped: Whether the answers' colours have changed places, so that a key means the other.
    """

    stimulus: str
    phase: str
    scene: Scene
    lowest_right: float
    highest_right: float
    extras: dict[Any, Any]
    swapped: bool

    def is_right(self, response: float) -> bool:
        return self.lowest_right <= response <= self.highest_right


class SittingPart(NamedTuple):
    """The practice, or one block. Each page of text is a heading and then its lines.

    Attributes:
        first: The index of its first trial in the sitting.
        opening: The page that introduces it.
        reminder: The task's instructions, for someone who comes back to it.
        rules: The page that says how it differs from the task's procedure, if it does.
        facts: What each of its rows of data records.
    """

    first: int
    opening: list[str]
    reminder: list[str]
    rules: list[str]
    deadline_s: float | None
    points: Points | None
    feedback: bool
    facts: dict[str, Any]


class AnswerKeys(NamedTuple):
    """The letter of each answer. As 0 is no and 1 is yes, a key's index is its response."""

    no: str
    yes: str


class Schedule(NamedTuple):
    """One person's sitting.

    Attributes:
        rows: For each trial, its row among the trials of the study's plan.
        swapped: For each trial, whether its colours are swapped.
        prompt: What is shown while an answer is awaited.
    """

    rows: Ints
    swapped: Bools
    parts: list[SittingPart]
    keys: AnswerKeys
    prompt: str

    def part_at(self, index: int) -> SittingPart:
        """Return the part to which the trial with this index belongs."""
        begun = [part for part in self.parts if part.first <= index]
        return begun[-1]
