"""The report of a comparison."""

from os import PathLike
from pathlib import Path

from ballgym.reports.agent_figures import accuracy_against_effort, learning_curves
from ballgym.reports.allocation import allocation_block
from ballgym.reports.comparison import Comparison, leaderboard
from ballgym.reports.cost_curves import cost_curves
from ballgym.reports.html import write_page
from ballgym.reports.likeness_figures import likeness_figures, predictions_table
from ballgym.results import Block
from ballgym.scoring.figures import house_style

TITLE = "When to stop simulating"

_TABLES = ("leaderboard", "allocation", "boundaries", "difficulty", "by_cost", "predictions")
_FIGURES = (
    "accuracy",
    "allocation",
    "boundaries",
    "difficulty",
    "difficulty_by_kind",
    "against_cost",
    "learning_curves",
    "choices",
    "response_times",
    "paddle_means",
    "paddle_sds",
    "rt_against_choices",
    "rt_distributions",
    "quantile_probability",
)
FILES = (*(f"{name}.csv" for name in _TABLES), *(f"{name}.svg" for name in _FIGURES))
"""Every file that a report may have beside its page."""


def write_report(
    comparison: Comparison, folder: str | PathLike[str], command: str = "ballgym.compare"
) -> Path:
    """Write `report.html`, with its tables as CSV and its figures as SVG, and return its path."""
    blocks: list[Block] = [leaderboard(comparison, intervals=True)]
    tables = {"boundaries": comparison.boundaries, "difficulty": comparison.difficulty}
    tables = {name: table for name, table in tables.items() if not table.empty}
    scenes = comparison.settings.scenes
    with house_style():
        blocks.append(accuracy_against_effort(comparison.shown_rows))
        if scenes > 1:
            blocks.append(allocation_block(comparison.allocation, scenes))
        blocks += comparison.plot_blocks()
        blocks += cost_curves(comparison)
        if any(row.run for row in comparison.rows):
            blocks.append(learning_curves(comparison))
        scores = {row.name: row.human for row in comparison.rows if row.human}
        if scores:
            shown = {row.name: scores[row.name] for row in comparison.shown_rows}
            blocks += likeness_figures(shown)
            tables["predictions"] = predictions_table(scores)

    facts = {"seed": comparison.seed, **comparison.settings.to_json()}
    title = f"{TITLE}: the {comparison.settings.task} task"
    return write_page(Path(folder), title, blocks, command, facts, tables)
