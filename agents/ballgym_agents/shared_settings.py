"""The settings under which several agents are run together.

A keyword that the user gives wins. Any other is what the agents remember, if they agree, or else
the env's default.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ballgym.envs.settings import DEFAULT_COST, Settings, load_trials
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import Design, Stimuli, same_trials
from ballgym_agents.loading import OpenedAgent


def shared_settings(agents: Sequence[OpenedAgent], given: Mapping[str, Any]) -> Settings:
    """Return the settings for these agents, under the env keywords that the user has given."""
    keywords = dict(given)
    for agent in agents:
        for name in agent.remembered:
            if name not in keywords:
                keywords[name] = _remembered(agents, name)
    if isinstance(keywords.get("model"), type):
        keywords["model"] = _stored_model(agents, keywords["model"])
    for agent in agents:
        if agent.cost_range is not None:
            keywords.setdefault("cost", _usual_cost(*agent.cost_range))
    return Settings.of(**keywords)


def implied_task(agents: Sequence[OpenedAgent], given: Mapping[str, Any]) -> Task[Any] | None:
    """Return the task that is given, or that the agents or the given stimuli imply, if any."""
    task = given.get("task") or _remembered(agents, "task")
    if task is not None:
        return get_task(task)
    if "trials" in given and not isinstance(given["trials"], str):
        task_of_trials, _ = load_trials(given["trials"])
        return task_of_trials
    return None


def refuse_several_scenes(agents: Sequence[OpenedAgent], given: Mapping[str, Any]) -> None:
    """Refuse several scenes, and agents that were made for them, in a command about people."""
    reason = "there are no data from people on several scenes, and no model of their responses"
    for agent in agents:
        scenes = agent.remembered.get("scenes", 1)
        if scenes != 1:
            raise InputError(
                f"{agent.name} was made for {scenes} scenes, and {reason}; give an agent for one "
                "scene, or use compare with no data for its return."
            )
    if given.get("scenes", 1) != 1:
        raise InputError(f"scenes is {given['scenes']}, and {reason}; leave out scenes.")


def with_stimuli(
    agents: Sequence[OpenedAgent],
    given: Mapping[str, Any],
    task: Task[Any],
    stimuli: Stimuli,
    design: str | None = None,
) -> dict[str, Any]:
    """Return the given keywords, with the task and the trials that some stimuli bring.

    A user's own stimuli become the trials, unless trials are given. A data set's stimuli bring
    the `design` that they were drawn from, unless trials are given or remembered.
    """
    refuse_several_scenes(agents, given)
    keywords = {**given, "task": task}
    if design is None:
        keywords.setdefault("trials", stimuli)
    elif not any("trials" in agent.remembered for agent in agents):
        keywords.setdefault("trials", design)
    return keywords


def refuse_unused_trials(
    agents: Sequence[OpenedAgent],
    given: Mapping[str, Any],
    task: Task[Any],
    stimuli: Stimuli,
    design: str | None = None,
) -> None:
    """Refuse given trials that can have no effect on agents that are run only on these stimuli."""
    if "trials" not in given or any(agent.is_tuned for agent in agents):
        return
    _, trials = load_trials(given["trials"], task)
    if isinstance(trials, Design):
        are_the_stimuli = trials.name == design
    else:
        are_the_stimuli = trials.shares_any_with(stimuli)
    if not are_the_stimuli:
        raise InputError(
            "Here --trials only says what an optimum or wald is tuned on, and this agent is "
            "neither; leave it out, or give the stimuli to run it on as --stimuli."
        )


def _remembered(agents: Sequence[OpenedAgent], name: str) -> Any:
    """Return the value that the agents remember for a keyword, or None if none of them does."""
    holders = [agent for agent in agents if name in agent.remembered]
    if not holders:
        return None
    first = holders[0].remembered[name]
    for holder in holders[1:]:
        value = holder.remembered[name]
        agrees = same_trials(first, value) if name == "trials" else first == value
        if not agrees and name == "scenes":
            raise InputError(
                f"{holder.name} was made for scenes={value}, and {holders[0].name} for "
                f"scenes={first}; agents can be run together only with one number of scenes."
            )
        if not agrees:
            raise InputError(
                f"{holder.name} was made with another {name} than the agents before it; "
                f"pass --{name.replace('_', '-')} to say which to run them all with."
            )
    return first


def _stored_model(agents: Sequence[OpenedAgent], model_class: type) -> Any:
    """Return an agent's model of this class, or else the class.

    A user names the class again only to say where it is defined, and wants the stored values.
    """
    for agent in agents:
        model = agent.remembered.get("model")
        if type(model) is model_class:
            return model
    return model_class


def _usual_cost(low: float, high: float) -> float:
    """Return the default cost if a range holds it, or else the range's geometric middle."""
    if low <= DEFAULT_COST <= high:
        return DEFAULT_COST
    return math.sqrt(low * high)
