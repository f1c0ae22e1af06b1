"""One agent's return."""

from typing import Unpack

from ballgym.envs.settings import EnvKeywords
from ballgym.errors import checks_keywords
from ballgym.evaluation.returns import Evaluation
from ballgym.evaluation.running import EPISODES, evaluate_all
from ballgym.physics.streams import Stream
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.roster import make_roster


@checks_keywords
@one_blas_thread()
def evaluate(
    agent: AgentLike,
    *,
    episodes: int = EPISODES,
    stochastic: bool = False,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> Evaluation:
    """Run an agent on a seed's first "evaluate" episodes.

    An env keyword that is not given is the one that the agent's run was trained with, or else the
    env's default. With `stochastic`, a trained policy samples its actions.
    """
    roster = make_roster([open_agent(agent)], env, seed, stochastic=stochastic)
    stream = Stream(seed, "evaluate")
    (evaluation,) = evaluate_all(roster.players, roster.settings, episodes, stream)
    return evaluation
