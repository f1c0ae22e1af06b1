"""An agent's trials as a response file, and as the frames that PyDDM and HSSM take."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ballgym.commands.inputs import stimuli_for
from ballgym.commands.population import (
    ByCondition,
    Population,
    Vary,
    agents_of,
    plan_of,
    players_of,
)
from ballgym.data.answers import written
from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.stimulus_file import StimuliLike, write_stimuli
from ballgym.data.tables.reading import MAX_ROWS
from ballgym.data.tables.writing import write_csv
from ballgym.envs.settings import EnvKeywords, Settings, load_trials
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.output import claim
from ballgym.papers.datasets import datasets, load_people
from ballgym.physics.streams import Stream
from ballgym.response.model import ResponseLike
from ballgym.results import Block, Result, TableBlock
from ballgym.scoring.behaviour import observe
from ballgym.scoring.players import Player
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike, AgentSet

PARTICIPANTS = 40
FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv", "participants.csv")
_DRAWN_STIMULI, _SHOWN_TRIALS = 96, 10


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
        if isinstance(self.task, ChoiceTask):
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
    agents, design = agents_of(agent, study, stimuli, seed, env, response, stochastic)
    if design:
        shown = design.stimuli
    else:
        shown = _stimuli(agents) if stimuli is None else stimuli_for(agents, stimuli)
    settings, players = agents.settings, players_of(agents, agent, design, rt_noise)
    length = sum(each.trials for each in design.blocks) if design else len(shown)
    check_count("participants", participants, 1, MAX_ROWS // length)

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = [(name, each.name, each.response) for name, each in players.items()]
    more = stochastic, seed, vary, deadline, participants, design and (design.blocks, design.order)
    text = f"{facts}{more}{settings.to_json()}{shown.to_frame().to_csv()}"
    digest = hashlib.sha256(text.encode()).hexdigest()
    generator = np.random.default_rng(own_seed := int(digest[:15], 16))

    first = next(iter(players.values())).response
    column, conditions = (
        ("condition", [*players]) if design else (first.condition, [*first.conditions])
    )
    if design:
        players = {"": replace(players[""], response=first.pooled)} if "" in players else players
        plan = plan_of(design, participants)
    else:
        plan = _each_once(participants, len(shown), column, conditions, generator)
    if deadline is not None:
        plan["deadline_ms"] = 1000 * check_number("deadline", deadline, 0.001)
    if isinstance(task := settings.task, ChoiceTask):
        population = Population.of(players, settings, shown, vary or {}, own_seed)
        table, truth = population.answer(plan, generator)
        keys = written(task, table["response"].fillna(0).to_numpy(int))
        late = table["response"].isna()
        table["response"] = np.where(late, "timeout", keys.astype(object)) if late.any() else keys
        if any(conditions):
            truth.insert(1, column, np.array(conditions)[truth["condition_index"]])
    elif vary or rt_noise is not None or deadline is not None:
        raise InputError(f"vary, rt_noise and deadline need timed choices, which {task} has not.")
    else:
        table = _places(players, settings, shown, plan.drop(columns="deadline_ms"), own_seed)
        truth = pd.DataFrame({"person": range(participants)})

    names = np.array([f"simulated-{digest[:6]}-{n + 1:03}" for n in range(participants)], object)
    table.insert(1, "stimulus", shown.stimulus[table["stimulus_index"]])
    unused = [
        "stimulus_index",
        "condition_index",
        *["deadline_ms"] * bool(np.isinf(plan["deadline_ms"]).all()),
    ]
    for each in table, truth:
        each.insert(0, "participant", names[each.pop("person")])
    table, truth = (each.drop(columns=unused, errors="ignore") for each in (table, truth))
    table = table.replace({"deadline_ms": np.inf}, np.nan).assign(format_version=FORMAT_VERSION)
    return SimulatedTrials(task, shown, table, truth)


def _stimuli(agents: AgentSet) -> Stimuli:
    """The trials if they are stimuli, those of the task's own data, or else some of a design."""
    task, source = load_trials(agents.given.get("trials"), agents.task)
    design = None if isinstance(source, Stimuli) else source.name
    if isinstance(source, Stimuli):
        shown = source
    elif design == next(iter(datasets(task)), None):
        shown = load_people(task=task).stimuli
    else:
        shown = source.episodes(Stream(agents.seed, "evaluate"), 0, _DRAWN_STIMULI)
    agents.use_stimuli(task, shown, design)
    return shown


def _each_once(
    people: int, stimuli: int, column: str, conditions: list[str], generator: np.random.Generator
) -> pd.DataFrame:
    """Everyone answers every stimulus, in an order of their own, and in any conditions in turn."""
    person, stimulus = np.indices((people, stimuli))
    plan = pd.DataFrame({"person": person.ravel(), "stimulus_index": stimulus.ravel()})
    plan["trial"], plan["deadline_ms"] = generator.permuted(stimulus, axis=1).ravel() + 1, np.inf
    if conditions:
        plan["condition_index"] = (person + stimulus).ravel() % len(conditions)
        plan[column] = np.array(conditions)[plan["condition_index"]]
    return plan


def _places(
    players: dict[str, Player], settings: Settings, shown: Stimuli, plan: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """The plan, with an episode of its condition's player for each trial."""
    task, stimulus = settings.task, plan["stimulus_index"].to_numpy()
    assert isinstance(task, PlaceTask)
    turn = plan.groupby("stimulus_index").cumcount().to_numpy()
    runs: Any = observe([*players.values()], settings, shown, seed, max(int(turn.max()) + 1, 2))
    places = np.argsort(runs[0].stimulus, kind="stable").reshape(len(shown), -1)[stimulus, turn]
    condition = np.asarray(plan.get("condition_index", 0))
    episodes = np.array([each.episodes for each in runs])[condition, places]
    motor_sd = np.array([each.response.motor_sd for each in runs])[condition]
    paddle = np.random.default_rng(seed).normal(episodes["response"], motor_sd)
    paddle = paddle.clip(0, task.answer.extent(shown)[stimulus]).round(1)
    return plan.assign(paddle_y=paddle, simulations=episodes["simulations"])
