"""One agent's return."""

from typing import Unpack

from ballgym.envs.settings import EnvKeywords
from ballgym.errors import checks_keywords
from ballgym.evaluation.returns import Evaluation
from ballgym.evaluation.running import EPISODES, evaluate_all
from ballgym.physics.streams import Stream
from ballgym.threads import one_blas_thread
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, open_agent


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
    lineup = line_up([open_agent(agent)], env, seed, stochastic=stochastic)
    stream = Stream(seed, "evaluate")
    (evaluation,) = evaluate_all(lineup.players, lineup.settings, episodes, stream)
    return evaluation
