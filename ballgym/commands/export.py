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
from ballgym.commands.population import Population, Vary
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
from ballgym.response.model import Response, ResponseLike
from ballgym.results import Block, Result, TableBlock
from ballgym.scoring.behaviour import PlaceBehaviour, observe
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
    agent: AgentLike,
    stimuli: StimuliLike | None = None,
    *,
    participants: int = PARTICIPANTS,
    rt_noise: float | None = None,
    vary: Vary | None = None,
    deadline: float | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, answer every stimulus once.

    The env keywords are as for `evaluate`.

    Args:
        stimuli: By default `trials`, or else the stimuli of the task's own data.
        rt_noise: The SD of a log RT: by default that of the response model, or else 0.3.
        vary: What differs between people: the SD of a parameter of the response model (of its log,
            or log odds), or a list of values for a field of the rule, such as "threshold".
        deadline: The seconds after which a trial is a time-out.
        response: What to change in the response model: a model file's, or else the task's own.
    """
    agents = AgentSet([agent], seed, env, response, stochastic)
    shown = _stimuli(agents) if stimuli is None else stimuli_for(agents, stimuli)
    check_count("participants", participants, 1, MAX_ROWS // len(shown))
    deadline_ms = np.inf if deadline is None else 1000 * check_number("deadline", deadline, 0.001)
    settings, (player,), task = agents.settings, agents.players, agents.settings.task
    if rt_noise is not None:
        noise = {"rt_noise": check_number("rt_noise", rt_noise, 0, 3)}
        player = replace(player, response=player.response.changed(noise))

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = player.name, player.response, stochastic, seed, vary, deadline, participants
    digest = hashlib.sha256(f"{facts}{settings.to_json()}{shown.to_frame().to_csv()}".encode())
    own_seed, tag = int(digest.hexdigest()[:15], 16), digest.hexdigest()[:6]
    generator = np.random.default_rng(own_seed)
    if isinstance(task, ChoiceTask):
        population = Population.of({"": player}, settings, shown, vary or {}, own_seed)
        layout = population.behaviour.response
        plan = _each_once(participants, len(shown), len(layout.conditions), generator)
        table, truth = population.answer(plan.assign(deadline_ms=deadline_ms), generator)
        answers = written(task, table["response"].fillna(0).to_numpy(int))
        if (late := table["response"].isna()).any():
            answers = np.where(late, "timeout", answers.astype(object))
        table["response"] = answers
    else:
        if vary or rt_noise is not None or deadline is not None:
            raise InputError(
                f"vary, rt_noise and deadline need timed choices, which {task} has not."
            )
        layout, truth = Response(), pd.DataFrame({"person": range(participants)})
        table = _places(player, settings, shown, participants, generator, own_seed)
    names = np.array([f"simulated-{tag}-{number + 1:03}" for number in range(participants)], object)
    table.insert(1, "stimulus", shown.stimulus[table.pop("stimulus_index")])
    for each in table, truth:
        each.insert(0, "participant", names[each.pop("person")])
        numbers = each.pop("condition_index") if "condition_index" in each else None
        if layout.conditions:
            each.insert(1, layout.condition, np.array([*layout.conditions], object)[numbers])
    table = table.drop(
        columns=[n for n in table.filter(["deadline_ms"]) if np.isinf(table[n]).all()]
    )
    return SimulatedTrials(task, shown, table.assign(format_version=FORMAT_VERSION), truth)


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
    people: int, stimuli: int, conditions: int, generator: np.random.Generator
) -> pd.DataFrame:
    """Everyone answers every stimulus, in an order of their own, and in any conditions in turn."""
    person, stimulus = np.indices((people, stimuli))
    columns = {"person": person, "stimulus_index": stimulus}
    columns["trial"] = generator.permuted(stimulus, axis=1) + 1
    columns["condition_index"] = (person + stimulus) % (conditions or 1)
    return pd.DataFrame({name: each.ravel() for name, each in columns.items()})


def _places(
    player: Player,
    settings: Settings,
    shown: Stimuli,
    people: int,
    generator: np.random.Generator,
    seed: int,
) -> pd.DataFrame:
    (behaviour,), task = observe([player], settings, shown, seed, max(people, 2)), settings.task
    assert isinstance(behaviour, PlaceBehaviour)
    assert isinstance(task, PlaceTask)
    places = generator.normal(behaviour.episodes["response"], behaviour.response.motor_sd)
    columns = {
        "person": np.arange(len(places)) // len(shown),
        "stimulus_index": behaviour.stimulus,
        "paddle_y": places.clip(0, task.answer.extent(shown)[behaviour.stimulus]).round(1),
        "simulations": behaviour.episodes["simulations"],
    }
    return pd.DataFrame(columns).head(people * len(shown))
