"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from ballgym.studies.reporting.blocks import Block, TableBlock

_UNLIMITED = 10_000


def show(as_json: bool, value: Any, blocks: "Iterable[Block]") -> None:
    from ballgym.plain import plain
    from ballgym.studies.reporting.blocks import TableBlock

    if as_json:
        typer.echo(json.dumps(plain(value), indent=2, allow_nan=False))
        return
    for block in blocks:
        if isinstance(block, TableBlock):
            _print_table(block)


def say(as_json: bool, message: str) -> None:
    """A closing line, which must not follow JSON on standard output."""
    typer.echo(message, err=as_json)


def name_report(as_json: bool, path: Path) -> None:
    say(as_json, f"The report is at {path}")


def command_line() -> str:
    return shlex.join(["ballgym", *sys.argv[1:]])


def _print_table(block: "TableBlock") -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    shown = block.shown
    for header, is_text in zip(shown.columns, block.is_text, strict=True):
        table.add_column(Text(str(header)), justify="left" if is_text else "right", overflow="fold")
    for row in shown.to_numpy():
        table.add_row(*map(Text, row))
    console = Console(highlight=False)
    console.print(Text(block.title, style="bold"))
    # A narrow terminal gets cells folded, but a file or a pipe gets whole lines.
    (console if console.is_terminal else Console(width=_UNLIMITED)).print(table)
    console.print(Text(block.note + "\n" * bool(block.note), style="dim"))
