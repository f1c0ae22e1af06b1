"""Being the participant: a task's procedure, carried out in a window."""

import re
import time
import zlib
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.envs.settings import TrialsLike
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.experiments.counterbalancing import LISTS, list_of_participant
from ballgym.experiments.experimenter import Experimenter
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.screens import WINDOW_SIZE, ParticipantQuitError, Screens
from ballgym.experiments.study import load_study
from ballgym.experiments.summary import summarise_sitting, summary_in_words
from ballgym.output import claim
from ballgym.render.window import Window
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.tasks.registry import TaskLike

FILES = (RESPONSES_FILE, STIMULI_FILE)


@dataclass(frozen=True, repr=False)
class Sitting(Result):
    """One person's pass through an experiment in the window.

    Attributes:
        folder: Where the responses and the stimuli were written.
        trials: How many trials were recorded, practice and controls included.
        finished: Whether the person stayed until the last one.
        summary: The `accuracy` and `rt_ms` of the player and of others, if any trial was scored.
    """

    folder: Path
    trials: int
    finished: bool
    summary: pd.DataFrame

    @property
    def blocks(self) -> list[Block]:
        if self.summary.empty:
            return []
        return [TableBlock("summary", "How you did", self.summary, summary_in_words(self.summary))]

    @property
    def closing(self) -> str:
        if not self.trials:
            return "No trial was finished, so nothing was written."
        return f"Trials recorded: {self.trials}. Next: ballgym score AGENT --data {self.folder}"

    def to_json(self) -> dict[str, Any]:
        return {
            "out": str(self.folder),
            "trials": self.trials,
            "finished": self.finished,
            "summary": jsonable(self.summary),
        }


@checks_keywords
def play(
    out: str | PathLike[str] | None = None,
    *,
    study: str | PathLike[str] | None = None,
    task: TaskLike | None = None,
    participant: str = "player",
    group: int | None = None,
    trials: TrialsLike | None = None,
    length: int | None = None,
    practice: int | None = None,
    seed: int = 0,
    procedure: Screens | None = None,
) -> Sitting:
    """Run an experiment in a window, and record it in `out`, by default a new folder in play/.

    Args:
        study: A study file, which names the stimuli and the blocks.
        task: By default, the task of `trials`, or else the hole task.
        participant: The name in the response file.
        group: The person's list, from 0. By default p1 gets list 0, p2 list 1, and so on.
        trials: A stimulus file, or a design to draw fresh trials from. By default, the stimuli of
            the task's own data.
        length: The most trials to score. By default there is one of each trajectory.
        practice: How many trials come first, and are not scored. By default there are 7.
        procedure: Stands in for the window's screens, as for a scripted player.
    """
    if not isinstance(participant, str) or not participant.strip() or not participant.isprintable():
        raise InputError(f"participant is {participant!r}; give a name on one line.")
    group = _list_by_name(participant) if group is None else check_count("group", group, 0)
    plan = StudyPlan(
        load_study(study, trials=trials, task=task, length=length, practice=practice, seed=seed)
    )
    folder = Path("play", time.strftime("%Y%m%d-%H%M%S")) if out is None else Path(out)

    # No file may be replaced, so the refusal offers no --overwrite.
    with claim(folder, FILES, overwrite=lambda: ()) as output, ExitStack() as windows:
        screens = procedure
        if screens is None:
            window = Window("ballgym play", WINDOW_SIZE, "a person needs one to play")
            windows.enter_context(closing(window))
            screens = Screens(window, plan.procedure)

        experimenter = Experimenter(plan, participant, group, screens, output)
        with suppress(ParticipantQuitError):
            experimenter.run_trials()
        summary = summarise_sitting(plan, experimenter.schedule, experimenter.records)
        if experimenter.finished:
            with suppress(ParticipantQuitError):
                experimenter.thank(summary_in_words(summary))
    return Sitting(folder, len(experimenter.records), experimenter.finished, summary)


def _list_by_name(participant: str) -> int:
    """Return the list for the number that ends a name, or else an arbitrary one."""
    number = re.search(r"\d{1,9}$", participant)
    if number is None:
        return zlib.crc32(participant.encode()) % LISTS
    return list_of_participant(int(number.group()))
