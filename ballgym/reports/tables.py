"""The tables of a score, a comparison and a fit."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.commands.compare import Comparison
from ballgym.reports.blocks import TableBlock, number, span, with_span
from ballgym.scoring.score import MEASURES, Score

if TYPE_CHECKING:
    from ballgym.fitting.cross_validation import Fit

LABELS = {
    "choice_r": "choice r",
    "choice_r_cell_means": "  table of cell means",
    "choice_ceiling": "  ceiling",
    "choice_rmse": "choice RMSE",
    "rt_r": "RT r",
    "rt_r_bounces_only": "  bounces alone",
    "rt_r_cell_means": "  table of cell means",
    "rt_ceiling": "  ceiling",
    "rt_r_by_bounces": "RT r within 0, 1, 2 bounces",
    "beta_ms": "b0, b1, b2 (ms)",
    "mean_r": "r of means",
    "mean_r_true_path": "  the true end point",
    "mean_ceiling": "  ceiling",
    "sd_r": "r of SDs",
    "sd_ceiling": "  ceiling",
    "log_likelihood_share": "share of oracle's gain",
}
_SHOWN_PARTICIPANTS = 12


def score_tables(score: Score, title: str) -> list[TableBlock]:
    rows = []
    for name, label in LABELS.items():
        if name in score.statistics or name in score.figures:
            values = score[name] if isinstance(score[name], list) else [score[name]]
            rows.append(
                {
                    "measure": label,
                    "value": ", ".join(number(v, 0 if name == "beta_ms" else 3) for v in values),
                    "95% interval": span(score.interval(name)) if name in score.statistics else "",
                }
            )
    notes = "\n".join([describe_people(score), *_reasons(score)])
    title += " (in-sample: it was fitted to these data)" * score.in_sample
    blocks = [TableBlock("score", title, pd.DataFrame(rows), note=notes)]
    if (quantiles := score.tables.get("rt_quantiles")) is not None:
        note = "The agent's spread comes from its simulations alone, with no noise added."
        text = quantiles.assign(quantile=quantiles["quantile"].map("{:.0%}".format))
        blocks.append(
            TableBlock("rt_quantiles", "RT quantiles by answer", quantiles, text, note, 0)
        )
    if (people := score.tables.get("participants")) is not None:
        text = people.head(_SHOWN_PARTICIPANTS).dropna(axis="columns", how="all")
        if "rt_ms" in text:
            text = text.assign(rt_ms=text["rt_ms"].round().astype(int))
        more = len(people) - len(text)
        note = f"{more:,} more are in the output of --json." if more else ""
        blocks.append(TableBlock("participants", "Each participant", people, text, note))
    return blocks


def _reasons(score: Score) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in score.why_null().items():
        names.setdefault(reason, []).append(name)
    return [f"n/a for {', '.join(each)}: {reason}." for reason, each in names.items()]


def describe_people(score: Score) -> str:
    people = score.people
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in people.left_out.items())
    return (
        f"Data: {people.name}, {people.means['count'].sum():,.0f} responses to "
        f"{len(people.stimuli):,} stimuli." + (f" Left out: {left_out}." if left_out else "")
    )


def leaderboard(comparison: Comparison, *, intervals: bool = False) -> TableBlock:
    """A row an agent, with standard errors or, for a report, with 95% intervals."""
    settings, first = comparison.settings, comparison.rows[0].human
    measures = [
        m
        for m in MEASURES[settings.task]
        if any(row.human[m] is not None for row in comparison.rows)
    ]
    references = comparison.references[: 1 if settings.task == "hole" else None]

    def estimate(mean: float, se: float, sign: str = "") -> str:
        if intervals:
            return with_span(mean, (mean - 1.96 * se, mean + 1.96 * se), sign)
        return f"{number(mean, 3, sign)} ±{se:.4f}"

    data, text = [], []
    for row in comparison.rows:
        figures = comparison.figures(row)
        paired = figures.pop("differences")
        data.append(figures | human_columns(row.human))
        text.append(
            {name: figures[name] for name in ("agent", "role", "sees")}
            | {"return": estimate(figures["return"], figures["return_se"])}
            | {
                f"minus {name}": "" if name == row.name else estimate(**paired[name], sign="+")
                for name in references
            }
            | {"accuracy": figures["accuracy"], "sims": number(figures["simulations"], 2)}
            | {
                LABELS[m]: with_span(row.human[m], row.human.interval(m) if intervals else None)
                for m in measures
            }
        )
    title = f"The {settings.task} task at cost {settings.cost:g}, {comparison.episodes:,} episodes"
    spread = "Brackets hold 95% intervals." if intervals else "± is one standard error."
    note = f"{spread} {describe_people(first)} {_yardsticks(first)}"
    return TableBlock("leaderboard", title, pd.DataFrame(data), pd.DataFrame(text), note.strip())


def human_columns(score: Score) -> dict[str, Any]:
    """A score's main measures with their intervals, as flat columns."""
    columns: dict[str, Any] = {}
    for name in MEASURES[score.people.task]:
        low, high = score.interval(name) or (None, None)
        columns |= {name: score[name], f"{name}_low": low, f"{name}_high": high}
    return columns


def _yardsticks(score: Score) -> str:
    if score.people.task == "catch":
        return f"The true end point alone has r {number(score['mean_r_true_path'], 2)}."
    shown = {
        name: number(score[name], 2)
        for name in LABELS
        if name.endswith(("only", "cell_means")) or name in ("choice_ceiling", "rt_ceiling")
    }
    return (
        "For choices and RTs, the table of cell means has r {choice_r_cell_means} and "
        "{rt_r_cell_means}, and the ceilings are {choice_ceiling} and {rt_ceiling}. Bounces alone "
        "give RT r {rt_r_bounces_only}."
    ).format(**shown)


def fit_tables(fit: "Fit") -> list[TableBlock]:
    def spelt(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(spelt, value))
        return f"{value:.5g}" if isinstance(value, float) else str(value)

    parameters = pd.DataFrame(
        {"parameter": k, "value": spelt(v)} for k, v in fit.parameters.items()
    )
    rows = [
        {"model": name}
        | {LABELS[m]: each.value for m, each in measures.items()}
        | {
            f"lead in {LABELS[m]}": with_span(each.value, each.interval, "+")
            for m, each in fit.lead_over(name).items()
        }
        for name, measures in fit.rivals.items()
    ]
    at_limits = f"At an end of the range searched: {', '.join(fit.at_limits)}." * bool(
        fit.at_limits
    )
    choices = pd.Series(fit.chosen_by_fold).value_counts()
    note = (
        "A lead is the fit's held-out figure minus this model's, with its paired 95% interval. "
        f"The folds chose: {'; '.join(f'{name} ({count})' for name, count in choices.items())}."
    )
    if fit.held_out.people.task == "hole":
        note += " Weighted votes are never chosen, since no env shows where a sample landed."
    return [
        TableBlock(
            "parameters", f"Fitted to all the data: {fit.chosen}", parameters, note=at_limits
        ),
        *score_tables(fit.held_out, "The fit on held-out trajectories"),
        TableBlock("rivals", "Each model on the same folds", pd.DataFrame(rows), note=note),
    ]
