"""One agent against people."""

from typing import Unpack

from ballgym.commands.inputs import ScoringKeywords, people_for
from ballgym.envs.settings import env_keywords
from ballgym.errors import checks_keywords
from ballgym.papers.datasets import DataLike
from ballgym.response.model import ResponseLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.stimulus_file import StimuliLike
from ballgym.threads import one_blas_thread
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.shared_settings import refuse_unused_trials, with_stimuli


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
    **keywords: Unpack[ScoringKeywords],
) -> Score:
    """Run an agent on the stimuli that people saw, and score how like them it is.

    The env keywords are as for `evaluate`. `data`, `stimuli`, and the keywords from `columns` on
    are those of `load_people`.

    Args:
        agent: A name such as "sprt:2", a path, a rule, or anything with SB3's `predict`.
        response: Its RT coefficients and lapses, as a dict of what to change in its own, or a
            whole `Response`.
        stochastic: Whether a trained policy samples its actions.
        deadline: The seconds that people had to answer, if the data do not say.
        repeats: How precisely each stimulus is simulated, in episodes. By default there are about
            400,000 in all.
        trials: What an optimum is solved on, if not your stimuli.
    """
    agents = [open_agent(agent)]
    people = people_for(agents, data, stimuli, keywords)
    given = env_keywords(keywords)
    refuse_unused_trials(agents, given, people.task, people.stimuli, people.design)
    given = with_stimuli(agents, given, people.task, people.stimuli, people.design)
    lineup = line_up(agents, given, seed, stochastic=stochastic)
    respondent = Respondent.of(lineup.players[0], response)
    (result,) = score_players([respondent], lineup.settings, people, seed, repeats, deadline)
    return result
