"""The suite's report: each learner's regret at each budget, over all settings and in each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ballgym.results import ABSENT, Block, FigureBlock, TableBlock, number
from ballgym.sweeps import intervals, plots
from ballgym.sweeps.config import HYPERPARAMETER_KEYS
from ballgym.sweeps.intervals import SeedMean, regret_over_seeds
from ballgym.sweeps.rows import SAT_OUT, RunRow, Status

_DIGITS = 4
_NO_OPTIMUM_MARK = "*"
_OVERRUN_MARK = "over budget"
_BEST_RULE = "best simple rule"

_REGRET_NOTE = (
    "Regret is how much more the optimal policy earns on the same episodes, so less is better. "
    f"Where no optimum is known ({_NO_OPTIMUM_MARK}), it is against the best simple rule, and may "
    "be negative."
)
_SKEW_NOTE = "An interval is too narrow if a learner fails on rare seeds, and these include none."
_BUDGET_NOTE = (
    'A budget counts every env step. "recipe" is the steps of an algorithm\'s default recipe or, '
    "for a learner of your own, those of PPO's."
)


@dataclass(frozen=True)
class _Entry:
    """One learner's regret at one budget, in one setting or averaged over several.

    Attributes:
        runs: A row for each of its runs, with or without figures.
    """

    runs: pd.DataFrame

    @property
    def status(self) -> Status:
        """Why some run has no figures, if one has none.

        The entry then has no regret, since a mean of the other runs would flatter the learner.
        """
        statuses = set(self.runs["status"])
        for status in (Status.FAILED, *SAT_OUT):
            if status in statuses:
                return status
        return Status.PLAYED

    @property
    def regret(self) -> SeedMean:
        """The mean regret. Each seed's mean over the settings is one value of the t interval."""
        if self.status is not Status.PLAYED:
            return SeedMean()
        by_seed = self.runs.groupby("seed")["regret"].mean()
        # Settings share trials, so their errors may agree. Their mean is the most that can remain.
        shared_error = self.runs["regret_se"].mean()
        has_optimum = bool(self.runs["has_optimum"].all())
        return regret_over_seeds(by_seed, shared_error, has_optimum=has_optimum)

    @property
    def is_overrun(self) -> bool:
        return self.status is Status.PLAYED and bool(self.runs["overrun"].any())

    def columns(self) -> dict[str, Any]:
        """Return the entry as a row of a table."""
        runs = self.runs
        first = runs.iloc[0]
        columns = {
            "suite_version": first["suite_version"],
            "learner": first["learner"],
            "algo": first["algo"],
            "budget": first["budget"],
            "status": self.status.value,
            "seeds": runs["seed"].nunique(),
            "overrun": self.is_overrun,
            **self.regret.columns("regret"),
        }
        if self.status is Status.PLAYED:
            columns["steps_taken"] = runs["steps_taken"].fillna(runs["steps"]).mean()
            columns["best_rule_regret"] = (runs["regret"] + runs["minus_best_rule"]).mean()
            columns["return"] = runs["return"].mean()
            columns["simulations"] = runs["simulations"].mean()
        return columns

    def text(self) -> str:
        """Return the entry as a cell that a reader sees."""
        if self.status is not Status.PLAYED:
            return self.status.value
        cell = self.regret.text(_DIGITS)
        return f"{cell} {_OVERRUN_MARK}" if self.is_overrun else cell


def rank(rows: Sequence[RunRow]) -> list[Block]:
    """Return the headline figures, the plot of regret against steps, and each setting's table."""
    runs = pd.DataFrame([row.columns() | {"status": row.status} for row in rows])
    runs = runs.astype({"steps_taken": float})
    runs["learner"] = _learner_names(runs)
    runs["marked_setting"] = _marked_settings(runs)

    by_setting = _setting_table(runs)
    panels = {
        str(title): entries
        for title, entries in by_setting.data.groupby(_marked_settings(by_setting.data), sort=False)
        if entries["regret"].notna().any()
    }
    headline = _headline_table(runs)
    means = headline.data[headline.data["regret"].notna()]
    # A line through the budgets would mislead if they were means over different settings.
    if means["settings"].nunique() == 1 and means["setting_count"].max() > 1:
        panels = {f"mean of {means['setting_count'].max()} settings": means} | panels

    blocks: list[Block] = [headline]
    if panels:
        figure = plots.regret_against_steps(panels, list(runs["learner"].unique()))
        note = f"{intervals.NOTE} The scale is linear near zero, and logarithmic beyond."
        blocks.append(FigureBlock("regret", "Regret against env steps", figure, note))
    return [*blocks, by_setting]


def _learner_names(runs: pd.DataFrame) -> list[str]:
    """Return each run's algorithm, with the value of any hyper-parameter that the grid varies."""
    given = [key for key in HYPERPARAMETER_KEYS if key in runs]
    varying = [key for key in given if runs[key].nunique() > 1]
    names = []
    for _, run in runs.iterrows():
        values = [f"{key}={run[key]}" for key in varying if pd.notna(run[key])]
        names.append(", ".join([run["algo"], *values]))
    return names


def _marked_settings(table: pd.DataFrame) -> "pd.Series[str]":
    """Return each row's setting, with a mark if its regret is against the best simple rule."""
    settings = table["setting"]
    without_optimum = settings[table["has_optimum"].eq(False)]
    return settings.mask(settings.isin(without_optimum), settings + _NO_OPTIMUM_MARK)


def _shared_settings(runs: pd.DataFrame) -> list[str]:
    """Return the settings that all learners play, in one budget's runs.

    A learner that plays no setting at all does not count, or it would leave none for the others.
    """
    played_by_learner = []
    for _, learners_runs in runs.groupby("learner"):
        settings = learners_runs["marked_setting"]
        sat_out = settings[learners_runs["status"].isin(SAT_OUT)]
        if played := set(settings) - set(sat_out):
            played_by_learner.append(played)
    shared = set.intersection(*played_by_learner) if played_by_learner else set()
    return [setting for setting in runs["marked_setting"].unique() if setting in shared]


def _headline_table(runs: pd.DataFrame) -> TableBlock:
    """Return a table with each learner's mean regret at each budget, over the shared settings."""
    records = []
    lines = {learner: {"learner": learner} for learner in runs["learner"].unique()}
    budgets_by_sentence = defaultdict(list)
    for budget, budgets_runs in runs.groupby("budget", sort=False):
        header = _budget_text(budget)
        settings = _shared_settings(budgets_runs)
        shared_runs = budgets_runs[budgets_runs["marked_setting"].isin(settings)]
        budgets_by_sentence[_describe_settings(settings, shared_runs)].append(header)
        for line in lines.values():
            line[header] = ABSENT
        for learner, entry_runs in shared_runs.groupby("learner", sort=False):
            entry = _Entry(entry_runs)
            over = {"setting_count": len(settings), "settings": " ".join(settings)}
            records.append(entry.columns() | over)
            lines[learner][header] = entry.text()

    sentences = list(budgets_by_sentence)
    if len(sentences) > 1:
        sentences = [
            f"Budget {' and '.join(budgets)}: {sentence}"
            for sentence, budgets in budgets_by_sentence.items()
        ]
    note = "\n".join([*sentences, _REGRET_NOTE, _BUDGET_NOTE, intervals.NOTE, _SKEW_NOTE])
    version = runs["suite_version"].iloc[0]
    title = f"Mean regret at each budget, in version {version} of the suite"
    data = pd.DataFrame(records or {"regret": [], "settings": []})
    return TableBlock("headline", title, data, pd.DataFrame(lines.values()), note)


def _describe_settings(settings: list[str], shared_runs: pd.DataFrame) -> str:
    """Return what the headline's note says of the settings that its means are over."""
    if not settings:
        return "There is no mean, because no setting is played by all these learners."
    sentence = f"The means are over the settings that all play: {', '.join(settings)}."
    rule_regrets = shared_runs["regret"] + shared_runs["minus_best_rule"]
    rule_regret = rule_regrets.groupby(shared_runs["setting"]).first().mean(skipna=False)
    shown = number(rule_regret, _DIGITS)
    return f"{sentence} The {_BEST_RULE} of each has a mean regret of {shown}."


def _setting_table(runs: pd.DataFrame) -> TableBlock:
    """Return a table with a line for each setting and budget, and a column for each learner."""
    records = []
    lines = []
    for (setting, budget), lines_runs in runs.groupby(["setting", "budget"], sort=False):
        played = runs[(runs["setting"] == setting) & (runs["status"] == Status.PLAYED)]
        reference = _reference_columns(played)
        line = {
            "setting": lines_runs["marked_setting"].iloc[0],
            "against": reference["regret_against"] or ABSENT,
            _BEST_RULE: number(reference["best_rule_regret"], _DIGITS),
            "budget": _budget_text(budget),
        }
        for learner, entry_runs in lines_runs.groupby("learner", sort=False):
            entry = _Entry(entry_runs)
            records.append({"setting": setting, **entry.columns(), **reference})
            line[str(learner)] = entry.text()
        lines.append(line)
    note = f"{_REGRET_NOTE}\n{intervals.NOTE}"
    text = pd.DataFrame(lines)
    return TableBlock("summary", "Regret in each setting", pd.DataFrame(records), text, note)


def _reference_columns(played: pd.DataFrame) -> dict[str, Any]:
    """Return what one setting's regret is against, and its best simple rule with its regret."""
    if played.empty:
        return dict.fromkeys(["regret_against", "has_optimum", "best_rule", "best_rule_regret"])
    run = played.iloc[0]
    return {
        "regret_against": run["regret_against"],
        "has_optimum": run["has_optimum"],
        "best_rule": run["best_rule"],
        "best_rule_regret": run["regret"] + run["minus_best_rule"],
    }


def _budget_text(budget: Any) -> str:
    return budget if isinstance(budget, str) else f"{budget:,}"
