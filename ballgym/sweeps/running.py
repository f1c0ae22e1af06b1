"""A grid of training runs on Dask, which resumes where it stopped."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.output import claim_report
from ballgym.progress import progress_bar
from ballgym.reports.html import write_page
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.sweeps import cluster, worker
from ballgym.sweeps.grid import Job, read_jobs
from ballgym.sweeps.store import Store, holds_a_sweep
from ballgym.sweeps.summary import summarise
from ballgym_agents.loading import AgentLike
from ballgym_agents.recipes import HYPERPARAMETERS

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
    """`table` has a row for each finished run of the config, and `failures` the others' errors.

    `trained` counts the runs that this call trained, and `reused` those that it found trained.
    """

    table: pd.DataFrame
    failures: dict[str, str]
    trained: int
    reused: int
    blocks: list[Block]
    report: Path

    def to_json(self) -> dict[str, Any]:
        counts = {"trained": self.trained, "reused": self.reused, "failures": self.failures}
        return {"runs": jsonable(self.table), **counts, "report": str(self.report)}


@checks_keywords
def sweep(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    grid: Mapping[str, Any] | None = None,
    agents: Mapping[str, Callable[[Settings, int], AgentLike]] | None = None,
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
        grid: Changes to the config's grid, such as `{"algo": "ppo"}`.
        agents: Your own, by name, to stand beside the algorithms. Each is a function that takes a
            run's settings and seed, and returns an agent. It is called here, and every time.
        scheduler: A Dask scheduler's address. Without it, a local cluster of `workers` is used.
        wait_s: How long the cluster may be without a worker before the remaining runs fail. By
            default an hour for the first worker, and 30 s once there has been one.
        seed: Of the episodes on which every run is evaluated. The grid has the training seeds.
        command: What the report says that it was made by.
    """
    folder, path, agents = Path(out), SUITE if config == "suite" else Path(config), agents or {}
    if agents.keys() & HYPERPARAMETERS or not all(map(callable, agents.values())):
        raise InputError("agents must be functions, with other names than ppo, a2c and dqn.")
    check_count("seed", seed, 0)
    workers = cluster.workers_that_fit() if workers is None else check_count("workers", workers, 1)
    if wait_s is not None:
        check_number("wait", wait_s, 0)
    own = _REPORT_FILES if holds_a_sweep(folder) else ()
    with claim_report(folder, "A sweep", _REPORT_FILES, own):
        store = Store(folder)
        rows = read_jobs(path, seed, store.defaults, grid or {}, agents)
        jobs = [job for job in rows if job.run.algo not in agents]
        untrained = [job for job in jobs if not store.trained(job)]
        failures: dict[str, str] = {}
        if waiting := [job for job in jobs if store.figures(job) is None]:
            with (
                cluster.connect(scheduler, min(workers, len(waiting))) as client,
                progress_bar("Sweeping", len(waiting), show=progress) as advance,
            ):
                store.keep_defaults()
                for job, outcome in cluster.outcomes(client, waiting, store.files, wait_s):
                    store.add(job, outcome.files, outcome.figures)
                    if outcome.error:
                        failures[store.folder_of(job).name] = outcome.error
                    advance(1)
        table = pd.DataFrame(filter(None, (_row(job, store, agents) for job in rows)))
        labels = list(dict.fromkeys(name for job in rows for name in job.labels if name in table))
        blocks = summarise(table, labels) if len(table) else []
        if failures:
            errors = pd.DataFrame(sorted(failures.items()), columns=["run", "error"])
            note = "The same command tries them again."
            blocks.append(TableBlock("failures", "Failed runs", errors, note=note))
        names = dict.fromkeys(job.evaluating.people.name for job in rows if job.evaluating.people)
        people = ", ".join(names) or "none"
        facts = {"seed": seed, "episodes": rows[0].evaluating.episodes, "people": people}
        title = f"A sweep of {len(rows)} runs"
        report = write_page(folder, title, blocks, command, facts, {"results": table})
    trained = sum(store.trained(job) is not None for job in untrained)
    return Sweep(table, failures, trained, len(jobs) - len(untrained), blocks, report)


def _row(job: Job, store: Store, agents: Mapping[str, Any]) -> dict[str, Any] | None:
    run = job.run
    if make := agents.get(run.algo):
        figures = worker.evaluate(run, job.evaluating, make(run.settings, run.seed))
        return {"run": None, **job.labels, **figures}
    stored = store.figures(job)
    return stored and {"run": store.folder_of(job).name, **job.labels, **stored}
