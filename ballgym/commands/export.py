"""An agent's trials as a response file, and as the frames that PyDDM and HSSM take."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.datasets import (
    RESPONSES_FILE,
    STIMULI_FILE,
    StimuliLike,
    load_people,
    load_stimuli,
)
from ballgym.data.people import timed_choices
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.reading import MAX_ROWS
from ballgym.data.tables.writing import write_csv
from ballgym.envs.settings import Cost, Settings, env_keywords
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.fitting.search import Values
from ballgym.likelihood.trials import trial_rows
from ballgym.output import claim
from ballgym.parameters import build, field_values
from ballgym.physics.model_file import ModelLike
from ballgym.physics.streams import Stream
from ballgym.results import Block, Result, TableBlock
from ballgym.scoring.behaviour import ChoiceBehaviour, PlaceBehaviour, observe
from ballgym.scoring.groups import group_of
from ballgym.scoring.players import Player
from ballgym.scoring.response import ResponseLike
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.sources import TrialsLike, load_trials
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import AgentLike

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
        return self._timed_choices("choice", says_no=0)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`: `rt` in seconds, and `response` 1 for yes and -1 for no."""
        return self._timed_choices("response", says_no=-1)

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

    def _timed_choices(self, column: str, says_no: int) -> pd.DataFrame:
        trials = None
        if isinstance(self.task, ChoiceTask):
            table = self.responses
            rows = pd.Index(self.stimuli.stimulus).get_indexer(pd.Index(table["stimulus"]))
            says_yes = table["response"].isin([1, self.task.yes])
            trials = table[["participant", "rt_ms"]].assign(stimulus_index=rows, response=says_yes)
        return timed_choices(self.task, self.stimuli, trials, column, says_no)


@checks_keywords
@one_blas_thread()
def export(
    agent: AgentLike,
    stimuli: StimuliLike | None = None,
    *,
    participants: int = PARTICIPANTS,
    rt_noise: float | None = None,
    vary: Mapping[str, float | Sequence[float]] | None = None,
    deadline: float | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    task: TaskLike | None = None,
    cost: Cost | None = None,
    bounce_cost: float | None = None,
    time_cost: float | None = None,
    max_simulations: int | None = None,
    observation: str | None = None,
    model: ModelLike | None = None,
    trials: TrialsLike | None = None,
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, answer every stimulus once.

    The env keywords are as for `evaluate`.

    Args:
        stimuli: By default `trials`, or else the stimuli of the task's own data.
        rt_noise: The SD of a log RT: by default that of the response model, or else 0.3.
        vary: What differs between people: the SD of a parameter of the response model (of its log,
            or log odds), or a list of values for a field of the rule, such as "threshold".
        deadline: The seconds after which a trial is a time-out.
        response: The RT coefficients and lapses. By default they are a model file's, or else the
            task's own coefficients, which are the same for every agent.
    """
    agents = AgentSet([agent], seed, env_keywords(locals()), response, stochastic)
    shown = _stimuli(agents, stimuli, trials)
    check_count("participants", participants, 1, MAX_ROWS // len(shown))
    deadline_ms = np.inf if deadline is None else 1000 * check_number("deadline", deadline, 0.001)
    if not isinstance(vary, Mapping | None):
        raise InputError(f"vary is {vary!r}; map the names of parameters to SDs or lists.")
    settings = agents.settings
    player, mixes = _varied(agents.players[0], settings, vary or {})
    if rt_noise is not None:
        rt_noise = check_number("rt_noise", rt_noise, 0, 3)
        player = replace(player, response=replace(player.response, rt_noise=rt_noise))

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = player.name, player.response, stochastic, seed, mixes, deadline, settings.to_json()
    digest = hashlib.sha256(f"{facts}{shown.to_frame().to_csv()}".encode()).hexdigest()
    own_seed = int(digest[:15], 16)
    generator, repeats = np.random.default_rng(own_seed), None
    if isinstance(settings.task, PlaceTask):
        repeats = max(participants, 2)
    (behaviour,) = observe([player], settings, shown, own_seed, repeats)
    if isinstance(behaviour, ChoiceBehaviour):
        columns, truth = _choices(behaviour, participants, mixes, deadline_ms, generator)
    else:
        columns, truth = _places(behaviour, settings.task, generator), pd.DataFrame()
    names = [f"simulated-{digest[:6]}-{number + 1:03}" for number in range(participants)]
    frame = pd.DataFrame(columns).head(participants * len(shown))
    frame.insert(0, "participant", np.repeat(np.array(names, object), len(shown)))
    frame, truth = frame.assign(format_version=FORMAT_VERSION), truth.reindex(range(participants))
    truth.insert(0, "participant", names)
    return SimulatedTrials(settings.task, shown, frame, truth)


def _stimuli(agents: AgentSet, stimuli: StimuliLike | None, trials: TrialsLike | None) -> Stimuli:
    task, design = agents.task, None
    if stimuli is not None:
        task, shown = load_stimuli(stimuli, task)
        design = stimuli if isinstance(stimuli, str) and stimuli in task.designs else None
    else:
        task, source = load_trials(trials, task)
        if isinstance(source, Stimuli):
            shown = source
        elif (design := source.name) == next(iter(task.datasets), None):
            shown = load_people(task=task).stimuli
        else:
            shown = source.episodes(Stream(agents.seed, "evaluate"), 0, _DRAWN_STIMULI)
    agents.use_stimuli(task, shown, design)
    if trials is not None:
        agents.refuse_unused_trials(shown, design)
    return shown


def _varied(
    player: Player, settings: Settings, vary: Mapping[str, Any]
) -> tuple[Player, list[Values]]:
    """The player with these SDs and a policy for each mix of the listed values, and those mixes."""
    task = settings.task
    if vary and not isinstance(task, ChoiceTask):
        raise InputError(f"vary is for tasks with two choices, which the {task} task has not.")
    lists = {name: each for name, each in vary.items() if isinstance(each, list | tuple)}
    rule, own, response = player.agent, field_values(player.agent), player.response
    sds = {name: each for name, each in vary.items() if name not in lists}
    # "threshold" stands for both of SPRT's.
    fields = {name: [f for f in own if f"{f}_".startswith(f"{name}_")] for name in vary}
    for name in vary:
        if bool(fields[name]) != bool(lists.get(name)) or lists.get(name) in ([], ()):
            raise InputError(
                f"vary has {name}={vary[name]!r}; give a list of values for a field of the rule "
                f"({', '.join(own) or 'it has none'}), or an SD for a parameter of the response."
            )
    if sds:
        response = replace(response, sd={**response.sd, **sds}, correlations=())
    if not lists:
        return replace(player, response=response), []
    mixes = [dict(zip(lists, each, strict=True)) for each in product(*lists.values())]
    rules: list[Any] = [
        build(type(rule), own | {f: mix[n] for n in mix for f in fields[n]}) for mix in mixes
    ]
    policies = tuple(each.for_task(task).up_to(settings.max_simulations).chances for each in rules)
    response = replace(response, shares=[1 / len(rules)] * len(rules), conditions={})
    return replace(player, response=response, policies=policies), mixes


def _choices(
    behaviour: ChoiceBehaviour,
    participants: int,
    mixes: list[Values],
    deadline_ms: float,
    generator: np.random.Generator,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The trials' columns, and each person's parameters."""
    group = group_of(behaviour).newcomers(participants, generator)
    rows = trial_rows(np.arange(participants)[:, None], np.arange(len(behaviour.stimuli))).ravel()
    drawn, truth = group.draw(rows, generator), group.by_person(rows)
    if mixes:
        truth = truth.join(pd.DataFrame([mixes[each] for each in group.estimate.weights.argmax(0)]))
    late, written = (
        drawn["rt_ms"] > deadline_ms,
        behaviour.task.written(drawn["response"].to_numpy()),
    )
    columns = {
        "stimulus": behaviour.stimuli.stimulus[rows["stimulus"]],
        "response": np.where(late, "timeout", written.astype(object)) if late.any() else written,
        "rt_ms": drawn["rt_ms"].round(1).clip(lower=0.1).mask(late),
        "simulations": drawn["simulations"],
    }
    return columns | ({"deadline_ms": deadline_ms} if deadline_ms < np.inf else {}), truth


def _places(behaviour: PlaceBehaviour, task: Any, generator: np.random.Generator) -> dict[str, Any]:
    places = generator.normal(behaviour.episodes["response"], behaviour.response.motor_sd)
    return {
        "stimulus": behaviour.stimuli.stimulus[behaviour.stimulus],
        "paddle_y": places.clip(0, task.extent(behaviour.stimuli)[behaviour.stimulus]).round(1),
        "simulations": behaviour.episodes["simulations"],
    }
