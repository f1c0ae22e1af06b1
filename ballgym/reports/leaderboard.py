"""The table of a comparison."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.results import TableBlock, number, span
from ballgym.scoring.score import LABELS, Score, describe_likelihood, describe_people

if TYPE_CHECKING:
    from ballgym.reports.comparison import Comparison, Row

_YARDSTICKS = {
    "one simulation": ("choice_r_one_simulation", "rt_r_one_simulation"),
    "the true bounces": ("rt_r_bounces_only",),
    "the true path": ("rt_r_true_path", "mean_r_true_path"),
    "the table of cell means": ("choice_r_cell_means", "rt_r_cell_means"),
    "the ceiling": ("choice_ceiling", "rt_ceiling", "mean_ceiling"),
}


def leaderboard(comparison: "Comparison", *, intervals: bool = False) -> TableBlock:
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
        return shown(mean, (mean - 1.96 * se, mean + 1.96 * se), sign) + f" ±{se:.4f}" * (
            not intervals
        )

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


def _seen_before(row: "Row") -> tuple[str, ...]:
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
