"""Being the participant."""

import re
import time
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.datasets import load_people
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_count
from ballgym.experiments.procedure import INSTRUCTIONS, WINDOW_SIZE, ParticipantQuitError, Procedure
from ballgym.experiments.recording import Recording
from ballgym.experiments.schedule import GROUPS, PRACTICE_TRIALS, Schedule, make_schedule
from ballgym.json_values import jsonable
from ballgym.physics.streams import Stream
from ballgym.render.window import Window
from ballgym.results import Block, TableBlock
from ballgym.scoring.evaluation import evaluate_all
from ballgym.scoring.response import response_times
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole import hamrick2015
from ballgym.tasks.registry import get_task
from ballgym.tasks.sources import TrialsLike, episode_trials
from ballgym_agents.loading import AgentSet
from ballgym_agents.precision import Precision
from ballgym_agents.sprt import SPRT

_FRESH_TRIALS = 48
_RIVAL_EPISODES = 20_000
_SMITH_VUL_CATCHES = 0.438


@dataclass(frozen=True)
class Sitting:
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


def play(
    out: str | PathLike[str] | None = None,
    *,
    task: str = "hole",
    participant: str = "player",
    group: int | None = None,
    trials: TrialsLike | None = None,
    length: int | None = None,
    seed: int = 0,
    procedure: Procedure | None = None,
) -> Sitting:
    """Run an experiment in a window, and record it in `out`, by default a new folder in play/.

    Args:
        participant: The name in the response file. With `seed`, it decides the order of trials.
        group: The row of the Latin square. By default a number that ends the name decides it.
        trials: A stimulus file, or a design to draw fresh trials from. By default the 2015 stimuli.
        length: The most trials to score. By default there is one of each trajectory.
        procedure: Stands in for the window's screens, as for a scripted player.
    """
    task = get_task(task).name
    if not participant.strip() or not participant.isprintable():
        raise InputError(f"participant is {participant!r}; give a name on one line.")
    name_number = zlib.crc32(participant.encode())
    if group is None:
        numbered = re.search(r"\d{1,9}$", participant)
        group = (int(numbered[0]) if numbered else name_number) % GROUPS
    check_count("group", group, 0)
    length = None if length is None else check_count("length", length, 1, 10_000)
    generator = np.random.default_rng([check_count("seed", seed, 0), name_number])
    schedule = make_schedule(_stimuli(task, trials, length, seed), group, length, generator)
    folder = Path("play", time.strftime("%Y%m%d-%H%M%S")) if out is None else Path(out)
    sit = partial(
        _sit,
        task,
        schedule,
        Recording(folder, schedule.stimuli),
        {"participant": participant, "group": group},
    )
    if procedure is not None:
        return sit(procedure)
    with closing(Window("ballgym play", WINDOW_SIZE, "a person needs one to play")) as window:
        return sit(Procedure(window, task))


def _stimuli(task: str, trials: TrialsLike | None, length: int | None, seed: int) -> TrialSet:
    source = Settings.of(
        task, trials=load_people(task=task).stimuli if trials is None else trials
    ).trials
    if not isinstance(source, TrialSet):
        source = episode_trials(source, Stream(seed, "evaluate"), 0, length or _FRESH_TRIALS)
        source = replace(source, stimulus=np.array([f"seed{seed}-{n}" for n in source.stimulus]))
    return source if task == "hole" else source.without_holes()


def _sit(
    task: str, schedule: Schedule, recording: Recording, who: dict[str, Any], procedure: Procedure
) -> Sitting:
    total = len(schedule.order)
    with suppress(ParticipantQuitError):
        procedure.page([*INSTRUCTIONS[task], f"The first {PRACTICE_TRIALS} trials are practice."])
        for number, (row, phase) in enumerate(zip(schedule.order, schedule.phases, strict=True), 1):
            if number == PRACTICE_TRIALS + 1:
                procedure.page(
                    ["That was the practice", f"The next {total - PRACTICE_TRIALS} trials count."]
                )
            facts = who | {
                "trial": number,
                "phase": phase,
                "stimulus": schedule.stimuli.stimulus[row],
            }
            label = f"{'practice, ' * (phase == 'practice')}{number} of {total}"
            procedure.trial(schedule.stimuli.take([row]), label, partial(_record, recording, facts))

    done = len(recording.rows)
    scored = [index for index in range(done) if schedule.phases[index] == "test"]
    responses = pd.DataFrame([recording.rows[index] for index in scored])
    summary = (
        _summary(task, responses, schedule.stimuli.take(schedule.order[scored]))
        if scored
        else responses
    )
    if done == total:
        words = _worded(summary)
        with suppress(ParticipantQuitError):
            procedure.page(["Thank you"], [list(words.columns), *words.to_numpy().tolist()])
    return Sitting(recording.folder, done, done == total, summary)


def _record(recording: Recording, facts: dict[str, Any], result: dict[str, Any]) -> None:
    recording.append(facts | result)


def _summary(task: str, responses: pd.DataFrame, seen: TrialSet) -> pd.DataFrame:
    settings = Settings.of(task, trials=seen)
    rival = SPRT(2) if task == "hole" else Precision(35, 7)
    players = AgentSet([rival], 0, {"task": task}).players
    (theirs,) = evaluate_all(players, settings, _RIVAL_EPISODES, Stream(0, "evaluate"))
    if task == "hole":
        effort = np.array([theirs.simulations, theirs.episodes["bounces"].mean()])
        rival_ms = float(response_times(settings.task.beta_ms, effort))
        rows = [
            (
                "you",
                responses["correct"].mean(),
                np.exp(np.log(responses["rt_ms"].clip(lower=0.1)).mean()),
            ),
            ("the 2015 participants", hamrick2015.ACCURACY, hamrick2015.GRAND_MEAN_RT_MS),
            ("SPRT (T = 2) on your trials", theirs.accuracy, rival_ms),
        ]
    else:  # Hamrick et al. give no catch rate, and neither paper timed the paddle.
        rows = [
            ("you", responses["correct"].mean(), np.nan),
            ("Smith & Vul's people, on their trials", _SMITH_VUL_CATCHES, np.nan),
            ("the precision rule on your trials", theirs.accuracy, np.nan),
        ]
    return pd.DataFrame(rows, columns=["who", "accuracy", "rt_ms"])


def _worded(summary: pd.DataFrame) -> pd.DataFrame:
    words = {"": summary["who"], "accuracy": summary["accuracy"].map("{:.0%}".format)}
    if summary["rt_ms"].notna().any():
        words["RT"] = summary["rt_ms"].map("{:,.0f} ms".format)
    return pd.DataFrame(words)
