"""Options that several commands share, and the decorator that makes a function a command."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ballgym.cli.people_options import people_options
from ballgym.errors import InputError

Keywords = dict[str, Any]
Command = Callable[..., None]


def _option(panel: str, text: str, default: str | bool = False, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, show_default=default, rich_help_panel=panel, **more)


_ENV = "The env"

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, and no table.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at --out.")]
ReportFolder = Annotated[Path | None, typer.Option(help="A folder for report.html and its files.")]
AgentName = Annotated[
    str,
    typer.Argument(
        help="sprt:2, sprt:1,3, fixed:5, precision:35,7, optimal, optimal:informed, or the path of "
        "a run, an SB3 zip or a model file."
    ),
]
Task = Annotated[str | None, _option(_ENV, "hole or catch.", "hole")]
Model = Annotated[
    str | None, _option(_ENV, "default, hamrick2015, smith-vul2013, or a model file.", "default")
]


def env_options(
    task: Task = None,
    cost: Annotated[float | None, _option(_ENV, "Of one simulation.", "0.01")] = None,
    bounce_cost: Annotated[float | None, _option(_ENV, "Of one simulated bounce.", "0")] = None,
    max_simulations: Annotated[int | None, _option(_ENV, "The cap on an episode.", "50")] = None,
    observation: Annotated[
        str | None, _option(_ENV, "trajectory, evidence or scene.", "trajectory")
    ] = None,
    model: Model = None,
    trials: Annotated[
        str | None, _option(_ENV, "hamrick2015, smith-vul2013, or a stimulus file.", "hamrick2015")
    ] = None,
) -> Keywords:
    """Only the keywords that were given, so that a run's own settings can stand for the rest."""
    return given(**locals())


def given(**values: Any) -> Keywords:
    return {name: value for name, value in values.items() if value is not None}


_GROUPS: dict[str, Callable[..., Keywords]] = {"env": env_options, "people": people_options}


def command(function: Command) -> Command:
    """Expand the parameters `env` and `people` into options, and end bad input with status 2."""
    own = inspect.signature(function).parameters
    groups = {name: inspect.signature(_GROUPS[name]).parameters for name in own if name in _GROUPS}

    @wraps(function)
    def run(**values: Any) -> None:
        try:
            for name, options in groups.items():
                values[name] = _GROUPS[name](**{option: values.pop(option) for option in options})
            function(**values)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    parameters = [each for name in own for each in groups.get(name, {name: own[name]}).values()]
    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
