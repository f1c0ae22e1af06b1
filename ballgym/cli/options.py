"""Options that several commands share, and the decorator that makes a function a command."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ballgym.cli.own_code import import_file, resolve
from ballgym.cli.people_options import people_options
from ballgym.errors import InputError
from ballgym.named_values import read_value

Keywords = dict[str, Any]
Command = Callable[..., None]


def _option(panel: str, text: str, default: str | bool = False, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, show_default=default, rich_help_panel=panel, **more)


_ENV, _RESPONSE = "The env", "The response model"

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, and no table.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at --out.")]
ReportFolder = Annotated[Path | None, typer.Option(help="A folder for report.html and its files.")]
AgentName = Annotated[
    str,
    typer.Argument(
        help="sprt:2, sprt:1,3, fixed:5, precision:35,7, optimal, optimal:informed, "
        "FILE.py:Class, or the path of a run, an SB3 zip or a model file."
    ),
]
Stochastic = Annotated[
    bool, _option(_RESPONSE, "Let a trained policy sample its actions.", False, "--stochastic")
]
Task = Annotated[str | None, _option(_ENV, "hole, catch, red-green or FILE.py:Class.", "hole")]
Model = Annotated[str | None, _option(_ENV, "A preset, a model file or FILE.py:Class.", "default")]


def env_options(
    task: Task = None,
    cost: Annotated[float | None, _option(_ENV, "Of one simulation.", "0.01")] = None,
    bounce_cost: Annotated[float | None, _option(_ENV, "Of one simulated bounce.", "0")] = None,
    time_cost: Annotated[float | None, _option(_ENV, "Of one simulated second.", "0")] = None,
    max_simulations: Annotated[int | None, _option(_ENV, "The cap on an episode.", "50")] = None,
    observation: Annotated[
        str | None, _option(_ENV, "trajectory, evidence or scene.", "trajectory")
    ] = None,
    model: Model = None,
    trials: Annotated[
        str | None, _option(_ENV, "A design, or a stimulus file.", "the task's design")
    ] = None,
) -> Keywords:
    """Only the keywords that were given, so that a run's own settings can stand for the rest."""
    return given(**locals())


def response_options(
    beta_ms: Annotated[
        str | None, _option(_RESPONSE, "The RT coefficients, in ms.", metavar="B0,B1,B2")
    ] = None,
    lapse: Annotated[
        float | None, _option(_RESPONSE, "The share of answers that are guesses.")
    ] = None,
    lapse_per_bounce: Annotated[
        float | None, _option(_RESPONSE, "The chance of a guess at each hidden bounce.")
    ] = None,
    motor_sd: Annotated[float | None, _option(_RESPONSE, "The paddle's error, px.")] = None,
    stochastic: Stochastic = False,
) -> Keywords:
    betas = beta_ms and read_value(beta_ms)
    own = given(beta_ms=betas, lapse=lapse, lapse_per_bounce=lapse_per_bounce, motor_sd=motor_sd)
    return {"response": own or None, "stochastic": stochastic}


def _own_code_options(
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--import",
            help="Your own classes, for a stored file that names them.",
            metavar="FILE.py",
        ),
    ] = None,
) -> list[Path]:
    return files or []


def given(**values: Any) -> Keywords:
    return {name: value for name, value in values.items() if value is not None}


_GROUPS: dict[str, Callable[..., Keywords]] = {
    "env": env_options,
    "people": people_options,
    "response": response_options,
}
_MAY_NAME_A_CLASS = ("task", "model", "agent", "agents", "rival", "rules")


def command(function: Command) -> Command:
    """Expand the parameters that are groups into options, and end bad input with status 2."""
    own = inspect.signature(function).parameters
    groups = {name: inspect.signature(_GROUPS[name]).parameters for name in own if name in _GROUPS}

    @wraps(function)
    def run(**values: Any) -> None:
        try:
            for file in values.pop("files") or []:
                import_file(file)
            values |= {name: resolve(values[name]) for name in _MAY_NAME_A_CLASS if name in values}
            for name, options in groups.items():
                values[name] = _GROUPS[name](**{option: values.pop(option) for option in options})
            function(**values)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    parameters = [each for name in own for each in groups.get(name, {name: own[name]}).values()]
    parameters += inspect.signature(_own_code_options).parameters.values()
    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
