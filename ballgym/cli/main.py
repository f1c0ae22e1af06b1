"""The `ballgym` program.

Each command reads its options, calls the Python function of the same name, and prints the result.
Those functions load on first use, so a command imports only what it needs.
"""

import gc
import io
import sys
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

import typer

from ballgym import __version__
from ballgym.cli import agents, people, studies
from ballgym.cli.groups import OptionGroup
from ballgym.cli.options import Imports, Keywords
from ballgym.cli.own_code import import_file
from ballgym.errors import InputError
from ballgym.progress import progress_bar

Command = Callable[..., None]

_COMMANDS_BY_PANEL: dict[str, list[Command]] = {
    "Training and comparing agents": [
        agents.train,
        agents.evaluate,
        agents.compare,
        agents.watch,
        agents.sweep,
        agents.simulate,
        agents.audit,
    ],
    "Explaining people's data": [people.score, people.fit, people.replicate],
    "Planning and running a study": [
        studies.design,
        studies.export,
        studies.power,
        studies.experiment,
        studies.play,
    ],
}
_BAD_INPUT_STATUS = 2
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _group_of(parameter: Parameter) -> OptionGroup | None:
    """Return the group of options that a command's parameter stands for, if any."""
    for marker in get_args(parameter.annotation):
        if isinstance(marker, OptionGroup):
            return marker
    return None


def _options_of(command: Command) -> list[Parameter]:
    """Return a command's parameters with each group written out, and then --import."""
    options: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        group = _group_of(parameter)
        if group is None:
            options.append(parameter)
        else:
            options.extend(signature(group.read).parameters.values())
    options.append(Parameter("imports", Parameter.KEYWORD_ONLY, default=None, annotation=Imports))
    # Only keyword parameters may have a required one after one with a default.
    return [option.replace(kind=Parameter.KEYWORD_ONLY) for option in options]


def _arguments_for(command: Command, values: Keywords) -> Keywords:
    """Return a command's arguments, given the values of all its options."""
    arguments = {}
    for name, parameter in signature(command).parameters.items():
        group = _group_of(parameter)
        if group is None:
            arguments[name] = values[name]
        else:
            members = signature(group.read).parameters
            arguments[name] = group.read(**{member: values[member] for member in members})
    return arguments


def _add_command(command: Command, panel: str) -> None:
    """Give Typer a command, wrapped so that it shows progress and reports bad input in one line."""

    def run(imports: Imports, **values: Any) -> None:
        try:
            for file in imports or []:
                import_file(file)
            with progress_bar(f"ballgym {command.__name__}", None, show=True):
                command(**_arguments_for(command, values))
        except BrokenPipeError:
            raise  # The reader has gone, as `head` does, and Typer ends quietly.
        except (InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(_BAD_INPUT_STATUS) from None

    # Typer finds the options in these two attributes.
    options = _options_of(command)
    run.__signature__ = Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in options}
    app.command(command.__name__, help=command.__doc__, rich_help_panel=panel)(run)


for _panel, _commands in _COMMANDS_BY_PANEL.items():
    for _command in _commands:
        _add_command(_command, _panel)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ballgym {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """When should an agent stop simulating, and answer?"""


def main() -> None:
    # At Python's own threshold, the garbage collector searches the objects of numba, pandas and
    # torch over and over while they load. That is about a tenth of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="ballgym")
