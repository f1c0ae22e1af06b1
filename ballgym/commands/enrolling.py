"""From the agents and the study that `export` or `power` is given, to its participants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ballgym.commands.inputs import stimuli_for
from ballgym.envs.settings import load_trials
from ballgym.errors import InputError, check_number
from ballgym.experiments.blocks import TrialBlock
from ballgym.experiments.study import Study, load_study
from ballgym.papers.datasets import datasets, load_people
from ballgym.physics.streams import Stream
from ballgym.response.model import ResponseLike
from ballgym.scoring.respondent import Respondent
from ballgym.simulated_people.participants import NO_CONDITION, Participants
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import AgentLike, OpenedAgent, open_agents
from ballgym_agents.roster import make_roster
from ballgym_agents.shared_settings import implied_task, refuse_unused_trials, with_stimuli

ByCondition = Mapping[str, AgentLike]

_DRAWN_STIMULI = 96
_MOST_RT_NOISE = 3


def enrol(
    agent: AgentLike | ByCondition,
    study_file: str | PathLike[str] | None,
    *,
    stimuli: StimuliLike | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    rt_noise: float | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
) -> Participants:
    """Return a study's participants. With no study file, everyone answers every stimulus once."""
    env = env or {}
    named = dict(agent) if isinstance(agent, Mapping) else {NO_CONDITION: agent}
    opened = open_agents(list(named.values()))
    study = None
    if study_file is not None:
        study = load_study(study_file, stimuli, task=implied_task(opened, env), seed=seed)
        refuse_unused_trials(opened, env, study.task, study.stimuli)
        shown = study.stimuli
        given = with_stimuli(opened, env, study.task, shown)
    elif stimuli is not None:
        shown, given = stimuli_for(opened, env, stimuli)
    else:
        shown, given = _usual_stimuli(opened, env, seed)

    respondents = {}
    settings = {}
    for index, name in enumerate(named):
        # A condition keeps the model that its agent remembers, so that the noise can differ.
        own_model = {
            key: value for key, value in opened[index].remembered.items() if key == "model"
        }
        roster = make_roster(opened, own_model | given, seed, stochastic=stochastic)
        respondents[name] = _with_rt_noise(Respondent.of(roster.players[index], response), rt_noise)
        settings[name] = roster.settings

    column = "condition"
    if study is None:
        first = next(iter(respondents.values())).response
        study = _every_stimulus(given["task"], shown, list(first.conditions), seed)
        column = first.condition
    agent_of = _agent_of_each_condition(list(named), study)
    return Participants(
        study,
        {condition: respondents[name] for condition, name in agent_of.items()},
        {condition: settings[name] for condition, name in agent_of.items()},
        column,
    )


def _agent_of_each_condition(names: list[str], study: Study) -> dict[str, str]:
    """Return the name of each condition's agent, in the study's order."""
    conditions = study.conditions or [NO_CONDITION]
    if names == [NO_CONDITION]:
        return dict.fromkeys(conditions, NO_CONDITION)
    if set(names) != set(conditions):
        raise InputError(
            f"There are agents for {', '.join(names)}, and the --study has the conditions "
            f"{', '.join(conditions) or 'none'}; give one agent for each, or one for all."
        )
    return {condition: condition for condition in conditions}


def _with_rt_noise(respondent: Respondent, rt_noise: float | None) -> Respondent:
    if rt_noise is None:
        return respondent
    check_number("rt_noise", rt_noise, 0, _MOST_RT_NOISE)
    return replace(respondent, response=respondent.response.changed({"rt_noise": rt_noise}))


def _usual_stimuli(
    agents: Sequence[OpenedAgent], given: Mapping[str, Any], seed: int
) -> tuple[Stimuli, dict[str, Any]]:
    """Return the stimuli for a study that names none, and the env keywords that go with them.

    They are the `trials` if those are stimuli, those of the task's own data if they come from the
    trials' design, and otherwise a sample of that design.
    """
    task, trials = load_trials(given.get("trials"), implied_task(agents, given))
    if isinstance(trials, Stimuli):
        return trials, with_stimuli(agents, given, task, trials)
    if trials.name == next(iter(datasets(task)), None):
        stimuli = load_people(task=task).stimuli
    else:
        stimuli = trials.episodes(Stream(seed, "evaluate"), 0, _DRAWN_STIMULI)
    return stimuli, with_stimuli(agents, given, task, stimuli, trials.name)


def _every_stimulus(task: Task[Any], stimuli: Stimuli, conditions: list[str], seed: int) -> Study:
    """Return a study in which everyone sees every stimulus. Any conditions share them equally."""
    rows = np.arange(len(stimuli))
    names: Sequence[str | None] = conditions or [None]
    blocks = [
        TrialBlock(name, instructions="", trials=len(part), deadline_s=None, feedback=True)
        for name, part in zip(names, np.array_split(rows, len(names)), strict=True)
    ]
    return Study(
        task,
        stimuli,
        extras=pd.DataFrame(index=rows),
        paths=list(rows[:, np.newaxis]),
        blocks=blocks,
        order="counterbalanced",
        practice=0,
        consent=[],
        seed=seed,
    )
