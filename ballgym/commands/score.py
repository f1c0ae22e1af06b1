"""One agent against people."""

from typing import Any

from ballgym.data.datasets import DataLike, StimuliLike, load_people
from ballgym.data.people import People
from ballgym.scoring.likeness import score_agents
from ballgym.scoring.score import Score
from ballgym.tasks.hole import hamrick2015
from ballgym_agents.roster import AgentLike, Agents, Roster

_READING_KEYWORDS = ("columns", "missing", "answers", "where", "far_out")


def score(
    agent: AgentLike,
    data: DataLike = hamrick2015.NAME,
    stimuli: StimuliLike | None = None,
    *,
    seed: int = 0,
    repeats: int | None = None,
    **keywords: Any,
) -> Score:
    """Run an agent on the stimuli that people saw, and score how like them it is.

    Args:
        agent: A name such as "sprt:2", a path, or anything with SB3's `predict`.
        data: The people, with `stimuli`, as `load_people` takes them.
        repeats: Episodes for each stimulus. By default there are about 400,000 in all.
        keywords: `task`, the env keywords, and `columns`, `missing` and `answers`.
    """
    roster, people = meet([agent], data, stimuli, seed, keywords)
    return score_agents(roster.agents, roster.settings, people, seed, repeats)[0]


def meet(
    agents: Agents, data: DataLike, stimuli: StimuliLike | None, seed: int, keywords: dict[str, Any]
) -> tuple[Roster, People]:
    """Load agents and people for one task: the one given, else the agents', else the data's."""
    env_keywords = {k: value for k, value in keywords.items() if k not in _READING_KEYWORDS}
    reading = {k: value for k, value in keywords.items() if k in _READING_KEYWORDS}
    roster = Roster(agents, seed, env_keywords)
    people = load_people(data, stimuli, task=roster.keywords.get("task"), **reading)
    roster.keywords["task"] = people.task
    return roster, people
