"""What the benchmarks share. Each prints Markdown, which the docs quote."""

import argparse
import os
import platform
import subprocess
import sys
from itertools import chain
from pathlib import Path

import tomli_w

import ballgym
from ballgym_agents.runs import versions

HERE, RUNS = Path(__file__).parents[1], Path("runs/benchmarks")
_TIMER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def table(headers, rows):
    for cells in chain([headers, ["---"] * len(headers)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


def describe_machine():
    software = ", ".join(f"{name} {version}" for name, version in versions().items())
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {software}\n")


def options(description, rounds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--beside", type=Path, help="another checkout, to measure beside this one")
    parser.add_argument("--rounds", type=int, default=rounds, help="of which to take the median")
    parser.add_argument("--only", default="", help="a regular expression that chooses rows")
    chosen = parser.parse_args()
    chosen.checkouts = [HERE, *([chosen.beside] if chosen.beside else [])]
    return chosen


def environment_of(checkout):
    """The variables under which Python imports a checkout's code."""
    folders = [checkout.resolve(), checkout.resolve() / "agents"]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def run_python(arguments, checkout, folder, variables):
    """A fresh process's exit status, its seconds, its CPU seconds, and its peak memory in MB."""
    # A child's peak memory starts at its parent's, so a small process stands in between.
    command = [sys.executable, "-S", "-c", _TIMER, sys.executable, *arguments]
    report = subprocess.check_output(command, cwd=folder, env=environment_of(checkout) | variables)
    status, seconds, cpu, peak = map(float, report.split())
    return status, seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)


def trained(**grid):
    """A row for each run of a grid, with its `folder`. Runs that exist are not trained again."""
    RUNS.mkdir(parents=True, exist_ok=True)
    (RUNS / "grid.toml").write_text(tomli_w.dumps({"grid": grid}))
    runs = ballgym.sweep(RUNS / "grid.toml", RUNS, progress=True).table
    return runs.assign(folder=[RUNS / "runs" / name for name in runs["run"]])
