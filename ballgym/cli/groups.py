"""Groups of options that several commands share, which Typer has no way to declare.

A group is a function whose parameters are options, and which returns keywords for ballgym's Python
functions. A command takes a group as one parameter, such as `env: EnvOptions`. `main.py` puts the
group's options in that parameter's place, and passes the command what the group returns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from ballgym.cli.options import (
    ENV,
    PEOPLE,
    RESPONSE,
    Columns,
    Keywords,
    Model,
    Stochastic,
    Task,
    given,
    option,
    read_columns,
    read_pair,
)
from ballgym.cli.own_code import resolve
from ballgym.errors import InputError
from ballgym.text_values import read_value


@dataclass(frozen=True)
class OptionGroup:
    """Marks a command's parameter as standing for all the options of `read`."""

    read: Callable[..., Keywords]


def _env_keywords(
    task: Task = None,
    cost: Annotated[
        float | None, option("The cost of one simulation.", default="0.01", panel=ENV)
    ] = None,
    bounce_cost: Annotated[
        float | None, option("The cost of one simulated bounce.", default="0", panel=ENV)
    ] = None,
    time_cost: Annotated[
        float | None, option("The cost of one simulated second.", default="0", panel=ENV)
    ] = None,
    max_simulations: Annotated[
        int | None, option("The cap on an episode's simulations.", default="50", panel=ENV)
    ] = None,
    observation: Annotated[
        str | None,
        option("trajectory, evidence, scene, samples or latest.", default="trajectory", panel=ENV),
    ] = None,
    model: Model = None,
    trials: Annotated[
        str | None, option("A design, or a stimulus file.", default="the task's design", panel=ENV)
    ] = None,
    scenes: Annotated[
        int | None, option("Choose among this many scenes, up to 16.", default="1", panel=ENV)
    ] = None,
    aim: Annotated[
        bool, option("Let the agent place the paddle, in the catch task.", "--aim", panel=ENV)
    ] = False,
) -> Keywords:
    """Return only the keywords that were given, so that a run's own settings stand for the rest."""
    return given(
        task=resolve(task),
        cost=cost,
        bounce_cost=bounce_cost,
        time_cost=time_cost,
        max_simulations=max_simulations,
        observation=observation,
        model=resolve(model),
        trials=trials,
        scenes=scenes,
        aim=aim or None,
    )


def _response_keywords(
    beta_ms: Annotated[
        str | None, option("The RT coefficients, in ms.", metavar="B0,B1,B2", panel=RESPONSE)
    ] = None,
    lapse: Annotated[
        float | None, option("The share of answers that are guesses.", panel=RESPONSE)
    ] = None,
    lapse_per_bounce: Annotated[
        float | None, option("The probability of a guess at each hidden bounce.", panel=RESPONSE)
    ] = None,
    motor_sd: Annotated[
        float | None, option("The SD of the paddle's error, in px.", panel=RESPONSE)
    ] = None,
    stochastic: Stochastic = False,
) -> Keywords:
    """Return the keywords that turn an agent's simulations into a person's response."""
    response = given(lapse=lapse, lapse_per_bounce=lapse_per_bounce, motor_sd=motor_sd)
    if beta_ms is not None:
        response["beta_ms"] = read_value(beta_ms)
    return given(response=response or None, stochastic=stochastic)


def _people_keywords(
    data: Annotated[
        list[str] | None,
        option(
            "hamrick2015, smith-vul2013, smith2017, sosa2025, or response files: a file, a folder "
            "or a pattern in quotes. Repeat it. By default, the task's own data.",
            panel=PEOPLE,
        ),
    ] = None,
    stimuli: Annotated[
        str | None, option("The response file's stimulus file.", panel=PEOPLE)
    ] = None,
    columns: Columns = None,
    missing: Annotated[
        list[str] | None, option("Your code for a missing answer or time. Repeat it.", panel=PEOPLE)
    ] = None,
    answers: Annotated[
        str | None, option("Your labels for the two answers.", metavar="YES,NO", panel=PEOPLE)
    ] = None,
    where: Annotated[
        list[str] | None,
        option(
            "Read only such rows, or with != all others. List values with commas. Repeat it.",
            metavar="COLUMN=VALUE",
            panel=PEOPLE,
        ),
    ] = None,
    keep_far_out: Annotated[
        bool, option("Score far-out times too.", "--keep-far-out", panel=PEOPLE)
    ] = False,
    keep_unfinished: Annotated[
        bool,
        option(
            "Read a web experiment's unfinished sittings too.", "--keep-unfinished", panel=PEOPLE
        ),
    ] = False,
) -> Keywords:
    """Return the arguments of `load_people`."""
    keywords = given(
        stimuli=stimuli,
        columns=read_columns(columns),
        missing=_read_missing(missing or []),
        where=_read_where(where or []),
        far_out=not keep_far_out,
        keep_unfinished=keep_unfinished,
    )
    if data:
        keywords["data"] = data[0] if len(data) == 1 else data
    if answers is not None:
        keywords["answers"] = read_pair("--answers", answers, ",", "YES,NO")
    return keywords


def _read_missing(texts: list[str]) -> list[str]:
    """Return the codes of --missing. A comma may part two codes, or be a code's decimal mark."""
    codes = []
    for text in texts:
        codes += [text, *text.split(",")]
    return codes


def _read_where(texts: list[str]) -> dict[str, list[str]]:
    """Return the values of --where by header. The key of COLUMN!=VALUE is "COLUMN!="."""
    values: dict[str, list[str]] = {}
    for text in texts:
        header, equals, value = text.partition("=")  # No value asks for the empty cells.
        if not equals:
            raise InputError(f"--where is {text!r}; give it as COLUMN=VALUE.")
        if header.endswith("!"):
            header += "="
        values.setdefault(header, []).append(value)
    return values


EnvOptions = Annotated[Keywords, OptionGroup(_env_keywords)]
ResponseOptions = Annotated[Keywords, OptionGroup(_response_keywords)]
PeopleOptions = Annotated[Keywords, OptionGroup(_people_keywords)]
