"""Being the participant."""

import os
import re
import time
import zlib
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.cells import csv_text
from ballgym.envs.settings import TrialsLike
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.experiments.plan import Plan
from ballgym.experiments.screens import WINDOW_SIZE, ParticipantQuitError, Screens
from ballgym.experiments.study import load_study
from ballgym.experiments.web import LISTS
from ballgym.output import Output, claim
from ballgym.physics.streams import Stream
from ballgym.render.canvas import Window
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.scoring.behaviour import observe
from ballgym.scoring.evaluation import evaluate_all
from ballgym.tasks.base import Task, TaskLike
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import AgentSet

FILES = (RESPONSES_FILE, STIMULI_FILE)
_RIVAL_EPISODES = 20_000


@dataclass(frozen=True, repr=False)
class Sitting(Result):
    """`summary` has the `accuracy` and `rt_ms` of the player and others, if a trial was scored."""

    folder: Path
    trials: int
    finished: bool
    summary: pd.DataFrame

    @property
    def blocks(self) -> list[Block]:
        if self.summary.empty:
            return []
        return [TableBlock("summary", "How you did", self.summary, _worded(self.summary))]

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
        group: The person's list of trials. By default it is the number that ends the name.
        trials: A stimulus file, or a design to draw fresh trials from. By default, the stimuli of
            the task's own data.
        length: The most trials to score. By default there is one of each trajectory.
        practice: How many trials come first, and are not scored. By default there are 7.
        procedure: Stands in for the window's screens, as for a scripted player.
    """
    if not isinstance(participant, str) or not participant.strip() or not participant.isprintable():
        raise InputError(f"participant is {participant!r}; give a name on one line.")
    if group is None:
        numbered = re.search(r"\d{1,9}$", participant)
        group = int(numbered[0]) if numbered else zlib.crc32(participant.encode()) % LISTS
    who = {"participant": participant, "group": check_count("group", group, 0)}
    own = load_study(study, trials=trials, task=task, length=length, practice=practice, seed=seed)
    plan, summary = Plan(own), pd.DataFrame()
    points = {True: 0, False: 0}  # By feedback, as the running total must not give a block away.
    rows: list[dict[str, Any]] = []
    order, swaps, parts = plan.schedule(group)
    folder = Path("play", time.strftime("%Y%m%d-%H%M%S")) if out is None else Path(out)
    # No file may be replaced, so the refusal offers no --overwrite.
    with claim(folder, FILES, overwrite=lambda: ()) as output, ExitStack() as stack:
        if (screens := procedure) is None:
            window = Window("ballgym play", WINDOW_SIZE, "a person needs one to play")
            screens = Screens(stack.enter_context(closing(window)), plan.procedure)
        with suppress(ParticipantQuitError):
            for done, (row, swapped) in enumerate(zip(order, swaps, strict=True)):
                part = [each for each in parts if each.first <= done][-1]
                for page in filter(None, (part.opening, part.rules)) if done == part.first else ():
                    screens.page(page)
                trial, progress = plan.trial(row, swapped), f"{done + 1} of {len(order)}"
                if trial.phase == "practice":
                    progress = f"practice, {progress}"
                elif plan.procedure.points and part.feedback:
                    progress = f"{points[True]} points, {progress}"
                result = screens.respond(trial, part, progress)
                points[part.feedback] += result.get("points", 0) * (trial.phase != "practice")
                facts = {"trial": done + 1, "phase": trial.phase, "stimulus": trial.stimulus}
                facts |= {"colours_swapped": int(swapped)} if plan.procedure.swaps_colours else {}
                rows.append(who | facts | result | part.facts | trial.extras)
                _record(output, own.stimuli, rows)
                screens.feed_back(trial.scene, part, result)

        if (scored := order[: len(rows)] < len(own.stimuli)).any():
            seen = own.stimuli.take(order[: len(rows)][scored])
            summary = _summary(own.task, pd.DataFrame(rows)[scored], seen)
        if finished := len(rows) == len(order):
            words, earned = _worded(summary), f"You earned {sum(points.values())} points."
            lines = ["Thank you", earned] if plan.procedure.points else ["Thank you"]
            with suppress(ParticipantQuitError):
                screens.page(lines, [list(words.columns), *words.to_numpy().tolist()])
    return Sitting(folder, len(rows), finished, summary)


def _record(output: Output, stimuli: Stimuli, rows: list[dict[str, Any]]) -> None:
    """Put the last row on the disk, before its feedback."""
    line = csv_text(pd.DataFrame(rows[-1:]), header=len(rows) == 1).encode()
    if len(rows) == 1:
        write_stimuli(stimuli, output.draft / STIMULI_FILE)
        (output.draft / RESPONSES_FILE).write_bytes(line)
        output.checkpoint()
        return
    with (output.folder / RESPONSES_FILE).open("ab") as file:
        file.write(line)
        file.flush()
        os.fsync(file.fileno())


def _summary(task: Task[Any], responses: pd.DataFrame, seen: Stimuli) -> pd.DataFrame:
    timed = task.answer.by_votes
    name, rival = ("SPRT (T = 2)", "sprt:2") if timed else ("the precision rule", "precision:35,7")
    agents = AgentSet([rival], 0, {"task": task, "trials": seen})
    (theirs,) = evaluate_all(
        agents.players, agents.settings, _RIVAL_EPISODES, Stream(0, "evaluate")
    )
    own_ms = rival_ms = np.nan
    if timed:
        own_ms = np.exp(np.log(responses["rt_ms"].clip(lower=0.1)).mean())
        predictions = observe(agents.players, agents.settings, seen, 0, 200)[0].predictions()
        rival_ms = np.exp(np.log(predictions["rt_ms"]).mean())
    rows = [
        ("you", responses["correct"].mean(), own_ms),
        task.procedure.published,
        (f"{name} on your trials", theirs.accuracy, rival_ms),
    ]
    return pd.DataFrame([tuple(row) for row in rows if row], columns=["who", "accuracy", "rt_ms"])


def _worded(summary: pd.DataFrame) -> pd.DataFrame:
    words = {"": summary["who"], "accuracy": summary["accuracy"].map("{:.0%}".format)}
    if summary["rt_ms"].notna().any():
        words["RT"] = summary["rt_ms"].map("{:,.0f} ms".format).where(summary["rt_ms"].notna(), "")
    return pd.DataFrame(words)
