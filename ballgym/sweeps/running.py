"""`sweep`: a grid of training runs on Dask, which resumes where it stopped."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.errors import check_count, check_number, checks_keywords
from ballgym.output import claim_report
from ballgym.progress import progress_bar
from ballgym.reports.html import write_page
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.sweeps import cluster, suite
from ballgym.sweeps.grid import read_jobs
from ballgym.sweeps.jobs import Job
from ballgym.sweeps.learners import Learner, Learners
from ballgym.sweeps.ranking import rank
from ballgym.sweeps.rows import RunRow, Status, sat_out_table
from ballgym.sweeps.store import Store, holds_a_sweep
from ballgym.sweeps.summary import summarise

_REPORT_FILES = (
    "results.csv",
    "summary.csv",
    "headline.csv",
    "not_played.csv",
    "failures.csv",
    "return.svg",
    "human_fit.svg",
    "regret.svg",
)


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """The results of a sweep.

    Attributes:
        table: A row for each run of the config that succeeded.
        headline: In the suite, a row for each learner and budget, with its mean regret over the
            settings that all the learners play. In any other sweep it is empty.
        suite_version: The version of the suite, or None for any other sweep.
        not_played: A row for each setting that an algorithm cannot play, or a learner declined.
        failures: The error of each run that failed, by the run's name.
        trained: The number of runs that this call trained.
        reused: The number of runs that it found trained.
        blocks: The report's tables and figures.
        report: The path of the report.
    """

    table: pd.DataFrame
    headline: pd.DataFrame
    suite_version: int | None
    not_played: pd.DataFrame
    failures: dict[str, str]
    trained: int
    reused: int
    blocks: list[Block]
    report: Path

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym sweep --json` prints."""
        return {
            "runs": jsonable(self.table),
            "headline": jsonable(self.headline),
            "suite_version": self.suite_version,
            "not_played": jsonable(self.not_played),
            "trained": self.trained,
            "reused": self.reused,
            "failures": self.failures,
            "report": str(self.report),
        }


@checks_keywords
def sweep(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    grid: Mapping[str, Any] | None = None,
    agents: Mapping[str, Learner] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    wait_s: float | None = None,
    seed: int = 0,
    progress: bool = False,
    command: str = "ballgym.sweep",
) -> Sweep:
    """Train and evaluate each run of a config's grid that `out` does not hold yet.

    A local cluster starts processes, so a script calls this under `if __name__ == "__main__"`.

    Args:
        config: A TOML file, or "suite" for the benchmark suite.
        out: The sweep's folder. A sweep in the same folder resumes.
        grid: Changes to the config's grid, such as `{"algo": "ppo"}`.
        agents: Your own learners, by name, to stand beside the algorithms. Each is a function of a
            run's `settings`, its `seed` and, if it takes one, its `budget` of env steps. It returns
            an agent, or None to decline the setting. It is called in this process, at every sweep,
            and its steps are counted. If it raises an error, that run fails and the others go on.
        scheduler: A Dask scheduler's address. Without it, a local cluster is started.
        workers: The number of workers in the local cluster. The default is one for each core.
        wait_s: How long the cluster may be without a worker before the remaining runs fail. The
            default is an hour for the first worker, and 30 s once there has been one.
        seed: The seed of the episodes on which every run is evaluated. The training seeds are in
            the grid.
        progress: Whether to show a progress bar on standard error.
        command: What the report says that it was made by.
    """
    folder = Path(out)
    config_path = suite.CONFIG if config == "suite" else Path(config)
    learners = Learners(agents or {})
    check_count("seed", seed, 0)
    if workers is None:
        workers = cluster.default_worker_count()
    check_count("workers", workers, 1)
    if wait_s is not None:
        check_number("wait", wait_s, 0)

    replaceable_files = _REPORT_FILES if holds_a_sweep(folder) else ()
    with claim_report(folder, "A sweep", _REPORT_FILES, replaceable_files):
        store = Store(folder)
        jobs = read_jobs(config_path, seed, store.defaults, grid, learners.names)
        built_in_jobs = [job for job in jobs if job.run.algo not in learners.names]
        stored_jobs = {job.identity: job for job in built_in_jobs if not job.obstacle}.values()
        untrained = [job for job in stored_jobs if not store.find_trained(job)]
        unevaluated = [job for job in stored_jobs if store.figures(job) is None]
        errors = _run_on_cluster(unevaluated, store, scheduler, workers, wait_s, progress)

        rows = [
            learners.run(job) if job.run.algo in learners.names else _stored_row(job, store, errors)
            for job in jobs
        ]
        table = pd.DataFrame([row.columns() for row in rows if row.status is Status.PLAYED])
        not_played = sat_out_table(rows)
        failures = {
            row.folder_name or row.job.name: row.reason
            for row in rows
            if row.status is Status.FAILED
        }
        blocks = _result_blocks(rows, table) + _absence_blocks(not_played, failures)
        report = write_page(
            folder, _title(jobs), blocks, command, _report_facts(jobs), {"results": table}
        )
    tables = {block.name: block.data for block in blocks if isinstance(block, TableBlock)}
    return Sweep(
        table=table,
        headline=tables.get("headline", pd.DataFrame()),
        suite_version=jobs[0].labels.get("suite_version"),
        not_played=not_played,
        failures=failures,
        trained=sum(store.find_trained(job) is not None for job in untrained),
        reused=len(stored_jobs) - len(untrained),
        blocks=blocks,
        report=report,
    )


def _run_on_cluster(
    jobs: list[Job],
    store: Store,
    scheduler: str | None,
    workers: int,
    wait_s: float | None,
    progress: bool,
) -> dict[str, str]:
    """Run the jobs and store what they yield. Return the error of any that failed, by identity."""
    if not jobs:
        return {}
    errors = {}
    with (
        cluster.connect(scheduler, min(workers, len(jobs))) as client,
        progress_bar("Sweeping", len(jobs), show=progress) as advance,
    ):
        store.save_defaults()
        for job, outcome in cluster.run_jobs(client, jobs, store.files, wait_s):
            if outcome.files:
                store.add_run(job, outcome.files)
            if outcome.error:
                errors[job.identity] = outcome.error
            else:
                store.add_figures(job, outcome.figures)
            advance(1)
    return errors


def _stored_row(job: Job, store: Store, errors: Mapping[str, str]) -> RunRow:
    """Return the row of a built-in algorithm's job, once the cluster has done its work."""
    if job.obstacle:
        return RunRow(job, Status.CANNOT_PLAY, job.obstacle)
    name = store.folder_of(job).name
    figures = store.figures(job)
    if figures is None:
        return RunRow(job, Status.FAILED, errors[job.identity], name)
    steps_taken = store.steps_taken(job)
    return RunRow(job, Status.PLAYED, folder_name=name, figures=figures, steps_taken=steps_taken)


def _result_blocks(rows: list[RunRow], table: pd.DataFrame) -> list[Block]:
    """Return the suite's ranking, or any other sweep's summary of the runs that were played."""
    if table.empty:
        return []
    if rows[0].job.is_in_suite:
        return rank(rows)
    labels = dict.fromkeys(label for row in rows for label in row.job.labels)
    return summarise(table, [label for label in labels if label in table])


def _absence_blocks(not_played: pd.DataFrame, failures: dict[str, str]) -> list[Block]:
    """Return a table of the settings that were sat out, and one of the runs that failed."""
    blocks: list[Block] = []
    if not not_played.empty:
        blocks.append(TableBlock("not_played", "Not played", not_played))
    if failures:
        errors = pd.DataFrame(sorted(failures.items()), columns=["run", "error"])
        note = "The same command tries them again."
        blocks.append(TableBlock("failures", "Failed runs", errors, note=note))
    return blocks


def _title(jobs: list[Job]) -> str:
    """Return the report's title. Its first two words are those of every sweep's."""
    if jobs[0].is_in_suite:
        return f"A sweep of the ballgym suite, version {suite.VERSION}"
    return f"A sweep of {len(jobs)} runs"


def _report_facts(jobs: list[Job]) -> dict[str, Any]:
    """Return what the report says of how the runs were evaluated."""
    plans = [job.evaluation for job in jobs]
    data_sets = dict.fromkeys(plan.people.name for plan in plans if plan.people)
    return {
        "seed": plans[0].seed,
        "episodes": plans[0].episodes,
        "people": ", ".join(data_sets) or "none",
    }
