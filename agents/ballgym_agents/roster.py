"""From opened agents and env keywords to players that share their settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.evaluation.player import Player
from ballgym_agents.adapters import for_raw_env
from ballgym_agents.baselines import tuned_rule
from ballgym_agents.fitted_agent import FittedAgent
from ballgym_agents.loading import AgentLike, OpenedAgent, TunedName, open_agent
from ballgym_agents.players import make_player
from ballgym_agents.shared_settings import shared_settings
from ballgym_agents.spaces import check_task, check_wanted_observation
from ballgym_agents.tuning import Tuning


@dataclass(frozen=True)
class Roster:
    """Some players, their settings, and the tuning from which baselines for them can be made."""

    players: tuple[Player, ...]
    settings: Settings
    tuning: Tuning


def make_roster(
    agents: Sequence[OpenedAgent], given: Mapping[str, Any], seed: int, *, stochastic: bool = False
) -> Roster:
    """Return a player for each agent, under the env keywords that are given or remembered."""
    check_count("seed", seed, 0)
    settings = shared_settings(agents, given)
    tuning = Tuning(settings, seed)
    players = tuple(player_for(agent, tuning, stochastic=stochastic) for agent in agents)
    if given.get("observation") is not None:
        for player in players:
            check_wanted_observation(player, given["observation"])
    if given.get("aim") is False:
        for player in players:
            if player.view.aim:
                raise InputError(f"{player.name} aims, and aim is False; leave out aim.")
    return Roster(players, settings, tuning)


def player_for(opened: OpenedAgent, tuning: Tuning, *, stochastic: bool = False) -> Player:
    """Return an agent's player under a tuning's settings. A name such as `wald` is tuned here."""
    settings = tuning.settings
    if opened.run is not None:
        check_task(opened.name, [opened.run.settings.task], settings.task)
    _check_cost(opened, settings)
    agent = opened.agent
    if isinstance(agent, TunedName):
        agent = tuned_rule(agent.name, tuning)
    return replace(
        make_player(opened.name, agent, settings, stochastic=stochastic),
        caveat=opened.caveat,
        trained_on=opened.run.settings.trials if opened.run else None,
        model_file=opened.model_file,
    )


@checks_keywords
def load_agent(agent: AgentLike, seed: int = 0, **env: Unpack[EnvKeywords]) -> Any:
    """Return the agent that a name or a path stands for.

    Its `predict` is ready for an env with these keywords, for which a rule such as `wald` is tuned
    and an optimum is solved.
    """
    opened = open_agent(agent)
    roster = make_roster([opened], env, seed)
    (player,) = roster.players
    loaded = player.agent
    if isinstance(opened.agent, FittedAgent):  # It keeps its file, even if that holds one rule.
        loaded = opened.agent.for_settings(roster.settings)
    return for_raw_env(loaded, player, roster.settings)


def _check_cost(opened: OpenedAgent, settings: Settings) -> None:
    """Refuse a cost outside the range that an agent was trained on."""
    if opened.cost_range is None:
        return
    trained_low, trained_high = opened.cost_range
    low, high = settings.cost_range
    if low < trained_low or high > trained_high:
        raise InputError(
            f"cost is {settings.cost}, and {opened.name} was trained on costs from "
            f"{trained_low:g} to {trained_high:g}; give one within them."
        )
