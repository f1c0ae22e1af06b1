"""What became of each job of a sweep, as a row of its results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pandas as pd

from ballgym.sweeps import suite
from ballgym.sweeps.jobs import Job


class Status(StrEnum):
    """What became of a job, in the words that a table shows."""

    PLAYED = "played"
    CANNOT_PLAY = "cannot play"
    DECLINED = "declined"
    FAILED = "failed"


SAT_OUT = (Status.CANNOT_PLAY, Status.DECLINED)
"""The statuses of a run that has no figures, and is no failure."""


@dataclass(frozen=True)
class RunRow:
    """A job with its figures, or with the reason why it has none.

    Attributes:
        folder_name: The name of its folder, if the sweep stores the run.
        steps_taken: All the env steps of its training. It is None for a run that an earlier
            release tuned after its planned steps, and so took an unknown number more.
    """

    job: Job
    status: Status
    reason: str = ""
    folder_name: str | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    steps_taken: int | None = None

    def columns(self) -> dict[str, Any]:
        """Return the row as `results.csv` has it."""
        columns = {"run": self.folder_name, **self.job.labels}
        if self.status is not Status.PLAYED:
            return columns
        columns["steps_taken"] = self.steps_taken
        columns["overrun"] = self.steps_taken is None or self.steps_taken > self.job.run.steps
        columns |= self.figures
        if self.job.is_in_suite:
            columns |= suite.regret_columns(self.figures)
        return columns


def sat_out_table(rows: Sequence[RunRow]) -> pd.DataFrame:
    """Return a row for each algorithm and setting that was sat out, with the reason."""
    records = []
    for row in rows:
        if row.status in SAT_OUT:
            labels = row.job.labels
            setting = labels.get("setting") or _describe_env(row.job)
            budget = labels.get("budget") or labels["steps"] or "recipe"
            run = (budget, labels["seed"])
            records.append((labels["algo"], setting, row.status.value, row.reason, *run))
    keys = ["algo", "setting", "status", "reason"]
    runs = pd.DataFrame(records, columns=[*keys, "budgets", "seeds"]).astype(str)
    table = runs.groupby(keys, sort=False, as_index=False).agg(_list_distinct)
    return table[["algo", "setting", "budgets", "seeds", "status", "reason"]]


def _list_distinct(values: "pd.Series[str]") -> str:
    return ", ".join(values.unique())


def _describe_env(job: Job) -> str:
    """Return words for an env that has no name in the config."""
    settings = job.run.settings
    words = [settings.task.name, settings.observation, f"cost {settings.cost}"]
    if settings.scenes > 1:
        words.append(f"{settings.scenes} scenes")
    if settings.aim:
        words.append("aiming")
    return ", ".join(words)
