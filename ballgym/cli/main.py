"""The `ballgym` program."""

import io
import sys
from typing import Annotated

import typer

from ballgym import __version__
from ballgym.cli.agent_commands import audit, compare
from ballgym.cli.experiment_commands import play
from ballgym.cli.help import Command
from ballgym.cli.options import command
from ballgym.cli.people_commands import export, fit, replicate, score, simulate
from ballgym.cli.sweep import sweep
from ballgym.cli.train import train
from ballgym.cli.watch import watch
from ballgym.progress import progress_bar

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _each in (train, compare, score, fit, simulate, audit, export, replicate, watch, play, sweep):
    app.command(cls=Command)(
        command(progress_bar(f"ballgym {_each.__name__}", None, show=True)(_each))
    )


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ballgym {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """When should an agent stop simulating, and answer?"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="ballgym")
