"""`sweep`: a grid of training runs on Dask, which resumes where it stopped."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.output import claim_report
from ballgym.progress import progress_bar
from ballgym.reports.html import write_page
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.sweeps import cluster, worker
from ballgym.sweeps.grid import read_jobs
from ballgym.sweeps.jobs import Job
from ballgym.sweeps.store import Store, holds_a_sweep
from ballgym.sweeps.summary import summarise
from ballgym_agents.hyperparameters import HYPERPARAMETERS

SUITE = Path(__file__).with_name("suite.toml")
_REPORT_FILES = (
    "results.csv",
    "summary.csv",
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
        failures: The error of each run that failed, by the run's name.
        trained: The number of runs that this call trained.
        reused: The number of runs that it found trained.
        blocks: The report's tables and figures.
        report: The path of the report.
    """

    table: pd.DataFrame
    failures: dict[str, str]
    trained: int
    reused: int
    blocks: list[Block]
    report: Path

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym sweep --json` prints."""
        return {
            "runs": jsonable(self.table),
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
    agents: Mapping[str, worker.Learner] | None = None,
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
        agents: Your own learners, by name, to stand beside the algorithms. Each is a function that
            takes a run's settings and seed, and returns an agent. It is called in this process,
            at every sweep. If it raises an error, that run fails and the others go on.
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
    config_path = SUITE if config == "suite" else Path(config)
    learners = agents or {}
    if learners.keys() & HYPERPARAMETERS or not all(map(callable, learners.values())):
        raise InputError("agents must be functions, with other names than ppo, a2c and dqn.")
    check_count("seed", seed, 0)
    if workers is None:
        workers = cluster.default_worker_count()
    check_count("workers", workers, 1)
    if wait_s is not None:
        check_number("wait", wait_s, 0)

    replaceable_files = _REPORT_FILES if holds_a_sweep(folder) else ()
    with claim_report(folder, "A sweep", _REPORT_FILES, replaceable_files):
        store = Store(folder)
        jobs = read_jobs(config_path, seed, store.defaults, grid, learners)
        built_in_jobs = [job for job in jobs if job.run.algo not in learners]
        untrained = [job for job in built_in_jobs if not store.find_trained(job)]
        unevaluated = [job for job in built_in_jobs if store.figures(job) is None]
        failures = _run_on_cluster(unevaluated, store, scheduler, workers, wait_s, progress)

        rows = []
        for job in jobs:
            if job.run.algo in learners:
                outcome = worker.do_learners_job(job, learners[job.run.algo])
                if outcome.error:
                    failures[job.name] = outcome.error
                else:
                    rows.append({"run": None, **job.labels, **outcome.figures})
            elif figures := store.figures(job):
                rows.append({"run": store.folder_of(job).name, **job.labels, **figures})
        table = pd.DataFrame(rows)

        blocks = _report_blocks(jobs, table, failures)
        title = f"A sweep of {len(jobs)} runs"
        report = write_page(folder, title, blocks, command, _report_facts(jobs), {"results": table})
    return Sweep(
        table=table,
        failures=failures,
        trained=sum(store.find_trained(job) is not None for job in untrained),
        reused=len(built_in_jobs) - len(untrained),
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
    """Run the jobs and store what they yield. Return the error of each that failed, by name."""
    if not jobs:
        return {}
    failures = {}
    with (
        cluster.connect(scheduler, min(workers, len(jobs))) as client,
        progress_bar("Sweeping", len(jobs), show=progress) as advance,
    ):
        store.save_defaults()
        for job, outcome in cluster.run_jobs(client, jobs, store.files, wait_s):
            if outcome.files:
                store.add_run(job, outcome.files)
            if outcome.error:
                failures[store.folder_of(job).name] = outcome.error
            else:
                store.add_figures(job, outcome.figures)
            advance(1)
    return failures


def _report_blocks(jobs: list[Job], table: pd.DataFrame, failures: dict[str, str]) -> list[Block]:
    """Return the summary of the runs that succeeded, and then a table of those that failed."""
    blocks: list[Block] = []
    if not table.empty:
        labels = dict.fromkeys(label for job in jobs for label in job.labels)
        blocks += summarise(table, [label for label in labels if label in table])
    if failures:
        errors = pd.DataFrame(sorted(failures.items()), columns=["run", "error"])
        note = "The same command tries them again."
        blocks.append(TableBlock("failures", "Failed runs", errors, note=note))
    return blocks


def _report_facts(jobs: list[Job]) -> dict[str, Any]:
    """Return what the report says of how the runs were evaluated."""
    plans = [job.evaluation for job in jobs]
    data_sets = dict.fromkeys(plan.people.name for plan in plans if plan.people)
    return {
        "seed": plans[0].seed,
        "episodes": plans[0].episodes,
        "people": ", ".join(data_sets) or "none",
    }
