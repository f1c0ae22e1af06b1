"""The baselines and any other agents, on the same episodes and against people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, Unpack

import numpy as np

from ballgym.commands.inputs import ScoringKeywords, people_for
from ballgym.data.people import People
from ballgym.envs.settings import Settings, env_keywords
from ballgym.errors import check_count, checks_keywords
from ballgym.evaluation.player import Player
from ballgym.evaluation.running import EPISODES, MAX_EPISODES, evaluate_all
from ballgym.papers.datasets import DataLike, datasets
from ballgym.papers.download import DownloadError
from ballgym.physics.samples import horizon_note
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.reports.comparison import Comparison
from ballgym.reports.row import Row
from ballgym.response.model import ResponseLike
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.registry import get_task
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import episode_trials
from ballgym.threads import one_blas_thread
from ballgym_agents.baselines import Baselines, tuned_baselines
from ballgym_agents.loading import AgentLike, Agents, OpenedAgent, open_agents
from ballgym_agents.roster import Roster, make_roster
from ballgym_agents.runs import Run
from ballgym_agents.shared_settings import implied_task, with_stimuli

_PROBED_TRIALS = 1000
_PROBES_A_TRIAL = 8


class _Entrant(NamedTuple):
    """A player in a comparison, with what its `Row` says of it."""

    player: Player
    role: str
    run: Run | None = None
    is_baseline: bool = False
    is_shown: bool = True


class _HumanData(NamedTuple):
    """The people to compare with, the env keywords that they imply, and why there are none."""

    people: People | None
    keywords: dict[str, Any]
    notes: tuple[str, ...] = ()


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
    human = _human_data(opened, data, stimuli, keywords)

    with progress_bar("Comparing", 3, show=progress) as advance:
        roster = make_roster(opened, human.keywords, seed, stochastic=stochastic)
        settings = roster.settings
        views = [player.view for player in roster.players]
        baselines = tuned_baselines(roster.tuning, views)
        entrants = _entrants(opened, _are_typed(agents), roster, baselines)
        respondents = [Respondent.of(entrant.player, response) for entrant in entrants]
        advance(1)

        players = [respondent.player for respondent in respondents]
        evaluations = evaluate_all(players, settings, episodes, Stream(seed, "evaluate"))
        advance(1)

        scores: Sequence[Score | None] = [None] * len(players)
        if human.people:
            scores = score_players(respondents, settings, human.people, seed, deadline=deadline)
        advance(1)

    rows = [
        Row(
            player=players[index],
            role=entrant.role,
            evaluation=evaluations[index],
            human=scores[index],
            response=respondents[index].response,
            run=entrant.run,
            is_baseline=entrant.is_baseline,
            is_shown=entrant.is_shown,
        )
        for index, entrant in enumerate(entrants)
    ]
    notes = [
        baselines.describe_missing_optima([baselines.best_rule.player.view, *views]),
        *human.notes,
        _tuning_note(roster),
        _horizon_note(settings, seed),
    ]
    references = [baselines.reference, *baselines.rules, *baselines.optima]
    return Comparison(
        settings,
        episodes,
        seed,
        rows,
        references=list(dict.fromkeys(baseline.name for baseline in references)),
        notes=[note for note in notes if note],
        best_rule=baselines.best_rule.name,
        optima=[baseline.name for baseline in baselines.optima],
    )


def _human_data(
    agents: Sequence[OpenedAgent],
    data: DataLike | None,
    stimuli: StimuliLike | None,
    keywords: Mapping[str, Any],
) -> _HumanData:
    """Return the people that are named, or else those of the agents' task, if it has any."""
    given = env_keywords(keywords)
    task = implied_task(agents, given)
    if data is None and stimuli is None:
        remembered = [agent.remembered.get("scenes", 1) for agent in agents]
        if given.get("scenes", max(remembered, default=1)) != 1:
            return _HumanData(None, given, ("There are no data from people with several scenes.",))
        if task is not None and not datasets(task):
            return _HumanData(None, given)
    try:
        people = people_for(agents, data, stimuli, keywords)
    except DownloadError as error:
        source = error.source
        if stimuli is not None or source is None or task not in (None, source.task):
            raise
        # The episodes can still be those that the data set would have brought: its design's.
        task = get_task(source.task)
        example = task.designs[source.name].episodes(Stream(0, "tune"), 0, 1)
        given = with_stimuli(agents, given, task, example, source.name)
        return _HumanData(None, given, (f"There is no likeness to people. {error}",))
    return _HumanData(
        people, with_stimuli(agents, given, people.task, people.stimuli, people.design)
    )


def _are_typed(agents: Agents | AgentLike) -> list[bool]:
    """Return whether each agent was given by its name or path, which then says which it is."""
    if isinstance(agents, Mapping):
        return [False] * len(agents)
    if isinstance(agents, Iterable) and not isinstance(agents, str):
        return [isinstance(agent, str | PathLike) for agent in agents]
    return [isinstance(agents, str | PathLike)]


def _entrants(
    opened: Sequence[OpenedAgent], are_typed: list[bool], roster: Roster, baselines: Baselines
) -> list[_Entrant]:
    """Return the user's agents and then the baselines, under names that differ.

    A name that is typed twice, or that is a baseline's, gets one row. Other namesakes are numbered.
    """
    roles = {baseline.name: baseline.role for baseline in baselines.everyone}
    entrants: dict[str, _Entrant] = {}
    for agent, player, is_typed in zip(opened, roster.players, are_typed, strict=True):
        name = player.name
        number = 1
        while not is_typed and (name in entrants or name in roles):
            number += 1
            name = f"{player.name} ({number})"
        role = agent.run.description if agent.run else roles.get(name, "")
        entrants[name] = _Entrant(replace(player, name=name), role, agent.run)

    shown = {baseline.name for baseline in baselines.shown}
    for baseline in baselines.everyone:
        is_shown = baseline.name in shown
        entrant = _Entrant(baseline.player, baseline.role, is_baseline=True, is_shown=is_shown)
        entrants.setdefault(baseline.name, entrant)
    return list(entrants.values())


def _tuning_note(roster: Roster) -> str:
    if roster.tuning.is_on_played_trials:
        return ""
    return (
        "All these stimuli have the same right answer, which an agent must not know, so the "
        "baselines were tuned on the task's default design."
    )


def _horizon_note(settings: Settings, seed: int) -> str:
    """Return a note if many simulations reach the horizon, where they end without a vote."""
    if not settings.task.answer.shows_undecided:
        return ""
    stream = Stream(seed, "evaluate")
    trials = episode_trials(settings.trials, stream, 0, _PROBED_TRIALS)
    trials = trials.named(np.arange(_PROBED_TRIALS))
    votes = vote_chances(settings.task, trials, stream, _PROBES_A_TRIAL)(settings.model)
    return horizon_note(votes.undecided.mean())
