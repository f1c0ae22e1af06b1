"""How people sit a task, as plain data that `play` and the web page both follow."""

from dataclasses import dataclass
from typing import NamedTuple

from ballgym.tasks.stimuli import Stimuli

KEYS = ("P", "Q")
"""For no and for yes, until they are counterbalanced."""


class Points(NamedTuple):
    """A right answer earns `most` until `fast_s`, falling evenly to nothing at `slow_s`."""

    most: int
    fast_s: float
    slow_s: float
    wrong: int

    def earned(self, correct: bool, rt_s: float) -> int:
        share = min(max((self.slow_s - rt_s) / (self.slow_s - self.fast_s), 0), 1)
        return round(self.most * share) if correct else self.wrong


class Published(NamedTuple):
    """How some people did, for a player to measure up against."""

    who: str
    accuracy: float
    rt_ms: float


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """Space starts a trial, the ball moves and is hidden, the person answers, and feedback follows.

    Attributes:
        instructions: A heading and its lines. "{yes}" and "{no}" stand for the two keys.
        prompt: What is shown while the answer is awaited, before the keys and their meanings.
        labels: The meanings of the keys for no and for yes, if they are not the answers' names.
        verdicts: The feedback on a wrong answer, a right one, and a time-out.
        deadline_s: From the hiding of the ball until a time-out, or until the paddle freezes.
        timed_from_start: Whether the keys, their clock and the deadline start as the ball sets off.
        replay_s: The longest that the feedback may take to play the hidden path.
        previews: Whether the scene can be studied before space is pressed.
        traces: Whether the ball leaves a line behind it.
        swaps_colours: Whether the two answers' colours change places on half of the trials.
        length: The most trials that one person is scored on, unless the lab says otherwise.
        controls: Easy stimuli, mixed in to show who is not attending.
        unseen: The columns of the stimuli that stand for something that people are not shown.
    """

    instructions: tuple[str, ...]
    prompt: str = ""
    labels: tuple[str, str] | None = None
    verdicts: tuple[str, str, str] = ("Incorrect.", "Correct!", "Too slow.")
    deadline_s: float | None = None
    timed_from_start: bool = False
    points: Points | None = None
    replay_s: float = 3
    previews: bool = True
    traces: bool = True
    swaps_colours: bool = False
    length: int | None = None
    controls: Stimuli | None = None
    unseen: tuple[str, ...] = ()
    published: Published | None = None
