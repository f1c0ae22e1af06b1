"""The result of a comparison, and its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.evaluation.returns import Estimate
from ballgym.reports.allocation import allocation_table
from ballgym.reports.boundaries import boundary_table
from ballgym.reports.difficulty import difficulty_for, difficulty_table
from ballgym.reports.row import Row
from ballgym.results import Z_95, Block, FigureBlock, Result, TableBlock, jsonable, number, span
from ballgym.scoring.measures import COLUMN_LABELS, LABELS
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import Score, describe_likelihood, describe_people
from ballgym_agents.optimum import InformedOptimum, TrialKinds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Comparison", "Row", "leaderboard"]

_FLOOR = "rt_r_bounces_only"
_YARDSTICKS = {
    "one simulation": {"choice_r": "choice_r_one_simulation", "rt_r": "rt_r_one_simulation"},
    "the true path": {"rt_r": "rt_r_true_path", "mean_r": "mean_r_true_path"},
    "the table of cell means": {"choice_r": "choice_r_cell_means", "rt_r": "rt_r_cell_means"},
    "the ceiling": {"choice_r": "choice_ceiling", "rt_r": "rt_ceiling", "mean_r": "mean_ceiling"},
}
"""For each yardstick, the figure of a score that gives its value of each measure."""


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A row for each agent. `comparison["sprt:2"]` is the row of that name.

    Attributes:
        references: The baselines from which the JSON gives paired differences. The first is the
            best symmetric SPRT, or in the catch task the best fixed-N, or with several scenes the
            best simple rule.
        notes: What a reader must know, such as why there is no likeness to people.
        best_rule: The simple rule that earned most on the "tune" episodes.
        optima: The names of the optima.
    """

    settings: Settings
    episodes: int
    seed: int
    rows: list[Row]
    references: list[str]
    notes: list[str]
    best_rule: str
    optima: list[str]

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    @property
    def people(self) -> People | None:
        """The people that the agents were scored against, if there are any."""
        score = self.rows[0].human
        return score.people if score else None

    @property
    def shown_rows(self) -> list[Row]:
        """The rows of the printed table."""
        return [row for row in self.rows if row.is_shown]

    @property
    def blocks(self) -> list[Block]:
        return [leaderboard(self)]

    def difference(self, name: str, reference: str | None = None) -> Estimate:
        """Return an agent's paired lead in return over another, by default `references[0]`."""
        other = self[reference or self.references[0]]
        return self[name].evaluation.minus(other.evaluation)

    @cached_property
    def boundaries(self) -> pd.DataFrame:
        """The evidence on which each agent stops, for each answer and number of simulations.

        `boundary` is the weakest evidence on which it stops there, on the scale that `evidence`
        names, and `share` is the share of episodes that end there. `kind` is "all" or, if one of
        your agents sees the trajectory, a kind of trial that the informed optimum tells apart.
        """
        return boundary_table([row.evaluation for row in self.shown_rows], self._trial_kinds)

    @cached_property
    def difficulty(self) -> pd.DataFrame:
        """What each agent does in each bin of `difficulty`, and what the agent "people" did.

        With two choices, `difficulty` is the probability that a simulation votes yes. In the catch
        task it is the SD of where a simulation lands. `kind` is as in `boundaries`.
        """
        return difficulty_table(self.shown_rows, self.settings, self.seed, self._trial_kinds)

    @cached_property
    def allocation(self) -> pd.DataFrame:
        """With several scenes, how each agent divides its simulations. With one, it is empty.

        `right_scene`, `closest_rival` and `the_rest` are shares of its simulations. The closest
        rival is the wrong scene whose simulations most often vote yes.
        """
        return allocation_table([row.evaluation for row in self.shown_rows])

    def plots(self) -> dict[str, "Figure"]:
        """Return matplotlib figures of `allocation`, `boundaries` and `difficulty`, by name."""
        return {block.name: block.figure for block in self.plot_blocks()}

    def plot_blocks(self) -> list[FigureBlock]:
        """Return `plots` with their titles and notes."""
        from ballgym.reports import policy_figures  # matplotlib is slow to load.

        is_split = self._trial_kinds is not None
        rule = self._first_of("wald", "msprt:active", self.best_rule)
        agents = [row.name for row in self.rows if not row.is_baseline]
        if self.best_rule == "margin" and rule != "margin":
            agents.append("margin")  # It sees more than the rule on votes, so both are drawn.
        cast = policy_figures.Cast(
            agents=agents,
            reference=self._first_of("msprt", self.references[0]),
            rule=rule,
            optimum="optimal:informed" if is_split else next(iter(self.optima), None),
        )
        blocks = []
        if not self.allocation.empty:
            blocks.append(policy_figures.allocation_figure(self.allocation, self.settings.scenes))
        if not self.boundaries.empty:
            blocks.append(policy_figures.boundary_figure(self.boundaries, cast))
        measure = difficulty_for(self.settings)
        if measure is not None:
            answer = self.settings.task.answer
            arguments = self.difficulty, cast, measure.label(answer), measure.outcomes(answer)
            blocks.append(policy_figures.difficulty_figure(*arguments))
            if is_split:
                blocks.append(policy_figures.difficulty_figure_by_kind(*arguments))
        return blocks

    def _first_of(self, *names: str) -> str:
        """Return the first of these names that is a baseline's."""
        return next(name for name in names if name in self.references)

    @property
    def _trial_kinds(self) -> TrialKinds | None:
        """The informed optimum's kinds of trial, if an agent of the user's can see them."""
        seen = {row.player.view.observation for row in self.rows if not row.is_baseline}
        informed = [row.agent for row in self.rows if isinstance(row.agent, InformedOptimum)]
        if informed and seen & {"trajectory", "scene"}:
            return informed[0].kinds
        return None

    def gain_minus_best(self, row: Row) -> Statistic | None:
        """Return a row's held-out log-likelihood minus the best row's, if the choices are timed."""
        if not row.human or row.human.trials is None:
            return None
        everyone = [other.human.statistics["log_likelihood"] for other in self.rows if other.human]
        best = max(everyone, key=lambda statistic: statistic.value)
        return row.human.statistics["log_likelihood"] - best

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym compare --json` prints."""
        agents = []
        for row in self.rows:
            record = self.figures(row)
            record["differences"] = {
                name: self.difference(row.name, name)._asdict() for name in self.references
            }
            record["human"] = row.human.to_json() if row.human else None
            agents.append(record)
        return {
            "env": self.settings.to_json(),
            "episodes": self.episodes,
            "seed": self.seed,
            "best_rule": self.best_rule,
            "reference": self.references[0],
            "notes": self.notes,
            "agents": agents,
        }

    def figures(self, row: Row) -> dict[str, Any]:
        """Return a row's figures by name, apart from its own score against people."""
        evaluation = row.evaluation
        mean_return = evaluation.mean_return
        over_best_rule = self.difference(row.name, self.best_rule)
        over_reference = self.difference(row.name)
        figures = {
            "agent": row.name,
            "role": row.role,
            "sees": evaluation.settings.observation,
            "aims": evaluation.settings.aim,
            "in_sample": evaluation.in_sample,
            "return": mean_return.mean,
            "return_se": mean_return.se,
            "minus_best_rule": over_best_rule.mean,
            "minus_best_rule_se": over_best_rule.se,
            "difference": over_reference.mean,
            "difference_se": over_reference.se,
            "accuracy": evaluation.accuracy,
            "simulations": evaluation.simulations,
        }
        gain = self.gain_minus_best(row)
        if gain is not None:
            low, high = gain.interval
            figures["gain_minus_best"] = jsonable(gain.value)
            figures["gain_minus_best_low"] = jsonable(low)
            figures["gain_minus_best_high"] = jsonable(high)
        return figures


def leaderboard(comparison: Comparison, *, intervals: bool = False) -> TableBlock:
    """Return the table of agents, with standard errors or, for a report, with 95% intervals."""
    records = [
        comparison.figures(row) | (row.human.columns() if row.human else {})
        for row in comparison.rows
    ]
    scores = [row.human for row in comparison.shown_rows if row.human]
    measures = _shown_measures(scores)
    lines = [_line(comparison, row, measures, intervals) for row in comparison.shown_rows]
    if "rt_r" in measures:
        lines.append(dict.fromkeys(lines[0], "") | _floor_line(scores[0], intervals))
    return TableBlock(
        "leaderboard",
        _title(comparison),
        pd.DataFrame(records),
        pd.DataFrame(lines),
        _note(comparison, scores, intervals),
    )


def _shown_measures(scores: Sequence[Score]) -> list[str]:
    """Return the measures of likeness that get a column."""
    # The floor is the same for all, and the log-likelihood is the gain plus a constant.
    wanted = [name for name in COLUMN_LABELS if name not in (_FLOOR, "log_likelihood")]
    return [name for name in wanted if any(score.get(name) is not None for score in scores)]


def _line(comparison: Comparison, row: Row, measures: list[str], intervals: bool) -> dict[str, str]:
    """Return the cells of an agent's line, by their headers."""
    evaluation = row.evaluation
    line = {
        "agent": f"{row.name} *" if row.in_sample_because else row.name,
        "role": row.role,
        "sees": evaluation.settings.observation + (", aims" if evaluation.settings.aim else ""),
        "return": _estimate_cell(evaluation.mean_return, intervals),
    }
    for rival in (comparison.best_rule, comparison.references[0]):
        lead = _estimate_cell(comparison.difference(row.name, rival), intervals, sign="+")
        line[f"minus {rival}"] = "" if row.name == rival else lead
    line["accuracy"] = number(evaluation.accuracy)
    line["sims"] = number(evaluation.simulations, 2)
    if row.human:
        for name in measures:
            bounds = row.human.interval(name) if intervals else None
            line[COLUMN_LABELS[name]] = _cell(row.human[name], bounds)
    gain = comparison.gain_minus_best(row)
    if intervals and gain is not None:
        line["gain minus best"] = _cell(gain.value, gain.interval, sign="+")
    return line


def _floor_line(score: Score, intervals: bool) -> dict[str, str]:
    """Return the cells of the line that has the RT r of the true bounces alone."""
    bounds = score.interval(_FLOOR) if intervals else None
    return {
        "agent": "true bounces",
        "role": "floor of RT r",
        COLUMN_LABELS["rt_r"]: _cell(score[_FLOOR], bounds),
    }


def _cell(value: float | None, bounds: Sequence[float] | None, sign: str = "") -> str:
    """Return a number, with any interval on a line below it."""
    return f"{number(value, sign=sign)}\n{span(bounds, sign=sign)}".strip()


def _estimate_cell(estimate: Estimate, intervals: bool, sign: str = "") -> str:
    if not intervals:
        return f"{number(estimate.mean, sign=sign)} ±{estimate.se:.4f}"
    margin = Z_95 * estimate.se
    return _cell(estimate.mean, (estimate.mean - margin, estimate.mean + margin), sign)


def _title(comparison: Comparison) -> str:
    settings = comparison.settings
    cost = f"{settings.single_cost:g}"
    if settings.bounce_cost:
        cost += f" + {settings.bounce_cost:g} a bounce"
    if settings.time_cost:
        cost += f" + {settings.time_cost:g} a second"
    scenes = f" with {settings.scenes} scenes" if settings.scenes > 1 else ""
    return f"The {settings.task} task{scenes} at cost {cost}, {comparison.episodes:,} episodes"


def _note(comparison: Comparison, scores: list[Score], intervals: bool) -> str:
    sentences = [
        "Brackets hold 95% intervals." if intervals else "± is one standard error.",
        f"The best simple rule is {comparison.best_rule}.",
        *comparison.notes,
    ]
    if scores:
        sentences.append(describe_people(scores[0]))
        sentences += describe_likelihood(scores)
        sentences += _describe_yardsticks(scores[0])
    reasons = [reason for row in comparison.shown_rows for reason in row.in_sample_because]
    if reasons:
        sentences.append(f"* In-sample: {', or '.join(dict.fromkeys(reasons))}.")
    return " ".join(sentences)


def _describe_yardsticks(score: Score) -> list[str]:
    """Return a sentence with the baselines and ceilings that the data give, if they give any."""
    parts = []
    for yardstick, names in _YARDSTICKS.items():
        values = [
            f"{LABELS[measure]} {score[name]:.2f}"
            for measure, name in names.items()
            if score.get(name) is not None
        ]
        if values:
            parts.append(f"{yardstick}, {' and '.join(values)}")
    return [f"For scale: {'; '.join(parts)}."] if parts else []
