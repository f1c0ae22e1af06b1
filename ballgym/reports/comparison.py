"""The result of a comparison."""

from dataclasses import dataclass
from typing import Any

from ballgym.envs.settings import Settings
from ballgym.reports.leaderboard import leaderboard
from ballgym.results import Block, Result, jsonable
from ballgym.scoring.evaluation import Estimate, Evaluation
from ballgym.scoring.players import Agent, Player
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import Score
from ballgym_agents.runs import Run


@dataclass(frozen=True, repr=False)
class Row(Result):
    """One agent's results. `role` says why a baseline is there, or how a run was trained.

    `human` is its score against people, or None if there are no data.
    """

    player: Player
    role: str
    evaluation: Evaluation
    human: Score | None

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def run(self) -> Run | None:
        return self.player.run  # type: ignore[no-any-return]

    @property
    def agent(self) -> Agent:
        return self.player.agent  # type: ignore[no-any-return]

    @property
    def blocks(self) -> list[Block]:
        return self.evaluation.blocks + (self.human.blocks if self.human else [])


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A row for each agent. `comparison["sprt:2"]` is the row of that name.

    Paired differences are given from each of the `references`. The first is the main one: the best
    symmetric SPRT, or for the catch task the best fixed-N. `notes` say why there is no likeness to
    people, or that many simulations reach the horizon.
    """

    settings: Settings
    episodes: int
    seed: int
    rows: list[Row]
    references: list[str]
    notes: list[str]

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    @property
    def blocks(self) -> list[Block]:
        return [leaderboard(self)]

    def difference(self, name: str, reference: str | None = None) -> Estimate:
        """The paired difference in return between two agents."""
        return self[name].evaluation.minus(self[reference or self.references[0]].evaluation)

    def gain_minus_best(self, row: Row) -> Statistic | None:
        """For timed choices, a row's held-out log-likelihood minus the best row's, in pairs."""
        if not row.human or row.human.trials is None:
            return None
        everyone = (each.human.statistics["log_likelihood"] for each in self.rows if each.human)
        return row.human.statistics["log_likelihood"] - max(everyone, key=lambda each: each.value)

    def to_json(self) -> dict[str, Any]:
        humans = [row.human and row.human.to_json() for row in self.rows]
        return {
            "env": self.settings.to_json(),
            "episodes": self.episodes,
            "seed": self.seed,
            "reference": self.references[0],
            "notes": self.notes,
            "agents": [
                self.figures(row) | {"human": human}
                for row, human in zip(self.rows, humans, strict=True)
            ],
        }

    def figures(self, row: Row) -> dict[str, Any]:
        """A row's figures, apart from its own score against people."""
        evaluation = row.evaluation
        paired = {name: self.difference(row.name, name) for name in self.references}
        likelier = {}
        if lead := self.gain_minus_best(row):
            names = (f"gain_minus_best{suffix}" for suffix in ("", "_low", "_high"))
            likelier = dict(zip(names, (lead.value, *lead.interval), strict=True))
        return {
            "agent": row.name,
            "role": row.role,
            "sees": evaluation.settings.observation,
            "in_sample": evaluation.in_sample,
            **dict(zip(("return", "return_se"), evaluation.mean_return, strict=True)),
            **dict(zip(("difference", "difference_se"), paired[self.references[0]], strict=True)),
            "accuracy": evaluation.accuracy,
            "simulations": evaluation.simulations,
            **jsonable(likelier),
            "differences": {name: each._asdict() for name, each in paired.items()},
        }
