"""The baselines and any other agents, on the same episodes and against people."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from ballgym.commands.evaluate import EPISODES
from ballgym.commands.score import meet
from ballgym.data.datasets import DataLike, StimuliLike
from ballgym.envs.settings import Settings
from ballgym.errors import check_count
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.scoring.evaluation import MAX_EPISODES, Agent, Estimate, Evaluation, evaluate_all
from ballgym.scoring.likeness import score_agents
from ballgym.scoring.score import Score
from ballgym.tasks.hole import hamrick2015
from ballgym_agents import tuning
from ballgym_agents.optimum import InformedOptimum, Optimum
from ballgym_agents.roster import AgentLike, Agents, Roster
from ballgym_agents.runs import Run, settings_to_json
from ballgym_agents.sprt import SPRT

_SHOWN_THRESHOLDS = range(1, 5)


@dataclass(frozen=True)
class Row:
    """One agent's results. `role` says why a baseline is there, or how a run was trained."""

    name: str
    role: str
    agent: Agent
    run: Run | None
    evaluation: Evaluation
    human: Score


@dataclass(frozen=True)
class Comparison:
    """A row for each agent. `comparison["sprt:2"]` is the row of that name.

    Paired differences are given from each of the `references`. The first is the main one: the best
    symmetric SPRT, or for the catch task the best fixed-N.
    """

    settings: Settings
    episodes: int
    seed: int
    rows: list[Row]
    references: list[str]

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def difference(self, name: str, reference: str | None = None) -> Estimate:
        """The paired difference in return between two agents."""
        return self[name].evaluation.minus(self[reference or self.references[0]].evaluation)

    def to_json(self) -> dict[str, Any]:
        return {
            "env": settings_to_json(self.settings),
            "episodes": self.episodes,
            "seed": self.seed,
            "reference": self.references[0],
            "agents": [self.figures(row) | {"human": row.human.to_json()} for row in self.rows],
        }

    def figures(self, row: Row) -> dict[str, Any]:
        """A row's figures, apart from its score against people."""
        evaluation = row.evaluation
        paired = {name: self.difference(row.name, name) for name in self.references}
        return {
            "agent": row.name,
            "role": row.role,
            "sees": evaluation.settings.observation,
            **dict(zip(("return", "return_se"), evaluation.mean_return, strict=True)),
            **dict(zip(("difference", "difference_se"), paired[self.references[0]], strict=True)),
            "accuracy": evaluation.accuracy,
            "simulations": evaluation.simulations,
            "differences": {name: each._asdict() for name, each in paired.items()},
        }


def compare(
    agents: Agents | AgentLike = (),
    data: DataLike = hamrick2015.NAME,
    stimuli: StimuliLike | None = None,
    *,
    episodes: int = EPISODES,
    seed: int = 0,
    progress: bool = False,
    **keywords: Any,
) -> Comparison:
    """Run `agents` and the baselines on the same "evaluate" episodes, and against people.

    The baselines are tuned, and the optima solved, on "tune" episodes.

    Args:
        agents: Names, paths or objects with SB3's `predict`: a list, or a dict by name.
        data: The people, with `stimuli`, as `load_people` takes them.
        keywords: As for `score`. What is not given is what the agents' runs were trained with.
    """
    check_count("episodes", episodes, 2, MAX_EPISODES)
    named = agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
    roster, people = meet(named, data, stimuli, seed, keywords)
    settings, _ = roster.settings, roster.agents  # A bad one is refused before the long work.
    with progress_bar("Comparing", 3, show=progress) as advance:
        roles, references = baselines(roster)
        lineup = _line_up(roster, roles)
        everyone = [agent for _, agent, _ in lineup.values()]
        advance(1)
        evaluations = evaluate_all(everyone, settings, episodes, Stream(seed, "evaluate"))
        advance(1)
        scores = score_agents(everyone, settings, people, seed)
        advance(1)
    rows = [
        Row(name, "fitted to these people" if score.in_sample else role, agent, run, result, score)
        for (name, (role, agent, run)), result, score in zip(
            lineup.items(), evaluations, scores, strict=True
        )
    ]
    return Comparison(settings, episodes, seed, rows, [str(each) for each in references])


def _line_up(roster: Roster, roles: dict[Agent, str]) -> dict[str, tuple[str, Agent, Run | None]]:
    """Each row's role, agent and run. A name typed twice is one row; other clashes are numbered."""
    standing = {str(agent): (role, agent, None) for agent, role in roles.items()}
    lineup: dict[str, tuple[str, Agent, Run | None]] = {}
    for entry, agent in zip(roster.entries, roster.agents, strict=True):
        names = chain([entry.name], (f"{entry.name} ({number})" for number in count(2)))
        name = next(each for each in names if entry.typed or each not in lineup | standing)
        lineup[name] = _describe(entry.run) if entry.run else "", agent, entry.run
    return lineup | standing


def baselines(roster: Roster) -> tuple[dict[Agent, str], list[Agent]]:
    """The baselines with their roles, and those from which differences are taken."""
    if roster.settings.task == "catch":
        fixed, precision = tuning.best_catch_rules(roster.settings, roster.seed)
        return {fixed: "best fixed-N", precision: "best precision rule"}, [fixed, precision]
    odds = roster.odds
    best = tuning.best_sprt(odds, symmetric=True)
    optimum, informed = Optimum(odds), InformedOptimum(odds)
    symmetric = {t: SPRT(t) for t in _SHOWN_THRESHOLDS} | {best.threshold_in: best}
    roles: dict[Agent, str] = dict.fromkeys(symmetric.values(), "SPRT")
    roles[best] = "best symmetric SPRT"
    roles[tuning.best_sprt(odds, symmetric=False)] = "best asymmetric SPRT"
    roles[tuning.best_fixed_votes(odds)] = "best fixed-N"
    roles |= {optimum: "optimum on the evidence", informed: "informed optimum"}
    return roles, [best, optimum, informed]


def _describe(run: Run) -> str:
    return run.algo.upper() + (
        "" if run.finished else f", {run.steps_done / run.steps:.0%} trained"
    )
