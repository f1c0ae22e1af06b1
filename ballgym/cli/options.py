"""Options that several commands share, alone and in groups."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ballgym.errors import InputError
from ballgym.parameters import read_value

Keywords = dict[str, Any]


def option(text: str, *flags: str, default: str | bool = True, **more: Any) -> Any:
    """`default` is shown in the help, in place of the value that the option has if left out."""
    return typer.Option(*flags, help=text, show_default=default, **more)


_env = partial(option, rich_help_panel="The env")
_people = partial(option, rich_help_panel="Human data")
_response = partial(option, rich_help_panel="The response model")

Seed = Annotated[int, option("The same seed gives the same result.")]
Json = Annotated[bool, option("Print one JSON value, and no table.", "--json")]
Overwrite = Annotated[bool, option("Replace what is at --out.", "--overwrite")]
Report = Annotated[Path | None, option("A folder for report.html and its files.", "--out")]
AgentName = Annotated[
    str,
    typer.Argument(
        help="sprt:2, sprt:1,3, fixed:5, precision:35,7, optimal, optimal:informed, "
        "FILE.py:Class, or the path of a run, an SB3 zip or a model file."
    ),
]
Stochastic = Annotated[bool, _response("Let a trained policy sample its actions.", "--stochastic")]
Task = Annotated[str | None, _env("hole, catch, red-green, drop or FILE.py:Class.", default="hole")]
Model = Annotated[str | None, _env("A preset, a model file or FILE.py:Class.", default="default")]
Columns = Annotated[
    list[str] | None,
    _people("Your header for one of ours. Repeat it.", "--column", metavar="NAME=THEIRS"),
]
Deadline = Annotated[float | None, _people("The seconds allowed for an answer.", metavar="SECONDS")]
Imports = Annotated[
    list[Path] | None,
    option("Your own classes, for a stored file that names them.", "--import", metavar="FILE.py"),
]


def _env_options(
    task: Task = None,
    cost: Annotated[float | None, _env("Of one simulation.", default="0.01")] = None,
    bounce_cost: Annotated[float | None, _env("Of one simulated bounce.", default="0")] = None,
    time_cost: Annotated[float | None, _env("Of one simulated second.", default="0")] = None,
    max_simulations: Annotated[int | None, _env("The cap on an episode.", default="50")] = None,
    observation: Annotated[
        str | None, _env("trajectory, evidence or scene.", default="trajectory")
    ] = None,
    model: Model = None,
    trials: Annotated[
        str | None, _env("A design, or a stimulus file.", default="the task's design")
    ] = None,
) -> Keywords:
    """Only the keywords that were given, so that a run's own settings can stand for the rest."""
    return given(**locals())


def _response_options(
    beta_ms: Annotated[
        str | None, _response("The RT coefficients, in ms.", metavar="B0,B1,B2")
    ] = None,
    lapse: Annotated[float | None, _response("The share of answers that are guesses.")] = None,
    lapse_per_bounce: Annotated[
        float | None, _response("The chance of a guess at each hidden bounce.")
    ] = None,
    motor_sd: Annotated[float | None, _response("The paddle's error, px.")] = None,
    stochastic: Stochastic = False,
) -> Keywords:
    betas = beta_ms and read_value(beta_ms)
    own = given(beta_ms=betas, lapse=lapse, lapse_per_bounce=lapse_per_bounce, motor_sd=motor_sd)
    return {"response": own or None, "stochastic": stochastic}


def _people_options(
    data: Annotated[
        list[str] | None,
        _people(
            "hamrick2015, smith-vul2013, smith2017, sosa2025, or response files: a file, a folder "
            "or a pattern in quotes. Repeat it. By default, the task's own data."
        ),
    ] = None,
    stimuli: Annotated[str | None, _people("The response file's stimulus file.")] = None,
    columns: Columns = None,
    missing: Annotated[
        list[str] | None, _people("Your code for a missing answer or time. Repeat it.")
    ] = None,
    answers: Annotated[
        str | None, _people("Your labels for the two answers.", metavar="YES,NO")
    ] = None,
    where: Annotated[
        list[str] | None,
        _people(
            "Read only such rows, or with != all others. List values with commas. Repeat it.",
            metavar="COLUMN=VALUE",
        ),
    ] = None,
    keep_far_out: Annotated[bool, _people("Score far-out times too.", "--keep-far-out")] = False,
    keep_unfinished: Annotated[
        bool, _people("Read a web experiment's unfinished sittings too.", "--keep-unfinished")
    ] = False,
) -> Keywords:
    """The arguments of `load_people`."""
    values: dict[str, list[str]] = {}
    for condition in where or []:
        header, equals, value = condition.partition("=")  # No value asks for the empty cells.
        if not equals:
            raise InputError(f"--where is {condition!r}; give it as COLUMN=VALUE.")
        values.setdefault(f"{header}=" if header.endswith("!") else header, []).append(value)
    return {
        "data": data[0] if data and len(data) == 1 else data,
        "stimuli": stimuli,
        "columns": columns,
        "missing": [code for each in missing or [] for code in (each, *each.split(","))],
        "answers": None if answers is None else _pair("--answers", answers, ",", "YES,NO"),
        "where": values,
        "far_out": not keep_far_out,
        "keep_unfinished": keep_unfinished,
    }


GROUPS: dict[str, Callable[..., Keywords]] = {
    "env": _env_options,
    "reading": _people_options,
    "response": _response_options,
}
"""A command's parameter with one of these names stands for all the options of the group."""


def given(**values: Any) -> Keywords:
    return {name: value for name, value in values.items() if value is not None}


def column_map(mappings: list[str] | None) -> dict[str, str]:
    pairs = [_pair("--column", mapping, "=", "NAME=THEIRS") for mapping in mappings or []]
    if len(dict(pairs)) < len(set(pairs)):
        raise InputError("--column gives two headers for one name; give each name once.")
    return dict(pairs)


def _pair(option: str, text: str, separator: str, form: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in text.partition(separator))
    if not first or not second:
        raise InputError(f"{option} is {text!r}; give it as {form}.")
    return first, second
