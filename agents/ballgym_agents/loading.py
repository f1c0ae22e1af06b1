"""Some agents, the settings that they share, and the players that they make."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from ballgym.data.datasets import load_people
from ballgym.data.people import People
from ballgym.envs.settings import DEFAULT_COST, Cost, Settings, env_keywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.physics.model_file import ModelLike
from ballgym.scoring.players import Player
from ballgym.scoring.response import Response, ResponseLike, load_response
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.registry import TaskLike, get_task
from ballgym.tasks.sources import TrialsLike, load_trials, same_trials
from ballgym.tasks.stimuli import Design, Stimuli
from ballgym_agents.fitted import FittedAgent
from ballgym_agents.named_agent import AgentLike, Agents, NamedAgent
from ballgym_agents.networks import Network
from ballgym_agents.optimum import InformedOptimum, Optimum
from ballgym_agents.place_optimum import PlaceEpisodes, PlaceOptimum
from ballgym_agents.rules import Rule
from ballgym_agents.spaces import view_for
from ballgym_agents.vote_mdp import VoteMDP


class AgentSet:
    """Some agents, to be run under one set of settings.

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
        if isinstance(agents, Mapping):
            self.named = [NamedAgent(agent, name) for name, agent in agents.items()]
        else:
            self.named = [NamedAgent(agent) for agent in agents]
        self.seed, self.given = check_count("seed", seed, 0), dict(given)
        self._response = None if response is None else load_response(response)
        self._stochastic = stochastic
        self._design: str | None = None

    @property
    def task(self) -> Any:
        """The task that is given, or that the agents or the trials imply, or else None."""
        task = self.given.get("task") or self._remembered("task")
        if task is None and "trials" in self.given and not isinstance(self.given["trials"], str):
            return load_trials(self.given["trials"])[0]
        return task and get_task(task)

    def load_people(self, reading: Mapping[str, Any]) -> People:
        """Load people of the agents' task, whose stimuli are the trials if none are given."""
        task = self.task
        if task is None and reading["data"] is None and "trials" in self.given:
            task = load_trials(self.given["trials"])[0]
        people = load_people(task=task, **reading)
        self.use_stimuli(people.task, people.stimuli, people.design)
        return people

    def use_stimuli(self, task: TaskLike, stimuli: Stimuli, design: str | None = None) -> None:
        """Tune and solve on these stimuli or, for bundled ones, on their design."""
        self.given["task"], self._design = task, design
        if design is None:
            self.given.setdefault("trials", stimuli)

    def refuse_unused_trials(self, stimuli: Stimuli, design: str | None) -> None:
        """Where agents are run on some stimuli, other trials matter only to an optimum."""
        trials = self.settings.trials
        same = (
            trials.name == design if isinstance(trials, Design) else trials.shares_any_with(stimuli)
        )
        if not same and not any(each.is_solved for each in self.named):
            raise InputError(
                "Here --trials only says what an optimum is solved on, and this agent is none; "
                "leave it out, or give the stimuli to run it on as --stimuli."
            )

    @cached_property
    def settings(self) -> Settings:
        names = {name for each in self.named for name in each.remembered} - self.given.keys()
        remembered = {name: self._remembered(name) for name in names}
        keywords: dict[str, Any] = {"trials": self._design} | remembered | self.given
        # A class that is named again only says where it is defined: its values are the stored ones.
        if isinstance(kind := keywords.get("model"), type):
            stored = (each.remembered.get("model") for each in self.named)
            keywords["model"] = next((each for each in stored if type(each) is kind), kind)
        for low, high in filter(None, (each.cost_range for each in self.named)):
            usual = DEFAULT_COST if low <= DEFAULT_COST <= high else math.sqrt(low * high)
            keywords.setdefault("cost", usual)
        return Settings.of(**keywords)

    @cached_property
    def mdp(self) -> VoteMDP:
        if not isinstance(task := self.settings.task, ChoiceTask):
            raise InputError(f"The {task} task has no informed optimum; use optimal.")
        return VoteMDP(self.settings, self.seed)

    @cached_property
    def place_episodes(self) -> PlaceEpisodes:
        return PlaceEpisodes(self.settings, self.seed)

    def at_cost(self, cost: float) -> "AgentSet":
        """The same at another cost, with the samples that have been drawn for the optima."""
        other = AgentSet(
            [], self.seed, self.given | {"cost": cost}, self._response, self._stochastic
        )
        other.named, other._design = self.named, self._design
        for name in vars(self).keys() & {"mdp", "place_episodes"}:
            setattr(other, name, getattr(self, name).at_cost(cost))
        return other

    @cached_property
    def players(self) -> list[Player]:
        return [self._prepare(each) for each in self.named]

    def player(self, agent: AgentLike) -> Player:
        """One more agent, under the same settings."""
        return self._prepare(NamedAgent(agent))

    def _remembered(self, name: str) -> Any:
        holders = [each for each in self.named if name in each.remembered]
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
        if name == "optimal:informed":
            return InformedOptimum(self.mdp)
        if isinstance(self.settings.task, ChoiceTask):
            return Optimum(self.mdp)
        return PlaceOptimum(self.place_episodes)

    def _prepare(self, named: NamedAgent) -> Player:
        settings, task, run = self.settings, self.settings.task, named.run
        self._check_settings(named)
        agent: Any = self._solve(named.agent) if named.is_solved else named.agent
        own = agent.rule if isinstance(agent, FittedAgent) else agent
        chances: Any = None
        if isinstance(own, Rule):
            own = own.for_task(task)
            chances = own.up_to(settings.max_simulations).chances
        elif isinstance(own, Network):
            chances = lambda seen, _: agent.action_chances(seen, self._stochastic)  # noqa: E731
        view, asked = view_for(own, settings), self.given.get("observation")
        # A rule on the evidence finds it in any observation. Nothing else can change what it sees.
        if asked not in (None, view.observation) and not getattr(own, "reads_any_observation", 0):
            raise InputError(
                f"{named.name} was made for the {view.observation!r} observation, not {asked!r}; "
                "leave out --observation, and each agent gets its own."
            )
        if view.shows_cost and not settings.cost_range[0]:
            raise InputError(f"{named.name} sees the cost's logarithm; give a cost above 0.")
        response, trials = getattr(agent, "response", None), run and run.settings.trials
        response = self._response or (response if isinstance(response, Response) else Response())
        rules = agent.rules if isinstance(agent, FittedAgent) else []
        if response.shares and len(response.shares) != len(rules):
            response = replace(response, shares=(), conditions={})
        return Player(
            named.name,
            own,
            view,
            chances,
            response,
            self._stochastic,
            fitted_to=agent.file.fitted_to if isinstance(agent, FittedAgent) else "",
            trained_on=trials if isinstance(trials, Stimuli) else None,
            caveat=run.description if run and not run.finished else "",
            policies=tuple(
                r.for_task(task).up_to(settings.max_simulations).chances
                for r in rules
                if response.shares
            ),
        )

    def _check_settings(self, named: NamedAgent) -> None:
        task, (low, high) = self.settings.task, self.settings.cost_range
        possible = named.agent.tasks if isinstance(named.agent, Network) else [task]
        if (own := named.remembered.get("task", task if task in possible else possible[0])) != task:
            raise InputError(
                f"{named.name} is an agent of the {own} task, and the task is {task}; change the "
                "agent or --task."
            )
        if (known := named.cost_range) and not known[0] <= low <= high <= known[1]:
            raise InputError(
                f"cost is {self.settings.cost}, and {named.name} was trained on costs from "
                f"{known[0]:g} to {known[1]:g}; give one within them."
            )


@checks_keywords
def load_agent(
    agent: AgentLike,
    seed: int = 0,
    *,
    task: TaskLike | None = None,
    cost: Cost | None = None,
    bounce_cost: float | None = None,
    time_cost: float | None = None,
    max_simulations: int | None = None,
    observation: str | None = None,
    model: ModelLike | None = None,
    trials: TrialsLike | None = None,
) -> Any:
    """The agent that a name or a path stands for. An optimum is solved for these env keywords."""
    agents = AgentSet([agent], seed, env_keywords(locals()))
    (named,), (player,) = agents.named, agents.players
    return named.agent if isinstance(named.agent, FittedAgent) else player.agent
