"""An agent's trials as a response file, and as the frames that PyDDM and HSSM take."""

import hashlib
from dataclasses import dataclass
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
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.reading import MAX_ROWS
from ballgym.data.tables.writing import write_csv
from ballgym.envs.settings import Cost, env_keywords
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.output import claim
from ballgym.physics.model_file import ModelLike
from ballgym.physics.streams import Stream
from ballgym.results import Block, Result, TableBlock
from ballgym.scoring.behaviour import ChoiceBehaviour, PlaceBehaviour, observe
from ballgym.scoring.response import ResponseLike
from ballgym.scoring.trial_level import ending_times, key_chances
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.sources import TrialsLike, load_trials
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike, AgentSet

PARTICIPANTS, RT_NOISE = 40, 0.3
FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv")
_DRAWN_STIMULI, _SHOWN_TRIALS = 96, 10


@dataclass(frozen=True, repr=False)
class SimulatedTrials(Result):
    """`responses` has a response file's columns, and each trial's `simulations`."""

    task: Task[Any]
    stimuli: Stimuli
    responses: pd.DataFrame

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
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            for name, table in tables.items():
                write_csv(table, output.draft / name)
        return [Path(folder, name) for name in [STIMULI_FILE, *tables]]

    def _timed_choices(self, column: str, says_no: int) -> pd.DataFrame:
        if not isinstance(self.task, ChoiceTask):
            raise InputError("PyDDM and HSSM model two choices; simulate such a task for them.")
        rows = pd.Index(self.stimuli.stimulus).get_indexer(pd.Index(self.responses["stimulus"]))
        return pd.DataFrame(
            {
                "rt": self.responses["rt_ms"] / 1000,
                column: np.where(self.responses["response"].isin([1, self.task.yes]), 1, says_no),
                "participant_id": self.responses["participant"],
                **{name: each[rows] for name, each in self.task.covariates(self.stimuli).items()},
            }
        )


@checks_keywords
@one_blas_thread()
def export(
    agent: AgentLike,
    stimuli: StimuliLike | None = None,
    *,
    participants: int = PARTICIPANTS,
    rt_noise: float = RT_NOISE,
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
        rt_noise: The SD that is added to each log RT.
        response: The RT coefficients and lapses. By default they are a model file's, or else the
            task's own coefficients, which are the same for every agent.
    """
    agents = AgentSet([agent], seed, env_keywords(locals()), response, stochastic)
    shown = _stimuli(agents, stimuli, trials)
    check_count("participants", participants, 1, MAX_ROWS // len(shown))
    check_number("rt_noise", rt_noise, 0, 3)
    settings, (player,) = agents.settings, agents.players

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = player.name, player.response, stochastic, seed, rt_noise, settings.to_json()
    digest = hashlib.sha256(f"{facts}{shown.to_frame().to_csv()}".encode()).hexdigest()
    own_seed = int(digest[:15], 16)
    generator, repeats = np.random.default_rng(own_seed), None
    if isinstance(settings.task, PlaceTask):
        repeats = max(participants, 2)
    (behaviour,) = observe([player], settings, shown, own_seed, repeats)
    if isinstance(behaviour, ChoiceBehaviour):
        columns = _choices(behaviour, participants, rt_noise, generator)
    else:
        columns = _places(behaviour, settings.task, generator)
    names = [f"simulated-{digest[:6]}-{number + 1:03}" for number in range(participants)]
    frame = pd.DataFrame(columns).head(participants * len(shown))
    frame.insert(0, "participant", np.repeat(np.array(names, object), len(shown)))
    return SimulatedTrials(settings.task, shown, frame.assign(format_version=FORMAT_VERSION))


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


def _choices(
    behaviour: ChoiceBehaviour, participants: int, rt_noise: float, generator: np.random.Generator
) -> dict[str, Any]:
    task, count = behaviour.task, len(behaviour.stimuli)
    chances = key_chances(behaviour).reshape(count, -1)
    endings = [generator.choice(len(each), participants, p=each / each.sum()) for each in chances]
    (simulations, says_yes), rows = (
        np.divmod(np.ravel(endings, "F"), 2),
        np.tile(np.arange(count), participants),
    )
    times = ending_times(behaviour, behaviour.response.betas_in(task) or task.beta_ms)
    return {
        "stimulus": behaviour.stimuli.stimulus[rows],
        "response": task.written(says_yes),
        "rt_ms": (times[rows, simulations] * generator.lognormal(0, rt_noise, len(rows))).round(1),
        "simulations": simulations,
    }


def _places(behaviour: PlaceBehaviour, task: Any, generator: np.random.Generator) -> dict[str, Any]:
    places = generator.normal(behaviour.episodes["response"], behaviour.response.motor_sd)
    return {
        "stimulus": behaviour.stimuli.stimulus[behaviour.stimulus],
        "paddle_y": places.clip(0, task.extent(behaviour.stimuli)[behaviour.stimulus]).round(1),
        "simulations": behaviour.episodes["simulations"],
    }
