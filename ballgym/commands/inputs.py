"""The people or the stimuli that a command sets its agents before."""

from collections.abc import Collection, Mapping
from typing import Any, TypedDict

from ballgym.data.people import People
from ballgym.envs.settings import EnvKeywords, load_trials
from ballgym.papers.datasets import DataLike, load_people, load_stimuli
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import AgentSet


class ReadingKeywords(TypedDict, total=False):
    """The keywords of `load_people` that say how files are read."""

    columns: Mapping[str, str] | None
    missing: Collection[object]
    answers: tuple[str, str] | None
    where: Mapping[str, object] | None
    far_out: bool
    keep_unfinished: bool


class ScoringKeywords(EnvKeywords, ReadingKeywords, total=False):
    """Those of an env, and of `load_people`."""


def people_for(
    agents: AgentSet,
    data: DataLike | None,
    stimuli: StimuliLike | None,
    keywords: Mapping[str, Any],
    *,
    only: bool = False,
) -> People:
    """People of the agents' task, whose stimuli become the trials if none are given."""
    task = agents.task
    if task is None and data is None and "trials" in agents.given:
        task = load_trials(agents.given["trials"])[0]
    reading = {name: keywords[name] for name in ReadingKeywords.__annotations__ if name in keywords}
    people = load_people(data, stimuli, task=task, **reading)
    agents.use_stimuli(people.task, people.stimuli, people.design, only=only)
    return people


def stimuli_for(agents: AgentSet, stimuli: StimuliLike) -> Stimuli:
    """The only stimuli that the agents are to be run on."""
    task, shown = load_stimuli(stimuli, agents.task)
    design = stimuli if isinstance(stimuli, str) and stimuli in task.designs else None
    agents.use_stimuli(task, shown, design, only=True)
    return shown
