"""The `ballgym` program."""

import io
import sys
from typing import Annotated

import typer

from ballgym import __version__
from ballgym.cli.agent_commands import audit, compare, watch
from ballgym.cli.experiment_commands import design, experiment, play
from ballgym.cli.options import command
from ballgym.cli.people_commands import export, fit, power, replicate, score, simulate
from ballgym.cli.training_commands import sweep, train
from ballgym.progress import progress_bar

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_OF_AGENTS = (train, compare, watch, audit, simulate, sweep)
_OF_PEOPLE = (score, fit, export, power, replicate, design, experiment, play)

for _each in (*_OF_AGENTS, *_OF_PEOPLE):
    app.command()(command(progress_bar(f"ballgym {_each.__name__}", None, show=True)(_each)))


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
