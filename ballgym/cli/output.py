"""Printing results: tables for people, or one JSON value for programs."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from ballgym.progress import end_progress

if TYPE_CHECKING:
    from ballgym.results import Block, TableBlock

_UNLIMITED, _GAP, _MOST_STYLED_ROWS = 10_000, 2, 500


def show(as_json: bool, value: Any, blocks: "Iterable[Block]") -> None:
    from ballgym.json_values import jsonable
    from ballgym.results import TableBlock

    end_progress()
    if as_json:
        typer.echo(json.dumps(jsonable(value), indent=2, allow_nan=False))
        return
    for block in blocks:
        if isinstance(block, TableBlock):
            _print_table(block)


def say(as_json: bool, message: str) -> None:
    """A closing line, which must not follow JSON on standard output."""
    end_progress()
    typer.echo(message, err=as_json)


def name_report(as_json: bool, path: Path) -> None:
    say(as_json, f"The report is at {path}")


def command_line() -> str:
    return shlex.join(["ballgym", *sys.argv[1:]])


def _print_table(block: "TableBlock") -> None:
    console = Console(highlight=False)
    console.print(Text(block.title, style="bold"))
    if len(block.data) > _MOST_STYLED_ROWS:  # Rich takes a second for every thousand rows.
        typer.echo(block.shown.to_string(index=False))
    else:
        _print_styled(block, console)
    console.print(Text(block.note + "\n" * bool(block.note), style="dim"))


def _print_styled(block: "TableBlock", console: Console) -> None:
    # A file or a pipe gets whole lines.
    wide = console if console.is_terminal else Console(width=_UNLIMITED)
    columns = [[str(header), *cells] for header, cells in block.shown.items()]
    is_text = block.is_text
    for number, part in enumerate(
        _parts([max(map(cell_len, each)) for each in columns], wide.width)
    ):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
        for index in part:
            side: JustifyMethod = "left" if is_text[index] else "right"
            table.add_column(Text(columns[index][0]), justify=side, overflow="fold")
        for row in zip(*(columns[index][1:] for index in part), strict=True):
            table.add_row(*map(Text, row))
        wide.line(number > 0)
        wide.print(table)


def _parts(widths: list[int], room: int) -> list[list[int]]:
    """The columns in groups that each fit the terminal, and each begin with the first column."""
    parts = [[0]]
    for index in range(1, len(widths)):
        if len(parts[-1]) > 1 and sum(widths[i] + _GAP for i in parts[-1]) + widths[index] > room:
            parts.append([0])
        parts[-1].append(index)
    return parts
