"""The baselines and any other agents, on the same episodes and against people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from os import PathLike
from typing import Any, Unpack

import numpy as np

from ballgym.commands.inputs import ScoringKeywords, people_for
from ballgym.envs.settings import Settings, env_keywords
from ballgym.errors import check_count, checks_keywords
from ballgym.evaluation.player import Player
from ballgym.evaluation.running import EPISODES, MAX_EPISODES, evaluate_all
from ballgym.papers.datasets import DataLike, datasets
from ballgym.papers.download import DownloadError
from ballgym.physics.samples import horizon_note
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.reports.comparison import Comparison, Row
from ballgym.response.model import ResponseLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import get_task
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import episode_trials
from ballgym.threads import one_blas_thread
from ballgym_agents.baselines import Baselines, tuned_baselines
from ballgym_agents.lineup import Lineup, line_up
from ballgym_agents.loading import AgentLike, Agents, OpenedAgent, open_agents
from ballgym_agents.runs import Run
from ballgym_agents.shared_settings import implied_task, with_stimuli

_PROBES = 1000


@checks_keywords
@one_blas_thread()
def compare(
    agents: Agents | AgentLike = (),
    data: DataLike | None = None,
    stimuli: StimuliLike | None = None,
    *,
    episodes: int = EPISODES,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    deadline: float | None = None,
    seed: int = 0,
    progress: bool = False,
    **keywords: Unpack[ScoringKeywords],
) -> Comparison:
    """Run `agents` and the baselines on the same "evaluate" episodes, and against people.

    The baselines are tuned, and the optima solved, on "tune" episodes. With your own data, all
    episodes show your stimuli, unless `trials` is given. If a data set cannot be downloaded, the
    result has the returns, and a note on why. The other arguments are as for `score`.

    Args:
        agents: Names, paths, rules or objects with SB3's `predict`: a list, or a dict by name.
    """
    check_count("episodes", episodes, 2, MAX_EPISODES)
    if isinstance(agents, Iterator):
        agents = list(agents)
    opened = open_agents(agents)
    given = env_keywords(keywords)
    task = implied_task(opened, given)
    people, notes = None, []
    if data is not None or stimuli is not None or not task or datasets(task):
        try:
            people = people_for(opened, data, stimuli, keywords)
            given = with_stimuli(opened, given, people.task, people.stimuli, people.design)
        except DownloadError as error:
            notes.append(f"There is no likeness to people. {error}")
            given = _go_on_without_people(opened, given, error, stimuli)
    with progress_bar("Comparing", 3, show=progress) as advance:
        lineup = line_up(opened, given, seed, stochastic=stochastic)
        settings = lineup.settings
        baselines = tuned_baselines(lineup.tuning)
        entries = _entries(agents, opened, lineup, baselines)
        respondents = [Respondent.of(player, response) for player, _, _ in entries]
        players = [respondent.player for respondent in respondents]
        advance(1)
        evaluations = evaluate_all(players, settings, episodes, Stream(seed, "evaluate"))
        advance(1)
        scores: Sequence[Score | None] = [None] * len(players)
        if people:
            scores = score_players(respondents, settings, people, seed, deadline=deadline)
        advance(1)
    rows = [
        Row(respondent.player, role, evaluation, score, respondent.response, run)
        for respondent, (_, role, run), evaluation, score in zip(
            respondents, entries, evaluations, scores, strict=True
        )
    ]
    notes = [*filter(None, [*notes, _horizon_note(settings, seed)])]
    references = [baselines.reference, baselines.best_rule, *baselines.optima]
    names = list(dict.fromkeys(baseline.name for baseline in references))
    return Comparison(settings, episodes, seed, rows, names, notes)


def _go_on_without_people(
    agents: Sequence[OpenedAgent],
    given: Mapping[str, Any],
    error: DownloadError,
    stimuli: StimuliLike | None,
) -> dict[str, Any]:
    """Keep the episodes that the data set would have brought, unless they show its stimuli."""
    task = implied_task(agents, given)
    if stimuli is not None or not error.source or task not in (None, error.source.task):
        raise error
    task, design = get_task(error.source.task), error.source.name
    shown = task.designs[design].episodes(Stream(0, "tune"), 0, 1)
    return with_stimuli(agents, given, task, shown, design)


def _horizon_note(settings: Settings, seed: int) -> str:
    if not (task := settings.task).answer.shows_undecided:
        return ""
    stream = Stream(seed, "evaluate")
    shown = episode_trials(settings.trials, stream, 0, _PROBES).named(np.arange(_PROBES))
    return horizon_note(vote_chances(task, shown, stream, 8)(settings.model).undecided.mean())


def _entries(
    agents: Agents | AgentLike, opened: Sequence[OpenedAgent], lineup: Lineup, baselines: Baselines
) -> list[tuple[Player, str, Run | None]]:
    """Each row's player, role and run. A name typed twice is one row; other twins are numbered."""
    listed = agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
    standing = {one.name: (one.player, one.role, None) for one in baselines.everyone}
    entries: dict[str, tuple[Player, str, Run | None]] = {}
    for given, agent, player in zip(listed, opened, lineup.players, strict=True):
        is_typed = isinstance(given, str | PathLike) and not isinstance(agents, Mapping)
        names = chain([player.name], (f"{player.name} ({number})" for number in count(2)))
        name = next(name for name in names if is_typed or name not in entries | standing)
        role = agent.run.description if agent.run else ""
        entries[name] = replace(player, name=name), role, agent.run
    return list((entries | standing).values())
