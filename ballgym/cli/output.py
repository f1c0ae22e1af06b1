"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ballgym.progress import end_progress

if TYPE_CHECKING:
    from ballgym.results import Block


def show(as_json: bool, value: object, blocks: Iterable["Block"] = ()) -> None:
    """Print a result: its `value` with --json, and otherwise its `blocks`."""
    from ballgym.results import as_text, jsonable  # They load pandas, which --help has no use for.

    end_progress()
    if as_json:
        typer.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    text = as_text(blocks, width)
    if text:
        typer.echo(text)


def tell(as_json: bool, line: str) -> None:
    """Print a line after a result. With --json it goes to standard error instead."""
    typer.echo(line, err=as_json)


def tell_of_report(as_json: bool, page: Path | None) -> None:
    """Say where the report is, if one was written."""
    if page:
        tell(as_json, f"The report is at {page}")


def command_line() -> str:
    """Return the command as it was typed, for a report to record."""
    return shlex.join(["ballgym", *sys.argv[1:]])
