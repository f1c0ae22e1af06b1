"""Letting an agent of the plain env play on a raw env that aims, or that shows only one vote.

The commands need neither of these, since they give each agent the env that it was made for.
"""

from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.actions import SIMULATE, AimedPaddle
from ballgym.envs.evidence import LatestVote, PlaceLandings, VoteEvidence, Votes
from ballgym.envs.settings import Settings
from ballgym.evaluation.player import Agent, Player
from ballgym_agents.spaces import check_wanted_observation


def for_raw_env(agent: Agent, player: Player, settings: Settings) -> Agent:
    """Return a player's agent in the form that takes the observations and actions of this env."""
    if settings.aim and not player.view.aim:
        check_wanted_observation(player, settings.observation)
        return AimingAtTheMean(agent, settings)
    if settings.observation == "latest" and player.view.observation != "latest":
        return CountingVotes(agent, settings)
    return agent


class _Adapter:
    """Stands between an `agent` and an env with these settings."""

    def __init__(self, agent: Agent, settings: Settings) -> None:
        self.agent = agent
        self.task = settings.task
        self.observation = settings.observation
        self.scenes = settings.scenes
        self.aim = settings.aim

    def __repr__(self) -> str:
        return repr(self.agent)


class AimingAtTheMean(_Adapter):
    """Stops when its agent does, and puts the paddle at the mean of the samples."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Floats, Any]:
        """Return the aiming env's actions, and the agent's own state."""
        batch = np.asarray(observation)
        actions, state = self.agent.predict(batch, state, episode_start, deterministic)
        return AimedPaddle.encode(actions != SIMULATE, PlaceLandings.read_place(batch)), state


class CountingVotes(_Adapter):
    """Counts the votes that "latest" shows, and gives its agent the evidence.

    It must be shown each observation once. Unless `episode_start` is given, an episode starts where
    there is no vote yet.
    """

    def __init__(self, agent: Agent, settings: Settings) -> None:
        super().__init__(agent, settings)
        self._state: tuple[Any, Any] = (0, None)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Return the actions, and as the state the counts and the agent's own state.

        With no `state`, it goes on from its last call.
        """
        batch = np.asarray(observation)
        latest = np.array(LatestVote(self.task.answer).read(np.atleast_2d(batch)))
        counts, agent_state = self._state if state is None else state
        if np.shape(counts) != latest.shape:
            counts = 0
        starts = ~latest.any(axis=0) if episode_start is None else episode_start
        counts = np.where(starts, 0, counts) + latest

        votes = Votes(*counts)
        evidence = VoteEvidence(self.task.answer).encode(votes)
        actions, agent_state = self.agent.predict(evidence, agent_state, starts, deterministic)
        self._state = (counts, agent_state)
        return actions.reshape(batch.shape[:-1]), self._state
