"""What the benchmarks share. Each prints Markdown, which the docs quote."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import tomli_w

import ballgym
from ballgym_agents.runs import versions

RUNS = Path("runs/benchmarks")


def table(headers, rows):
    for cells in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


def describe_machine():
    software = ", ".join(f"{name} {version}" for name, version in versions().items())
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {software}\n")


def run_python(*arguments, status=0, **variables):
    """The seconds that a fresh process takes, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables,
    )
    _, ending, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ending) == status, arguments
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def trained(**grid):
    """A row for each run of a grid, with its `folder`. Runs that exist are not trained again."""
    RUNS.mkdir(parents=True, exist_ok=True)
    (RUNS / "grid.toml").write_text(tomli_w.dumps({"grid": grid}))
    runs = ballgym.sweep(RUNS / "grid.toml", RUNS, progress=True).table
    return runs.assign(folder=[RUNS / "runs" / name for name in runs["run"]])
