"""An agent's predictions for any stimuli, with no human data."""

from typing import Unpack

import pandas as pd

from ballgym.commands.inputs import stimuli_for
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import checks_keywords
from ballgym.response.model import ResponseLike
from ballgym.scoring.behaviour import observe
from ballgym.scoring.respondent import Respondent
from ballgym.stimulus_file import StimuliLike
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.roster import make_roster


@checks_keywords
def predict(
    agent: AgentLike,
    stimuli: StimuliLike,
    *,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    repeats: int | None = None,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> pd.DataFrame:
    """Return a row for each stimulus, with the agent's mean `simulations` and `bounces`.

    A two-choice task adds the share of yes, such as `p_in`, and the geometric mean `rt_ms`. The
    catch task adds the paddle's `mean_y` and `sd_y`. The other arguments are as for `score`.
    """
    agents = [open_agent(agent)]
    shown, given = stimuli_for(agents, env, stimuli)
    roster = make_roster(agents, given, seed, stochastic=stochastic)
    respondent = Respondent.of(roster.players[0], response)
    (behaviour,) = observe([respondent], roster.settings, shown, seed, repeats)
    return behaviour.predictions()
