"""One agent's return."""

from typing import Any

from ballgym.physics.streams import Stream
from ballgym.scoring.evaluation import Evaluation, evaluate_all
from ballgym_agents.roster import AgentLike, Roster

EPISODES = 100_000


def evaluate(
    agent: AgentLike, *, episodes: int = EPISODES, seed: int = 0, **keywords: Any
) -> Evaluation:
    """Run an agent on a seed's first "evaluate" episodes. `keywords` are `task` and the env's."""
    roster = Roster([agent], seed, keywords)
    return evaluate_all(roster.agents, roster.settings, episodes, Stream(seed, "evaluate"))[0]
