"""Single options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ballgym.errors import InputError

Keywords = dict[str, Any]

# The panels of a command's help.
ENV = "The env"
PEOPLE = "Human data"
RESPONSE = "The response model"

AGENT_HELP = (
    "A rule such as sprt:2, wald, fixed:5, precision:35,7, msprt, msprt:active, margin or shrink; "
    "optimal or optimal:informed; FILE.py:Class; or the path of a run, an SB3 zip or a model "
    "file."
)
STIMULI_HELP = "A stimulus file, or the name of a data set."


def option(
    text: str,
    *flags: str,
    default: str | bool = True,
    metavar: str | None = None,
    panel: str | None = None,
) -> Any:
    """Declare an option for Typer.

    Args:
        text: The option's help.
        flags: Its names, if they are not the parameter's name.
        default: What the help shows as the default, in place of the parameter's own.
        metavar: What the help shows for the option's value.
        panel: The part of the help in which it stands.
    """
    return typer.Option(
        *flags, help=text, show_default=default, metavar=metavar, rich_help_panel=panel
    )


Seed = Annotated[int, option("The same seed gives the same result.")]
Json = Annotated[bool, option("Print one JSON value, and no table.", "--json")]
Overwrite = Annotated[bool, option("Replace what is at --out.", "--overwrite")]
Report = Annotated[Path | None, option("A folder for report.html and its files.", "--out")]
Imports = Annotated[
    list[Path] | None,
    option("Your own classes, for a stored file that names them.", "--import", metavar="FILE.py"),
]
Task = Annotated[
    str | None, option("hole, catch, red-green, drop or FILE.py:Class.", default="hole", panel=ENV)
]
Model = Annotated[
    str | None, option("A preset, a model file or FILE.py:Class.", default="default", panel=ENV)
]
Stochastic = Annotated[
    bool, option("Let a trained policy sample its actions.", "--stochastic", panel=RESPONSE)
]
Columns = Annotated[
    list[str] | None,
    option(
        "Your header for one of ours. Repeat it.", "--column", metavar="NAME=THEIRS", panel=PEOPLE
    ),
]
Deadline = Annotated[
    float | None, option("The seconds allowed for an answer.", metavar="SECONDS", panel=PEOPLE)
]
Rules = Annotated[
    list[str] | None,
    option(
        "A family to fit (sprt, capped, fixed, optimal, precision, FILE.py:Class), or one agent. "
        "Repeat it.",
        "--rule",
        default="the usual ones",
    ),
]


def given(**values: Any) -> Keywords:
    """Return the values that are not None, so that a function's defaults stand for the rest."""
    return {name: value for name, value in values.items() if value is not None}


def read_columns(texts: list[str] | None) -> dict[str, str]:
    """Return the user's header for each of our columns that --column names."""
    headers: dict[str, str] = {}
    for text in texts or []:
        name, header = read_pair("--column", text, "=", "NAME=THEIRS")
        if headers.get(name, header) != header:
            raise InputError("--column gives two headers for one name; give each name once.")
        headers[name] = header
    return headers


def read_pair(flag: str, text: str, separator: str, form: str) -> tuple[str, str]:
    """Split an option's text in two, or raise an error that shows its right `form`."""
    first, _, second = text.partition(separator)
    if not first.strip() or not second.strip():
        raise InputError(f"{flag} is {text!r}; give it as {form}.")
    return first.strip(), second.strip()
