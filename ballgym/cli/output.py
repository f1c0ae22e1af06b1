"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import typer

from ballgym.progress import end_progress

if TYPE_CHECKING:
    from ballgym.results import Block


class ResultWithJson(Protocol):
    """A `ballgym.results.Result` that has JSON of its own, which not all of them do."""

    @property
    def blocks(self) -> Sequence["Block"]:
        """The tables, figures and text."""

    def to_json(self) -> object:
        """Return the figures for programs."""


def show_result(as_json: bool, result: ResultWithJson) -> None:
    """Print a result. Its JSON can take a while to work out, so that is done only on request."""
    show(as_json, result.to_json() if as_json else None, result.blocks)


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
