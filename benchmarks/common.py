"""What the benchmarks share. Each prints Markdown, which the manual quotes."""

import argparse
import os
import platform
from pathlib import Path

from ballgym_agents.runs import versions

HERE = Path(__file__).parents[1]
"""The root of this checkout."""
RUNS = Path("runs/benchmarks")


def table(headers, rows):
    """Print a Markdown table, each row as soon as it is ready."""
    _print_row(headers)
    _print_row(["---"] * len(headers))
    for row in rows:
        _print_row(row)
    print()


def _print_row(cells):
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def describe_machine():
    """Print the number of cores, and the versions of the software."""
    software = ", ".join(f"{name} {version}" for name, version in versions().items())
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {software}\n")


def read_options(description, rounds):
    """Return the options of a speed benchmark, with the list of `checkouts` to measure."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--beside", type=Path, help="another checkout, to measure beside this one")
    parser.add_argument("--rounds", type=int, default=rounds, help="the runs behind each median")
    parser.add_argument("--only", default="", help="a regular expression that chooses rows")
    options = parser.parse_args()
    options.checkouts = [HERE]
    if options.beside:
        options.checkouts.append(options.beside)
    return options


def environment_of(checkout):
    """Return the environment variables under which Python imports a checkout's code."""
    root = checkout.resolve()
    return os.environ | {
        "PYTHONPATH": f"{root}{os.pathsep}{root / 'agents'}",
        "PYTHONDONTWRITEBYTECODE": "",  # If it were set, each run would parse the source anew.
    }
