"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import typer

from ballgym.progress import end_progress


def show(as_json: bool, value: Any, blocks: Iterable[Any], *closing: object) -> None:
    """The `closing` lines must not follow JSON on standard output."""
    from ballgym.results import as_text, jsonable  # They load pandas, which --help has no use for.

    end_progress()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    if as_json:
        typer.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))
    elif text := as_text(blocks, width):
        typer.echo(text)
    for line in filter(None, closing):
        typer.echo(line, err=as_json)


def command_line() -> str:
    return shlex.join(["ballgym", *sys.argv[1:]])
