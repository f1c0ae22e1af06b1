"""An agent's trials as a response file, and as the frames that PyDDM and HSSM take."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ballgym.commands.population import ByCondition, Participants, Population, Vary
from ballgym.data.answers import written
from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.stimulus_file import StimuliLike, write_stimuli
from ballgym.data.tables.reading import MAX_ROWS
from ballgym.data.tables.writing import write_csv
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.output import claim
from ballgym.papers.datasets import load_people
from ballgym.response.model import ResponseLike
from ballgym.results import Block, Result, TableBlock
from ballgym.scoring.behaviour import observe
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike

PARTICIPANTS = 40
FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv", "participants.csv")
_SHOWN_TRIALS = 10


@dataclass(frozen=True, repr=False)
class SimulatedTrials(Result):
    """`responses` has a response file's columns, and each trial's `simulations`.

    `participants` has each simulated person's true parameters.
    """

    task: Task[Any]
    stimuli: Stimuli
    responses: pd.DataFrame
    participants: pd.DataFrame

    @property
    def blocks(self) -> list[Block]:
        title = f"The first of {len(self.responses):,} simulated trials"
        return [TableBlock("responses", title, self.responses.head(_SHOWN_TRIALS), digits=1)]

    def to_pyddm(self) -> pd.DataFrame:
        """For `pyddm.Sample.from_pandas_dataframe`: `rt` in seconds, and `choice` 1 for yes."""
        return self._in_order(People.to_pyddm)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`: `rt` in seconds, and `response` 1 for yes and -1 for no."""
        return self._in_order(People.to_hssm)

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the response file, its stimulus file and, for two choices, the two frames."""
        tables = {RESPONSES_FILE: self.responses}
        if self.task.answer.by_votes:
            tables |= {"pyddm.csv": self.to_pyddm(), "hssm.csv": self.to_hssm()}
        if self.participants.shape[1] > 2:
            tables["participants.csv"] = self.participants
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            for name, table in tables.items():
                write_csv(table, output.draft / name)
        return [Path(folder, name) for name in [STIMULI_FILE, *tables]]

    def _in_order(self, frame_of: Callable[[People], pd.DataFrame]) -> pd.DataFrame:
        return frame_of(self._people).sort_values("row", ignore_index=True).drop(columns="row")

    @cached_property
    def _people(self) -> People:
        table = self.responses.drop(columns="simulations").assign(row=range(len(self.responses)))
        return load_people(table, self.stimuli, task=self.task, far_out=False)


@checks_keywords
@one_blas_thread()
def export(
    agent: AgentLike | ByCondition,
    stimuli: StimuliLike | None = None,
    *,
    study: str | PathLike[str] | None = None,
    participants: int = PARTICIPANTS,
    rt_noise: float | None = None,
    vary: Vary | None = None,
    deadline: float | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, take part in a study.

    The env keywords are as for `evaluate`.

    Args:
        agent: One for all, or one for each of the study's conditions, by the condition's name.
        stimuli: By default `trials`, or else the stimuli of the task's own data.
        study: A study file. Without one, everyone answers every stimulus once.
        rt_noise: The SD of a log RT: by default that of the response model, or else 0.3.
        vary: What differs between people: the SD of a parameter of the response model (of its log,
            or log odds), or a list of values for a field of the rule, such as "threshold". A
            list for one condition alone is named like "speed.threshold".
        deadline: The seconds after which a trial is a time-out.
        response: What to change in the response model: a model file's, or else the task's own.
    """
    who = Participants.of(agent, study, stimuli, seed, env, response, stochastic, rt_noise)
    task, shown, blocks = who.study.task, who.study.stimuli, who.study.blocks
    check_count("participants", participants, 1, MAX_ROWS // sum(each.trials for each in blocks))
    plan = who.plan(participants)
    if deadline is not None:
        if study and {each.deadline_s for each in blocks} != {task.procedure.deadline_s}:
            raise InputError("--deadline sets what the study file sets too; leave the option out.")
        plan["deadline_ms"] = 1000 * check_number("deadline", deadline, 0.001)

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = [(name, each.name, each.response) for name, each in who.players.items()]
    more = stochastic, seed, vary or {}, deadline, participants, blocks, who.study.order
    text = f"{facts}{more}{who.settings.to_json()}{shown.to_frame().to_csv()}"
    digest = hashlib.sha256(text.encode()).hexdigest()
    own_seed = int(digest[:15], 16)
    if task.answer.by_votes:
        table, truth = _choices(who, plan, vary or {}, own_seed)
    elif vary or rt_noise is not None or deadline is not None:
        raise InputError(f"vary, rt_noise and deadline need timed choices, which {task} has not.")
    else:
        table, truth = _places(who, plan, own_seed), pd.DataFrame({"person": range(participants)})

    names = np.array([f"simulated-{digest[:6]}-{n + 1:03}" for n in range(participants)], object)
    table.insert(1, "stimulus", shown.stimulus[table.pop("stimulus_index")])
    for each in table, truth:
        each.insert(0, "participant", names[each.pop("person")])
    table = table.drop(columns="condition_index").replace({"deadline_ms": np.inf}, np.nan)
    if table["deadline_ms"].isna().all():
        del table["deadline_ms"]
    return SimulatedTrials(task, shown, table.assign(format_version=FORMAT_VERSION), truth)


def _choices(
    who: Participants, plan: pd.DataFrame, vary: Vary, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The plan with its answers as a file spells them, and each person's true values."""
    table, truth = Population.of(who, vary, seed).answer(plan, np.random.default_rng(seed))
    keys = written(who.study.task, table["response"].fillna(0).to_numpy(int))
    late, conditions = table["response"].isna(), truth.pop("condition_index")
    table["response"] = np.where(late, "timeout", keys.astype(object)) if late.any() else keys
    if "" not in who.players:
        truth.insert(1, who.column, np.array([*who.players])[conditions])
    return table, truth


def _places(who: Participants, plan: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The plan, with an episode of its condition's player for each trial."""
    shown, (stimulus, condition) = (
        who.study.stimuli,
        plan[["stimulus_index", "condition_index"]].to_numpy().T,
    )
    turn = plan.groupby("stimulus_index").cumcount().to_numpy()
    runs: Any = observe(
        [*who.players.values()], who.settings, shown, seed, max(int(turn.max()) + 1, 2)
    )
    places = np.argsort(runs[0].stimulus, kind="stable").reshape(len(shown), -1)[stimulus, turn]
    episodes = np.array([each.episodes for each in runs])[condition, places]
    motor_sd = np.array([each.response.motor_sd for each in runs])[condition]
    paddle = np.random.default_rng(seed).normal(episodes["response"], motor_sd)
    paddle = paddle.clip(0, who.study.task.answer.extent(shown)[stimulus]).round(1)
    return plan.assign(deadline_ms=np.inf, paddle_y=paddle, simulations=episodes["simulations"])
