"""From an agent as a user names it to the agent, and what it remembers of its env."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from ballgym.errors import InputError
from ballgym.parameters import build
from ballgym.physics.model_file import ModelFile
from ballgym.scoring.players import Agent
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.registry import all_tasks, get_task
from ballgym_agents.fitted import FittedAgent
from ballgym_agents.names import named_rule
from ballgym_agents.networks import open_policy
from ballgym_agents.rules import PlaceRule, Rule
from ballgym_agents.runs import Run

AgentLike: TypeAlias = Agent | type[Rule] | Run | ModelFile | str | PathLike[str]
Agents = Iterable[AgentLike] | Mapping[str, AgentLike]

NAMES = (
    "sprt:2, sprt:1,3, capped:2,4, fixed:5, precision:35,7, optimal, optimal:informed, "
    "FILE.py:Class, or the path of a training run, an SB3 zip or a fitted model file"
)
OPTIMA = ("optimal", "optimal:informed")
"""The agents that cannot be built before the settings are known."""


class NamedAgent:
    """One agent as it was given, with what it remembers of the env that it was made in."""

    def __init__(self, given: AgentLike, name: str | None = None) -> None:
        if isinstance(given, Run):
            given = given.folder
        elif isinstance(given, ModelFile):
            given = FittedAgent(given)
        elif isinstance(given, type) and issubclass(given, Rule):
            given = build(given, {})
        elif isinstance(given, type):
            raise InputError(
                f"The class {given.__name__} is no rule; subclass VoteRule or PlaceRule."
            )
        has_own_text = type(given).__repr__ is not object.__repr__
        self.name = name or (str(given) if has_own_text else type(given).__name__)
        self.typed = isinstance(given, str) and self.name == given
        self.run: Run | None = None
        self.agent: Any = self._load(given) if isinstance(given, str | PathLike) else given
        if not self.is_solved and not callable(getattr(self.agent, "predict", None)):
            raise InputError(f"The agent {given!r} has no predict method; give one, or {NAMES}.")

    @property
    def is_solved(self) -> bool:
        return isinstance(self.agent, str)

    @property
    def cost_range(self) -> tuple[float, float] | None:
        cost = self.run and self.run.settings.cost
        return cost if isinstance(cost, tuple) else None

    @cached_property
    def remembered(self) -> dict[str, Any]:
        agent, known = self.agent, {}
        if self.run:
            known = self.run.settings.keywords() | {"task": self.run.settings.task}
            del known["observation"]
            return {name: value for name, value in known.items() if not isinstance(value, tuple)}
        task = getattr(agent, "task", None)
        if isinstance(agent, FittedAgent):
            known, task, agent = {"model": agent.model}, agent.file.task, agent.rule
        if not task and isinstance(agent, PlaceRule):
            task = next(each for each in all_tasks() if isinstance(each, PlaceTask))
        return known | ({"task": get_task(task)} if task else {})

    def _load(self, given: str | PathLike[str]) -> Agent | str:
        if isinstance(given, str):
            if (text := ":".join(part.strip() for part in given.split(":"))) in OPTIMA:
                return text
            if rule := named_rule(given):
                return rule
        path = Path(given)
        if path.suffix.lower() == ".toml" and not path.is_dir():
            if not path.exists():
                raise InputError(f"There is no model file {str(given)!r}.")
            return FittedAgent(ModelFile.read(path), str(path))
        if not str(given) or (opened := open_policy(path)) is None:
            raise InputError(f"The agent {str(given)!r} is unknown; give {NAMES}.")
        network, self.run = opened
        return network
