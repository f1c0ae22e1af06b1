"""The `ballgym` program."""

import inspect
import io
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Annotated, Any

import typer

from ballgym import __version__
from ballgym.cli.commands import COMMANDS
from ballgym.cli.options import GROUPS, Imports, column_map, given, option
from ballgym.cli.own_code import import_file, resolve
from ballgym.errors import InputError
from ballgym.parameters import read_named, read_value
from ballgym.progress import progress_bar

_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("task", "model", "agent", "agents", "rival", "rules"), resolve),
    "columns": column_map,
    "fixed": partial(read_named, "--fix"),
    "vary": partial(read_named, "--vary"),
    **dict.fromkeys(("hyperparameters", "grid"), partial(read_named, "--set")),
    "people": read_value,
}
"""What turns the text of an option with this name into the value that Python takes."""

_NO_KEYWORDS = ("as_json", "report", "named")
_IMPORTS = inspect.Parameter(
    "imports", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Imports
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _add_command(function: Callable[..., None]) -> None:
    """Expand the parameters that are groups into options, and end bad input with status 2.

    A parameter named `keywords` gets the values of all the options, for the Python function.
    """
    own = inspect.signature(function).parameters
    groups = {name: inspect.signature(GROUPS[name]).parameters for name in own if name in GROUPS}

    @wraps(function)
    def run(imports: Imports, **typed: Any) -> None:
        try:
            for file in imports or []:
                import_file(file)
            values = typed | {n: read(typed[n]) for n, read in _READERS.items() if n in typed}
            keywords = {n: x for n, x in values.items() if n in own and n not in _NO_KEYWORDS}
            for name, options in groups.items():
                values[name] = GROUPS[name](**{each: values[each] for each in options})
                keywords |= values[name]
            values["keywords"] = given(**keywords)
            with progress_bar(f"ballgym {function.__name__}", None, show=True):
                function(**{name: values[name] for name in own})
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    declared = [each for name in own for each in groups.get(name, {name: own[name]}).values()]
    shown = [each.replace(kind=each.KEYWORD_ONLY) for each in declared if each.name != "keywords"]
    run.__signature__ = inspect.Signature([*shown, _IMPORTS])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*shown, _IMPORTS)}
    app.command()(run)


for _each in COMMANDS:
    _add_command(_each)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ballgym {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, option("Print the version.", "--version", callback=_print_version)
    ] = False,
) -> None:
    """When should an agent stop simulating, and answer?"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="ballgym")
