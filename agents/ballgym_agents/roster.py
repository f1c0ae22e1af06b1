"""From agents as users name them to agents that run, and the settings that they share."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_count
from ballgym.scoring.evaluation import Agent
from ballgym_agents.fitted import FittedAgent
from ballgym_agents.fixed import FixedN
from ballgym_agents.networks import open_policy
from ballgym_agents.optimum import InformedOptimum, Optimum
from ballgym_agents.precision import Precision
from ballgym_agents.runs import Run
from ballgym_agents.spaces import observation_for
from ballgym_agents.sprt import SPRT
from ballgym_agents.vote_odds import VoteOdds

AgentLike = Agent | Run | str | PathLike[str]
Agents = Iterable[AgentLike] | Mapping[str, AgentLike]

NAMES = (
    "sprt:2, sprt:1,3, fixed:5, precision:20, precision:35,7, optimal, optimal:informed, or the "
    "path of a training run, an SB3 zip or a fitted model file"
)
_RULE = re.compile(r"(sprt):(\d{1,9})(?:,(\d{1,9}))?|(precision):(\d+\.?\d*)(?:,(\d{1,9}))?")
_FIXED = re.compile(r"fixed:(\d{1,9})")
_OPTIMA: dict[str, Callable[[VoteOdds], Agent]] = {
    "optimal": Optimum,
    "optimal:informed": InformedOptimum,
}


class Entry:
    """One named agent, with what it remembers of the env that it was made in."""

    def __init__(self, given: AgentLike, name: str | None = None) -> None:
        if isinstance(given, Run):
            given = given.folder
        self.name = name or _name_of(given)
        self.typed = isinstance(given, str) and self.name == given
        self.run: Run | None = None
        self.remembered: dict[str, Any] = {}
        self.agent: Agent | str = self._load(given) if isinstance(given, str | PathLike) else given
        """A string for the agents that cannot be built before the settings are known."""
        if not isinstance(self.agent, str) and not callable(getattr(self.agent, "predict", None)):
            raise InputError(f"The agent {given!r} has no predict method; give one, or {NAMES}.")
        if isinstance(self.agent, FittedAgent):
            self.remembered["model"] = self.agent.model
        if task := self._task():
            self.remembered["task"] = task

    def _task(self) -> str | None:
        if isinstance(self.agent, str):
            return "hole" if self.agent in _OPTIMA else None
        return getattr(self.agent, "task", None)

    def _load(self, given: str | PathLike[str]) -> Agent | str:
        text = str(given).replace(" ", "")
        if text in _OPTIMA or _FIXED.fullmatch(text):
            return text
        if match := _RULE.fullmatch(text):
            kind, first, *second = (group for group in match.groups() if group)
            if kind == "sprt":
                return SPRT(int(first), *map(int, second))
            return Precision(float(first), *map(int, second))
        path = Path(given)
        if path.suffix.lower() == ".toml" and path.is_file():
            return FittedAgent.read(path)
        if not (opened := str(given) and open_policy(path)):
            raise InputError(f"The agent {str(given)!r} is unknown; give {NAMES}.")
        network, self.run = opened
        if self.run:
            self.remembered = self.run.settings.keywords()
            del self.remembered["observation"]
        return network


class Roster:
    """Some agents, to be run under one set of settings.

    A keyword that is given wins. Otherwise it is what the agents remember, if they agree.
    """

    def __init__(self, agents: Agents, seed: int, keywords: Mapping[str, Any]) -> None:
        if isinstance(agents, Mapping):
            self.entries = [Entry(agent, name) for name, agent in agents.items()]
        else:
            self.entries = [Entry(agent) for agent in agents]
        self.seed = check_count("seed", seed, 0)
        self.keywords = {name: value for name, value in keywords.items() if value is not None}
        given = set(self.keywords)
        for entry in self.entries:
            for name, value in entry.remembered.items():
                if name not in given and not _same(self.keywords.setdefault(name, value), value):
                    raise InputError(
                        f"{entry.name} was made with another {name} than the agents before it; "
                        f"pass --{name.replace('_', '-')} to say which to run them all with."
                    )

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(**self.keywords)

    @cached_property
    def odds(self) -> VoteOdds:
        return VoteOdds(self.settings, self.seed)

    @cached_property
    def agents(self) -> list[Agent]:
        return [self._build(entry) for entry in self.entries]

    def _build(self, entry: Entry) -> Agent:
        task = self.settings.task
        if entry.remembered.get("task", task) != task:
            raise InputError(
                f"{entry.name} is an agent of the {entry.remembered['task']} task, and the task is "
                f"{task}; change the agent or --task."
            )
        agent = entry.agent
        if isinstance(agent, str):
            fixed = _FIXED.fullmatch(agent)
            agent = FixedN(int(fixed[1]), task) if fixed else _OPTIMA[agent](self.odds)
        own, asked = observation_for(agent, self.settings), self.keywords.get("observation")
        # A rule on the evidence finds it in any observation. Nothing else can change what it sees.
        if asked not in (None, own) and not getattr(agent, "reads_any_observation", False):
            raise InputError(
                f"{entry.name} was made for the {own!r} observation, not {asked!r}; leave out "
                "--observation, and each agent gets its own."
            )
        return agent


def load_agent(agent: AgentLike, seed: int = 0, **keywords: Any) -> Agent:
    """The agent that a name or a path stands for. An optimum is solved for these env keywords."""
    return Roster([agent], seed, keywords).agents[0]


def _name_of(given: AgentLike) -> str:
    has_own_text = type(given).__repr__ is not object.__repr__
    return str(given) if has_own_text else type(given).__name__


def _same(one: Any, other: Any) -> bool:
    if hasattr(one, "columns") and hasattr(other, "columns"):
        return len(one) == len(other) and all(
            list(values) == list(other.columns().get(name, []))
            for name, values in one.columns().items()
        )
    return bool(one == other)
