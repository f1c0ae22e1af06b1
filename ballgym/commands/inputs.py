"""The people or the stimuli that a command sets its agents before."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from ballgym.data.people import People
from ballgym.envs.settings import EnvKeywords, env_keywords, load_trials
from ballgym.papers.datasets import DataLike, load_people, load_stimuli
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import OpenedAgent
from ballgym_agents.shared_settings import (
    implied_task,
    refuse_several_scenes,
    refuse_unused_trials,
    with_stimuli,
)


class ReadingKeywords(TypedDict, total=False):
    """The keywords of `load_people` that say how files are read."""

    columns: Mapping[str, str] | None
    missing: Collection[object]
    answers: tuple[str, str] | None
    where: Mapping[str, object] | None
    far_out: bool
    keep_unfinished: bool


class ScoringKeywords(EnvKeywords, ReadingKeywords, total=False):
    """The keywords of an env, and those of `load_people`."""


def people_for(
    agents: Sequence[OpenedAgent],
    data: DataLike | None,
    stimuli: StimuliLike | None,
    keywords: Mapping[str, Any],
) -> People:
    """Return the people that are named, or else those of the agents' task."""
    given = env_keywords(keywords)
    refuse_several_scenes(agents, given)
    task = implied_task(agents, given)
    if task is None and data is None and "trials" in given:
        task, _ = load_trials(given["trials"])
    reading = {name: keywords[name] for name in ReadingKeywords.__annotations__ if name in keywords}
    return load_people(data, stimuli, task=task, **reading)


def stimuli_for(
    agents: Sequence[OpenedAgent], given: Mapping[str, Any], stimuli: StimuliLike
) -> tuple[Stimuli, dict[str, Any]]:
    """Return the only stimuli that the agents are to be run on, and the env keywords for that."""
    refuse_several_scenes(agents, given)
    task, shown = load_stimuli(stimuli, implied_task(agents, given))
    design = stimuli if isinstance(stimuli, str) and stimuli in task.designs else None
    refuse_unused_trials(agents, given, task, shown, design)
    return shown, with_stimuli(agents, given, task, shown, design)
