"""One agent against people."""

from collections.abc import Collection, Mapping

from ballgym.data.datasets import DataLike, StimuliLike, reading_keywords
from ballgym.envs.settings import Cost, env_keywords
from ballgym.errors import checks_keywords
from ballgym.physics.model_file import ModelLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.response import ResponseLike
from ballgym.scoring.score import Score
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.sources import TrialsLike
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import AgentLike


@checks_keywords
@one_blas_thread()
def score(
    agent: AgentLike,
    data: DataLike | None = None,
    stimuli: StimuliLike | None = None,
    *,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    deadline: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    task: TaskLike | None = None,
    cost: Cost | None = None,
    bounce_cost: float | None = None,
    time_cost: float | None = None,
    max_simulations: int | None = None,
    observation: str | None = None,
    model: ModelLike | None = None,
    trials: TrialsLike | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    far_out: bool = True,
    keep_unfinished: bool = False,
) -> Score:
    """Run an agent on the stimuli that people saw, and score how like them it is.

    The env keywords are as for `evaluate`. `data`, `stimuli`, and the keywords from `columns` on
    are those of `load_people`.

    Args:
        agent: A name such as "sprt:2", a path, a rule, or anything with SB3's `predict`.
        response: Its RT coefficients and lapses, in place of any that it brings.
        stochastic: Whether a trained policy samples its actions.
        deadline: The seconds that people had to answer. With it, time-outs count in the likelihood.
        repeats: How precisely each stimulus is simulated, in episodes. By default there are about
            400,000 in all.
        trials: What an optimum is solved on, if not your stimuli.
    """
    agents = AgentSet([agent], seed, env_keywords(locals()), response, stochastic)
    people = agents.load_people(reading_keywords(locals()))
    if trials is not None:
        agents.refuse_unused_trials(people.stimuli, people.design)
    return score_players(agents.players, agents.settings, people, seed, repeats, deadline)[0]
