"""The baselines and any other agents, on the same episodes and against people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from os import PathLike
from typing import Unpack

import numpy as np

from ballgym.commands.inputs import ScoringKeywords, people_for
from ballgym.envs.settings import Settings, env_keywords
from ballgym.errors import check_count, checks_keywords
from ballgym.evaluation.returns import EPISODES, MAX_EPISODES, Player, evaluate_all
from ballgym.papers.datasets import DataLike, datasets
from ballgym.papers.download import DownloadError
from ballgym.physics.samples import horizon_note
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.reports.comparison import Comparison, Row
from ballgym.response.model import ResponseLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.score import Score
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import get_task
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import episode_trials
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike, Agents, AgentSet
from ballgym_agents.rules import Rule
from ballgym_agents.tuning import tuned_baselines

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
    listed = agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
    listed = listed if isinstance(listed, Mapping) else list(listed)
    chosen = AgentSet(listed, seed, env_keywords(keywords), response, stochastic)
    people, notes = None, []
    if data is not None or stimuli is not None or not chosen.task or datasets(chosen.task):
        try:
            people = people_for(chosen, data, stimuli, keywords)
        except DownloadError as error:
            notes.append(f"There is no likeness to people. {error}")
            _go_on_without_people(chosen, error, stimuli)
    settings = chosen.settings
    with progress_bar("Comparing", 3, show=progress) as advance:
        _ = settings.single_cost, chosen.players  # A bad one is refused before the long work.
        roles, references = tuned_baselines(chosen)
        lineup = _line_up(chosen, listed, roles)
        players = [player for player, _ in lineup]
        advance(1)
        evaluations = evaluate_all(players, settings, episodes, Stream(seed, "evaluate"))
        advance(1)
        scores: Sequence[Score | None] = [None] * len(players)
        if people:
            scores = score_players(players, settings, people, seed, deadline=deadline)
        advance(1)
    rows = [Row(*own, x, y) for own, x, y in zip(lineup, evaluations, scores, strict=True)]
    notes = [*filter(None, [*notes, _horizon_note(settings, seed)])]
    return Comparison(settings, episodes, seed, rows, [str(each) for each in references], notes)


def _go_on_without_people(
    chosen: AgentSet, error: DownloadError, stimuli: StimuliLike | None
) -> None:
    """Keep the episodes that the data set would have brought, unless they show its stimuli."""
    if stimuli is not None or not error.source or chosen.task not in (None, error.source.task):
        raise error
    task, design = get_task(error.source.task), error.source.name
    chosen.use_stimuli(task, task.designs[design].episodes(Stream(0, "tune"), 0, 1), design)


def _horizon_note(settings: Settings, seed: int) -> str:
    if not (task := settings.task).answer.shows_undecided:
        return ""
    stream = Stream(seed, "evaluate")
    shown = episode_trials(settings.trials, stream, 0, _PROBES).named(np.arange(_PROBES))
    return horizon_note(vote_chances(task, shown, stream, 8)(settings.model).undecided.mean())


def _line_up(chosen: AgentSet, agents: Agents, roles: dict[Rule, str]) -> list[tuple[Player, str]]:
    """Each row's player and role. A name typed twice is one row; other twins are numbered."""
    standing = {str(rule): (chosen.player(rule), role) for rule, role in roles.items()}
    lineup: dict[str, tuple[Player, str]] = {}
    for given, player in zip(agents, chosen.players, strict=True):
        is_typed = isinstance(given, str | PathLike) and not isinstance(agents, Mapping)
        names = chain([player.name], (f"{player.name} ({number})" for number in count(2)))
        name = next(each for each in names if is_typed or each not in lineup | standing)
        lineup[name] = replace(player, name=name), player.run.description if player.run else ""
    return list((lineup | standing).values())
