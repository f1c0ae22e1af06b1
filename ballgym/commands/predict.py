"""An agent's predictions for any stimuli, with no human data."""

import pandas as pd

from ballgym.data.datasets import StimuliLike, load_stimuli
from ballgym.envs.settings import Cost, env_keywords
from ballgym.errors import checks_keywords
from ballgym.physics.model_file import ModelLike
from ballgym.scoring.behaviour import Behaviour, ChoiceBehaviour, observe
from ballgym.scoring.groups import group_of
from ballgym.scoring.response import ResponseLike
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.sources import TrialsLike
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import AgentLike


@checks_keywords
def predict(
    agent: AgentLike,
    stimuli: StimuliLike,
    *,
    response: ResponseLike | None = None,
    stochastic: bool = False,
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
) -> pd.DataFrame:
    """What an agent does with each stimulus: a row with its mean `simulations` and `bounces`.

    A two-choice task adds the share of yes, such as `p_in`, and the typical `rt_ms`. The catch task
    adds the paddle's `mean_y` and `sd_y`. The other arguments are as for `score`.
    """
    agents = AgentSet([agent], seed, env_keywords(locals()), response, stochastic)
    own, shown = load_stimuli(stimuli, agents.task)
    design = stimuli if isinstance(stimuli, str) and stimuli in own.designs else None
    agents.use_stimuli(own, shown, design)
    if trials is not None:
        agents.refuse_unused_trials(shown, design)
    return predictions_of(observe(agents.players, agents.settings, shown, seed, repeats)[0])


def predictions_of(behaviour: Behaviour) -> pd.DataFrame:
    table = behaviour.predictions()
    if isinstance(behaviour, ChoiceBehaviour):
        table[behaviour.task.share_column], _, table["rt_ms"] = group_of(behaviour).by_stimulus()
    return table
