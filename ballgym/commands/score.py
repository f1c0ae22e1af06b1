"""One agent, or one table of predictions, against people."""

from collections.abc import Mapping
from typing import Any, Unpack

import pandas as pd

from ballgym.commands.inputs import ScoringKeywords, people_for
from ballgym.envs.settings import env_keywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.papers.datasets import DataLike
from ballgym.response.model import ResponseLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.outside import (
    is_table,
    read_predictions,
    score_predictions,
    task_of_predictions,
)
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.stimulus_file import StimuliLike
from ballgym.tables.reading import TableSource
from ballgym.tasks.registry import get_task
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.roster import make_roster
from ballgym_agents.shared_settings import refuse_unused_trials, with_stimuli


@checks_keywords
@one_blas_thread()
def score(
    agent: AgentLike | pd.DataFrame,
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
        agent: A name such as "sprt:2", a path, a rule, or anything with SB3's `predict`. It may
            also be a table of predictions like that of `predict`, as a DataFrame or a file.
        response: Its RT coefficients and lapses, as a dict of what to change in its own, or a
            whole `Response`.
        stochastic: Whether a trained policy samples its actions.
        deadline: The seconds that people had to answer, if the data do not say.
        repeats: How precisely each stimulus is simulated, in episodes. By default there are about
            400,000 in all.
        trials: What `wald` is tuned on, or an optimum solved on, if not your stimuli.
    """
    if is_table(agent):
        for_agents = {
            "response": response,
            "stochastic": stochastic,
            "deadline": deadline,
            "repeats": repeats,
        }
        _refuse_options_of_agents(for_agents, keywords)
        return _score_table(agent, data, stimuli, seed, keywords)

    assert not isinstance(agent, pd.DataFrame)
    agents = [open_agent(agent)]
    people = people_for(agents, data, stimuli, keywords)
    given = env_keywords(keywords)
    refuse_unused_trials(agents, given, people.task, people.stimuli, people.design)
    given = with_stimuli(agents, given, people.task, people.stimuli, people.design)
    roster = make_roster(agents, given, seed, stochastic=stochastic)
    respondent = Respondent.of(roster.players[0], response)
    (result,) = score_players([respondent], roster.settings, people, seed, repeats, deadline)
    return result


def _score_table(
    source: TableSource,
    data: DataLike | None,
    stimuli: StimuliLike | None,
    seed: int,
    keywords: Mapping[str, Any],
) -> Score:
    """Score predictions against the people that are named, or else those of the table's task."""
    check_count("seed", seed, 0)
    task = get_task(keywords["task"]) if keywords.get("task") else None
    table = read_predictions(source, task)
    if task is None and data is None and stimuli is None:
        keywords = {**keywords, "task": task_of_predictions(table)}
    return score_predictions(table, people_for([], data, stimuli, keywords), seed)


def _refuse_options_of_agents(options: Mapping[str, Any], keywords: Mapping[str, Any]) -> None:
    """Refuse what could change only how an agent is run."""
    given = [name for name, value in options.items() if value]
    given += [name for name in env_keywords(keywords) if name != "task"]
    if given:
        raise InputError(
            f"A table of predictions is scored as it is, so {given[0]} would change nothing; "
            "leave it out."
        )
