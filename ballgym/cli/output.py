"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer

from ballgym.progress import end_progress


def show(as_json: bool, value: Any, blocks: Iterable[Any] = (), page: Path | None = None) -> None:
    from ballgym.results import as_text, jsonable  # They load pandas, which --help has no use for.

    end_progress()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    if as_json:
        typer.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))
    elif text := as_text(blocks, width):
        typer.echo(text)
    if page:
        say(as_json, f"The report is at {page}")


def say(as_json: bool, message: str) -> None:
    """A closing line, which must not follow JSON on standard output."""
    end_progress()
    typer.echo(message, err=as_json)


def command_line() -> str:
    return shlex.join(["ballgym", *sys.argv[1:]])
