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
Deadline = Annotated[
    float | None,
    _option("The seconds allowed for an answer.", metavar="SECONDS"),
]


def people_options(
    data: Annotated[
        list[str] | None,
        _option(
            "hamrick2015, smith-vul2013, smith2017, sosa2025, or response files: a file, a folder "
            "or a pattern in quotes. Repeat it. By default, the task's own data."
        ),
    ] = None,
    stimuli: Annotated[str | None, _option("The response file's stimulus file.")] = None,
    column: Columns = None,
    missing: Annotated[
        list[str] | None, _option("Your code for a missing answer or time. Repeat it.")
    ] = None,
    answers: Annotated[
        str | None, _option("Your labels for the two answers.", metavar="YES,NO")
    ] = None,
    where: Annotated[
        list[str] | None,
        _option(
            "Read only such rows, or with != all others. List values with commas. Repeat it.",
            metavar="COLUMN=VALUE",
        ),
    ] = None,
    keep_far_out: Annotated[bool, _option("Score far-out times too.", "--keep-far-out")] = False,
    keep_unfinished: Annotated[
        bool, _option("Read a web experiment's unfinished sittings too.", "--keep-unfinished")
    ] = False,
) -> dict[str, Any]:
    """The arguments of `load_people`."""
    codes, data = missing or [], data or []
    values: dict[str, list[str]] = {}
    for condition in where or []:
        header, equals, value = condition.partition("=")  # No value asks for the empty cells.
        if not equals:
            raise InputError(f"--where is {condition!r}; give it as COLUMN=VALUE.")
        values.setdefault(f"{header}=" if header.endswith("!") else header, []).append(value)
    return {
        "data": data[0] if len(data) == 1 else data or None,
        "stimuli": stimuli,
        "columns": column_map(column),
        "missing": [*codes, *(code for each in codes for code in each.split(","))],
        "answers": None if answers is None else pair("--answers", answers, ",", "YES,NO"),
        "where": values,
        "far_out": not keep_far_out,
        "keep_unfinished": keep_unfinished,
    }


def column_map(mappings: list[str] | None) -> dict[str, str]:
    pairs = [pair("--column", mapping, "=", "NAME=THEIRS") for mapping in mappings or []]
    if len(dict(pairs)) < len(set(pairs)):
        raise InputError("--column gives two headers for one name; give each name once.")
    return dict(pairs)


def pair(option: str, text: str, separator: str, form: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in text.partition(separator))
    if not first or not second:
        raise InputError(f"{option} is {text!r}; give it as {form}.")
    return first, second
