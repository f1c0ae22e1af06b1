"""A grid of training runs on Dask, which resumes where it stopped."""

import json
import os
import tempfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.errors import InputError, check_count
from ballgym.files import check_format_version
from ballgym.json_values import jsonable
from ballgym.progress import progress_bar
from ballgym.reports.blocks import Block, TableBlock
from ballgym.reports.html import write_page
from ballgym.sweeps import cluster
from ballgym.sweeps.grid import FORMAT_VERSION, Job, read_jobs
from ballgym.sweeps.summary import summarise
from ballgym.sweeps.worker import RESULT_FILE

RUNS_FOLDER = "runs"


@dataclass(frozen=True)
class Sweep:
    """`table` has a row for each finished run of the config, and `failures` the others' errors."""

    table: pd.DataFrame
    failures: dict[str, str]
    trained: int
    reused: int
    blocks: list[Block]
    report: Path

    def to_json(self) -> dict[str, Any]:
        counts = {"trained": self.trained, "reused": self.reused, "failures": self.failures}
        return {"runs": jsonable(self.table), **counts, "report": str(self.report)}


def sweep(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    seed: int = 0,
    progress: bool = False,
    command: str = "ballgym.sweep",
) -> Sweep:
    """Train and evaluate each run of a config's grid that `out` does not hold yet.

    A local cluster starts processes, so a script calls this under `if __name__ == "__main__"`.

    Args:
        scheduler: A Dask scheduler's address. Without it, a local cluster of `workers` is used.
        seed: Of the episodes on which every run is evaluated. The grid has the training seeds.
        command: What the report says that it was made by.
    """
    jobs, folder = read_jobs(Path(config), check_count("seed", seed, 0)), Path(out)
    workers = cluster.workers_that_fit() if workers is None else check_count("workers", workers, 1)
    runs = folder / RUNS_FOLDER
    runs.mkdir(parents=True, exist_ok=True)
    waiting = [job for job in jobs if not (runs / job.name).exists()]
    failures: dict[str, str] = {}
    if waiting:
        with (
            cluster.connect(scheduler, min(workers, len(waiting))) as client,
            progress_bar("Sweeping", len(waiting), show=progress) as advance,
        ):
            for job, outcome in cluster.finished_jobs(client, waiting):
                if isinstance(outcome, str):
                    failures[job.name] = outcome
                else:
                    _store(outcome, runs / job.name)
                advance(1)

    table = pd.DataFrame(_row(job, runs / job.name) for job in jobs if job.name not in failures)
    blocks = summarise(table, list(jobs[0].labels)) if len(table) else []
    if failures:
        errors = pd.DataFrame(sorted(failures.items()), columns=["run", "error"])
        blocks.append(
            TableBlock("failures", "Failed runs", errors, note="The same command tries them again.")
        )
    else:
        (folder / "failures.csv").unlink(missing_ok=True)
    facts = {"seed": seed, "episodes": jobs[0].episodes, "people": jobs[0].people.name}
    report = write_page(
        folder, f"A sweep of {len(jobs)} runs", blocks, command, facts, {"results": table}
    )
    return Sweep(
        table, failures, len(waiting) - len(failures), len(jobs) - len(waiting), blocks, report
    )


def _store(files: dict[str, bytes], folder: Path) -> None:
    """A run's folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        partial = Path(scratch, folder.name)
        partial.mkdir()
        for name, contents in files.items():
            with (partial / Path(name).name).open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
        if not folder.exists():  # Another caller may have finished the same run.
            partial.rename(folder)


def _row(job: Job, folder: Path) -> dict[str, Any]:
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        version, figures = result["format_version"], dict(result["figures"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{folder} has no sound {RESULT_FILE}; remove that folder to train it again."
        ) from None
    check_format_version(version, FORMAT_VERSION)
    return {"run": job.name, **job.labels, **figures}
