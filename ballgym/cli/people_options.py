"""The options that say which human data to read, and how."""

from typing import Annotated, Any

import typer

from ballgym.errors import InputError


def _option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, show_default=False, rich_help_panel="Human data"
    )


Columns = Annotated[
    list[str] | None,
    _option("Your header for one of ours. Repeat it.", "--column", metavar="NAME=THEIRS"),
]


def people_options(
    data: Annotated[
        str, _option("hamrick2015 (the default), smith-vul2013, a response file or a folder.")
    ] = "hamrick2015",
    stimuli: Annotated[str | None, _option("The response file's stimulus file.")] = None,
    column: Columns = None,
    missing: Annotated[
        list[str] | None, _option("Your code for a missing answer or time. Repeat it.")
    ] = None,
    answers: Annotated[
        str | None, _option("Your labels for the two answers.", metavar="IN,MISS")
    ] = None,
) -> dict[str, Any]:
    """The arguments of `load_people`."""
    codes = missing or []
    return {
        "data": data,
        "stimuli": stimuli,
        "columns": column_map(column),
        "missing": [*codes, *(code for each in codes for code in each.split(","))],
        "answers": None if answers is None else _pair("--answers", answers, ",", "IN,MISS"),
    }


def column_map(mappings: list[str] | None) -> dict[str, str]:
    return dict(_pair("--column", mapping, "=", "NAME=THEIRS") for mapping in mappings or [])


def _pair(option: str, text: str, separator: str, form: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in text.partition(separator))
    if not first or not second:
        raise InputError(f"{option} is {text!r}; give it as {form}.")
    return first, second
