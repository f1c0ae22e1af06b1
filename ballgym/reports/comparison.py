"""The result of a comparison, and its table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ballgym.envs.settings import Settings
from ballgym.evaluation.player import Agent, Player
from ballgym.evaluation.returns import Estimate, Evaluation
from ballgym.response.model import Response
from ballgym.results import Z_95, Block, Result, TableBlock, jsonable, number, span
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import LABELS, Score, describe_likelihood, describe_people
from ballgym_agents.runs import Run

_YARDSTICKS = {
    "one simulation": ("choice_r_one_simulation", "rt_r_one_simulation"),
    "the true bounces": ("rt_r_bounces_only",),
    "the true path": ("rt_r_true_path", "mean_r_true_path"),
    "the table of cell means": ("choice_r_cell_means", "rt_r_cell_means"),
    "the ceiling": ("choice_ceiling", "rt_ceiling", "mean_ceiling"),
}


@dataclass(frozen=True, repr=False)
class Row(Result):
    """One agent's results. `role` says why a baseline is there, or how a run was trained.

    `human` is its score against people, or None if there are no data.
    """

    player: Player
    role: str
    evaluation: Evaluation
    human: Score | None
    response: Response
    run: Run | None = None

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def agent(self) -> Agent:
        return self.player.agent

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
        return {
            "env": self.settings.to_json(),
            "episodes": self.episodes,
            "seed": self.seed,
            "reference": self.references[0],
            "notes": self.notes,
            "agents": [
                self.figures(row) | {"human": row.human and row.human.to_json()}
                for row in self.rows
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


def leaderboard(comparison: Comparison, *, intervals: bool = False) -> TableBlock:
    """A row an agent, with standard errors or, for a report, with 95% intervals underneath."""
    settings = comparison.settings
    # An optimum's lead can be read off its own row.
    references = [name for name in comparison.references if not name.startswith("optimal")]
    scores = [row.human for row in comparison.rows if row.human]
    measures = [m for s in scores[:1] for m in s.measures if any(s[m] is not None for s in scores)]
    measures = [m for m in measures if m != "log_likelihood"]  # It is the gain plus a constant.

    def shown(value: float | None, bounds: Any, sign: str = "") -> str:
        return f"{number(value, sign=sign)}\n{span(bounds, sign=sign) * intervals}".strip()

    def estimate(mean: float, se: float, sign: str = "") -> str:
        text = shown(mean, (mean - Z_95 * se, mean + Z_95 * se), sign)
        return text if intervals else f"{text} ±{se:.4f}"

    data, text = [], []
    for row in comparison.rows:
        figures, human = comparison.figures(row), row.human
        paired = figures.pop("differences")
        data.append(figures | (human_columns(human) if human else {}))
        text.append(
            {
                "agent": row.name + " *" * bool(_seen_before(row)),
                "role": row.role,
                "sees": figures["sees"],
                "return": estimate(figures["return"], figures["return_se"]),
                **{
                    f"minus {name}": "" if row.name == name else estimate(**paired[name], sign="+")
                    for name in references
                },
                "accuracy": figures["accuracy"],
                "sims": number(figures["simulations"], 2),
                **{LABELS[m]: shown(human[m], human.interval(m)) for m in measures if human},
            }
        )
        if intervals and (lead := comparison.gain_minus_best(row)):
            text[-1]["gain minus best"] = shown(lead.value, lead.interval, "+")
    costs = {"": settings.cost, " a bounce": settings.bounce_cost, " a second": settings.time_cost}
    cost = " + ".join(f"{each:g}{unit}" for unit, each in costs.items() if each or not unit)
    title = f"The {settings.task} task at cost {cost}, {comparison.episodes:,} episodes"
    notes = ["Brackets hold 95% intervals." if intervals else "± is one standard error."]
    notes += comparison.notes
    if scores:
        notes += [describe_people(scores[0]), *describe_likelihood(scores), _yardsticks(scores[0])]
    if reasons := {each: None for row in comparison.rows for each in _seen_before(row)}:
        notes.append(f"* In-sample: {', or '.join(reasons)}.")
    return TableBlock("leaderboard", title, pd.DataFrame(data), pd.DataFrame(text), " ".join(notes))


def human_columns(score: Score) -> dict[str, Any]:
    """A score's main measures with their intervals, as flat columns."""
    columns: dict[str, Any] = {}
    for name in score.measures:
        low, high = score.interval(name) or (None, None)
        columns |= {name: score[name], f"{name}_low": low, f"{name}_high": high}
    return columns | {"human_in_sample": score.in_sample}


def _seen_before(row: Row) -> tuple[str, ...]:
    trained = ("it was trained on these stimuli",) * row.evaluation.in_sample
    return trained + (row.human.in_sample_because if row.human else ())


def _yardsticks(score: Score) -> str:
    known = score.statistics | score.figures
    parts = []
    for label, names in _YARDSTICKS.items():
        values = {name: score[name] for name in names if name in known and score[name] is not None}
        measures = [f"{LABELS[n.split('_')[0] + '_r']} {value:.2f}" for n, value in values.items()]
        parts += [f"{label}, {' and '.join(measures)}"] * bool(measures)
    return f"For scale: {'; '.join(parts)}." * bool(parts)
