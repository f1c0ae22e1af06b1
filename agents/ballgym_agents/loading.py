"""From agents as users name them to players, and the settings that they share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from ballgym.catalogue import all_tasks
from ballgym.envs.settings import DEFAULT_COST, EnvKeywords, Settings, load_trials
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.evaluation.returns import Agent, Chances, Player
from ballgym.parameters import build
from ballgym.physics.model import ModelFile
from ballgym.response.model import Response, ResponseLike
from ballgym.tasks.base import TaskLike, get_task
from ballgym.tasks.stimuli import Design, Stimuli, same_trials
from ballgym_agents.built_in import named_rule
from ballgym_agents.fitted import FittedAgent
from ballgym_agents.networks import Network, open_policy
from ballgym_agents.optimum import InformedOptimum, Optimum, VoteMDP
from ballgym_agents.place_optimum import PlaceEpisodes, PlaceOptimum
from ballgym_agents.rules import PlaceRule, Rule
from ballgym_agents.runs import Run
from ballgym_agents.spaces import view_for

AgentLike: TypeAlias = Agent | type[Rule] | Run | ModelFile | str | PathLike[str]
Agents = Iterable[AgentLike] | Mapping[str, AgentLike]

NAMES = (
    "sprt:2, sprt:1,3, capped:2,4, fixed:5, precision:35,7, optimal, optimal:informed, "
    "FILE.py:Class, or the path of a training run, an SB3 zip or a fitted model file"
)
OPTIMA = ("optimal", "optimal:informed")
"""The agents that cannot be built before the settings are known."""


def open_agent(given: AgentLike, name: str | None = None) -> Player:
    """The agent, with what it remembers of the env that it was made in. An optimum stays a name."""
    if isinstance(given, Run):
        given = given.folder
    elif isinstance(given, ModelFile):
        given = FittedAgent(given)
    elif isinstance(given, type) and issubclass(given, Rule):
        given = build(given, {})
    elif isinstance(given, type):
        raise InputError(f"The class {given.__name__} is no rule; subclass VoteRule or PlaceRule.")
    has_own_text = type(given).__repr__ is not object.__repr__
    name = name or (str(given) if has_own_text else type(given).__name__)
    agent, run = _load(given) if isinstance(given, str | PathLike) else (given, None)
    if not isinstance(agent, str) and not callable(getattr(agent, "predict", None)):
        raise InputError(f"The agent {given!r} has no predict method; give one, or {NAMES}.")
    if run:
        known = run.settings.keywords() | {"task": run.settings.task}
        kept = {n: x for n, x in known.items() if n != "observation" and not isinstance(x, tuple)}
        return Player(name, agent, kept, run)
    known, task, rule, fitted_to = {}, getattr(agent, "task", None), agent, ""
    if isinstance(agent, FittedAgent):
        known, task, rule = {"model": agent.model}, agent.file.task, agent.rules[0]
        fitted_to = agent.file.fitted_to
    if not task and isinstance(rule, PlaceRule):
        task = next(each for each in all_tasks() if not each.answer.by_votes)
    known |= {"task": get_task(task)} if task else {}
    own = getattr(agent, "response", None)
    return Player(
        name, agent, known, None, own if isinstance(own, Response) else Response(), fitted_to
    )


def _load(given: str | PathLike[str]) -> tuple[Any, Run | None]:
    if isinstance(given, str):
        if (text := ":".join(part.strip() for part in given.split(":"))) in OPTIMA:
            return text, None
        if rule := named_rule(given):
            return rule, None
    path = Path(given)
    if path.suffix.lower() == ".toml" and not path.is_dir():
        if not path.exists():
            raise InputError(f"There is no model file {str(given)!r}.")
        return FittedAgent(ModelFile.read(path), str(path)), None
    if not str(given) or (opened := open_policy(path)) is None:
        raise InputError(f"The agent {str(given)!r} is unknown; give {NAMES}.")
    return opened


class AgentSet:
    """The settings under which some agents are run together, which make them ready to play.

    A keyword that is `given` wins. Otherwise it is what the agents remember, if they agree.
    """

    def __init__(
        self,
        agents: Agents,
        seed: int,
        given: Mapping[str, Any],
        response: ResponseLike | None = None,
        stochastic: bool = False,
    ) -> None:
        names = agents if isinstance(agents, Mapping) else {}
        self.opened = [open_agent(names[n], n) for n in names] or [*map(open_agent, agents)]
        self.seed, self.given = check_count("seed", seed, 0), dict(given)
        self._response, self._stochastic = response, stochastic
        self._design: str | None = None

    @property
    def task(self) -> Any:
        """The task that is given, or that the agents or the trials imply, or else None."""
        task = self.given.get("task") or self._remembered("task")
        if task is None and "trials" in self.given and not isinstance(self.given["trials"], str):
            return load_trials(self.given["trials"])[0]
        return task and get_task(task)

    def use_stimuli(
        self, task: TaskLike, stimuli: Stimuli, design: str | None = None, *, only: bool = False
    ) -> None:
        """Tune and solve on these stimuli or, for a data set's, on their design.

        If the agents are run `only` on them, other trials can matter to nothing but an optimum.
        """
        self.given["task"], self._design = task, design
        if only and "trials" in self.given and not any(p.agent in OPTIMA for p in self.opened):
            own = self.settings.trials
            if not (
                own.name == design if isinstance(own, Design) else own.shares_any_with(stimuli)
            ):
                raise InputError(
                    "Here --trials only says what an optimum is solved on, and this agent is none; "
                    "leave it out, or give the stimuli to run it on as --stimuli."
                )
        if design is None:
            self.given.setdefault("trials", stimuli)

    @cached_property
    def settings(self) -> Settings:
        names = {name for each in self.opened for name in each.remembered} - self.given.keys()
        remembered = {name: self._remembered(name) for name in names}
        keywords: dict[str, Any] = {"trials": self._design} | remembered | self.given
        # A class that is named again only says where it is defined: its values are the stored ones.
        if isinstance(kind := keywords.get("model"), type):
            stored = (each.remembered.get("model") for each in self.opened)
            keywords["model"] = next((each for each in stored if type(each) is kind), kind)
        for low, high in filter(None, (each.cost_range for each in self.opened)):
            usual = DEFAULT_COST if low <= DEFAULT_COST <= high else math.sqrt(low * high)
            keywords.setdefault("cost", usual)
        return Settings.of(**keywords)

    @cached_property
    def mdp(self) -> Any:
        """The "tune" samples on which optima are solved: a `VoteMDP`, or `PlaceEpisodes`."""
        kind = VoteMDP if self.settings.task.answer.by_votes else PlaceEpisodes
        return kind(self.settings, self.seed)

    @cached_property
    def players(self) -> list[Player]:
        return [self._prepare(each) for each in self.opened]

    def player(self, agent: AgentLike) -> Player:
        """One more agent, under the same settings."""
        return self._prepare(open_agent(agent))

    def _remembered(self, name: str) -> Any:
        holders = [each for each in self.opened if name in each.remembered]
        values = [each.remembered[name] for each in holders]
        for holder, value in zip(holders[1:], values[1:], strict=True):
            is_trials = isinstance(value, Design | Stimuli)
            if not (same_trials(values[0], value) if is_trials else values[0] == value):
                raise InputError(
                    f"{holder.name} was made with another {name} than the agents before it; "
                    f"pass --{name.replace('_', '-')} to say which to run them all with."
                )
        return values[0] if values else None

    def _solve(self, name: str) -> Rule:
        if name == "optimal":
            return (Optimum if self.settings.task.answer.by_votes else PlaceOptimum)(self.mdp)
        return InformedOptimum(self.mdp)

    def _prepare(self, player: Player) -> Player:
        settings, agent = self.settings, player.agent
        self._check_settings(player)
        agent = self._solve(agent) if agent in OPTIMA else agent
        policies: list[Chances] = []
        if isinstance(agent, Network):
            policies = [lambda seen, _: player.agent.action_chances(seen, self._stochastic)]
        elif isinstance(agent, Rule | FittedAgent):
            rules = [each.for_task(settings.task) for each in getattr(agent, "rules", [agent])]
            rules = [each.up_to(settings.max_simulations) for each in rules]
            policies = [each.chances for each in rules if not each.tosses_coins()]
            agent = rules[0] if len(rules) == 1 else agent
        view, asked = view_for(agent, settings), self.given.get("observation")
        # A rule on the evidence finds it in any observation. Nothing else can change what it sees.
        if asked not in (None, view.observation) and not getattr(agent, "reads_any_observation", 0):
            raise InputError(
                f"{player.name} was made for the {view.observation!r} observation, not {asked!r}; "
                "leave out --observation, and each agent gets its own."
            )
        if view.shows_cost and not settings.cost_range[0]:
            raise InputError(f"{player.name} sees the cost's logarithm; give a cost above 0.")
        response = player.response.changed(self._response or {})
        if len(response.shares or [1]) != len(policies or [1]):  # They are another agent's.
            response = replace(response.changed({"shares": ()}), shares=player.response.shares)
        ready = {"view": view, "policies": tuple(policies), "stochastic": self._stochastic}
        return replace(player, agent=agent, response=response, **ready)  # type: ignore[arg-type]

    def _check_settings(self, player: Player) -> None:
        task, (low, high) = self.settings.task, self.settings.cost_range
        possible = player.agent.tasks if isinstance(player.agent, Network) else [task]
        if (
            own := player.remembered.get("task", task if task in possible else possible[0])
        ) != task:
            raise InputError(
                f"{player.name} is an agent of the {own} task, and the task is {task}; change the "
                "agent or --task."
            )
        if (known := player.cost_range) and not known[0] <= low <= high <= known[1]:
            raise InputError(
                f"cost is {self.settings.cost}, and {player.name} was trained on costs from "
                f"{known[0]:g} to {known[1]:g}; give one within them."
            )


@checks_keywords
def load_agent(agent: AgentLike, seed: int = 0, **env: Unpack[EnvKeywords]) -> Any:
    """The agent that a name or a path stands for. An optimum is solved for these env keywords."""
    agents = AgentSet([agent], seed, env)
    (opened,), (player,) = agents.opened, agents.players
    return opened.agent if isinstance(opened.agent, FittedAgent) else player.agent
