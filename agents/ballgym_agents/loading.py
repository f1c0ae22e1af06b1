"""Opening an agent as a user gives it: by its name, by its path, or as an object."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ballgym.errors import InputError
from ballgym.evaluation.player import Agent
from ballgym.parameters import build
from ballgym.tasks.base import Task
from ballgym.tasks.model_file import ModelFile
from ballgym.tasks.registry import all_tasks, get_task
from ballgym_agents.baselines import TUNED_NAMES
from ballgym_agents.fitted_agent import FittedAgent, rules_of
from ballgym_agents.networks import Network, open_policy
from ballgym_agents.rule_names import named_rule
from ballgym_agents.rules import PlaceRule, Rule
from ballgym_agents.runs import Run
from ballgym_agents.spaces import views_of_spaces
from ballgym_agents.view_rules import ViewRule

AgentLike: TypeAlias = Agent | type[Rule] | Run | ModelFile | str | PathLike[str]
Agents = Iterable[AgentLike] | Mapping[str, AgentLike]

NAMES = (
    f"sprt:2, sprt:1,3, capped:2,4, fixed:5, precision:35,7, {', '.join(TUNED_NAMES)}, "
    "FILE.py:Class, or the path of a training run, an SB3 zip or a fitted model file"
)

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")


@dataclass(frozen=True)
class TunedName:
    """Stands for an agent, such as `wald`, that cannot be built before the settings are known."""

    name: str


@dataclass(frozen=True, eq=False)
class OpenedAgent:
    """An agent that has been read, and has not yet been matched to an env.

    Attributes:
        remembered: The env keywords that it was made with.
        run: Its training run, if it has one.
        model_file: The model file that it was read from, if any.
    """

    name: str
    agent: Agent | TunedName
    remembered: Mapping[str, Any] = field(default_factory=dict)
    run: Run | None = None
    model_file: ModelFile | None = None

    @property
    def is_tuned(self) -> bool:
        """Whether it is tuned or solved for the settings that it plays under."""
        return isinstance(self.agent, TunedName)

    @property
    def caveat(self) -> str:
        """What must be said wherever its figures appear: that its run is unfinished."""
        if self.run is None or self.run.finished:
            return ""
        return self.run.description

    @property
    def title(self) -> str:
        """The name, with any caveat."""
        return f"{self.name} ({self.caveat})" if self.caveat else self.name

    @property
    def cost_range(self) -> tuple[float, float] | None:
        """The lowest and the highest cost of its training, if it was trained on a range."""
        if self.run is not None and isinstance(self.run.settings.cost, tuple):
            return self.run.settings.cost
        return None


def open_agents(agents: Agents | AgentLike) -> list[OpenedAgent]:
    """Open one agent, a list of agents, or a dict of agents by name."""
    if isinstance(agents, Mapping):
        return [open_agent(agent, name) for name, agent in agents.items()]
    if isinstance(agents, Iterable) and not isinstance(agents, str | pd.DataFrame):
        return [open_agent(agent) for agent in agents]
    return [open_agent(agents)]


def open_agent(given: AgentLike, name: str | None = None) -> OpenedAgent:
    """Return the agent, with what it remembers of the env that it was made in."""
    if isinstance(given, Run):
        given = given.folder
    if isinstance(given, str | PathLike):
        return _open_text(given, name or str(given))
    agent = _as_agent(given)
    return _open_object(agent, name or _name_of(agent))


def _open_text(text: str | PathLike[str], name: str) -> OpenedAgent:
    """Open the agent that a name or a path stands for."""
    if isinstance(text, str):
        stripped = ":".join(part.strip() for part in text.split(":"))
        if stripped in TUNED_NAMES:
            return OpenedAgent(name, TunedName(stripped))
        rule = named_rule(text)
        if rule is not None:
            return _open_object(rule, name)

    path = Path(text)
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".toml":
        if not path.exists():
            raise InputError(f"There is no model file {str(text)!r}.")
        return _open_object(FittedAgent(ModelFile.read(path), str(path)), name)
    if suffix in _TABLE_SUFFIXES and path.exists():
        raise _table_is_no_agent(repr(str(text)))

    found = open_policy(path) if str(text) else None
    if found is None:
        raise InputError(f"The agent {str(text)!r} is unknown; give {NAMES}.")
    network, run = found
    if run is None:
        return _open_object(network, name)
    return OpenedAgent(name, network, _keywords_of_run(run), run)


def _as_agent(given: Any) -> Agent:
    """Return the object as an agent. A class of rules gets its default values."""
    if isinstance(given, ModelFile):
        return FittedAgent(given)
    if isinstance(given, type):
        if not issubclass(given, Rule):
            raise InputError(
                f"The class {given.__name__} is no rule; subclass VoteRule or PlaceRule."
            )
        return build(given, {})
    if isinstance(given, pd.DataFrame | pd.Series | np.ndarray):
        raise _table_is_no_agent(f"The {type(given).__name__}")
    if not callable(getattr(given, "predict", None)):
        raise InputError(f"The agent {given!r} has no predict method; give one, or {NAMES}.")
    agent: Agent = given
    return agent


def _open_object(agent: Agent, name: str) -> OpenedAgent:
    remembered = _keywords_of_spaces(agent)
    task = _task_of(agent)
    if task is not None:
        remembered["task"] = task
    if isinstance(agent, Network | ViewRule):
        remembered["scenes"] = agent.scenes
    if isinstance(agent, FittedAgent):
        remembered["model"] = agent.model
        return OpenedAgent(name, agent, remembered, model_file=agent.file)
    return OpenedAgent(name, agent, remembered)


def _keywords_of_spaces(agent: Agent) -> dict[str, Any]:
    """Return the task and the number of scenes, as far as an agent's spaces tell them."""
    if isinstance(getattr(agent, "observation", None), str):  # That says more than its spaces do.
        return {}
    views = views_of_spaces(agent)
    keywords = {}
    for name in ("task", "scenes"):
        values = {getattr(view, name) for view in views}
        if len(values) == 1:
            keywords[name] = values.pop()
    return keywords


def _task_of(agent: Agent) -> Task[Any] | None:
    """Return the task that the agent names or, for a rule on places, the first that it can play."""
    named = getattr(agent, "task", None)
    if named:
        return get_task(named)
    rule = rules_of(agent)[0]
    if isinstance(rule, PlaceRule):
        playable: list[Task[Any]] = [task for task in all_tasks() if rule.can_play(task)]
        return playable[0]
    return None


def _keywords_of_run(run: Run) -> dict[str, Any]:
    """Return a run's env keywords, without those that other agents need not share."""
    keywords = {"task": run.settings.task, **run.settings.keywords()}
    del keywords["observation"]
    del keywords["aim"]
    if isinstance(run.settings.cost, tuple):
        del keywords["cost"]
    return keywords


def _name_of(agent: Agent) -> str:
    """Return the agent's own text if that is one line, and otherwise the name of its class."""
    has_text = type(agent).__repr__ is not object.__repr__
    return str(agent) if has_text and "\n" not in str(agent) else type(agent).__name__


def _table_is_no_agent(subject: str) -> InputError:
    return InputError(
        f"{subject} is a table, and a table cannot be an agent; give {NAMES}. "
        "People's responses go in --data, and stimuli in --stimuli or --trials."
    )
