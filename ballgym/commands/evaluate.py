"""One agent's return."""

from ballgym.envs.settings import Cost, env_keywords
from ballgym.errors import checks_keywords
from ballgym.physics.model_file import ModelLike
from ballgym.physics.streams import Stream
from ballgym.scoring.evaluation import EPISODES, Evaluation, evaluate_all
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.sources import TrialsLike
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import AgentLike


@checks_keywords
@one_blas_thread()
def evaluate(
    agent: AgentLike,
    *,
    episodes: int = EPISODES,
    stochastic: bool = False,
    seed: int = 0,
    task: TaskLike | None = None,
    cost: Cost | None = None,
    bounce_cost: float | None = None,
    time_cost: float | None = None,
    max_simulations: int | None = None,
    observation: str | None = None,
    model: ModelLike | None = None,
    trials: TrialsLike | None = None,
) -> Evaluation:
    """Run an agent on a seed's first "evaluate" episodes.

    An env keyword that is not given is the one that the agent's run was trained with, or else the
    env's default. With `stochastic`, a trained policy samples its actions.
    """
    agents = AgentSet([agent], seed, env_keywords(locals()), stochastic=stochastic)
    return evaluate_all(agents.players, agents.settings, episodes, Stream(seed, "evaluate"))[0]
